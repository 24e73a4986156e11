"""The compiled evaluation of `Trees`. Here a cell is counted through the cuts of all features."""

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
def find_cells(trees: Trees, row: Array, cells: Array) -> None:
    for i in range(len(row)):
        cell = first_not_below(trees.cuts, trees.cut_starts[i], trees.cut_starts[i + 1], row[i])
        cells[i] = MISSING if np.isnan(row[i]) else cell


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


@compiled
def add_worst_leaves(
    trees: Trees, weights: Array, low: Array, high: Array, least: Array, forks: Array
) -> None:
    """For each box from `low` to `high`, add to `least` each tree's worst leaf in it, for each margin.

    `weights` is trees × the columns of their values × margins. `forks` counts the splits that cut the box.
    """
    nodes, turns, values = trees.nodes, trees.turns, trees.values
    first, last = np.zeros(low.shape[1], np.int64), np.zeros(low.shape[1], np.int64)
    waiting, worst = np.empty(len(nodes) + 1, np.int32), np.empty(least.shape[1])
    for box in range(len(low)):
        find_cells(trees, low[box], first)
        find_cells(trees, high[box], last)
        for t in range(len(trees.roots)):
            worst[:] = np.inf
            waiting[0], n_waiting = trees.roots[t], 1
            while n_waiting:
                n_waiting -= 1
                at = waiting[n_waiting]
                while nodes[at].feature != LEAF:
                    node = nodes[at]
                    turn = first_not_below(turns, node.start, node.stop, first[node.feature])
                    at = child(node, first[node.feature], turn)
                    if turn < node.stop and turns[turn] < last[node.feature]:
                        waiting[n_waiting] = child(node, last[node.feature], turn + 1)
                        n_waiting += 1
                        forks[box] += 1
                for margin in range(len(worst)):
                    added = 0.0
                    for k in range(values.shape[1]):
                        added += values[at, k] * weights[t, k, margin]
                    worst[margin] = min(worst[margin], added)
            for margin in range(len(worst)):
                least[box, margin] += worst[margin]
