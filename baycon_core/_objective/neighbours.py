"""Nearest training rows, where numbers are scaled already and another level is a distance of 1.

Each common level has an axis of length √½. Rare levels share the origin, which bounds the memory.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from scipy.spatial.distance import cdist

from baycon_core._common import Array

_MAX_LEVELS, _FEWEST_FOR_AN_AXIS = 64, 200
_BLOCK_CELLS = 500_000
_GROUP = 16
_MANY_CELLS = 150_000
"""With this many training rows times level axes, it pays to look at the levels first."""
_MAX_REMEMBERED = 3_000_000


def neighbour_search(numbers: Array, levels: Array) -> ProductSearch | LevelsFirstSearch:
    axes = [_common_levels(codes) for codes in levels.T]
    many = len(numbers) * sum(map(len, axes)) > _MANY_CELLS and sum(map(len, axes)) > 2 * numbers.shape[1]
    return (LevelsFirstSearch if many else ProductSearch)(numbers, levels, axes)


class ProductSearch:
    """One matrix product ranks all training rows in float32. The chosen ones are measured in float64."""

    def __init__(self, numbers: Array, levels: Array, axes: list[Array]) -> None:
        self._axes = axes
        self._points = points = self._embed(numbers, levels)
        # A last row of squared lengths lets one product rank all neighbours.
        self._folded = np.vstack([-2 * points.T, (points**2).sum(axis=1)]).astype(np.float32)

    def _embed(self, numbers: Array, levels: Array) -> Array:
        return np.hstack(
            [
                numbers,
                *(
                    (codes[:, None] == axes) * np.sqrt(0.5)
                    for codes, axes in zip(levels.T, self._axes, strict=True)
                ),
            ]
        )

    def nearest(self, numbers: Array, levels: Array, k: int) -> tuple[Array, Array]:
        """Rows × k: the distances and positions of the neighbours, in no order."""
        points = self._embed(numbers, levels)
        padded = np.column_stack([points, np.ones(len(points))]).astype(np.float32)
        distances, neighbours = np.empty((len(points), k)), np.empty((len(points), k), np.intp)
        size = max(_BLOCK_CELLS // len(self._points), 1)
        for start in range(0, len(points), size):
            block = slice(start, start + size)
            neighbours[block] = _smallest(padded[block] @ self._folded, k)
            gaps = self._points[neighbours[block]] - points[block, None]
            distances[block] = np.sqrt(np.einsum("ijk,ijk->ij", gaps, gaps))
        return distances, neighbours


class LevelsFirstSearch:
    """Measures the numbers of only those training rows that differ in few levels.

    A *pattern* is a row's levels. Its *mismatch* with another is twice the squared distance between them.
    """

    def __init__(self, numbers: Array, levels: Array, axes: list[Array]) -> None:
        self._numbers, self._axes = numbers, axes
        patterns, pattern_of_row = np.unique(self._patterns(levels), axis=0, return_inverse=True)
        self._mismatches = [
            _mismatch_table(column, len(some)) for column, some in zip(patterns.T, axes, strict=True)
        ]
        self._counts = np.bincount(pattern_of_row.ravel())
        self._rows_by_pattern = np.argsort(pattern_of_row.ravel(), kind="stable")
        self._ends = np.cumsum(self._counts)
        self._remembered: dict[tuple[bytes, int, int], tuple[Array, Array, int]] = {}
        self._n_remembered = 0

    def _patterns(self, levels: Array) -> Array:
        """Each level's axis, counted from 1; 0 for a rare level."""
        hits = (codes[:, None] == axes for codes, axes in zip(levels.T, self._axes, strict=True))
        return np.column_stack([hit @ np.arange(1, hit.shape[1] + 1) for hit in hits]).astype(np.uint8)

    def _near(self, pattern: bytes, k: int, radius: int) -> tuple[Array, Array, int]:
        """At least k rows, and all up to a mismatch of `radius`; their mismatches; and the least of any other
        row.
        """
        if (key := (pattern, k, radius)) not in self._remembered:
            mismatch = np.zeros(len(self._counts), np.uint16)
            for table, axis in zip(self._mismatches, pattern, strict=True):
                mismatch += table[axis]
            within = np.cumsum(np.bincount(mismatch, self._counts))
            radius = min(max(radius, int(np.searchsorted(within, k))), len(within) - 1)
            near = np.flatnonzero(mismatch <= radius)
            counts = self._counts[near]
            rows = self._rows_by_pattern[
                np.arange(counts.sum()) + np.repeat(self._ends[near] - np.cumsum(counts), counts)
            ]
            beyond = (
                int(np.searchsorted(within, len(rows), "right")) if len(rows) < len(self._numbers) else 2**30
            )
            if self._n_remembered > _MAX_REMEMBERED:
                self._remembered, self._n_remembered = {}, 0
            self._remembered[key] = rows.astype(np.int32), np.repeat(mismatch[near], counts), beyond
            self._n_remembered += len(rows) + 100
        return self._remembered[key]

    def nearest(self, numbers: Array, levels: Array, k: int) -> tuple[Array, Array]:
        squares, neighbours = np.empty((len(numbers), k)), np.empty((len(numbers), k), np.intp)
        groups = defaultdict(list)
        for row, pattern in enumerate(self._patterns(levels)):
            groups[pattern.tobytes()].append(row)
        pending = [(pattern, np.array(rows), 0) for pattern, rows in groups.items()]
        while pending:
            pattern, rows, radius = pending.pop()
            near, mismatch, beyond = self._near(pattern, k, radius)
            if len(rows) > 1 and len(rows) * len(near) > _BLOCK_CELLS:
                pending += [(pattern, half, radius) for half in np.array_split(rows, 2)]
                continue
            all_squares = cdist(numbers[rows], self._numbers[near], "sqeuclidean") + mismatch / 2
            best = np.argpartition(all_squares, k - 1, axis=1)[:, :k]
            squares[rows] = found = all_squares[np.arange(len(rows))[:, None], best]
            neighbours[rows] = near[best]
            # A row with more mismatches may yet be nearer, if the numbers of these lie far off.
            if (unsure := 2 * found[:, -1] > beyond).any():
                pending.append((pattern, rows[unsure], beyond))
        return np.sqrt(squares), neighbours


def _mismatch_table(patterns: Array, n_axes: int) -> Array:
    """Axes × patterns: 2 between two common levels, and 1 between a common and a rare one."""
    axes = np.arange(n_axes + 1)[:, None]
    return np.asarray((axes != patterns) * ((axes > 0).astype(np.uint8) + (patterns > 0)), np.uint16)


def _common_levels(codes: Array) -> Array:
    """The levels that get an axis.

    Among very many levels, one with few rows would make a thin cloud of its own, in which most rows look
    like outliers.
    """
    levels, counts = np.unique(codes, return_counts=True)
    if len(levels) > _MAX_LEVELS:
        levels, counts = levels[counts >= _FEWEST_FOR_AN_AXIS], counts[counts >= _FEWEST_FOR_AN_AXIS]
    return np.asarray(levels[np.argsort(-counts, kind="stable")[:_MAX_LEVELS]])


def _smallest(values: Array, k: int) -> Array:
    """Positions of each row's k smallest values."""
    n_rows, n = values.shape
    width = n // _GROUP
    if width < 8 * k:
        return np.argpartition(values, k - 1, axis=1)[:, :k]
    # The k smallest lie in the k groups with the smallest minima, and minima are far cheaper to find.
    minima = values[:, : width * _GROUP].reshape(n_rows, _GROUP, width).min(axis=1)
    groups = np.argpartition(minima, k - 1, axis=1)[:, :k]
    members = (groups[:, :, None] + width * np.arange(_GROUP)).reshape(n_rows, -1)
    members = np.hstack([members, np.tile(np.arange(width * _GROUP, n), (n_rows, 1))])
    best = np.argpartition(np.take_along_axis(values, members, axis=1), k - 1, axis=1)[:, :k]
    return np.take_along_axis(members, best, axis=1)
