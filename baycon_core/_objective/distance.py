"""How far a row lies from another. Every explainer measures through this one object."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import ALL, Array
from baycon_core._features.combination import Combination
from baycon_core._features.space import FeatureSpace
from baycon_core._objective import scores


class Gower:
    """Gower's distance: the mean over the features of a term between 0 and 1.

    A term is the change over the training range, or 1 for another level, a filled gap or a special code.
    """

    def __init__(self, space: FeatureSpace) -> None:
        self._inverse_span, self.n_features = space.inverse_span, int((~space.derived).sum())
        self._special, self._positions = space.special, np.arange(len(space))
        self._categorical = space.categorical
        # A column that is constant in training has no range, so its own size is the unit.
        self._per_unit = np.where(
            space.inverse_span > 0, space.inverse_span, 1 / np.fmax(np.abs(space.low), 1)
        )
        self.groups: dict[int, Array] = {}
        """For columns that change together and hold numbers: levels × those numbers, over their ranges."""
        for i, (feature, positions) in enumerate(zip(space.features, space.part_positions, strict=True)):
            is_number = ~space.parts.categorical[positions]
            if isinstance(feature, Combination) and is_number.any():
                self.groups[i] = (feature.levels * space.parts.inverse_span[positions])[:, is_number]

    @staticmethod
    @lru_cache(maxsize=8)
    def of(space: FeatureSpace) -> Gower:
        """The one that all rows of a space share."""
        return Gower(space)

    def terms(self, values: Array, origin: Any, features: Any = ALL) -> Array:
        """Each feature's part of the distance, for whole coded rows or for codes of `features`."""
        # Level codes are whole numbers over a span of 1, so the cap of 1 serves both kinds of feature.
        terms: Array = np.fmin(np.abs(values - origin) * self._inverse_span[features], 1)
        if np.isnan(origin).any():
            terms[np.isnan(values) & np.isnan(origin)] = 0
        for i, codes in self._special.items():
            if (is_i := self._positions[features] == i).any():
                coded = np.isin(values, codes) | np.isin(origin, codes)
                terms[is_i & coded & (terms > 0)] = 1
        return terms

    def between(self, rows: Array, origin: Array) -> Array:
        """The distance of whole coded rows, between 0 and 1."""
        return np.asarray(self.terms(rows, origin).sum(axis=-1) / self.n_features)

    def uncapped(self, rows: Array, origin: Array) -> Array:
        """Like `between`, but a number counts beyond its training range too, and within a group."""
        has_no_size = self._categorical | np.isnan(origin)
        for i, codes in self._special.items():
            has_no_size[i] |= origin[i] in codes
        terms = np.where(has_no_size, self.terms(rows, origin), np.abs(rows - origin) * self._per_unit)
        return np.asarray(terms.sum(axis=-1) / self.n_features + self.within_groups(rows, origin))

    def within_groups(self, rows: Array, origin: Array) -> Array:
        """How far the numbers of the `groups` move. It only settles ties, as a group's term is always 1."""
        total = np.zeros(rows.shape[:-1])
        for i, numbers in self.groups.items():
            moves = np.abs(numbers[rows[..., i].astype(np.intp)] - numbers[origin[..., i].astype(np.intp)])
            total += np.nansum(moves, axis=-1)
        return total / self.n_features

    def closeness(self, distance: Any, n_changed: Any) -> Any:
        """S_x * S_f: the part of the score F that is known without asking the model."""
        return scores.s_x(distance) * scores.s_f(n_changed, self.n_features)


def median_deviations(rows: Array) -> Array:
    """Each column's median absolute deviation (MAD).

    Where over half the rows share one value the MAD is 0, and the mean absolute deviation from the median
    stands in. A constant column gets 1.
    """
    table = pd.DataFrame(rows)
    deviations = (table - table.median()).abs()
    spread = deviations.median().where(deviations.median() > 0, deviations.mean())
    return np.asarray(spread.where(spread > 0, 1))
