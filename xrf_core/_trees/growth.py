"""Grows one tree, depth first. A node's two children are neighbours, and lie after it."""

from typing import Any

import numpy as np

from xrf_core._common import Array
from xrf_core._trees.compiling import compiled
from xrf_core._trees.sklearn_layout import LEAF
from xrf_core._trees.splits import NO_SPLIT, Columns, Sample, Scratch, best_by_gini, best_by_variance

GROWING_NODE = np.dtype(
    [(name, np.int64) for name in ("start", "size", "depth", "left", "column", "last_left", "first_right")]
    + [(name, float) for name in ("weight", "mean", "spread", "low", "high", "score")]
    + [("missing_left", np.int64)]
)
"""`spread` is the impurity times the weight. Monotonic constraints keep the output from `low` to `high`."""
_ROUNDING = 1e-12
"""A node whose targets differ by less than this share of their mean is pure."""


@compiled
def grow(
    nodes: Array,
    sample: Sample,
    columns: Columns,
    n_drawn: int,
    limits: tuple[int, int, int],
    scratch: Scratch,
    rng: np.random.Generator,
) -> int:
    """Fill in the nodes below the root, and return their number.

    `limits` are the greatest depth, and the fewest rows to split and in a leaf.
    """
    max_depth, least_to_split, least_in_leaf = limits
    by_gini = len(scratch.class_totals) > 2
    visible = np.flatnonzero(columns.factors)
    waiting = np.zeros(len(nodes), np.int64)
    n_waiting = n_nodes = 1
    while n_waiting:
        n_waiting -= 1
        node = nodes[waiting[n_waiting]]
        node.left = LEAF
        _describe(node, sample, scratch.class_totals)
        if node.spread <= 0 or node.size < least_to_split or node.depth >= max_depth:
            continue
        # As in scikit-learn, a node whose drawn columns have no cut goes on to the others.
        node.score = NO_SPLIT
        for first, stop in ((0, min(n_drawn, len(visible))), (n_drawn, len(visible))):
            if node.score == NO_SPLIT and first < stop:
                _draw(visible, first, stop, columns.factors, rng)
                if by_gini:
                    split = best_by_gini(node, sample, columns, visible[first:stop], least_in_leaf, scratch)
                else:
                    split = best_by_variance(
                        node, sample, columns, visible[first:stop], least_in_leaf, scratch
                    )
                node.score, node.column, node.last_left, node.first_right = split
        if node.score != NO_SPLIT:
            node.left = n_nodes
            _divide(node, nodes[n_nodes], nodes[n_nodes + 1], sample, columns)
            waiting[n_waiting], waiting[n_waiting + 1] = n_nodes + 1, n_nodes
            n_waiting += 2
            n_nodes += 2
    return n_nodes


@compiled
def _describe(node: Any, sample: Sample, class_totals: Array) -> None:
    _, targets, weights = sample
    stretch = range(node.start, node.start + node.size)
    weight = total = squares = 0.0
    for i in stretch:
        weight += weights[i]
        total += weights[i] * targets[i]
    node.weight = weight
    node.mean = mean = total / weight
    if len(class_totals) > 2:
        for i in stretch:
            class_totals[int(targets[i])] = 0
        for i in stretch:
            squares += weights[i] * (2 * class_totals[int(targets[i])] + weights[i])
            class_totals[int(targets[i])] += weights[i]
        node.spread = weight - squares / weight
    else:
        for i in stretch:
            squares += weights[i] * (targets[i] - mean) ** 2
        node.spread = squares if np.sqrt(squares / weight) > _ROUNDING * abs(mean) else 0


@compiled
def _draw(visible: Array, first: int, stop: int, factors: Array, rng: np.random.Generator) -> None:
    """Shuffle columns into the places from first to stop.

    Those with the highest factor come first, since a good split of theirs spares us the others.
    """
    highest = 0.0
    for place in range(first, stop):
        other = place + int(rng.random() * (len(visible) - place))
        visible[place], visible[other] = visible[other], visible[place]
        highest = max(highest, factors[visible[place]])
    for place in range(first, stop):
        if factors[visible[place]] == highest:
            visible[place], visible[first] = visible[first], visible[place]
            first += 1


@compiled
def _divide(node: Any, left: Any, right: Any, sample: Sample, columns: Columns) -> None:
    """Move the rows that go left to the front of the node's stretch, and pass each part to its child."""
    rows, targets, weights = sample
    codes, gap_bin = columns.codes, columns.gap_bins[node.column]
    middle = node.start
    had_gaps = False
    for i in range(node.start, node.start + node.size):
        code = codes[node.column, rows[i]]
        had_gaps |= code == gap_bin
        rows[i], rows[middle] = rows[middle], rows[i]
        targets[i], targets[middle] = targets[middle], targets[i]
        weights[i], weights[middle] = weights[middle], weights[i]
        middle += code <= node.last_left
    left.start, left.size = node.start, middle - node.start
    right.start, right.size = middle, node.size - left.size
    # Missing values go where the node's own went. If it had none, they go with most of its rows.
    node.missing_left = gap_bin == 0 if had_gaps else left.size > right.size
    left.depth = right.depth = node.depth + 1
    left.low = right.low = node.low
    left.high = right.high = node.high

    # Below a split on a monotonic feature, each side keeps to its half of the range of outputs.
    direction = columns.directions[node.column]
    if direction != 0:
        _describe(left, sample, weights[:0])
        _describe(right, sample, weights[:0])
        between = (min(max(left.mean, node.low), node.high) + min(max(right.mean, node.low), node.high)) / 2
        if direction > 0:
            left.high = right.low = between
        else:
            left.low = right.high = between


@compiled
def class_shares(starts: Array, sizes: Array, labels: Array, weights: Array, shares: Array) -> None:
    """Fill in nodes × classes, from the nodes' stretches of the sample."""
    for node in range(len(starts)):
        weight = 0.0
        for i in range(starts[node], starts[node] + sizes[node]):
            shares[node, labels[i]] += weights[i]
            weight += weights[i]
        for label in range(shares.shape[1]):
            shares[node, label] /= weight
