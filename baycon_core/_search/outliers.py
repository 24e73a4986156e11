"""The outlier filter as one search uses it."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from baycon_core._common import Array
from baycon_core._features.space import FeatureSpace
from baycon_core._objective.plausibility import OutlierFilter


class OutlierCheck:
    """Outlier factors as a ratio to the limit that holds for the row `x`. Above 1 is an outlier."""

    def __init__(self, outlier_filter: OutlierFilter | None, space: FeatureSpace, x: Array) -> None:
        self._filter, self._space, self._x = outlier_filter, space, x
        self._known = np.empty(0)

    def ratios(self, rows: Array) -> Array:
        if self._filter is None or not len(rows):
            return np.zeros(len(rows))
        return self._filter.factors(self._space, rows) / self._limit

    def cached_ratios(self, candidates: Array, positions: Array) -> Array:
        """The ratios of `candidates[positions]`, each worked out once. `candidates` may only grow."""
        if len(candidates) > len(self._known):
            self._known = np.concatenate([self._known, np.full(len(candidates) - len(self._known), np.nan)])
        pending = positions[np.isnan(self._known[positions])]
        self._known[pending] = self.ratios(candidates[pending])
        return np.asarray(self._known[positions])

    @cached_property
    def _limit(self) -> float:
        assert self._filter is not None
        return self._filter.limit(float(self._filter.factors(self._space, self._x[None])[0]))
