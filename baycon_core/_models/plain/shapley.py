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
from baycon_core._models.plain.walking import MISSING, child, first_not_below

_OPEN, _X, _REFERENCE = range(3)


@compiled
def _find_cells(trees: Trees, row: Array, cells: Array) -> None:
    for i in range(len(row)):
        cell = first_not_below(trees.cuts, trees.cut_starts[i], trees.cut_starts[i + 1], row[i])
        cells[i] = MISSING if np.isnan(row[i]) else cell


@compiled
def add_gains(
    trees: Trees, weights: Array, x: Array, references: Array, player_of: Array, gains: Array
) -> None:
    """Add each player's gain in the outputs @ `weights`, summed over the references."""
    nodes, turns, values, n = trees.nodes, trees.turns, trees.values, len(gains)
    own_cells, reference_cells = np.empty(len(x), np.int64), np.empty(references.shape, np.int64)
    _find_cells(trees, x, own_cells)
    for r in range(len(references)):
        _find_cells(trees, references[r], reference_cells[r])
    side = np.zeros(n, np.int8)
    path = np.empty(n, np.int64)  # the players whose side is fixed, in order
    # Branches that are still to be followed: the node, and the path's length before it.
    waiting = np.empty((n + 1, 2), np.int64)
    for tree in range(len(trees.roots)):
        for other_cells in reference_cells:
            at, a, b, n_waiting = trees.roots[tree], 0, 0, 0
            chance = 1.0  # a! b! / (a + b)!
            while True:
                while nodes[at].feature != LEAF:
                    node = nodes[at]
                    player = player_of[node.feature]
                    own_cell, other_cell = own_cells[node.feature], other_cells[node.feature]
                    own_turn = node.start + (own_cell > node.first_turn)
                    other_turn = node.start + (other_cell > node.first_turn)
                    if node.stop - node.start > 1:
                        own_turn = first_not_below(turns, node.start, node.stop, own_cell)
                        other_turn = first_not_below(turns, node.start, node.stop, other_cell)
                    own, other = child(node, own_cell, own_turn), child(node, other_cell, other_turn)
                    if own != other and side[player] == _OPEN:
                        waiting[n_waiting, 0], waiting[n_waiting, 1] = other, a + b
                        n_waiting += 1
                        path[a + b], side[player] = player, _X
                        a += 1
                        chance *= a / (a + b)
                    at = other if side[player] == _REFERENCE else own
                share = 0.0
                for k in range(values.shape[1]):
                    share += chance * values[at, k] * weights[trees.first_output[tree] + k]
                gain, loss = share / max(b, 1), share / max(a, 1)
                for k in range(a + b):
                    gains[path[k]] += gain if side[path[k]] == _REFERENCE else -loss
                n_waiting -= 1
                length = waiting[n_waiting, 1] if n_waiting >= 0 else 0
                while a + b > length:  # back to where the next branch leaves the path
                    player = path[a + b - 1]
                    chance *= (a + b) / (a if side[player] == _X else b)
                    a, b = (a - 1, b) if side[player] == _X else (a, b - 1)
                    side[player] = _OPEN
                if n_waiting < 0:
                    break
                at, side[path[length]] = waiting[n_waiting, 0], _REFERENCE
                b += 1
                chance *= b / (a + b)
