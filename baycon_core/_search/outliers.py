"""The outlier filter as one search uses it."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._objective.plausibility import OutlierFilter


class OutlierCheck:
    """Outlier factors as a ratio to the limit that holds for the explained row. Above 1 is an outlier."""

    def __init__(self, outlier_filter: OutlierFilter | None, domain: Domain) -> None:
        self._filter, self._domain = outlier_filter, domain
        self._known = np.empty(0)

    def ratios(self, rows: Array) -> Array:
        if self._filter is None or not len(rows):
            return np.zeros(len(rows))
        return self._factors(rows) / self._limit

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
        return self._filter.limit(float(self._factors(self._domain.x[None])[0]))

    def _factors(self, rows: Array) -> Array:
        assert self._filter is not None
        space = self._domain.space
        return self._filter.factors(space.parts, space.part_codes(self._domain.completed(rows)))
