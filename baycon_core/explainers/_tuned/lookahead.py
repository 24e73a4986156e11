"""The exact margins after every possible move of one feature, from one pass over the trees.

A *place* is one value of one feature, and a row is one place a feature. A move matters to a tree only if the
feature is on the row's path. From the first node that tests it, the feature's whole *window* of places is
sent down the tree, and is divided wherever the tree divides it.
"""

from typing import NamedTuple

import numpy as np

from baycon_core._common import Array
from baycon_core._compiling import compiled
from baycon_core._models.plain.structure import LEAF
from baycon_core._models.plain.trees import Trees
from baycon_core._models.plain.walking import MISSING, child, first_not_below

_Index = np.uint32
"""Numba tests a signed index for being negative at each use, which is slow in the descent of a tree."""


class CandidateValues(NamedTuple):
    """Arrays with one entry a place, by feature and rising value. A missing value comes first.

    Attributes
    ----------
    starts, lasts, original_positions
        For each feature: where its places begin, the last one that is in use, and the one with x's value.
    cells, terms, effects
        Each place's cell in the trees, its term of the effort, and what it adds to each margin.
    after_cuts
        For each cut of the trees, the first place of its feature that lies above it.
    """

    starts: Array
    lasts: Array
    original_positions: Array
    cells: Array
    terms: Array
    effects: Array
    after_cuts: Array


class MarginModel(NamedTuple):
    """margins = base + the places' effects + each tree's leaf @ its `weights`

    `spans` is trees × (start, stop): the margins on which each tree bears.
    """

    trees: Trees
    base: Array
    weights: Array
    spans: Array


@compiled
def locate(trees: Trees, places: CandidateValues, values: Array) -> None:
    """Fill in the `cells` and `after_cuts` of the places with these values."""
    for i in range(len(places.original_positions)):
        cut = trees.cut_starts[i]
        for place in range(places.starts[i], places.lasts[i] + 1):
            while cut < trees.cut_starts[i + 1] and trees.cuts[cut] < values[place]:
                places.after_cuts[cut] = place
                cut += 1
            places.cells[place] = MISSING if np.isnan(values[place]) else cut
        for beyond_all in range(cut, trees.cut_starts[i + 1]):
            places.after_cuts[beyond_all] = places.starts[i + 1]


@compiled
def look_ahead(
    sums: MarginModel,
    places: CandidateValues,
    row: Array,
    lows: Array,
    highs: Array,
    margins: Array,
    jumps: Array,
) -> int:
    """Fill in the row's `margins`, and what the trees add if one feature moves between `lows` and `highs`.

    That is the running sum of `jumps` along the feature's places, where place p of feature i is at p + i. It
    returns the number of nodes that it has visited.
    """
    nodes, turns, values = sums.trees.nodes, sums.trees.turns, sums.trees.values
    weights, spans, cells = sums.weights, sums.spans, places.cells
    own_cells = np.zeros(len(row), np.int64)
    for m in range(len(margins)):
        margins[m] = sums.base[m]
        for i in range(len(row)):
            own_cells[i] = cells[row[i]]
            margins[m] += places.effects[row[i], m]
            for place in range(lows[i], highs[i] + 2):
                jumps[place + i, m] = 0
    n_tested_before = np.zeros(len(row), np.int64)
    # Stretches of places that are still to be sent down: from which node, and their first and last place.
    waiting = np.empty((len(cells) + 1, 3), _Index)
    n_visits = 0
    for tree in range(len(spans)):
        # First follow the row's own path. At the first test of each feature, stack its whole window.
        n_waiting = 0
        own_leaf = _Index(sums.trees.roots[tree])
        while nodes[own_leaf].feature != LEAF:
            node = nodes[own_leaf]
            i = node.feature
            if n_tested_before[i] <= tree and lows[i] < highs[i]:
                n_tested_before[i] = tree + 1
                waiting[n_waiting, 0], waiting[n_waiting, 1], waiting[n_waiting, 2] = (
                    own_leaf,
                    lows[i],
                    highs[i],
                )
                n_waiting += 1
            turn = node.start + (own_cells[i] > node.first_turn)
            if node.stop - node.start > 1:
                turn = first_not_below(turns, node.start, node.stop, own_cells[i])
            own_leaf = _Index(child(node, own_cells[i], turn))
        for m in range(spans[tree, 0], spans[tree, 1]):
            for k in range(values.shape[1]):
                margins[m] += values[own_leaf, k] * weights[tree, k, m]

        # Then send each stretch down. Where a node divides it, its front goes on and the rest is stacked.
        while n_waiting:
            n_waiting -= 1
            at, first, last = waiting[n_waiting, 0], waiting[n_waiting, 1], waiting[n_waiting, 2]
            i = nodes[at].feature
            while nodes[at].feature != LEAF:
                n_visits += 1
                node = nodes[at]
                cell = cells[first] if node.feature == i else own_cells[_Index(node.feature)]
                turn = node.start + (cell > node.first_turn)
                if node.stop - node.start > 1:
                    turn = first_not_below(turns, node.start, node.stop, cell)
                if node.feature == i and (turn < node.stop or cell == MISSING):
                    beyond = first + 1 if cell == MISSING else places.after_cuts[turns[turn]]
                    if beyond <= last:  # the rest of the stretch goes another way
                        waiting[n_waiting, 0], waiting[n_waiting, 1], waiting[n_waiting, 2] = at, beyond, last
                        n_waiting += 1
                        last = beyond - 1
                at = _Index(child(node, cell, turn))
            if at == own_leaf:  # these places add nothing
                continue
            for m in range(spans[tree, 0], spans[tree, 1]):
                for k in range(values.shape[1]):
                    gain = (values[at, k] - values[own_leaf, k]) * weights[tree, k, m]
                    # A difference array: two entries add the gain to the whole stretch, once it is summed up.
                    jumps[first + i, m] += gain
                    jumps[last + 1 + i, m] -= gain
    return n_visits
