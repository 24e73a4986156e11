"""Grows several trees together, a level at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from xrf_core._common import Array
from xrf_core._trees.bins import Bins
from xrf_core._trees.cuts import Members
from xrf_core._trees.settings import TreeSettings
from xrf_core._trees.sklearn_layout import LEAF, NODE, UNDEFINED
from xrf_core._trees.splits import Splitter
from xrf_core._trees.tree import GrownTree, best_first

_DENSE_CLASSES = 8
"""With more classes, most of a node's shares are 0, and they are stored sparsely."""
_ROUNDING = 1e-12
"""A node whose targets differ by less than this share of their mean is pure."""


@dataclass(frozen=True)
class Bag:
    """What one tree is grown from."""

    rows: Array
    counts: Array
    factors: Array
    """For each feature, what the gain of a split on it is multiplied by. 0 hides the feature."""


@dataclass
class _Level:
    trees: Array
    """Which tree each node belongs to."""
    nodes: Array
    values: Any
    scores: Array
    """The steered gain of each node's split."""


def grow_trees(
    bins: Bins, y: Array, bags: Sequence[Bag], settings: TreeSettings, rng: np.random.Generator
) -> list[GrownTree]:
    """One tree a bag. `y` holds class positions, or the regression target."""
    splitter, trees = Splitter(bins, y, settings, rng), np.arange(len(bags))
    factors = np.array([bag.factors for bag in bags], np.float32)[:, bins.features]
    members = Members(
        np.concatenate([bag.rows for bag in bags]),
        np.repeat(trees, [len(bag.rows) for bag in bags]),
        np.concatenate([bag.counts for bag in bags], dtype=float),
    )
    bounds = np.tile([-np.inf, np.inf], (len(bags), 1))
    levels, n_nodes = list[_Level](), 0
    while True:
        levels.append(level := _as_leaves(members, trees, y, settings.n_classes, bounds))
        n_nodes, nodes = n_nodes + len(trees), level.nodes
        splittable = (nodes["impurity"] > 0) & (nodes["n_node_samples"] >= settings.min_samples_split)
        if len(levels) > settings.max_depth or not splittable.any():
            break
        members = members.of(splittable)
        splits = splitter.split(members, factors[trees[splittable]], bounds[splittable])
        if not (found := splits["score"] >= 0).any():
            break
        parents, splits = np.flatnonzero(splittable)[found], splits[found]
        members = _divide(level, parents, splits, members.of(found), bins, n_nodes)
        trees, bounds = np.repeat(trees[parents], 2), np.repeat(bounds[parents], 2, axis=0)
        if settings.directions is not None:
            _narrow(bounds, settings.directions[nodes["feature"][parents]], members, y)
    return _separate(levels, len(bags[0].factors), settings.max_leaf_nodes)


def _as_leaves(members: Members, trees: Array, y: Array, n_classes: int, bounds: Array) -> _Level:
    nodes, targets = np.zeros(len(trees), NODE), y.take(members.rows)
    nodes["left_child"] = nodes["right_child"] = LEAF
    nodes["feature"] = nodes["threshold"] = UNDEFINED
    nodes["n_node_samples"] = np.bincount(members.nodes)
    nodes["weighted_n_node_samples"] = weights = np.bincount(members.nodes, members.weights)
    if n_classes:
        counts = np.bincount(members.nodes * n_classes + targets, members.weights, len(trees) * n_classes)
        values = counts.reshape(-1, n_classes) / weights[:, None]
        nodes["impurity"] = 1 - np.einsum("nc,nc->n", values, values)
    else:
        values = (np.bincount(members.nodes, members.weights * targets) / weights)[:, None]
        deviations = targets - values.take(members.nodes)
        variances = np.bincount(members.nodes, members.weights * deviations**2) / weights
        nodes["impurity"] = np.where(np.sqrt(variances) > _ROUNDING * np.abs(values[:, 0]), variances, 0)
    if np.isfinite(bounds).any():
        values[:, -1] = np.clip(values[:, -1], *bounds.T)
        values[:, :-1] = 1 - values[:, -1:]
    stored = sparse.csr_array(values) if n_classes > _DENSE_CLASSES else values
    return _Level(trees, nodes, stored, np.zeros(len(trees)))


def _divide(
    level: _Level, parents: Array, splits: Array, members: Members, bins: Bins, first_child: int
) -> Members:
    """Write the splits into the parents, and pass their rows on to the children."""
    nodes, columns = level.nodes, splits["column"]
    level.scores[parents] = splits["score"]
    nodes["left_child"][parents] = first_child + 2 * np.arange(len(parents))
    nodes["right_child"][parents] = nodes["left_child"][parents] + 1
    nodes["feature"][parents] = bins.features[columns]
    nodes["threshold"][parents] = bins.thresholds(columns, splits["last_left"], splits["first_right"])
    row_bins = bins.of(columns, members.nodes, members.rows)
    children = 2 * members.nodes + (row_bins > splits["last_left"].take(members.nodes))
    # Missing values go where the node's own went. If it had none, they go with most of its rows.
    left_size, right_size = np.bincount(children).reshape(-1, 2).T
    had_gaps = np.bincount(members.nodes, row_bins == bins.gap_bins[columns].take(members.nodes)) > 0
    nodes["missing_go_to_left"][parents] = np.where(
        had_gaps, bins.gap_bins[columns] == 0, left_size > right_size
    )
    return Members(members.rows, children, members.weights)


def _narrow(bounds: Array, directions: Array, children: Members, y: Array) -> None:
    """Below a split on a monotonic feature, each side keeps to its half of the range of outputs."""
    sums = np.bincount(children.nodes, children.weights * y.take(children.rows))
    middles = (
        np.clip(sums / np.bincount(children.nodes, children.weights), *bounds.T).reshape(-1, 2).mean(axis=1)
    )
    parents = np.flatnonzero(directions)
    rises = directions[parents] > 0
    bounds[2 * parents + ~rises, 1] = bounds[2 * parents + rises, 0] = middles[parents]


def _separate(levels: list[_Level], n_features: int, max_leaf_nodes: int | None) -> list[GrownTree]:
    """Each tree's nodes, numbered from its own root."""
    trees = np.concatenate([level.trees for level in levels])
    order, sizes = np.argsort(trees, kind="stable"), np.bincount(trees)
    starts, numbers = sizes.cumsum() - sizes, np.empty(len(trees), int)
    numbers[order] = np.arange(len(trees)) - np.repeat(starts, sizes)
    nodes = np.concatenate([level.nodes for level in levels], dtype=NODE)[order]
    for side in ("left_child", "right_child"):
        nodes[side] = np.where(nodes[side] == LEAF, LEAF, numbers[nodes[side]])
    stack = sparse.vstack if sparse.issparse(levels[0].values) else np.vstack
    values = stack([level.values for level in levels])[order]
    scores = np.concatenate([level.scores for level in levels])[order]
    depths = np.repeat(np.arange(len(levels)), [len(level.trees) for level in levels])[order]
    grown = []
    for part in map(slice, starts, starts + sizes):
        kept: Any = slice(None)
        tree_nodes = nodes[part]
        if max_leaf_nodes:
            tree_nodes, kept = best_first(tree_nodes, scores[part], max_leaf_nodes)
        grown.append(GrownTree(tree_nodes, values[part][kept], int(depths[part][kept][-1]), n_features))
    return grown
