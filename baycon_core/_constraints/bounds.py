"""Where each column may go from one row, before columns are joined into groups."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.checked import CheckedConstraints
from baycon_core._features.kinds import Categorical
from baycon_core._features.space import FeatureSpace

_ROUNDING_DIGITS = 6
"""A bound within this many digits of a step is on that step: 50 * 1.2 must reach 60."""


class Bounds:
    """`low`, `high`, `choices` and `frozen`, as `Domain` describes them, for each of the parts."""

    def __init__(self, constraints: CheckedConstraints, parts: FeatureSpace, x: Array) -> None:
        self.low = np.where(constraints.increase_only, np.fmax(constraints.low, x), constraints.low)
        self.high = np.where(constraints.decrease_only, np.fmin(constraints.high, x), constraints.high)
        limited = np.isfinite(constraints.reach).any(axis=1)
        for i in np.flatnonzero((limited | (constraints.strides > 1)) & ~parts.categorical).tolist():
            lowest, highest = _within_reach(constraints, i, x[i])
            per_step = parts.steps_per_unit[i] / constraints.strides[i]
            first = np.ceil(np.round(np.maximum(self.low[i], lowest) * per_step, _ROUNDING_DIGITS))
            last = np.floor(np.round(np.minimum(self.high[i], highest) * per_step, _ROUNDING_DIGITS))
            ends = np.array([first, last]) * constraints.strides[i] / parts.steps_per_unit[i]
            self.low[i], self.high[i] = parts.narrow[i].stored(ends) if i in parts.narrow else ends

        self.choices = dict(constraints.choices)
        directed = limited | constraints.increase_only | constraints.decrease_only
        for i, codes in constraints.choices.items():
            if directed[i]:
                rank_of_x, ranks = x[i], codes
                if isinstance(part := parts.features[i], Categorical):
                    rank_of_x, ranks = part.ranks()[int(x[i])], part.ranks()[codes.astype(int)]
                lowest, highest = _within_reach(constraints, i, rank_of_x)
                wrong_way = constraints.increase_only[i] & (ranks < rank_of_x) | constraints.decrease_only[
                    i
                ] & (ranks > rank_of_x)
                self.choices[i] = codes = codes[
                    ~wrong_way & (ranks >= lowest - 1e-9) & (ranks <= highest + 1e-9)
                ]
            self.low[i], self.high[i] = (codes[0], codes[-1]) if len(codes) else (x[i], x[i])
        movable = (self.low < self.high) | ((self.low == self.high) & (self.low != x))
        self.frozen = constraints.immutable | parts.derived | ~movable
        self._constraints, self._parts = constraints, parts

    def allow(self, i: int, values: Array) -> Array:
        """Whether one part may change to each of the values."""
        allowed: Array = (values >= self.low[i]) & (values <= self.high[i]) & ~self.frozen[i]
        if i in self.choices:
            return allowed & np.isin(values, self.choices[i])
        if (stride := self._constraints.strides[i]) > 1:
            step = stride / self._parts.steps_per_unit[i]
            nearest = np.rint(values / step) * step
            nearest = self._parts.narrow[i].stored(nearest) if i in self._parts.narrow else nearest
            allowed &= np.abs(values - nearest) <= 1e-6 * step
        return allowed & ~np.isin(values, self._parts.special[i]) if i in self._parts.special else allowed


def _within_reach(constraints: CheckedConstraints, i: int, value: float) -> tuple[float, float]:
    """From a missing value nothing is within a limited reach."""
    reach = constraints.reach[i] * np.where(constraints.reach_is_share[i], abs(value), 1)
    return (
        (value - reach[0], value + reach[1]) if np.isfinite(constraints.reach[i]).any() else (-np.inf, np.inf)
    )
