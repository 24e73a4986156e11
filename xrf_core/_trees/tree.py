"""A grown tree: small while it waits in the pool, and a scikit-learn estimator once it is kept."""

from __future__ import annotations

import heapq
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from xrf_core._common import Array
from xrf_core._trees.bins import MOST_BINS, Bins
from xrf_core._trees.settings import TreeSettings
from xrf_core._trees.sklearn_layout import LEAF, NODE, UNDEFINED, make_estimator, make_tree

_KEPT_FIELDS = {
    "left": "i4",
    "start": "u4",
    "size": "u4",
    "weight": "u4",
    "spread": "f8",
    "missing_left": "?",
}


@dataclass(frozen=True)
class Bag:
    """What one tree is grown from."""

    rows: Array
    counts: Array
    factors: Array
    """For each feature, what the gain of a split on it is multiplied by. 0 hides the feature."""


def grow_tree(bins: Bins, y: Array, bag: Bag, settings: TreeSettings, rng: np.random.Generator) -> GrownTree:
    """`y` holds class positions, or the regression target."""
    from xrf_core._trees import growth, splits

    n_rows = len(bag.rows)
    n_features = len(bag.factors)
    directions = np.zeros(n_features) if settings.directions is None else settings.directions
    by_column = (np.asarray(by_feature, float)[bins.features] for by_feature in (bag.factors, directions))
    columns = splits.Columns(bins.codes, bins.n_bins, bins.gap_bins, *by_column)
    sample = splits.Sample(bag.rows.astype(np.uint32), y[bag.rows].astype(float), bag.counts.astype(float))
    scratch = splits.Scratch(
        filled=np.zeros(MOST_BINS // 64, np.int64),
        bins=np.zeros((MOST_BINS, 3)),
        first_rows=np.zeros(MOST_BINS, np.int32),
        next_rows=np.zeros(n_rows, np.int32),
        class_totals=np.zeros(settings.n_classes),
        class_lefts=np.zeros(settings.n_classes),
    )
    max_depth = int(min(settings.max_depth, n_rows))
    nodes = np.zeros(2 * min(n_rows, 2 ** min(max_depth, 40)), growth.GROWING_NODE)
    nodes[["size", "low", "high"]][0] = n_rows, -np.inf, np.inf
    n_drawn = math.ceil(settings.max_features * len(bins.features) / n_features)
    limits = max_depth, settings.min_samples_split, settings.min_samples_leaf
    nodes = nodes[: growth.grow(nodes, sample, columns, n_drawn, limits, scratch, rng)]
    if settings.max_leaf_nodes:
        nodes = _best_first(nodes, settings.max_leaf_nodes)
    return GrownTree(nodes, sample.targets, sample.weights, bins, settings.n_classes)


class GrownTree:
    """A tree that keeps its sample in place of its nodes' class shares, which can be far larger."""

    def __init__(self, nodes: Array, targets: Array, weights: Array, bins: Bins, n_classes: int) -> None:
        self._n_features = int(bins.features.max()) + 1
        self._n_classes = n_classes
        self._depth = int(nodes["depth"].max())
        self._nodes = {name: nodes[name].astype(kind) for name, kind in _KEPT_FIELDS.items()}
        self._splits = np.flatnonzero(nodes["left"] != LEAF).astype(np.int32)
        column, last_left, first_right = (
            nodes[name][self._splits] for name in ("column", "last_left", "first_right")
        )
        self._features = bins.features[column].astype(np.int32)
        self._thresholds = bins.thresholds(column, last_left, first_right)
        if n_classes > 2:
            self._sample = targets.astype(np.uint32), weights.astype(np.uint32)
        else:
            self._means = np.clip(nodes["mean"], nodes["low"], nodes["high"])

    def outputs(self, X: Array) -> Array:
        """Rows × outputs."""
        leaves, of_row = np.unique(
            self._tree(np.zeros((len(self._nodes["left"]), 1))).apply(X), return_inverse=True
        )
        return np.asarray(self._values(leaves)[of_row])

    def importances(self) -> Array:
        """Unscaled impurity decrease, by feature."""
        spread, left = self._spread(), self._nodes["left"][self._splits]
        decrease = spread[self._splits] - spread[left] - spread[left + 1]
        return np.asarray(np.bincount(self._features, decrease, self._n_features) / self._nodes["weight"][0])

    def estimator(self, max_features: int, parameters: dict[str, Any]) -> Any:
        """The same tree, as if scikit-learn had fitted it with these parameters."""
        return make_estimator(
            self._tree(self._values(slice(None))), self._n_classes > 0, max_features, parameters
        )

    def _spread(self) -> Array:
        """For two classes, Gini's index is twice the variance."""
        return np.asarray(self._nodes["spread"] * (2 if self._n_classes == 2 else 1))

    def _values(self, nodes: Any) -> Array:
        from xrf_core._trees.growth import class_shares

        if self._n_classes <= 2:
            means = self._means[nodes]
            if self._n_classes == 2:
                return np.column_stack([1 - means, means])
            # A number is the mean itself. A lone class has the mean 0, and the probability 1.
            return np.asarray((means + self._n_classes)[:, None])
        starts, sizes = self._nodes["start"][nodes], self._nodes["size"][nodes]
        shares = np.zeros((len(starts), self._n_classes))
        class_shares(starts, sizes, *self._sample, shares)
        return shares

    def _tree(self, values: Array) -> Any:
        left = self._nodes["left"]
        nodes = np.zeros(len(left), NODE)
        nodes["left_child"] = left
        nodes["right_child"] = np.where(left == LEAF, LEAF, left + 1)
        nodes["feature"] = nodes["threshold"] = UNDEFINED
        nodes["feature"][self._splits] = self._features
        nodes["threshold"][self._splits] = self._thresholds
        nodes["impurity"] = self._spread() / self._nodes["weight"]
        nodes["n_node_samples"] = self._nodes["size"]
        nodes["weighted_n_node_samples"] = self._nodes["weight"]
        nodes["missing_go_to_left"] = self._nodes["missing_left"]
        return make_tree(nodes, values, self._depth, self._n_features)


def _best_first(nodes: Array, n_leaves: int) -> Array:
    """The nodes that are left if the best leaf is split until there are `n_leaves`."""
    is_split = np.zeros(len(nodes), bool)
    leaves = [(0.0, 0)]
    while leaves and n_leaves > 1:
        position = heapq.heappop(leaves)[1]
        if (left := nodes["left"][position]) != LEAF:
            is_split[position] = True
            n_leaves -= 1
            for child in (left, left + 1):
                heapq.heappush(leaves, (-nodes["score"][child], child))
    kept = np.sort(np.concatenate([[0], nodes["left"][is_split], nodes["left"][is_split] + 1]))
    pruned = nodes[kept]
    pruned["left"] = np.where(is_split[kept], np.searchsorted(kept, pruned["left"]), LEAF)
    return np.asarray(pruned)
