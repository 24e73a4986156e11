"""The steps in which numbers change."""

from __future__ import annotations

from typing import Any

import numpy as np

from baycon_core._common import ALL, Array
from baycon_core._features.space import FeatureSpace

SAME_STEP = 1e-6
"""A value within this share of a step from another is that value, with float noise: 50 * 1.2 is 60."""
_COUNTABLE_STEPS = 2.0**50
"""Further from 0 than this many steps, floats lie about as far apart as steps do. Each is then a step."""


class Steps:
    """Step k of a feature is k * stride / 10 ** decimals, as its column stores it.

    Each method takes whole coded rows, or else values and the positions `at` of their features.
    """

    def __init__(self, space: FeatureSpace, strides: Array) -> None:
        self.strides = strides
        self.size = strides / space.steps_per_unit
        self._scale = space.steps_per_unit
        self._narrow: dict[np.dtype[Any], Array] = {}
        """For each float type with fewer digits than the codes have, the features that are stored in it."""
        for i, feature in space.narrow.items():
            self._narrow.setdefault(feature.storage, np.zeros(len(space), bool))[i] = True

    @classmethod
    def finest(cls, space: FeatureSpace) -> Steps:
        """The steps of the columns' own precision, whatever coarser ones the user has stated."""
        return cls(space, np.ones(len(space)))

    def stored(self, values: Array, at: Any = ALL, downwards: bool = False) -> Array:
        """The nearest numbers that the columns' float types hold, or the nearest that are no greater."""
        for storage, is_narrow in self._narrow.items():
            largest = float(np.finfo(storage).max)
            narrowed = np.clip(values, -largest, largest).astype(storage)
            if downwards:
                narrowed = np.where(narrowed > values, np.nextafter(narrowed, -largest), narrowed)
            values = np.where(is_narrow[at], narrowed, values)
        return values

    def value(self, index: Array, at: Any = ALL) -> Array:
        return self.stored(index * self.strides[at] / self._scale[at], at)

    def nearest(self, values: Array, at: Any = ALL) -> Array:
        return self.value(np.rint(values * (self._scale[at] / self.strides[at])), at)

    def at_most(self, limits: Array, at: Any = ALL) -> Array:
        """The greatest step that does not exceed each limit."""
        limits = self.stored(limits, at, downwards=True)
        index = np.floor(limits / self.size[at])
        # The division rounds, and so does storing a step. So the neighbours of the index are tried too.
        found = self.value(index - 1, at)
        for step in (self.value(index, at), self.value(index + 1, at)):
            found = np.where(step <= limits, step, found)
        return np.where(np.abs(index) < _COUNTABLE_STEPS, found, limits)

    def at_least(self, limits: Array, at: Any = ALL) -> Array:
        return 0.0 - self.at_most(-limits, at)

    def inwards(self, low: Array, high: Array, at: Any = ALL) -> tuple[Array, Array]:
        """The first and the last step of a range. A bound beside a step through float noise is on it."""
        noise = SAME_STEP * self.size[at]
        # In a float32 column, the end -0.3 means the float32 that is written so, though it lies just below.
        return self.at_least(self.stored(low - noise, at), at), self.at_most(
            self.stored(high + noise, at), at
        )
