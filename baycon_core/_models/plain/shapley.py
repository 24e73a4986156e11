"""Exact Shapley values of trees against reference rows (interventional TreeSHAP; Lundberg et al., 2020).

A mix takes some players' features from a reference row, and the rest from x. It reaches a leaf if, at each
split on the way at which the two rows part, that player is on the right side. With `a` such players from x
and `b` from the reference, the leaf counts for one of the `b` if it comes last of them and before all `a`.
That has a chance of (b − 1)! a! / (a + b)!, and likewise the leaf counts against one of the `a`.
"""

import numpy as np

from baycon_core._common import Array
from baycon_core._compiling import compiled
from baycon_core._models.plain.structure import LEAF
from baycon_core._models.plain.trees import Trees
from baycon_core._models.plain.walking import child, find_cells, first_not_below

_OPEN, _X, _REFERENCE = range(3)
MOST_REFERENCES = 32
"""At once: each is a bit of a number."""


@compiled
def going_above(trees: Trees, rows: Array) -> Array:
    """For each node, the rows that it sends to its child `above`, as the bits of a number."""
    nodes, turns = trees.nodes, trees.turns
    sets = np.zeros(len(nodes), np.int64)
    cells = np.empty(rows.shape[1], np.int64)
    for r in range(len(rows)):
        find_cells(trees, rows[r], cells)
        for at in range(len(nodes)):
            node = nodes[at]
            if node.feature != LEAF:
                cell = cells[node.feature]
                if child(node, cell, first_not_below(turns, node.start, node.stop, cell)) == node.above:
                    sets[at] |= 1 << r
    return sets


@compiled
def add_gains(
    trees: Trees, weights: Array, x: Array, above: Array, n_references: int, player_of: Array, gains: Array
) -> None:
    """Add each player's gain in the outputs @ `weights`, summed over the references of `going_above`.

    References go down a tree together, as a set, until they part.
    """
    nodes, turns, values = trees.nodes, trees.turns, trees.values
    cells = np.empty(len(x), np.int64)
    find_cells(trees, x, cells)
    side = np.zeros(len(gains), np.int8)
    path = np.empty(len(gains), np.int64)  # the players whose side is fixed, in order
    # Branches still to be followed: a node, its references, the path's length, and a player with its side.
    waiting = np.empty((2 * len(gains) + 2 * n_references + 1, 5), np.int64)
    for tree in range(len(trees.roots)):
        a = b = 0
        chance = 1.0  # a! b! / (a + b)!
        _put(waiting, 0, trees.roots[tree], (1 << n_references) - 1, 0, 0, _OPEN)
        n_waiting = 1
        while n_waiting:
            n_waiting -= 1
            at, references = waiting[n_waiting, 0], waiting[n_waiting, 1]
            length, player, new_side = waiting[n_waiting, 2], waiting[n_waiting, 3], waiting[n_waiting, 4]
            while a + b > length:  # back to where this branch leaves the path
                last = path[a + b - 1]
                chance *= (a + b) / (a if side[last] == _X else b)
                a, b = (a - 1, b) if side[last] == _X else (a, b - 1)
                side[last] = _OPEN
            if new_side != _OPEN:
                path[length], side[player] = player, new_side
                a, b = (a + 1, b) if new_side == _X else (a, b + 1)
                chance *= (a if new_side == _X else b) / (a + b)

            while references and nodes[at].feature != LEAF:
                node = nodes[at]
                player, cell = player_of[node.feature], cells[node.feature]
                own = child(node, cell, first_not_below(turns, node.start, node.stop, cell))
                other = node.below if own == node.above else node.above
                parting = references & (~above[at] if own == node.above else above[at])
                if parting and side[player] != _X:
                    references ^= parting
                    is_open = side[player] == _OPEN
                    _put(waiting, n_waiting, other, parting, a + b, player, _REFERENCE if is_open else _OPEN)
                    _put(waiting, n_waiting + 1, own, parting, a + b, player, _X)
                    n_waiting += 1 + is_open
                at = own

            share = 0.0
            while references:
                references &= references - 1
                share += chance
            if share:
                value = 0.0
                for k in range(values.shape[1]):
                    value += values[at, k] * weights[trees.first_output[tree] + k]
                gain = share * value / max(b, 1)
                loss = share * value / max(a, 1)
                for k in range(a + b):
                    gains[path[k]] += gain if side[path[k]] == _REFERENCE else -loss
        side[:] = _OPEN


@compiled
def _put(waiting: Array, place: int, node: int, references: int, length: int, player: int, side: int) -> None:
    waiting[place, 0], waiting[place, 1], waiting[place, 2] = node, references, length
    waiting[place, 3], waiting[place, 4] = player, side
