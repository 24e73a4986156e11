"""The compiled evaluation of `Trees`. Here a cell is counted through the cuts of all features."""

from __future__ import annotations

from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._compiling import compiled
from baycon_core._models.plain.structure import LEAF
from baycon_core._models.plain.trees import Trees

MISSING = -1
BITS = 64
"""A set of features is the bits of one number. Features that share a bit only cost some extra walks."""


@compiled
def first_not_below(rising: Array, start: int, stop: int, value: Any) -> int:
    """The first position from `start` to `stop` that holds at least the value; else `stop`."""
    while start < stop:
        middle = (start + stop) // 2
        if rising[middle] < value:
            start = middle + 1
        else:
            stop = middle
    return start


@compiled
def child(node: Any, cell: int, next_turn: int) -> Any:
    """`next_turn` is the position in `turns` of the first of the node's that the cell has not passed.

    Callers work that out themselves. To hand an array on costs more than all the rest of a step.
    """
    onward = node.above if (next_turn - node.start) & 1 else node.below
    return node.missing if cell == MISSING else onward


@compiled
def add_leaves(trees: Trees, rows: Array, raw: Array) -> None:
    """Add each row's leaves to its line of `raw`, tree by tree.

    Candidates differ from each other in few features. So a tree is walked again only if the row has moved to
    another cell in some feature on the path that the row before it took.
    """
    nodes, turns, values = trees.nodes, trees.turns, trees.values
    cells = np.zeros(rows.shape[1], np.int64)
    leaves = np.zeros(len(trees.roots), np.int64)
    on_path = np.zeros(len(trees.roots), np.int64)
    for r in range(len(rows)):
        moved = 0
        for i in range(rows.shape[1]):
            if r > 0 and rows[r, i] == rows[r - 1, i]:
                continue
            cell = MISSING
            if not np.isnan(rows[r, i]):
                cell = first_not_below(trees.cuts, trees.cut_starts[i], trees.cut_starts[i + 1], rows[r, i])
            if cell != cells[i]:
                moved |= 1 << (i & (BITS - 1))
            cells[i] = cell
        for t in range(len(leaves)):
            if r == 0 or on_path[t] & moved:
                at = trees.roots[t]
                path = 0
                while nodes[at].feature != LEAF:
                    node = nodes[at]
                    path |= 1 << (node.feature & (BITS - 1))
                    cell = cells[node.feature]
                    turn = node.start + (cell > node.first_turn)
                    if node.stop - node.start > 1:
                        turn = first_not_below(turns, node.start, node.stop, cell)
                    at = child(node, cell, turn)
                leaves[t] = at
                on_path[t] = path
            for k in range(values.shape[1]):
                raw[r, trees.first_output[t] + k] += values[leaves[t], k]
