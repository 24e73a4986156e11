"""The cheapest row that changes one given set of features: branch and bound over boxes of their options."""

from __future__ import annotations

import math

import numpy as np

from baycon_core._common import Array
from baycon_core._proofs.incumbent import Incumbent
from baycon_core._proofs.leaves import Leaves
from baycon_core._proofs.requirement import Requirement

_DENSE_CELLS = 40_000
"""A box with at most this many cells and margins is worked out whole."""
_DENSE_CORNERS = 400_000


class BoxSearch:
    """Inside, a leaf is a box of options: `first` and `last` are axes × leaves."""

    def __init__(
        self, leaves: Leaves, requirement: Requirement, incumbent: Incumbent, chosen: list[int]
    ) -> None:
        self._leaves, self._requirement, self._incumbent = leaves, requirement, incumbent
        self._axes = [leaves.axes[axis] for axis in chosen]

    def run(self, alive: Array) -> None:
        alive, first, last = self._as_boxes(alive)
        stack = [(alive, first, last, [np.arange(len(axis.options)) for axis in self._axes])]
        while stack:
            self._incumbent.step()
            if (box := self._tightened(*stack.pop())) is None:
                continue
            alive, first, last, options = box
            shape = [len(some) for some in options]
            n_corners = (2.0 ** (last < np.array(shape)[:, None] - 1).sum(axis=0)).sum()
            if max(shape) == 1 or (
                math.prod(shape) * len(self._leaves.base) <= _DENSE_CELLS and n_corners <= _DENSE_CORNERS
            ):
                self._work_out(*box)
            else:
                stack += self._halves(*box)

    def _as_boxes(self, alive: Array) -> tuple[Array, Array, Array]:
        """A leaf that holds at scattered options becomes one box for each run of them."""
        first, last = (
            np.array([getattr(axis, end)[alive] for axis in self._axes]) for end in ("first", "last")
        )
        for a, axis in enumerate(self._axes):
            if axis.masks is not None:
                masks = np.zeros((len(alive), axis.masks.shape[1] + 2), bool)
                masks[:, 1:-1] = axis.masks[first[a]]
                owners, edges = np.nonzero(masks[:, 1:] != masks[:, :-1])
                alive, first, last = alive[owners[::2]], first[:, owners[::2]], last[:, owners[::2]]
                first[a], last[a] = edges[::2], edges[1::2] - 1
        return alive, first, last

    def _terms(self, options: list[Array]) -> list[Array]:
        return [axis.options.terms[some] for axis, some in zip(self._axes, options, strict=True)]

    def _tightened(
        self, alive: Array, first: Array, last: Array, options: list[Array]
    ) -> tuple[Array, Array, Array, list[Array]] | None:
        """Drop what costs too much, and options that no leaf tells apart. None if the box cannot win."""
        budget, terms = self._incumbent.budget(len(options)), self._terms(options)
        spare = budget - sum(some.min() for some in terms)
        if not spare > 0:
            return None
        cheap = [np.flatnonzero(some - some.min() < spare) for some in terms]
        low, high = np.array([[some[0], some[-1]] for some in cheap]).T[:, :, None]
        first, last, pivots = (
            np.maximum(first, low),
            np.minimum(last, high),
            [some.argmin() for some in terms],
        )
        nearest = np.minimum(np.maximum(np.array(pivots)[:, None], first), np.maximum(last, low))
        efforts = sum(some[at] for some, at in zip(terms, nearest, strict=True))
        kept = (first <= last).all(axis=0) & (efforts < budget + 1e-12)
        alive, first, last = alive[kept], first[:, kept], last[:, kept]
        best = self._leaves.best_of_trees(alive)
        if not self._requirement.may_be_met(self._leaves.margins(best)):
            return None
        merged = []
        for a, some in enumerate(options):
            is_edge = np.zeros(len(some) + 1, bool)
            is_edge[first[a]] = is_edge[last[a] + 1] = is_edge[low[a]] = is_edge[high[a] + 1] = True
            edges, places = np.flatnonzero(is_edge), np.cumsum(is_edge) - 1
            merged.append(some[np.minimum(np.maximum(pivots[a], edges[:-1]), edges[1:] - 1)])
            first[a], last[a] = places[first[a]], places[last[a]]
        return alive, first, last, merged

    def _halves(
        self, alive: Array, first: Array, last: Array, options: list[Array]
    ) -> list[tuple[Array, Array, Array, list[Array]]]:
        """Along the axis with the most options; the cheaper half last, so that it is searched first."""
        a = int(np.argmax([len(some) for some in options]))
        middle, halves = len(options[a]) // 2, []
        for start, end in ((0, middle), (middle, len(options[a]))):
            kept, shift = (
                (first[a] < end) & (last[a] >= start),
                start * (np.arange(len(options)) == a)[:, None],
            )
            halves.append(
                (
                    alive[kept],
                    first[:, kept] - shift,
                    last[:, kept] - shift,
                    [*options[:a], options[a][start:end], *options[a + 1 :]],
                )
            )
        return halves[::-1] if self._terms(options)[a].argmin() < middle else halves

    def _work_out(self, alive: Array, first: Array, last: Array, options: list[Array]) -> None:
        """Each leaf is added and taken away at its corners; cumulative sums then give every cell's
        margins.
        """
        leaves, shape = self._leaves, [len(some) for some in options]
        owners, values = np.arange(len(alive)), leaves.value[alive]
        cells = leaves.margin_of_tree[leaves.tree[alive]]
        for a, size in enumerate(shape):
            ends = np.flatnonzero(last[a, owners] < size - 1)
            cells = np.concatenate(
                [cells * size + first[a, owners], cells[ends] * size + last[a, owners[ends]] + 1]
            )
            owners, values = np.concatenate([owners, owners[ends]]), np.concatenate([values, -values[ends]])
        margins = np.bincount(cells, values, len(leaves.base) * math.prod(shape)).reshape(-1, *shape)
        for a in np.flatnonzero(np.array(shape) > 1).tolist():
            margins.cumsum(axis=a + 1, out=margins)
        margins = margins.reshape(len(leaves.base), -1) + leaves.base[:, None]
        open_cells = np.flatnonzero(self._requirement.may_be_met(margins))
        places = np.unravel_index(open_cells, shape)
        efforts = sum(some[at] for some, at in zip(self._terms(options), places, strict=True))
        order = np.flatnonzero(efforts < self._incumbent.budget(len(shape)))
        order = order[np.argsort(np.asarray(efforts)[order], kind="stable")]
        certain = self._requirement.is_surely_met(margins[:, open_cells[order]])
        order = order[: np.append(certain, True).argmax() + 1]
        if len(order):
            rows = np.tile(self._incumbent.question.x, (len(order), 1))
            for axis, some, at in zip(self._axes, options, places, strict=True):
                rows[:, axis.options.feature] = axis.options.values[some[at[order]]]
            self._incumbent.offer(rows, certain[: len(order)])
