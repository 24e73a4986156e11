"""The one source of allowed values. Snapping, the searches and the proofs all read them here."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from baycon_core._common import ALL, Array
from baycon_core._constraints.steps import SAME_STEP, Steps
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace


@dataclass(frozen=True)
class AllowedValues:
    """Where each feature of the row `x` may go, by itself. Its value in x is always allowed too.

    A `frozen` feature goes nowhere, and one in `choices` goes to one of those rising codes. Any other goes to
    `low`, to `high`, or to a step between them that is no special code. The ends are named apart because
    those of a training range may lie between two steps.
    """

    space: FeatureSpace
    x: Array
    steps: Steps
    low: Array
    high: Array
    frozen: Array
    choices: dict[int, Array]

    @cached_property
    def _gapped(self) -> list[int]:
        """The free features with choices that are not simply all levels from `low` to `high`."""
        return [
            i
            for i, codes in self.choices.items()
            if not self.frozen[i] and not (self.space.categorical[i] and codes[-1] - codes[0] < len(codes))
        ]

    def contain(self, rows: Array) -> Array:
        """For each row and feature, whether the value is allowed, at whatever precision it was written."""
        allowed = (rows >= self.low) & (rows <= self.high) & ~self.frozen
        allowed &= ~self.space.categorical | (rows == np.rint(rows))
        for i in self._gapped:
            allowed[:, i] &= np.isin(rows[:, i], self.choices[i])
        for i, special in self.space.special.items():
            allowed[:, i] &= ~np.isin(rows[:, i], special)
        for i in np.flatnonzero(self.steps.strides > 1).tolist():
            off_step = np.abs(rows[:, i] - self.steps.nearest(rows[:, i], i))
            allowed[:, i] &= off_step <= SAME_STEP * self.steps.size[i]
        return np.asarray(allowed | ~changed(rows, self.x))

    def snap(self, rows: Array) -> Array:
        """Rows with each value moved to the nearest allowed one. A missing value stands for that of x."""
        snapped = self._rounded(rows)
        for i, special in self.space.special.items():
            column = snapped[..., i]
            away_from_x = np.where(column < self.x[i], -1, 1) * self.steps.size[i]
            for _ in special:  # codes may be neighbours, so one step may not be enough
                column = np.where(np.isin(column, special), self._rounded(column + away_from_x, i), column)
            snapped[..., i] = np.where(np.isin(column, special), self.x[i], column)
        for i in self._gapped:
            codes = self.choices[i]
            snapped[..., i] = codes[np.searchsorted((codes[1:] + codes[:-1]) / 2, rows[..., i])]
        # x may carry float noise (47.721000000000004), and the rounded twin of that is no change.
        is_twin = np.abs(snapped - self.x) < SAME_STEP * self.steps.size
        stays = (rows == self.x) | is_twin | np.isnan(rows) | self.frozen
        return np.where(stays, self.x, snapped + 0.0)  # adding 0.0 turns -0.0 into 0.0

    def _rounded(self, values: Array, at: Any = ALL) -> Array:
        return np.asarray(np.minimum(np.maximum(self.steps.nearest(values, at), self.low[at]), self.high[at]))

    def runs(self, i: int, cuts: Array) -> tuple[Array, Array]:
        """The first and last value of each *run* of number i, in rising order.

        A run is a stretch of neighbouring allowed steps. It ends at each cut, and holds neither x's value nor
        a special code. A choice is a run by itself, and so is an end of the range between two steps.
        """
        if i in self.choices:
            choices = self.choices[i][self.choices[i] != self.x[i]]
            return choices, choices
        low, high = self.low[i], self.high[i]
        skipped = np.array([self.x[i], *self.space.special.get(i, ())])
        noise = SAME_STEP * self.steps.size[i]
        before_high = np.nextafter(high, -np.inf)
        ends = np.array([low, high])
        lone_ends = np.array([low, before_high])[self.steps.nearest(ends, i) != ends]
        edges = np.concatenate([cuts, lone_ends, np.nextafter(skipped - noise, -np.inf), skipped + noise])
        edges = np.unique(edges[(edges >= low) & (edges < high)])
        first = np.append(low, np.minimum(self.steps.at_least(np.nextafter(edges, np.inf), i), high))
        last = np.append(np.maximum(self.steps.at_most(edges, i), low), high)
        kept = (first <= last) & ~(np.abs(first[:, None] - skipped) <= noise).any(axis=1)
        return first[kept], last[kept]

    def run_starts(self, i: int, cuts: Array) -> Array:
        """The value of each run that lies nearest to x."""
        first, last = self.runs(i, cuts)
        return np.where(last < self.x[i], last, first)

    def count(self, i: int) -> float:
        """At least as many values as feature i may change to."""
        if i in self.choices:
            return len(self.choices[i])
        return float(np.floor((self.high[i] - self.low[i]) / self.steps.size[i]) + 3)

    def every(self, i: int) -> Array:
        """All values that feature i may change to, in rising order. Look at `count` first."""
        first_index = np.floor(self.low[i] / self.steps.size[i])
        cuts = (
            np.empty(0) if i in self.choices else self.steps.value(first_index + np.arange(self.count(i)), i)
        )
        return self.runs(i, cuts)[0]

    def within_steps(self, i: int, n_steps: int) -> AllowedValues:
        """The same, but number i goes no further than so many steps from its value nearest to x."""
        nearest = np.clip(np.nan_to_num(self.x[i], nan=self.low[i]), self.low[i], self.high[i])
        ends = self.steps.nearest(nearest + n_steps * self.steps.size[i] * np.array([-1, 1]), i)
        low, high = self.low.copy(), self.high.copy()
        low[i], high[i] = np.clip(ends, self.low[i], self.high[i])
        return replace(self, low=low, high=high)

    def spanning(self, i: int, low: float, high: float) -> AllowedValues:
        """The same, but number i may take any step from low to high, as a derived one may."""
        is_i = np.arange(len(self.x)) == i
        first, last = self.steps.inwards(np.array(low), np.array(high), i)
        return replace(
            self,
            x=np.where(is_i, np.nan, self.x),
            low=np.where(is_i, first, self.low),
            high=np.where(is_i, last, self.high),
        )
