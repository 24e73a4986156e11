"""A model restated over the user's features: leaves with conditions, and linear effects."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import expit, softmax

from baycon_core._common import Array
from baycon_core._features.space import FeatureSpace
from baycon_core._models.adapters.base import ModelAdapter
from baycon_core._models.plain.conditions import Conditions, Effect, cells_of
from baycon_core._models.plain.encoding import CONSTANT, Encoding, Probes
from baycon_core._models.plain.read import read_structure
from baycon_core._models.plain.splits import Nodes, Splits
from baycon_core._models.plain.structure import LEAF, Tree, Unreadable

_MAX_NODES = 6_000_000
_DOUBLE_NOISE, _SINGLE_NOISE = 1e-11, 2e-6
"""How far two orders of adding up may differ, as a share of the sum of the terms' sizes."""


class PlainForm:
    """raw = base + each tree's one leaf whose conditions hold + the effects. Rows are codes of `space.parts`.

    Attributes
    ----------
    tree, values, first_output
        For each leaf its tree, in rising order, and what it adds; for each tree the first output that it adds
        to.
    cuts
        For each number on which a tree splits, the rising values after which it does.
    effects
        For each feature of a linear model, its `Effect`.
    noise
        How far the model's own raw output may lie from this one, through rounding.
    """

    def __init__(self, adapter: ModelAdapter, parts: FeatureSpace, base_row: Array) -> None:
        probes = Probes(parts, base_row)
        try:
            structure = read_structure(adapter, probes.rows)
            encoding = Encoding(probes, structure.inputs)
        except (ValueError, TypeError) as error:
            raise Unreadable(f"its steps refuse some values of the table: {error}") from error
        if adapter.score_kind is not None and not adapter.scores_decide:
            raise Unreadable("its predict may draw the line between the classes elsewhere than its scores do")
        self.link, self.base, self._parts = structure.link, structure.base.astype(float), parts
        self.effects = {} if structure.weights is None else self._read_effects(encoding, structure.weights)
        self.tree, self.values = np.empty(0, int), np.empty((0, 1))
        self.first_output = np.array([tree.first_output for tree in structure.trees], int)
        self.cuts: dict[int, Array] = {}
        size = float(np.abs(self.base).max()) + sum(np.abs(tree.values).max() for tree in structure.trees)
        if structure.trees:
            self._read_trees(structure.trees, encoding, structure.missing_zero)
        for i, effect in self.effects.items():
            values = probes.values[i]
            size += np.abs(np.nan_to_num(effect.at(values))).max() + np.abs(effect.table[0]).max()
        single = structure.in_float32 or bool(self.effects and parts.narrow)
        self.noise = size * (_SINGLE_NOISE if single else _DOUBLE_NOISE)

    def _read_effects(self, encoding: Encoding, weights: Array) -> dict[int, Effect]:
        fixed, effects = encoding.source == CONSTANT, {}
        self.base = self.base + encoding.at_base[fixed] @ weights[fixed]
        for i in np.unique(encoding.source[~fixed]).tolist():
            columns, by_level = np.flatnonzero(encoding.source == i), bool(self._parts.categorical[i])
            line = np.array([encoding.offset, encoding.slope, encoding.at_missing])[:, columns]
            effects[i] = Effect(
                (encoding.by_level(i, columns).T if by_level else line) @ weights[columns], by_level
            )
        return effects

    def _read_trees(self, trees: Sequence[Tree], encoding: Encoding, missing_zero: float | None) -> None:
        sizes = [len(tree.left) for tree in trees]
        if sum(sizes) > _MAX_NODES:
            raise Unreadable(f"its trees have {sum(sizes):,} nodes, and the limit is {_MAX_NODES:,}")
        starts = np.cumsum([0, *sizes])[:-1]
        left, right, column, threshold, missing_left, values = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("left", "right", "column", "threshold", "missing_left", "values")
        )
        splits, shift = np.flatnonzero(left != LEAF), np.repeat(starts, sizes)
        self._parent, self._is_left = np.full(len(left), LEAF), np.zeros(len(left), bool)
        for children in (right, left):
            self._parent[children[splits] + shift[splits]] = splits
        self._is_left[left[splits] + shift[splits]] = True
        in_a_tree = self._parent != LEAF  # pruning leaves nodes behind that nothing leads to
        in_a_tree[starts] = True
        self._leaf_nodes = np.flatnonzero((left == LEAF) & in_a_tree)
        self.tree, self.values = (
            np.repeat(np.arange(len(trees)), sizes)[self._leaf_nodes],
            values[self._leaf_nodes],
        )
        levels = {
            start + node: some
            for start, tree in zip(starts.tolist(), trees, strict=True)
            for node, some in tree.left_levels.items()
        }
        self._splits = Splits(
            self._parts, encoding, Nodes(splits, column, threshold, missing_left, levels), missing_zero
        )
        self.cuts = self._splits.cuts

    @cached_property
    def conditions(self) -> dict[int, Conditions]:
        """By feature. Each leaf climbs to its root, and the splits on its way are joined by feature."""
        if not len(self.tree):
            return {}
        leaves, nodes, steps = np.arange(len(self.tree)), self._leaf_nodes, []
        while (climbs := self._parent[nodes] != LEAF).any():
            leaves, nodes = leaves[climbs], nodes[climbs]
            steps.append((leaves, self._parent[nodes], self._is_left[nodes]))
            nodes = self._parent[nodes]
        if not steps:
            return {}
        leaves, splits, went_left = map(np.concatenate, zip(*steps, strict=True))
        features = self._splits.feature[splits]
        order = np.argsort(features * len(self.tree) + leaves)
        return {
            int(features[part[0]]): self._splits.joined(leaves[part], splits[part], went_left[part])
            for part in np.split(order, np.flatnonzero(np.diff(features[order])) + 1)
        }

    def raw(self, rows: Array) -> Array:
        """Rows × outputs. This is the slow and plain way; `Lookup` is the quick one."""
        reached = np.ones((len(rows), len(self.tree)), bool)
        for i, conditions in self.conditions.items():
            reached[:, conditions.leaves] &= conditions.hold(cells_of(conditions.cuts, rows[:, i]))
        raw, (lines, leaves) = self.linear_part(rows), np.nonzero(reached)
        for offset, values in enumerate(self.values.T):
            np.add.at(raw, (lines, self.first_output[self.tree[leaves]] + offset), values[leaves])
        return raw

    def linear_part(self, rows: Array) -> Array:
        raw = np.tile(self.base, (len(rows), 1))
        for i, effect in self.effects.items():
            raw += effect.at(rows[:, i])
        return raw

    def output(self, raw: Array, classifies: bool) -> Array:
        """What the model gives: its number, its probabilities, or its decision values."""
        if self.link == "softmax":
            return np.asarray(softmax(raw, axis=1))
        output = expit(raw) if self.link == "sigmoid" else np.exp(raw) if self.link == "exp" else raw
        if output.shape[1] > 1:
            return np.asarray(output)
        return (
            np.column_stack([1 - output, output]) if classifies and self.link == "sigmoid" else output[:, 0]
        )
