"""The rows that the constraints allow, seen from one explained row."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._features import Categorical
from baycon_core._limits import Limits
from baycon_core._scores import changed
from baycon_core._space import FeatureSpace

GRID_BINS = 100


class Domain:
    """Where each feature of `x` may go.

    A feature in `choices` takes one of those codes; any other takes a value between `low` and `high`
    at its column's precision. `free` lists the features that have somewhere to go.
    """

    def __init__(self, limits: Limits, space: FeatureSpace, x: Array) -> None:
        self.space, self.x, self._limits = space, x, limits
        self.low = np.where(limits.increase_only, np.fmax(limits.low, x), limits.low)
        self.high = np.where(limits.decrease_only, np.fmin(limits.high, x), limits.high)
        self.choices = {i: self._directed(i, codes) for i, codes in limits.choices.items()}
        for i, codes in self.choices.items():
            self.low[i], self.high[i] = (codes[0], codes[-1]) if len(codes) else (x[i], x[i])
        movable = (self.low < self.high) | ((self.low == self.high) & (self.low != x))
        self._frozen = limits.immutable | ~movable
        self.low[self._frozen] = self.high[self._frozen] = np.nan_to_num(x[self._frozen])
        self.free = np.flatnonzero(~self._frozen)
        self.max_changed = min(limits.max_changed, len(self.free))
        self._gapped = [
            i
            for i, codes in self.choices.items()
            if not self._frozen[i] and not (space.categorical[i] and np.ptp(codes) == len(codes) - 1)
        ]

    def _directed(self, i: int, codes: Array) -> Array:
        direction = int(self._limits.increase_only[i]) - int(self._limits.decrease_only[i])
        if not direction:
            return codes
        feature, own, ranks = self.space.features[i], self.x[i], codes
        if isinstance(feature, Categorical):
            own, ranks = feature.ranks()[int(own)], feature.ranks()[codes.astype(int)]
        return np.asarray(codes[~(direction * (ranks - own) < 0)])

    def snap(self, rows: Array) -> Array:
        """The nearest rows whose every value is allowed. Values equal to x, or missing, become x's."""
        scale, single = self.space.steps_per_unit, self.space.float32
        snapped = np.rint(rows * scale) / scale
        if single.any():
            snapped[..., single] = snapped[..., single].astype(np.float32)
        snapped = np.minimum(np.maximum(snapped, self.low), self.high)
        for i in self._gapped:
            codes = self.choices[i]
            snapped[..., i] = codes[np.searchsorted((codes[1:] + codes[:-1]) / 2, rows[..., i])]
        # x may carry float noise (47.721000000000004); the rounded twin of that is no change.
        stays = (rows == self.x) | (np.abs(snapped - self.x) * scale < 1e-6) | np.isnan(rows) | self._frozen
        return np.where(stays, self.x, snapped)

    def uniform(self, n: int, rng: np.random.Generator) -> Array:
        """Rows with every free feature drawn uniformly from its range or its choices."""
        rows = rng.uniform(self.low, self.high, (n, len(self.x)))
        for i, codes in self.choices.items():
            if len(codes):
                rows[:, i] = codes[rng.integers(len(codes), size=n)]
        return self.snap(rows)

    def to_grid(self, rows: Array) -> Array:
        """The paper's rounding: changed numbers move to the edges of 100 equal-width bins."""
        width = np.where(self.high > self.low, (self.high - self.low) / GRID_BINS, 1)
        binned = self.low + np.rint((rows - self.low) / width) * width
        keep = rows == self.x
        keep[..., list(self.choices)] = True
        return self.snap(np.where(keep, rows, binned))

    def axes(self, n_values: int = GRID_BINS + 1) -> dict[int, Array]:
        """For each free feature, its choices or equally spaced values, without x's own."""
        spaced = self.snap(np.linspace(self.low, self.high, n_values))
        axes = {int(i): self.choices.get(int(i), np.unique(spaced[:, i])) for i in self.free}
        return {i: values[values != self.x[i]] for i, values in axes.items()}

    def moved(self, features: Array, values: Array) -> Array:
        """Copies of x, each with one feature set to its value."""
        rows = np.tile(self.x, (len(features), 1))
        rows[np.arange(len(features)), features] = values
        return rows

    def obeys_rules(self, rows: Array) -> Array:
        obeys = np.ones(len(rows), bool)
        if not self._limits.rules or not len(rows):
            return obeys
        table = self.space.decode(rows)
        for number, rule in enumerate(self._limits.rules, 1):
            try:
                verdict = np.asarray(rule(table), bool)
            except Exception as error:
                raise ValueError(f"Rule {number} raised {type(error).__name__}: {error}") from error
            if verdict.shape != obeys.shape:
                raise ValueError(f"Rule {number} must give one boolean a row; got shape {verdict.shape}.")
            obeys &= verdict
        return obeys

    def permits(self, rows: Array) -> Array:
        """Which rows meet every constraint, at whatever precision they were written."""
        differs = changed(rows, self.x)
        inside = (rows >= self.low) & (rows <= self.high) & ~self._frozen
        for i, codes in self.choices.items():
            inside[:, i] &= np.isin(rows[:, i], codes)
        permitted: Array = (inside | ~differs).all(axis=1) & (differs.sum(axis=1) <= self.max_changed)
        permitted[permitted] = self.obeys_rules(rows[permitted])
        return permitted
