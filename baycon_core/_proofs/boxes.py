"""The cheapest row that changes one given set of features: branch and bound over boxes of destinations."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from baycon_core._common import Array
from baycon_core._objective.margins import TargetMargins
from baycon_core._proofs.incumbent import Incumbent
from baycon_core._proofs.leaves import Leaves

_DENSE_CELLS = 40_000
"""A box with at most this many cells and margins is worked out whole."""
_DENSE_CORNERS = 400_000


class _Box(NamedTuple):
    """Some destinations of each axis, and the leaves that hold somewhere among them.

    `first` and `last` are axes × leaves: from which of the box's `places` to which a leaf holds.
    """

    places: list[Array]
    leaves: Array
    first: Array
    last: Array

    def keeping(self, kept: Any) -> _Box:
        return _Box(self.places, self.leaves[kept], self.first[:, kept], self.last[:, kept])

    @property
    def shape(self) -> list[int]:
        return [len(some) for some in self.places]


class BoxSearch:
    def __init__(
        self, x: Array, leaves: Leaves, margins: TargetMargins, incumbent: Incumbent, chosen: list[int]
    ) -> None:
        self._x = x
        self._leaves = leaves
        self._margins = margins
        self._incumbent = incumbent
        self._axes = [leaves.axes[axis] for axis in chosen]

    def run(self, alive: Array) -> None:
        stack = [self._whole_box(alive)]
        while stack:
            self._incumbent.countdown.step()
            box = self._tightened(stack.pop())
            if box is not None and self._is_small(box):
                self._work_out(box)
            elif box is not None:
                stack += self._halves(box)

    def _whole_box(self, alive: Array) -> _Box:
        """A leaf that holds at scattered destinations is listed once for each unbroken stretch of them."""
        box = _Box(
            [np.arange(len(axis.destinations)) for axis in self._axes],
            alive,
            np.array([axis.first[alive] for axis in self._axes]),
            np.array([axis.last[alive] for axis in self._axes]),
        )
        for a, axis in enumerate(self._axes):
            if axis.masks is not None:
                masks = np.zeros((len(box.leaves), axis.masks.shape[1] + 2), bool)
                masks[:, 1:-1] = axis.masks[box.first[a]]
                owners, edges = np.nonzero(masks[:, 1:] != masks[:, :-1])
                box = box.keeping(owners[::2])
                box.first[a] = edges[::2]
                box.last[a] = edges[1::2] - 1
        return box

    def _terms(self, box: _Box) -> list[Array]:
        return [axis.destinations.terms[some] for axis, some in zip(self._axes, box.places, strict=True)]

    def _tightened(self, box: _Box) -> _Box | None:
        """The part of the box that may beat the incumbent; None if there is none.

        First each axis loses the places that cost too much even if all other axes take their cheapest. Then
        the leaves go whose cheapest corner costs too much. If the best leaves that are left cannot reach the
        target, the box is ruled out. Else neighbouring places that no leaf tells apart become one.
        """
        terms = self._terms(box)
        affordable = self._incumbent.affordable(len(terms))
        spare = affordable - sum(some.min() for some in terms)
        if not spare > 0:
            return None
        cheap = [np.flatnonzero(some - some.min() < spare) for some in terms]
        low, high = np.array([[some[0], some[-1]] for some in cheap]).T[:, :, None]
        box = box._replace(first=np.maximum(box.first, low), last=np.minimum(box.last, high))

        cheapest = np.array([some.argmin() for some in terms])
        corners = np.minimum(np.maximum(cheapest[:, None], box.first), np.maximum(box.last, low))
        efforts = sum(some[at] for some, at in zip(terms, corners, strict=True))
        box = box.keeping((box.first <= box.last).all(axis=0) & (efforts < affordable))
        if not self._margins.may_be_met(self._leaves.margins(self._leaves.best_of_trees(box.leaves))):
            return None
        # An overshoot may reach leaves that cost too much for an answer, and those may tell any places apart.
        return _merged(box, low, high, cheapest, apart=self._incumbent.leeway is not None)

    def _is_small(self, box: _Box) -> bool:
        if math.prod(box.shape) * len(self._leaves.base) > _DENSE_CELLS:
            return max(box.shape) == 1
        ends_inside = box.last < np.array(box.shape)[:, None] - 1
        return max(box.shape) == 1 or bool((2.0 ** ends_inside.sum(axis=0)).sum() <= _DENSE_CORNERS)

    def _halves(self, box: _Box) -> list[_Box]:
        """Halve a box along its axis with the most places. The cheaper half is last, to go first."""
        a = int(np.argmax(box.shape))
        middle = box.shape[a] // 2
        halves = []
        for start, end in ((0, middle), (middle, box.shape[a])):
            half = box.keeping((box.first[a] < end) & (box.last[a] >= start))
            half.first[a] -= start
            half.last[a] -= start
            halves.append(
                half._replace(places=[*box.places[:a], box.places[a][start:end], *box.places[a + 1 :]])
            )
        return halves[::-1] if self._terms(box)[a].argmin() < middle else halves

    def _work_out(self, box: _Box) -> None:
        """Offer the box's cheapest rows that may meet the target, up to the first that surely does."""
        margins = self._margins_of_cells(box)
        cells = np.flatnonzero(self._margins.may_be_met(margins))
        places = np.unravel_index(cells, box.shape)
        efforts = np.sum([some[at] for some, at in zip(self._terms(box), places, strict=True)], axis=0)
        order = np.flatnonzero(efforts < self._incumbent.affordable(len(places)))
        order = order[np.argsort(efforts[order], kind="stable")]
        certain = self._margins.is_surely_met(margins[:, cells[order]])
        if self._incumbent.leeway is None:
            order = order[: np.append(certain, True).argmax() + 1]
        rows = np.tile(self._x, (len(order), 1))
        for axis, some, at in zip(self._axes, box.places, places, strict=True):
            rows[:, axis.destinations.feature] = axis.destinations.values[some[at[order]]]
        if self._incumbent.leeway is None:
            self._incumbent.take_first_that_works(rows, certain[: len(order)])
        else:
            self._incumbent.take_first_with_leeway(rows)

    def _margins_of_cells(self, box: _Box) -> Array:
        """Margins × cells. Each leaf is added and taken away at its corners, and then all is summed up."""
        leaves = self._leaves
        owners = np.arange(len(box.leaves))
        values = leaves.value[box.leaves]
        corners = leaves.margin_of_tree[leaves.tree[box.leaves]]
        for a, size in enumerate(box.shape):
            ending = np.flatnonzero(box.last[a, owners] < size - 1)
            after_ends = corners[ending] * size + box.last[a, owners[ending]] + 1
            corners = np.concatenate([corners * size + box.first[a, owners], after_ends])
            owners = np.concatenate([owners, owners[ending]])
            values = np.concatenate([values, -values[ending]])
        margins = np.bincount(corners, values, len(leaves.base) * math.prod(box.shape)).reshape(
            -1, *box.shape
        )
        for a in np.flatnonzero(np.array(box.shape) > 1).tolist():
            margins.cumsum(axis=a + 1, out=margins)
        return np.asarray(margins.reshape(len(leaves.base), -1) + leaves.base[:, None])


def _merged(box: _Box, low: Array, high: Array, cheapest: Array, apart: bool) -> _Box:
    """The box from `low` to `high`, with one place, the cheapest, wherever no leaf starts or ends."""
    places = []
    for a, some in enumerate(box.places):
        starts_a_stretch = np.zeros(len(some) + 1, bool)
        for starts in (box.first[a], box.last[a] + 1, low[a], high[a] + 1):
            starts_a_stretch[starts] = True
        starts_a_stretch[low[a, 0] : high[a, 0] + 1] |= apart
        edges = np.flatnonzero(starts_a_stretch)
        places.append(some[np.minimum(np.maximum(cheapest[a], edges[:-1]), edges[1:] - 1)])
        stretch = np.cumsum(starts_a_stretch) - 1
        box.first[a] = stretch[box.first[a]]
        box.last[a] = stretch[box.last[a]]
    return box._replace(places=places)
