"""Trees over the user's features.

A feature's *cuts* divide it into *cells*: cell i holds the values above cut i − 1, up to cut i. A level is a
cell by itself, and so is a missing value. A node sends the lowest cell to its child `below`, and changes the
child at each of its *turns*. A threshold is one turn. A set of levels may need several.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from baycon_core._common import Array

NODE = np.dtype(
    [(name, np.int32) for name in ("feature", "below", "above", "missing", "first_turn", "start", "stop")]
)
"""`missing` is the child for a missing value, and `turns[start:stop]` are the node's turns."""
NO_TURN = np.iinfo(np.int32).max


class Trees(NamedTuple):
    """Arrays that a compiled kernel can take.

    Attributes
    ----------
    nodes, values
        For each node a `NODE`, whose feature is `LEAF` in a leaf; and nodes × outputs, what a leaf adds.
    roots, first_output
        For each tree its first node, and the output to which the first column of `values` adds.
    cuts, cut_starts
        The rising cuts of all features, one feature after the other; and where each feature's begin.
    turns
        Positions in `cuts`.
    """

    nodes: Array
    values: Array
    roots: Array
    first_output: Array
    cuts: Array
    cut_starts: Array
    turns: Array

    @staticmethod
    def none(n_features: int) -> Trees:
        nothing = np.empty(0, int)
        no_cuts = np.empty(0), np.zeros(n_features + 1, int)
        return Trees(np.empty(0, NODE), np.empty((0, 1)), nothing, nothing, *no_cuts, np.empty(0, np.int32))

    def cuts_of(self, i: int) -> Array:
        return self.cuts[self.cut_starts[i] : self.cut_starts[i + 1]]


def cells_of(cuts: Array, values: Array) -> Array:
    """The cell of each value of one feature. That of a missing value comes last."""
    return np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))
