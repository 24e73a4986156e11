"""The values that one changed feature of an answer may take, as numbered places."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._constraints.steps import SAME_STEP


@dataclass(frozen=True)
class Runs:
    """Each place is a run of values that the models cannot tell apart, from `nearest` to `furthest` from x.

    The answer is at the place `own`, and stands for it.
    """

    feature: int
    nearest: Array
    furthest: Array
    own: int
    answer: float

    @classmethod
    def of(cls, domain: Domain, i: int, answer: float, cuts: Array) -> Runs:
        first, last = domain.values.runs(i, cuts)
        sign = direction(domain, i, answer)
        nearest, furthest = (first, last) if sign > 0 else (last[::-1], first[::-1])
        is_on_its_side = domain.has_no_path[i] | (sign * (nearest - domain.x[i]) > 0)
        nearest, furthest = nearest[is_on_its_side], furthest[is_on_its_side]
        own = int(np.searchsorted(sign * furthest, sign * answer))
        if own == len(nearest) or sign * nearest[own] > sign * answer:  # it lies between two steps
            nearest, furthest = np.insert(nearest, own, answer), np.insert(furthest, own, answer)
        return cls(i, nearest, furthest, own, answer)

    @classmethod
    def of_levels(cls, i: int, codes: list[float]) -> Runs:
        rising = np.sort(codes)
        return cls(i, rising, rising, 0, rising[0])

    @property
    def last(self) -> int:
        return len(self.nearest) - 1

    def values(self, places: Array) -> Array:
        return np.where(places == self.own, self.answer, self.nearest[places])

    def ends(self, first: int, last: int) -> list[float]:
        return [self.nearest[first], self.furthest[last]]

    def place_of(self, value: float) -> int:
        """For a value from the answer on."""
        is_reached = np.abs(self.nearest[self.own + 1 :] - self.answer) <= abs(value - self.answer)
        return self.own + int(is_reached.sum())


class StepsAway:
    """Each place is one step of a number, counted away from x. They may be far too many to list."""

    def __init__(self, domain: Domain, i: int, answer: float) -> None:
        self.feature, self.answer, self._domain = i, answer, domain
        self._sign, self._size = direction(domain, i, answer), domain.values.steps.size[i]
        nearest, furthest = np.sort(self._sign * np.array([domain.low[i], domain.high[i]]) / self._size)
        self._first = np.floor(nearest + SAME_STEP)
        if not domain.has_no_path[i]:
            noise = SAME_STEP + (i in domain.space.narrow) * 1e-7 * abs(domain.x[i] / self._size)
            self._first = max(self._first, np.floor(self._sign * domain.x[i] / self._size + noise) + 1)
        self.own = max(round(self._sign * answer / self._size - self._first), 0)
        self.last = max(int(np.ceil(furthest - SAME_STEP) - self._first), self.own)

    def values(self, places: Array) -> Array:
        domain, i = self._domain, self.feature
        steps = domain.values.steps.value(self._sign * (self._first + places), i) + 0.0
        return np.where(places == self.own, self.answer, np.clip(steps, domain.low[i], domain.high[i]))

    def ends(self, first: int, last: int) -> list[float]:
        return list(self.values(np.array([first, last])))

    def place_of(self, value: float) -> int:
        if (
            value in (self._domain.low[self.feature], self._domain.high[self.feature])
            and value != self.answer
        ):
            return self.last
        return min(max(round(self._sign * value / self._size - self._first), self.own), self.last)


Axis = Runs | StepsAway


def direction(domain: Domain, i: int, answer: float) -> int:
    return -1 if answer < domain.x[i] and not domain.has_no_path[i] else 1
