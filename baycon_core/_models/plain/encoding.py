"""How a model's input columns follow from the user's features. The model's own steps are asked."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._features.kinds import Numeric
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace
from baycon_core._models.plain.structure import Unreadable

CONSTANT = -1
_MAX_PROBED_CELLS = 30_000_000
_STRAIGHT = 1e-5
"""float32 steps bend a straight line by less than this share."""
_BISECTIONS, _ROWS_A_ROUND = 104, 3000


class Probes:
    """Rows that differ from one training row in one feature: in every level, or in a few numbers."""

    def __init__(self, parts: FeatureSpace, base: Array) -> None:
        self.parts, self.base = parts, np.where(np.isnan(base), np.nan_to_num(parts.low), base)
        self.values = [
            _probed_values(part, code) for part, code in zip(parts.features, self.base, strict=True)
        ]
        self.ends = np.cumsum([1, *map(len, self.values)])
        if (
            self.ends[-1]
            * (len(parts) + sum(len(values) for i, values in enumerate(self.values) if parts.categorical[i]))
            > _MAX_PROBED_CELLS
        ):
            raise Unreadable("the table has too many columns and levels")
        rows = np.tile(self.base, (self.ends[-1], 1))
        for i, values in enumerate(self.values):
            rows[self.ends[i] : self.ends[i + 1], i] = values
        self.rows = parts.model_input(rows)


def _limits(part: Numeric) -> tuple[float, float]:
    limits: Any = np.iinfo(part.storage) if part.storage.kind in "iu" else np.finfo(part.storage)
    return max(float(limits.min), -1e18), min(float(limits.max), 1e18)


def _probed_values(part: Any, base: float) -> Array:
    if not isinstance(part, Numeric):
        return np.arange(len(part.levels), dtype=float)
    low, high = np.fmin(part.low, base), np.fmax(part.high, base)
    values = np.clip([low - (high - low) - 1, low, base, high, high + (high - low) + 1], *_limits(part))
    can_be_missing = part.storage.kind == "f" or not isinstance(part.dtype, np.dtype)
    return np.append(np.unique(part.stored(values)), [np.nan] * can_be_missing)


class Encoding:
    """Arrays with one entry an input column.

    Attributes
    ----------
    source
        The feature that it follows from, or `CONSTANT`.
    at_base
        Its value in the probes' base row.
    slope, offset, at_missing
        For a number: input = slope * value + offset, and the input where the value is missing.
    """

    def __init__(self, probes: Probes, inputs: Callable[[Any], Array]) -> None:
        self._probes, self._inputs, parts = probes, inputs, probes.parts
        seen = inputs(probes.rows)
        self.at_base, self._seen = seen[0], np.split(seen, probes.ends[:-1])[1:]
        self.source, self.slope = np.full(seen.shape[1], CONSTANT), np.zeros(seen.shape[1])
        self.offset, self.at_missing = self.at_base.copy(), np.full(seen.shape[1], np.nan)
        for i, block in enumerate(self._seen):
            follows = changed(block, self.at_base).any(axis=0)
            if (self.source[follows] != CONSTANT).any():
                raise Unreadable(f"an input of the model mixes {parts.names[i]!r} with another feature")
            self.source[follows] = i
            if not parts.categorical[i]:
                self._fit_lines(i, np.flatnonzero(follows))

    def _fit_lines(self, i: int, columns: Array) -> None:
        values, block = self._probes.values[i], self._seen[i][:, columns]
        if np.isnan(values[-1]):
            self.at_missing[columns], values, block = block[-1], values[:-1], block[:-1]
        slope = (block[-1] - block[0]) / (values[-1] - values[0])
        offset = np.where((block == values[:, None]).all(axis=0), 0, block[0] - slope * values[0])
        error = np.abs(block - values[:, None] * slope - offset)
        if not ((error <= _STRAIGHT * np.abs(block).max(axis=0)) & (slope >= 0)).all():
            raise self.levels_of_a_number(i)
        self.slope[columns], self.offset[columns] = slope, offset

    def levels_of_a_number(self, i: int) -> Unreadable:
        return Unreadable(
            f"it takes {self._probes.parts.names[i]!r} as levels; name that column as categorical"
        )

    def by_level(self, i: int, columns: Array) -> Array:
        """Columns × the levels of their feature."""
        return np.asarray(self._seen[i][:, columns].T)

    def cuts(self, columns: Array, thresholds: Array) -> Array:
        """For inputs that follow from numbers: the greatest values whose input is at most the threshold."""
        slope, offset = self.slope[columns], self.offset[columns]
        cuts = np.where(slope == 0, np.where(offset <= thresholds, np.inf, -np.inf), thresholds)
        scaled = (slope > 0) & ((slope != 1) | (offset != 0)) & np.isfinite(thresholds)
        if scaled.any():
            pairs, back = np.unique(
                np.column_stack([columns, thresholds])[scaled], axis=0, return_inverse=True
            )
            cuts[scaled] = self._bisected(pairs[:, 0].astype(int), pairs[:, 1])[back.ravel()]
        return cuts

    def _bisected(self, columns: Array, thresholds: Array) -> Array:
        """A scaler rounds, so the straight line only brackets a cut. All features are tried in the
        same rows.
        """
        parts, features = self._probes.parts, self.source[columns]
        order = np.argsort(features, kind="stable")
        lines = np.empty(len(order), int)
        lines[order] = np.arange(len(order)) - np.searchsorted(features[order], features[order])
        limits = np.array(
            [_limits(part) if isinstance(part, Numeric) else (0, 0) for part in parts.features]
        )[features].T

        height = lines.max() + 1
        n_tries = int(np.clip(_ROWS_A_ROUND // height, 1, 255))

        def goes_left(values: Array) -> Array:
            """Of tries × cuts."""
            rows, at = (
                np.tile(self._probes.base, (len(values) * height, 1)),
                lines + height * np.arange(len(values))[:, None],
            )
            rows[at, features] = np.clip(values, *limits)
            return np.asarray(self._inputs(parts.model_input(rows))[at, columns] <= thresholds)

        guess = (thresholds - self.offset[columns]) / self.slope[columns]
        margin = (
            1e-2 * (np.abs(guess) + np.abs(self.offset[columns] / self.slope[columns]))
            + parts.whole[features]
            + 1e-9
        )
        low, high = guess - margin, guess + margin
        for _ in range(int(_BISECTIONS / np.log2(n_tries + 1))):
            if (np.nextafter(low, np.inf) >= high).all():
                break
            tries = np.linspace(low, high, n_tries + 2)
            n_left = goes_left(tries[1:-1]).sum(axis=0)
            low, high = np.take_along_axis(tries, np.array([n_left, n_left + 1]), axis=0)
        # Near 0, floats are denser than any number of halvings reaches.
        near_zero = np.abs(low) < 1e-15 * margin
        return np.asarray(
            np.where(
                near_zero,
                np.where(goes_left(np.zeros((1, len(low))))[0], np.maximum(low, 0), np.minimum(low, -1e-300)),
                low,
            )
        )
