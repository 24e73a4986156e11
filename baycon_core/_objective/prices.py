"""The cost of changes to one row, be it the paper's or the user's. A search minimises through this."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from baycon_core._common import ALL, Array
from baycon_core._features.combination import Combination
from baycon_core._features.kinds import Categorical, Numeric, OneHot
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace
from baycon_core._objective.cost import CheckedCost
from baycon_core._objective.distance import Gower

SAME_COST = 1e-9
"""Costs this near each other differ only in the order in which their terms were added up."""


class Prices(ABC):
    """The cost of changing the explained row.

    Each changed feature adds a *term* that grows with the change. Their sum is the *effort*, and the cost
    rises with the effort and with the number of changes.
    """

    def __init__(self, x: Array) -> None:
        self._x = x

    @abstractmethod
    def terms(self, values: Array, features: Any = ALL) -> Array:
        """Each feature's part of the effort, for whole coded rows or for codes of `features`."""

    @abstractmethod
    def total(self, effort: Any, n_changed: Any) -> Any:
        """The cost, of one candidate or of many. It is 0 for no change at all."""

    @abstractmethod
    def affordable(self, cost: float, n_changed: int) -> float:
        """The effort to stay below, for a row with so many changes to cost less than this."""

    @abstractmethod
    def bends(self, feature: int) -> Array:
        """On each side of x, a number's term is straight up to and including each of these values."""

    def of(self, rows: Array) -> Array:
        """The cost of whole rows."""
        return np.asarray(self.total(self.terms(rows).sum(axis=-1), changed(rows, self._x).sum(axis=-1)))


class PaperPrices(Prices):
    """1 − S_x · S_f."""

    def __init__(self, space: FeatureSpace, x: Array) -> None:
        super().__init__(x)
        self._gower = Gower.of(space)
        self._span = space.high - space.low

    def terms(self, values: Array, features: Any = ALL) -> Array:
        return self._gower.terms(values, self._x[features], features)

    def total(self, effort: Any, n_changed: Any) -> Any:
        return 1 - self._gower.closeness(effort / self._gower.n_features, n_changed)

    def affordable(self, cost: float, n_changed: int) -> float:
        n = self._gower.n_features
        if n_changed >= n:
            return np.inf if cost > 1 else -np.inf
        return n * (1 - (1 - cost) / (1 - n_changed / n))

    def bends(self, feature: int) -> Array:
        return np.asarray(self._x[feature] + self._span[feature] * np.array([-1, 1]))


class UserPrices(Prices):
    """The prices of one row's changes under the user's `Cost`."""

    def __init__(self, cost: CheckedCost, space: FeatureSpace, x: Array) -> None:
        super().__init__(x)
        self.per_change, self._cost, self._categorical = cost.per_change, cost, space.categorical
        self._parts = [at.start for at in space.part_positions]
        self._positions = np.arange(len(x))
        self._down, self._up = cost.weights[self._parts].T
        self._per_unit = cost.per_unit[self._parts]
        self._flat = np.isnan(x) | (self._per_unit == 0)
        """Where any change is a distance of 1."""
        for i, codes in space.special.items():
            self._flat[i] |= x[i] in codes
        self._distributions = {
            i: cost.distributions[part]
            for i, part in enumerate(self._parts)
            if part in cost.distributions and not (space.categorical[i] or self._flat[i])
        }
        tables = [self._level_terms(space, i) for i in range(len(x))]
        self._starts, self._table = np.cumsum([0, *map(len, tables)])[:-1], np.concatenate(tables)

    def _level_terms(self, space: FeatureSpace, i: int) -> Array:
        feature, x = space.features[i], self._x[i]
        if isinstance(feature, Numeric):
            return np.zeros(1)
        if isinstance(feature, Combination):
            apart = UserPrices(self._cost, space.parts, space.part_codes(self._x[None])[0])
            return np.asarray(apart.terms(feature.levels, np.array(space.part_positions[i])).max(axis=1))
        terms = np.full(len(feature.levels), self._up[i])
        if not isinstance(feature, OneHot) and (feature.order or self._down[i] != self._up[i]):
            steps = feature.ranks() - feature.ranks()[int(x)]
            terms = np.where(steps < 0, self._down[i], self._up[i]) * _level_distances(feature, steps)
        terms[int(x)] = 0
        return terms

    def terms(self, values: Array, features: Any = ALL) -> Array:
        x = self._x[features]
        distances = np.abs(values - x) * self._per_unit[features]
        for i, ordered in self._distributions.items():
            at = np.broadcast_to(self._positions[features] == i, distances.shape)
            shares = np.searchsorted(ordered, np.append(values[at], self._x[i]), "right") / len(ordered)
            distances[at] = np.abs(shares[:-1] - shares[-1])
        distances = np.where(self._flat[features] | np.isnan(values), changed(values, x), distances)
        terms = distances * np.where(values < x, self._down[features], self._up[features])
        levels = self._categorical[features]
        codes = np.where(levels, values, 0).astype(np.intp)
        return np.asarray(np.where(levels, self._table[self._starts[features] + codes], terms))

    def total(self, effort: Any, n_changed: Any) -> Any:
        return effort + self.per_change * n_changed

    def affordable(self, cost: float, n_changed: int) -> float:
        return cost - self.per_change * n_changed

    def bends(self, feature: int) -> Array:
        return np.asarray(np.nextafter(np.unique(self._distributions.get(feature, [])), -np.inf))


def _level_distances(feature: Categorical, steps: Array) -> Array:
    if feature.order is None:
        return np.ones(len(steps))
    return np.where(np.isnan(steps), 1, np.abs(steps) / max(len(feature.order) - 1, 1))
