"""What leaves ask of each feature: the cells at which all the splits above them are passed."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from baycon_core._common import Array, joined_ranges
from baycon_core._models.plain.structure import LEAF
from baycon_core._models.plain.trees import Trees

_NO_PARENT = -1


@dataclass(frozen=True)
class Intervals:
    """Each of `leaves` needs a cell from `first` to `last`, or else a missing value if `missing` says so."""

    cuts: Array
    leaves: Array
    first: Array
    last: Array
    missing: Array

    def hold(self, cells: Array) -> Array:
        """Cells × leaves."""
        inside = (cells[:, None] >= self.first) & (cells[:, None] <= self.last)
        inside[cells > len(self.cuts)] = self.missing
        return np.asarray(inside)


@dataclass(frozen=True)
class CellSets:
    """Each of `leaves` needs a cell that its row of `masks` marks."""

    cuts: Array
    leaves: Array
    masks: Array

    def hold(self, cells: Array) -> Array:
        return np.asarray(self.masks[:, cells].T)


Conditions: TypeAlias = Intervals | CellSets


def _parents(trees: Trees) -> Array:
    inner = np.flatnonzero(trees.nodes["feature"] != LEAF)
    parents = np.full(len(trees.nodes), _NO_PARENT)
    for side in ("below", "above"):
        parents[trees.nodes[side][inner]] = inner
    return parents


def leaf_nodes(trees: Trees) -> Array:
    """The nodes that are leaves, in rising order, without those that pruning has cut off."""
    in_a_tree = _parents(trees) != _NO_PARENT
    in_a_tree[trees.roots] = True
    return np.flatnonzero((trees.nodes["feature"] == LEAF) & in_a_tree)


def conditions_of(trees: Trees, nodes: Array, categorical: Array) -> dict[int, Conditions]:
    """For each feature, what the leaves require of it. The leaves are numbered in the order of `nodes`.

    Each leaf climbs to its root. Its steps are then sorted by feature, and joined into one condition each.
    """
    parents = _parents(trees)
    leaves = np.arange(len(nodes))
    steps = [(leaves[:0], nodes[:0])]
    while (climbs := parents[nodes] != _NO_PARENT).any():
        leaves = leaves[climbs]
        steps.append((leaves, nodes[climbs]))
        nodes = parents[nodes[climbs]]
    leaves, children = map(np.concatenate, zip(*steps, strict=True))
    features = trees.nodes["feature"][parents[children]]
    order = np.argsort(features.astype(np.int64) * len(parents) + leaves)
    found = {}
    for some in filter(len, np.split(order, np.flatnonzero(np.diff(features[order])) + 1)):
        i = int(features[some[0]])
        found[i] = _joined(trees, i, leaves[some], parents[children[some]], children[some], categorical[i])
    return found


def _joined(
    trees: Trees, i: int, leaves: Array, parents: Array, children: Array, by_level: bool
) -> Conditions:
    """Join each leaf's steps on feature i into one condition. The steps come sorted by leaf."""
    cuts = trees.cuts_of(i)
    splits = trees.nodes[parents]
    starts = np.flatnonzero(np.diff(leaves, prepend=-1))
    went_below = splits["below"] == children
    missing = np.logical_and.reduceat(splits["missing"] == children, starts)
    if not by_level and (splits["stop"] - splits["start"] <= 1).all():
        turn = np.minimum(splits["first_turn"] - trees.cut_starts[i], len(cuts))
        first = np.maximum.reduceat(np.where(went_below, 0, turn + 1), starts)
        last = np.minimum.reduceat(np.where(went_below, turn, len(cuts)), starts)
        return Intervals(cuts, leaves[starts], first.astype(np.int32), last.astype(np.int32), missing)

    distinct, copy_of = np.unique(parents, return_inverse=True)
    start, stop = trees.nodes["start"][distinct], trees.nodes["stop"][distinct]
    has_turned = np.zeros((len(distinct), len(cuts) + 1), bool)
    cells_after_turns = trees.turns[joined_ranges(start, stop)] - trees.cut_starts[i] + 1
    has_turned[np.repeat(np.arange(len(distinct)), stop - start), cells_after_turns] = True
    goes_above = np.logical_xor.accumulate(has_turned, axis=1)
    masks = np.logical_and.reduceat(goes_above[copy_of] != went_below[:, None], starts)
    return CellSets(cuts, leaves[starts], np.column_stack([masks, missing]))
