"""Nearest training rows, where numbers are scaled already and another level is a distance of 1.

Each common level has an axis of length √½. Rare levels share the origin, which bounds the memory.
"""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array

_MAX_LEVELS, _FEWEST_FOR_AN_AXIS = 64, 200
_BLOCK_CELLS = 500_000
_GROUP = 16
_MANY_CELLS = 150_000
"""With this many training rows times level axes, it pays to look at the levels first."""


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
        distances = np.empty((len(points), k))
        neighbours = np.empty((len(points), k), np.intp)
        size = max(_BLOCK_CELLS // len(self._points), 1)
        for start in range(0, len(points), size):
            block = slice(start, start + size)
            neighbours[block] = _smallest(padded[block] @ self._folded, k)
            gaps = self._points[neighbours[block]] - points[block, None]
            distances[block] = np.sqrt(np.einsum("ijk,ijk->ij", gaps, gaps))
        return distances, neighbours


class LevelsFirstSearch:
    """Measures the numbers of only those training rows that differ in few levels.

    The rows are sorted into a tree, which branches on one categorical feature at each depth.
    """

    def __init__(self, numbers: Array, levels: Array, axes: list[Array]) -> None:
        self._axes = axes
        patterns = self._patterns(levels)
        self._order = np.lexsort(patterns.T[::-1])
        self._numbers = np.ascontiguousarray(numbers[self._order])
        patterns = patterns[self._order]
        differs = np.diff(patterns, axis=0, prepend=-1) != 0
        first_rows = [np.zeros(1, int), *map(np.flatnonzero, np.logical_or.accumulate(differs, axis=1).T)]
        first_nodes = np.cumsum([len(rows) for rows in first_rows])
        branches = []
        for depth, rows in enumerate(first_rows):
            edges = np.append(rows, len(patterns))
            if depth < len(axes):
                edges = first_nodes[depth] + np.searchsorted(first_rows[depth + 1], edges)
            branches.append(
                np.column_stack([np.full(len(rows), depth), patterns[rows, depth - 1], edges[:-1], edges[1:]])
            )
        self._branches = np.ascontiguousarray(np.vstack(branches))

    def _patterns(self, levels: Array) -> Array:
        """Each level's axis, counted from 1; 0 for a rare level."""
        hits = (codes[:, None] == axes for codes, axes in zip(levels.T, self._axes, strict=True))
        return np.column_stack([hit @ np.arange(1, hit.shape[1] + 1) for hit in hits])

    def nearest(self, numbers: Array, levels: Array, k: int) -> tuple[Array, Array]:
        from baycon_core._objective.level_tree import find_nearest

        squares = np.full((len(numbers), k), np.inf)
        neighbours = np.zeros((len(numbers), k), np.intp)
        queries = np.array(numbers, order="C"), np.array(self._patterns(levels), order="C")
        find_nearest(self._branches, self._numbers, *queries, squares, neighbours)
        return np.sqrt(squares), self._order[neighbours]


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
