"""The outlier filter as one search uses it."""

from functools import partial

import numpy as np

from baycon_core._batching import shared_call
from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._objective.plausibility import OutlierFilter


class OutlierCheck:
    """Outlier factors as a ratio to the limit that holds for the explained row. Above 1 is an outlier."""

    def __init__(self, outlier_filter: OutlierFilter | None, domain: Domain) -> None:
        self._filter = outlier_filter
        self._domain = domain
        self.is_on = outlier_filter is not None
        self._limit: float | None = None

    def ratios(self, rows: Array) -> Array:
        if self._filter is None or not len(rows):
            return np.zeros(len(rows))
        if self._limit is None:
            factors = self._factors(np.vstack([self._domain.x, rows]))
            self._limit = self._filter.limit(float(factors[0]))
            return np.asarray(factors[1:] / self._limit)
        return self._factors(rows) / self._limit

    def _factors(self, rows: Array) -> Array:
        assert self._filter is not None
        space, x = self._domain.space, self._domain.x
        rows = self._domain.completed(rows)
        if space.actions.any():
            # The user has said that an action can go beyond the training data, so that makes no outlier.
            within_the_data = np.clip(rows, np.fmin(space.low, x), np.fmax(space.high, x))
            rows = np.where(space.derived & ~space.categorical, within_the_data, rows)
        rows = space.part_codes(np.where(space.actions, 0, rows))
        return shared_call((self._filter, space), partial(self._filter.factors, space.parts), rows)
