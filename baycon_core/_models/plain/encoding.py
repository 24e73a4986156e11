"""How a model's input columns follow from the user's features. The model's own steps are asked."""

from collections.abc import Callable
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.steps import Steps
from baycon_core._features.combination import Feature
from baycon_core._features.kinds import Numeric
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace
from baycon_core._models.plain.structure import Unreadable
from baycon_core._models.plain.tables import Table

CONSTANT = -1
_MAX_PROBED_CELLS = 30_000_000
_STRAIGHT = 1e-5
"""float32 steps bend a straight line by less than this share."""
_EXACTLY_STRAIGHT = 1e-13
_VALUES_OF_A_LINE = 16
"""Through fewer, bins may pass for a straight line."""
_BISECTIONS = 104
_ROWS_A_ROUND = 3000


class Probes:
    """Rows that differ from one training row in one feature: in every level, or in a few numbers.

    Attributes
    ----------
    base, values, rows
        The training row; the probed values of each feature; and all rows as the model takes them, base first.
    """

    def __init__(self, space: FeatureSpace, base: Array, gaps: Array, numbers: dict[int, Array]) -> None:
        """`numbers` are further values to probe, beside the ends of the training range."""
        self.space = space
        self.base = np.where(np.isnan(base), np.nan_to_num(space.low), base)
        self.values = [
            _probed_values(feature, np.append(numbers.get(i, []), self.base[i]), gaps[i])
            for i, feature in enumerate(space.features)
        ]
        self.ends = np.cumsum([1, *map(len, self.values)])
        n_inputs = sum(len(getattr(part, "levels", [0])) for part in space.parts.features)
        if self.ends[-1] * n_inputs > _MAX_PROBED_CELLS:
            raise Unreadable("the table has too many columns and levels")
        rows = np.tile(self.base, (self.ends[-1], 1))
        for i, values in enumerate(self.values):
            rows[self.ends[i] : self.ends[i + 1], i] = values
        self.rows = space.model_input(rows)


def storage_limits(feature: Feature) -> tuple[float, float]:
    if not isinstance(feature, Numeric):
        return 0, len(feature.levels) - 1
    limits: Any = np.iinfo(feature.storage) if feature.storage.kind in "iu" else np.finfo(feature.storage)
    return max(float(limits.min), -1e18), min(float(limits.max), 1e18)


def _probed_values(feature: Feature, numbers: Array, has_gaps: bool) -> Array:
    if not isinstance(feature, Numeric):
        return np.arange(len(feature.levels), dtype=float)
    values = np.append(numbers, np.nan_to_num([feature.low, feature.high]))
    values = feature.stored(np.clip(values, *storage_limits(feature)))
    return np.append(np.unique(values), [np.nan] * int(has_gaps))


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
    tables
        For each number whose inputs are no straight lines, its `Table`.
    """

    def __init__(
        self, probes: Probes, inputs: Callable[[Any], Array], tabulated: dict[int, tuple[Array, Array]]
    ) -> None:
        """`tabulated` has values and all inputs at them, for each number that the steps may bend."""
        self.tables: dict[int, Table] = {}
        self.spans = {i: (values[0], values[-1]) for i, (values, _) in tabulated.items()}
        self.probes = probes
        self.space = probes.space
        self._inputs = inputs
        seen = inputs(probes.rows)
        self._seen = np.split(seen, probes.ends[:-1])[1:]
        self.at_base = seen[0]
        self.source = np.full(seen.shape[1], CONSTANT)
        self.slope = np.zeros(seen.shape[1])
        self.offset = self.at_base.copy()
        self.at_missing = self.at_base.copy()
        for i, block in enumerate(self._seen):
            follows = changed(block, self.at_base).any(axis=0)
            if (self.source[follows] != CONSTANT).any():
                raise Unreadable(f"an input of the model mixes {self.space.names[i]!r} with another feature")
            self.source[follows] = i
            if not self.space.categorical[i]:
                self._read_number(i, np.flatnonzero(follows), tabulated.get(i))

    def _read_number(self, i: int, columns: Array, tabulated: tuple[Array, Array] | None) -> None:
        values, block = self.probes.values[i], self._seen[i][:, columns]
        if np.isnan(values[-1]):
            self.at_missing[columns], values, block = block[-1], values[:-1], block[:-1]
        if tabulated is None:
            if not self._fit_lines(columns, values, block, _STRAIGHT):
                raise self.levels_of_a_number(i)
            return
        values, block = tabulated[0], tabulated[1][:, columns]
        tolerance = _STRAIGHT if self.space.narrow else _EXACTLY_STRAIGHT
        if len(columns) and (
            len(values) < _VALUES_OF_A_LINE or not self._fit_lines(columns, values, block, tolerance)
        ):

            def inputs_at(some: Array) -> Array:
                return self._inputs_along(i, some)[:, columns]

            self.tables[i] = Table(
                values, columns, block, inputs_at, self.space.steps_per_unit[i], bool(self.space.whole[i])
            )

    def _fit_lines(self, columns: Array, values: Array, block: Array, tolerance: float) -> bool:
        """Whether the inputs are straight lines that do not fall."""
        slope = (block[-1] - block[0]) / (values[-1] - values[0])
        offset = np.where((block == values[:, None]).all(axis=0), 0, block[0] - slope * values[0])
        error = np.abs(block - values[:, None] * slope - offset)
        if not ((error <= tolerance * np.abs(block).max(axis=0)) & (slope >= 0)).all():
            return False
        self.slope[columns], self.offset[columns] = slope, offset
        return True

    def levels_of_a_number(self, i: int) -> Unreadable:
        return Unreadable(f"it takes {self.space.names[i]!r} as levels; name that column as categorical")

    def n_levels(self, i: int) -> int:
        return len(self._seen[i])

    def by_level(self, i: int) -> Array:
        """Input columns × the levels of feature i."""
        return np.asarray(self._seen[i].T)

    def by_cell(self, i: int, cuts: Array) -> Array:
        """Input columns × the cells of feature i, each at the highest value that its column can hold."""
        if self.space.categorical[i]:
            return self.by_level(i)
        top = self.tables[i].values[-1] if i in self.tables else 2 * np.abs(cuts).max(initial=0) + 1
        tops = np.floor(np.append(cuts, top)) if self.space.whole[i] else np.append(cuts, top)
        return self._inputs_along(i, Steps.finest(self.space).stored(tops, i, downwards=True)).T

    def _inputs_along(self, i: int, values: Array) -> Array:
        rows = np.tile(self.probes.base, (len(values), 1))
        rows[:, i] = values
        return self._inputs_of(rows)

    def _inputs_of(self, rows: Array) -> Array:
        limits = np.transpose([storage_limits(feature) for feature in self.space.features])
        return np.asarray(self._inputs(self.space.model_input(np.clip(rows, *limits))))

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
        """A scaler rounds, so the straight line only brackets a cut. The real steps narrow the bracket."""
        guess = (thresholds - self.offset[columns]) / self.slope[columns]
        size = np.abs(guess) + np.abs(self.offset[columns] / self.slope[columns])
        margin = 1e-2 * size + 1 / self.space.steps_per_unit[self.source[columns]]
        low, high = guess - margin, guess + margin
        n_tries = int(np.clip(_ROWS_A_ROUND // np.bincount(self.source[columns]).max(), 1, 255))
        for _ in range(int(_BISECTIONS / np.log2(n_tries + 1))):
            if (np.nextafter(low, np.inf) >= high).all():
                break
            tries = np.linspace(low, high, n_tries + 2)
            n_left = (self._inputs_at(columns, tries[1:-1]) <= thresholds).sum(axis=0)
            low, high = np.take_along_axis(tries, np.array([n_left, n_left + 1]), axis=0)
        # Near 0, floats are denser than any number of halvings reaches.
        zero_goes_left = self._inputs_at(columns, np.zeros((1, len(low))))[0] <= thresholds
        beside_zero = np.where(zero_goes_left, np.maximum(low, 0), np.minimum(low, -1e-300))
        return np.asarray(np.where(np.abs(low) < 1e-15 * margin, beside_zero, low))

    def _inputs_at(self, columns: Array, values: Array) -> Array:
        """Tries × columns: each column's input at these values. Different features share a row."""
        features = self.source[columns]
        order = np.argsort(features, kind="stable")
        lines = np.empty(len(order), int)
        lines[order] = np.arange(len(order)) - np.searchsorted(features[order], features[order])
        height = lines.max() + 1
        rows = np.tile(self.probes.base, (len(values) * height, 1))
        at = lines + height * np.arange(len(values))[:, None]
        rows[at, features] = values
        return np.asarray(self._inputs_of(rows)[at, columns])
