"""The trees' splits, restated from the model's input columns to the user's features."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array
from baycon_core._features.space import FeatureSpace
from baycon_core._models.plain.conditions import CellSets, Conditions, Intervals
from baycon_core._models.plain.encoding import CONSTANT, Encoding


@dataclass(frozen=True)
class Nodes:
    """The arrays of `Tree`, for all trees in a row."""

    splits: Array
    """The nodes that are no leaves."""
    column: Array
    threshold: Array
    missing_left: Array
    left_levels: dict[int, Array]


class Splits:
    """Arrays with one entry a node.

    Attributes
    ----------
    feature
        The feature that decides the node. One that nothing decides is given to the first feature.
    cuts
        For each number, the rising values after which some node turns right.
    """

    def __init__(
        self, parts: FeatureSpace, encoding: Encoding, nodes: Nodes, missing_zero: float | None
    ) -> None:
        self._encoding, self._nodes, self._missing_zero = encoding, nodes, missing_zero
        n, splits = len(nodes.column), nodes.splits
        source = np.full(n, CONSTANT)
        source[splits] = encoding.source[nodes.column[splits]]
        self.feature, self._fixed = np.maximum(source, 0), source == CONSTANT
        by_level = np.isin(np.arange(n), list(nodes.left_levels))
        for node in np.flatnonzero(by_level & ~self._fixed & ~parts.categorical[self.feature])[:1]:
            raise encoding.levels_of_a_number(self.feature[node])

        numeric = splits[~parts.categorical[self.feature[splits]]]
        columns, moves = nodes.column[numeric], encoding.slope[nodes.column[numeric]] > 0
        always_left = self._go_left(numeric, encoding.at_base[columns, None])[:, 0]
        cut = np.where(
            moves, encoding.cuts(columns, nodes.threshold[numeric]), np.where(always_left, np.inf, -np.inf)
        )
        # Where 0 stands for a missing value, the numbers that give 0 are a cell of their own.
        ends_of_zero = () if missing_zero is None else (np.nextafter(-missing_zero, -1), missing_zero)
        zero = [encoding.cuts(columns, np.full(len(columns), end)) for end in ends_of_zero]
        self._missing_left, self._last_left, self._zero_cells = (
            np.zeros(n, bool),
            np.zeros(n, int),
            np.zeros((2, n), int),
        )
        at_missing = np.where(self._fixed[numeric], encoding.at_base[columns], encoding.at_missing[columns])
        self._missing_left[numeric] = self._go_left(numeric, at_missing[:, None])[:, 0]
        self.cuts: dict[int, Array] = {}
        order = np.argsort(self.feature[numeric], kind="stable")
        for at in filter(len, np.split(order, np.flatnonzero(np.diff(self.feature[numeric][order])) + 1)):
            values = np.concatenate([cut[at], *(ends[at] for ends in zero)])
            self.cuts[int(self.feature[numeric[at[0]]])] = cuts = np.unique(values[np.isfinite(values)])
            self._last_left[numeric[at]] = np.searchsorted(cuts, cut[at]) - (cut[at] == -np.inf)
            for cells, ends in zip(self._zero_cells, zero, strict=False):
                cells[numeric[at]] = np.searchsorted(cuts, ends[at]) * moves[at]

    def _go_left(self, splits: Array, inputs: Array) -> Array:
        """Splits × values of their input columns."""
        nodes = self._nodes
        left = inputs <= nodes.threshold[splits, None]
        for line in np.flatnonzero(np.isin(splits, list(nodes.left_levels))):
            left[line] = np.isin(inputs[line], nodes.left_levels[splits[line]])
        missing = np.isnan(inputs) | (self._missing_zero is not None and np.abs(inputs) <= self._missing_zero)
        return np.where(missing, nodes.missing_left[splits, None], left)

    def joined(self, leaves: Array, splits: Array, went_left: Array) -> Conditions:
        """From the steps on one feature, by rising leaf, to one condition a leaf."""
        i, starts = int(self.feature[splits[0]]), np.flatnonzero(np.diff(leaves, prepend=-1))
        cuts = self.cuts.get(i)
        if cuts is not None and self._missing_zero is None:
            last_left = self._last_left[splits]
            return Intervals(
                cuts,
                leaves[starts],
                np.maximum.reduceat(np.where(went_left, 0, last_left + 1), starts).astype(np.int32),
                np.minimum.reduceat(np.where(went_left, last_left, len(cuts)), starts).astype(np.int32),
                np.logical_and.reduceat(self._missing_left[splits] == went_left, starts),
            )
        distinct, back = np.unique(splits, return_inverse=True)
        if cuts is None:
            left = self._go_left(distinct, self._encoding.by_level(i, self._nodes.column[distinct]))
        else:
            cells, (before, last) = np.arange(len(cuts) + 1), self._zero_cells[:, distinct, None]
            left = np.where(
                (cells > before) & (cells <= last),
                self._nodes.missing_left[distinct, None],
                cells <= self._last_left[distinct, None],
            )
            left = np.column_stack([left, self._missing_left[distinct]])
        return CellSets(
            cuts, leaves[starts], np.logical_and.reduceat(left[back] == went_left[:, None], starts)
        )
