"""A node's split: the cut whose gain, times its column's factor, is the highest.

The gain is the decrease in impurity, times the node's weight. Nothing is sorted. The node's rows are dropped
into their bins, and one bit for each filled bin leads through them in rising order.
"""

from typing import Any, NamedTuple

import numpy as np

from xrf_core._common import Array
from xrf_core._trees.compiling import compiled

NO_SPLIT = -1.0
Split = tuple[float, int, int, int]
"""The steered gain, the column, the last bin on the left, and the first on the right."""
_SAME_GAIN = 1 + 1e-12
_DE_BRUIJN = 0x03F79D71B4CB0A89
_BIT_NUMBERS = np.argsort([(_DE_BRUIJN << bit) >> 58 & 63 for bit in range(64)])
_WEIGHT, _SUM, _COUNT = range(3)


class Sample(NamedTuple):
    """A tree's rows, with their targets and how often each was drawn. Each node holds a stretch of them."""

    rows: Array
    targets: Array
    weights: Array


class Columns(NamedTuple):
    """`codes` is columns × rows. `directions` is 1 where the output may only rise, and -1 where only fall."""

    codes: Array
    n_bins: Array
    gap_bins: Array
    factors: Array
    directions: Array


class Scratch(NamedTuple):
    """Room to work in. `filled`, `bins` and `first_rows` are all 0 again after each column."""

    filled: Array
    bins: Array
    first_rows: Array
    next_rows: Array
    class_totals: Array
    class_lefts: Array


@compiled
def _lowest_bit(word: int) -> int:
    """Each power of two, times a de Bruijn sequence, starts with six bits of its own."""
    return int(_BIT_NUMBERS[((word & -word) * _DE_BRUIJN) >> 58 & 63])


@compiled
def best_by_variance(
    node: Any, sample: Sample, columns: Columns, drawn: Array, least_rows: int, scratch: Scratch
) -> Split:
    """For a number, or for two classes as 0 and 1, where Gini's index is twice the variance."""
    rows, targets, weights = sample
    filled, bins, codes = scratch.filled, scratch.bins, columns.codes
    start, size, weight, mean = node.start, node.size, node.weight, node.mean
    best = (NO_SPLIT, -1, -1, -1)
    for column in drawn:
        factor = columns.factors[column]
        if factor * node.spread <= best[0] * _SAME_GAIN:  # not even a perfect split would win
            continue
        for i in range(start, start + size):
            code = codes[column, rows[i]]
            filled[code >> 6] |= 1 << (code & 63)
            bins[code, _WEIGHT] += weights[i]
            bins[code, _SUM] += weights[i] * (targets[i] - mean)
            bins[code, _COUNT] += 1
        direction = columns.directions[column]
        left_weight = left_sum = n_left = 0.0
        last_left = -1
        for word in range((columns.n_bins[column] + 63) >> 6):
            bits = filled[word]
            filled[word] = 0
            while bits:
                code = (word << 6) + _lowest_bit(bits)
                bits &= bits - 1
                score = factor * left_sum**2 * weight / (left_weight * (weight - left_weight))
                if score > best[0] and least_rows <= n_left <= size - least_rows:
                    left = min(max(mean + left_sum / left_weight, node.low), node.high)
                    right = min(max(mean - left_sum / (weight - left_weight), node.low), node.high)
                    if direction * (right - left) >= 0:
                        best = (score, column, last_left, code)
                left_weight += bins[code, _WEIGHT]
                left_sum += bins[code, _SUM]
                n_left += bins[code, _COUNT]
                bins[code, _WEIGHT] = bins[code, _SUM] = bins[code, _COUNT] = 0
                last_left = code
    return best


@compiled
def best_by_gini(
    node: Any, sample: Sample, columns: Columns, drawn: Array, least_rows: int, scratch: Scratch
) -> Split:
    """For many classes, in a time that hardly grows with their number.

    With class weights L left of the cut and R right of it, the gain is ΣL²/ΣL + ΣR²/ΣR, less the same for the
    whole node. A row that passes to the left changes one term of each sum. Each bin holds a chain of rows,
    which are counted from 1. `class_totals` must be the node's.
    """
    rows, targets, weights = sample
    filled, _, first_rows, next_rows, totals, lefts = scratch
    codes = columns.codes
    start, size, weight = node.start, node.size, node.weight
    squares = weight * (weight - node.spread)
    best = (NO_SPLIT, -1, -1, -1)
    for column in drawn:
        factor = columns.factors[column]
        if factor * node.spread <= best[0] * _SAME_GAIN:
            continue
        for i in range(start, start + size):
            code = codes[column, rows[i]]
            filled[code >> 6] |= 1 << (code & 63)
            next_rows[i] = first_rows[code]
            first_rows[code] = i + 1
            lefts[int(targets[i])] = 0
        left_weight = left_squares = 0.0
        right_squares = squares
        n_left = 0
        last_left = -1
        for word in range((columns.n_bins[column] + 63) >> 6):
            bits = filled[word]
            filled[word] = 0
            while bits:
                code = (word << 6) + _lowest_bit(bits)
                bits &= bits - 1
                gain = left_squares / left_weight + right_squares / (weight - left_weight) - squares / weight
                score = factor * max(gain, 0.0)
                if score > best[0] and least_rows <= n_left <= size - least_rows:
                    best = (score, column, last_left, code)
                i = first_rows[code] - 1
                first_rows[code] = 0
                while i >= 0:
                    label, passing = int(targets[i]), weights[i]
                    left_squares += passing * (2 * lefts[label] + passing)
                    right_squares -= passing * (2 * (totals[label] - lefts[label]) - passing)
                    lefts[label] += passing
                    left_weight += passing
                    n_left += 1
                    i = next_rows[i] - 1
                last_left = code
    return best
