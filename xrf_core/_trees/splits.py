"""Each node's split: the cut whose gain, times its feature's factor, is the highest."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from xrf_core._common import Array
from xrf_core._trees.bins import Bins
from xrf_core._trees.cuts import Cuts, Gini, Members, Variance, running_sums
from xrf_core._trees.settings import TreeSettings

SPLIT = np.dtype([("score", float), ("column", int), ("last_left", int), ("first_right", int)])
"""A score below 0 means that the node has no split."""
_FORBIDDEN = -1.0


@dataclass(frozen=True)
class Splitter:
    bins: Bins
    y: Array
    settings: TreeSettings
    rng: np.random.Generator

    def split(self, members: Members, factors: Array, bounds: Array) -> Array:
        """One `SPLIT` a node.

        `factors` is nodes × columns, with 0 for a column that may not be used. `bounds` is nodes × 2: the
        range that monotonic constraints leave for the node's outputs.
        """
        n_columns = len(self.bins.features)
        n_drawn = math.ceil(self.settings.max_features * n_columns / (self.bins.features.max() + 1))
        order = np.argsort(self.rng.random(factors.shape, np.float32) + (factors == 0), axis=1)
        order = order[:, : np.count_nonzero(factors, axis=1).max()]
        splits = self._best(members, order[:, :n_drawn], factors, bounds)
        # As in scikit-learn, a node whose drawn columns have no cut goes on to the others.
        if order.shape[1] > n_drawn and (stuck := splits["score"] < 0).any():
            splits[stuck] = self._best(
                members.of(stuck), order[stuck, n_drawn:], factors[stuck], bounds[stuck]
            )
        return splits

    def _best(self, members: Members, drawn: Array, factors: Array, bounds: Array) -> Array:
        n_classes = self.settings.n_classes
        impurity = (
            Gini(members, self.y, n_classes, self.bins.n_bins.max())
            if n_classes > 2
            else Variance(members, self.y)
        )
        best = np.zeros(len(drawn), SPLIT)
        best["score"] = _FORBIDDEN
        for columns, factor in zip(drawn.T, np.take_along_axis(factors, drawn, axis=1).T, strict=True):
            ends = self.bins.n_bins.take(columns).cumsum()
            offsets = ends - self.bins.n_bins.take(columns)
            row_bins = self.bins.of(columns, members.nodes, members.rows)
            cuts = impurity.cuts(row_bins, offsets, ends[-1])
            cuts.gains[cuts.lasts] = _FORBIDDEN
            if self.settings.min_samples_leaf > 1:
                self._forbid_small_leaves(cuts, members, offsets.take(members.nodes) + row_bins, ends[-1])
            if self.settings.directions is not None and isinstance(impurity, Variance):
                directions = self.settings.directions[self.bins.features[columns]]
                _forbid_wrong_slopes(cuts, impurity.means, directions, bounds)
            gains = np.maximum.reduceat(cuts.gains, cuts.firsts)
            better = np.flatnonzero((gains >= 0) & (factor > 0) & (gains * factor > best["score"]))
            peaks = np.flatnonzero(cuts.gains == cuts.spread(gains))
            chosen = peaks[np.searchsorted(peaks, cuts.firsts[better])]
            best["score"][better], best["column"][better] = (gains * factor)[better], columns[better]
            best["last_left"][better] = cuts.slots[chosen] - offsets[better]
            best["first_right"][better] = cuts.slots[chosen + 1] - offsets[better]
        return best

    def _forbid_small_leaves(self, cuts: Cuts, members: Members, slots: Array, n_slots: int) -> None:
        sizes = np.bincount(members.nodes)
        left = cuts.within_nodes(running_sums(slots, n_slots, np.ones(len(slots)))[1], sizes)
        cuts.gains[np.minimum(left, cuts.spread(sizes) - left) < self.settings.min_samples_leaf] = _FORBIDDEN


def _forbid_wrong_slopes(cuts: Cuts, means: Array, directions: Array, bounds: Array) -> None:
    low, high = (cuts.spread(bound) for bound in bounds.T)
    left = np.clip(cuts.spread(means) + cuts.left_sums / cuts.left_weights, low, high)
    right = np.clip(cuts.spread(means) - cuts.left_sums / cuts.right_weights, low, high)
    cuts.gains[cuts.spread(directions) * (right - left) < 0] = _FORBIDDEN
