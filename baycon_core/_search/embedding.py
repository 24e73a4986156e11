"""Rows as points of a continuous space, for methods that follow gradients or learn from the data."""

import numpy as np
import pandas as pd

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._features.space import FeatureSpace

_OUT_OF_REACH = -1e12


class Embedding:
    """Turns coded rows into *points*.

    A number has one coordinate, which is 0 and 1 at the ends of its training range. A categorical feature has
    one coordinate a level. A missing value or a special code has no size, so the median stands in for it.

    Attributes
    ----------
    features : array
        For each coordinate, the position of its feature.
    is_level : array
        For each coordinate, whether it stands for a level.
    units : array
        For each coordinate, its length in the feature's own unit: a number's training range, and 1 for a
        level.
    """

    def __init__(self, space: FeatureSpace, sample: Array) -> None:
        widths = [len(getattr(feature, "levels", [0])) for feature in space.features]
        self.features = np.repeat(np.arange(len(space)), widths)
        self.is_level = space.categorical[self.features]
        spans = space.high - space.low
        self.units = np.where(spans > 0, spans, 1)[self.features]
        self._firsts = np.cumsum(widths) - widths
        """For each feature, its first coordinate."""
        self._codes = np.arange(len(self.features)) - self._firsts[self.features]
        self._origin = np.nan_to_num(space.low)[self.features]
        self._special = space.special
        self._medians = pd.DataFrame(self._quantities(sample)).median().fillna(0).to_numpy()

    def points(self, rows: Array) -> Array:
        """Coded rows as points: rows × coordinates."""
        quantities = self._quantities(rows)
        values = np.where(np.isnan(quantities), self._medians, quantities)[:, self.features]
        scaled = (values - self._origin) / self.units
        return np.asarray(np.where(self.is_level, values == self._codes, scaled))

    def moments(self, points: Array) -> tuple[Array, Array]:
        """Each coordinate's mean and deviation among the points: 0 and 1 for a level. No deviation is 0."""
        deviations = np.where(self.is_level | (np.ptp(points, axis=0) == 0), 1, points.std(axis=0))
        return np.where(self.is_level, 0, points.mean(axis=0)), deviations

    def _quantities(self, rows: Array) -> Array:
        rows = rows.copy()
        for i, codes in self._special.items():
            rows[np.isin(rows[:, i], codes), i] = np.nan
        return rows


class Neighbourhood(Embedding):
    """The embedding as one search sees it: where its row lies, and where the constraints let it go.

    Between two rows lie points that are none, with parts of several levels. `rows` rounds them. A missing
    value, a special code and a level that training never saw all stay as they are.

    Attributes
    ----------
    start : array
        The explained row's point.
    low, high : array
        The bounds of each coordinate. Where they are equal, it cannot move.
    """

    def __init__(self, embedding: Embedding, domain: Domain) -> None:
        vars(self).update(vars(embedding))
        self._domain = domain
        self.start = self.points(domain.x[None])[0]
        is_categorical = self.is_level[self._firsts]
        has_a_known_level = np.add.reduceat(self.start, self._firsts) == 1
        self._moves = np.isin(np.arange(len(domain.x)), domain.free)
        self._moves &= np.where(is_categorical, has_a_known_level, ~domain.has_no_path)

        ends = (np.array([domain.low, domain.high])[:, self.features] - self._origin) / self.units
        ends[:, self.is_level] = 0
        choosing = np.flatnonzero(self._moves & is_categorical)
        widths = np.bincount(self.features)[choosing]
        self._slots = np.full((len(choosing), widths.max(initial=1)), -1)
        """For each categorical feature that may change, the coordinates of its allowed levels; then -1."""
        for slots, i in zip(self._slots, choosing.tolist(), strict=True):
            is_allowed = (self.features == i) & np.isin(self._codes, [domain.x[i], *domain.choices[i]])
            slots[: is_allowed.sum()] = np.flatnonzero(is_allowed)
            ends[1, is_allowed] = 1
        moves = self._moves[self.features]
        self.low = np.where(moves, np.minimum(ends[0], self.start), self.start)
        self.high = np.where(moves, np.maximum(ends[1], self.start), self.start)

    def project(self, points: Array) -> Array:
        """Bring points within the bounds, and each feature's parts of levels to a sum of 1.

        Under a cap on changes, only the features that moved furthest keep their change. Rules are not
        checked.
        """
        projected = np.minimum(np.maximum(points, self.low), self.high)
        if len(self._slots):
            is_used = self._slots >= 0
            parts = _onto_simplex(np.where(is_used, points[:, self._slots], _OUT_OF_REACH))
            projected[:, self._slots[is_used]] = parts[:, is_used]
        if self._domain.max_changed < self._moves.sum():
            lengths = np.abs(projected - self.start) * np.where(self.is_level, 0.5, 1)
            ranks = np.argsort(np.argsort(-np.add.reduceat(lengths, self._firsts, axis=1), kind="stable"))
            projected = np.where(ranks[:, self.features] < self._domain.max_changed, projected, self.start)
        return np.asarray(projected)

    def shrink(self, points: Array, amounts: Array | float) -> Array:
        """Pull points towards `start`, and then `project` them. This is the proximal step of an L1 distance.

        Unlike a step along that distance's gradient, it returns a feature exactly to its own value. `amounts`
        is the step size times the distance's weight: one number, or one a coordinate.
        """
        moved = points - self.start
        numbers = self.start + np.sign(moved) * np.maximum(np.abs(moved) - amounts, 0)
        # A categorical feature's distance is the part that has left its own level, so that level is raised.
        return self.project(np.where(self.is_level, points + amounts * self.start, numbers))

    def rows(self, points: Array) -> Array:
        """Round points to rows that `ask` takes: numbers to their steps, and levels to the largest part."""
        points = self.project(points)
        rows = (self._origin + points * self.units)[:, self._firsts]
        for slots in self._slots:
            slots = slots[slots >= 0]
            rows[:, self.features[slots[0]]] = self._codes[slots[points[:, slots].argmax(axis=1)]]
        return self._domain.nearest(np.where(self._moves, rows, self._domain.x))


def _onto_simplex(values: Array) -> Array:
    """The nearest values along the last axis that are at least 0 and add up to 1.

    All are lowered by one amount, and cut off at 0. Each guess of how many stay above 0 gives an amount, and
    the largest of those is the right one.
    """
    falling = -np.sort(-values, axis=-1)
    amounts = (falling.cumsum(axis=-1) - 1) / np.arange(1, values.shape[-1] + 1)
    return np.asarray(np.maximum(values - amounts.max(axis=-1, keepdims=True), 0))
