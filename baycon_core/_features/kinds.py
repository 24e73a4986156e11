"""The kinds of feature, each of which maps its columns to one float code and back."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError, plain, unknown

# Floats with no decimal precision of their own are changed in steps of about 1e-5 of their range.
_SIGNIFICANT_DIGITS = 5
_DIGITS_BETWEEN_QUANTILES = 2
"""In a heavy-tailed column the steps are finer, so that they resolve the stretch where the data are
densest.
"""
_MAX_DECIMALS, _FLOAT_DIGITS = 8, 14
_UNROUNDED_DIGITS = 10
_ROWS_TO_SHOW_TWO_VALUES = 20
_MISSING = object()


@dataclass(frozen=True)
class Numeric:
    """A number column. Its code is the value itself; a missing value is NaN."""

    name: Hashable
    columns: tuple[int, ...]
    dtype: Any
    low: float
    high: float
    decimals: int
    rounded: bool = True
    """Whether `decimals` writes every training value, rather than being a step of our choice."""
    special: tuple[float, ...] = ()
    """Codes such as -7 for "never". They are no quantities, and lie outside `low` and `high`."""
    two_valued: bool = False
    """Whether many training rows have only `low` and `high`, as a scaled dummy does."""

    @classmethod
    def from_column(cls, column: pd.Series, position: int, special: Sequence[Any] = ()) -> Numeric:
        empty = cls(column.name, (position,), column.dtype, np.nan, np.nan, 0)
        empty = replace(empty, special=tuple(empty.code([code]) for code in special))
        values = column.to_numpy(float, na_value=np.nan)
        values = values[np.isfinite(values) & ~np.isin(values, empty.special)]
        if not len(values):
            return empty
        low, high = float(values.min()), float(values.max())
        storage = _storage(column.dtype)
        noise = 2 * float(np.finfo(storage).eps) if storage.kind == "f" else 0.0
        decimals, rounded = _decimals(values, high - low, noise)
        two_valued = len(values) >= _ROWS_TO_SHOW_TWO_VALUES and not ((values > low) & (values < high)).any()
        return replace(
            empty,
            low=low,
            high=high,
            decimals=decimals,
            rounded=rounded,
            two_valued=two_valued and low < high,
        )

    def unrounded(self) -> Numeric:
        """This feature, if it may take values that are finer than its training values."""
        if not self.low < self.high:
            return self
        decimals = max(self.decimals, _UNROUNDED_DIGITS - int(np.floor(np.log10(self.high - self.low))), 1)
        dtype = self.dtype if self.storage.kind == "f" else np.dtype(float)
        return replace(self, dtype=dtype, decimals=decimals, rounded=False, two_valued=False)

    @property
    def storage(self) -> np.dtype[Any]:
        return _storage(self.dtype)

    @property
    def is_narrow(self) -> bool:
        """Whether it is stored in a float with fewer digits than the codes have."""
        return self.storage.kind == "f" and self.storage.itemsize < 8

    def stored(self, values: Any) -> Array:
        """The nearest numbers that the column's float type holds."""
        if not self.is_narrow:
            return np.asarray(values, float)
        largest = float(np.finfo(self.storage).max)
        return np.asarray(np.clip(values, -largest, largest).astype(self.storage), float)

    def admit(self, values: Sequence[Any]) -> Numeric:
        """This feature, with its dtype widened if it cannot hold the value."""
        value = self.code(values)
        if self.storage.kind == "f" or (np.isnan(value) and not isinstance(self.dtype, np.dtype)):
            return self
        limits = np.iinfo(self.storage)
        fits = value.is_integer() and limits.min <= value <= limits.max
        return self if fits else replace(self, dtype=np.dtype(float))

    def code(self, values: Sequence[Any]) -> float:
        if pd.isna(values[0]):
            return np.nan
        try:
            value = float(values[0])
        except (TypeError, ValueError):
            raise InputError(f"Column {self.name!r} holds numbers; got {values[0]!r}.") from None
        if np.isinf(value):
            raise InputError(f"Column {self.name!r} must be finite or missing; got {value}.")
        return float(self.stored(value))

    def encode(self, table: pd.DataFrame) -> Array:
        return self.stored(table.iloc[:, self.columns[0]].to_numpy(float, na_value=np.nan))

    def decode(self, codes: Array) -> list[Any]:
        if isinstance(self.dtype, np.dtype):
            return [codes.astype(self.dtype)]
        return [pd.Series(codes).astype(self.dtype).array]

    def show(self, code: float) -> Any:
        if np.isnan(code):
            return None
        if self.decimals == 0 and code.is_integer():
            return int(code)
        return plain(self.storage.type(code)) + 0.0 if self.is_narrow else float(code) + 0.0  # no -0.0


@dataclass(frozen=True)
class Amount(Numeric):
    """How much of an action is taken. It is no column of the table, and is 0 in every given row."""

    @classmethod
    def up_to(cls, name: str, most: int) -> Amount:
        return cls(name, (), np.dtype(np.int64), 0.0, float(most), 0)

    def code(self, values: Sequence[Any]) -> float:
        return 0.0

    def encode(self, table: pd.DataFrame) -> Array:
        return np.zeros(len(table))

    def decode(self, codes: Array) -> list[Any]:
        return []


@dataclass(frozen=True)
class Categorical:
    """A column of levels. Its code is the level's position; the first `n_seen` occur in training."""

    name: Hashable
    columns: tuple[int]
    dtype: Any
    levels: tuple[Any, ...]
    n_seen: int
    order: tuple[Any, ...] | None = None
    """All levels that the column can have, from the lowest to the highest."""

    @classmethod
    def from_column(cls, column: pd.Series, position: int, order: Sequence[Any] | None = None) -> Categorical:
        distinct = column.drop_duplicates()
        seen = distinct.dropna()
        try:
            levels = seen.sort_values().tolist()
        except TypeError:
            levels = sorted(seen, key=str)
        if order is None and getattr(column.dtype, "ordered", False):
            order = column.dtype.categories.tolist()
        if order is not None:
            if len(set(order)) < len(order):
                raise InputError(f"The order of {column.name!r} lists a level twice.")
            if unordered := [level for level in levels if level not in order]:
                raise InputError(f"The order of {column.name!r} lacks its level {plain(unordered[0])!r}.")
            levels = sorted(levels, key=order.index)
            order = tuple(order)
        missing = distinct[distinct.isna()].tolist()[:1]
        return cls(column.name, (position,), column.dtype, (*levels, *missing), len(levels), order)

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {_key(level): code for code, level in enumerate(self.levels)}

    @cached_property
    def values(self) -> Any:
        """The levels in the column's dtype."""
        series = pd.Series(self.levels, dtype=self.dtype)
        return series.to_numpy() if isinstance(self.dtype, np.dtype) else series.array

    def ranks(self) -> Array:
        """Each level's place in the column's order, NaN for a missing value."""
        if self.order is not None:
            places = {level: place for place, level in enumerate(self.order)}
            return np.array([places.get(_key(level), np.nan) for level in self.levels], float)
        if pd.api.types.is_numeric_dtype(self.dtype):
            return np.asarray(pd.Series(self.values).to_numpy(float, na_value=np.nan))
        raise InputError(
            f"Column {self.name!r} has no order to move up or down in. State one with `ordered`."
        )

    def admit(self, values: Sequence[Any]) -> Categorical:
        """This feature, with the value as a level if the column's dtype can hold it."""
        value = values[0]
        if _key(value) in self._codes:
            return self
        dtype = self.dtype
        numbers = pd.api.types.is_numeric_dtype(dtype)
        if pd.isna(value):
            if isinstance(dtype, np.dtype) and dtype.kind in "iub":
                dtype = np.dtype(float)
        elif self.order is not None and value not in self.order:
            raise unknown(f"level of {self.name!r}:", value, self.order)
        elif (isinstance(dtype, pd.CategoricalDtype) and value not in dtype.categories) or (
            numbers and (isinstance(value, str) or pd.Series([value]).astype(dtype).iloc[0] != value)
        ):
            raise unknown(f"level of {self.name!r}:", value, self.levels)
        return replace(self, dtype=dtype, levels=(*self.levels, value))

    def code(self, values: Sequence[Any]) -> float:
        return float(self._codes[_key(values[0])])

    def encode(self, table: pd.DataFrame) -> Array:
        """Codes of a table's rows; -1 for a level that the feature does not have."""
        positions, distinct = pd.factorize(table.iloc[:, self.columns[0]], use_na_sentinel=False)
        return np.asarray(np.array([self._codes.get(_key(v), -1) for v in distinct], float)[positions])

    def decode(self, codes: Array) -> list[Any]:
        values = self.values.take(codes.astype(np.intp))
        # A bare object array would be re-inferred as `str` by pandas.
        return [pd.Series(values, dtype=object) if values.dtype == object else values]

    def show(self, code: float) -> Any:
        level = self.levels[int(code)]
        return None if pd.isna(level) else plain(level)


@dataclass(frozen=True)
class OneHot:
    """0/1 columns that stand for one feature. Its code is the column that is on, or one past the last."""

    name: Hashable
    columns: tuple[int, ...]
    dtypes: tuple[Any, ...]
    levels: tuple[Any, ...]
    n_seen: int

    @classmethod
    def from_columns(cls, name: Hashable, table: pd.DataFrame, positions: Sequence[int]) -> OneHot:
        block = table.iloc[:, list(positions)]
        if not block.isin([0, 1]).all(axis=None) or (block.sum(axis=1) > 1).any():
            raise InputError(f"One-hot group {name!r} must hold 0 and 1, with at most one 1 a row.")
        drops_first = bool((block.sum(axis=1) == 0).any())
        levels = (*block.columns, None)
        return cls(name, tuple(positions), tuple(block.dtypes), levels, len(positions) + drops_first)

    def admit(self, values: Sequence[Any]) -> OneHot:
        if any(pd.isna(value) or value not in (0, 1) for value in values) or sum(map(int, values)) > 1:
            raise InputError(f"One-hot group {self.name!r} needs 0s and at most one 1; got {list(values)}.")
        return self

    def code(self, values: Sequence[Any]) -> float:
        return float([*values, 1].index(1))

    def encode(self, table: pd.DataFrame) -> Array:
        """Codes of a table's rows; -1 where the columns are no valid one-hot pattern."""
        block = table.iloc[:, list(self.columns)].to_numpy(float)
        codes = np.where(block.any(axis=1), block.argmax(axis=1), len(self.columns))
        return np.where(np.isin(block, (0, 1)).all(axis=1) & (block.sum(axis=1) <= 1), codes, -1.0)

    def decode(self, codes: Array) -> list[Any]:
        return [pd.Series(codes == level).astype(dtype) for level, dtype in enumerate(self.dtypes)]

    def show(self, code: float) -> Any:
        return plain(self.levels[int(code)])


Part: TypeAlias = Numeric | Categorical | OneHot
"""A feature by itself, or a member of a `Combination`."""


def _key(level: Any) -> Any:
    return _MISSING if pd.isna(level) else level


def _storage(dtype: Any) -> np.dtype[Any]:
    storage: np.dtype[Any] = getattr(dtype, "numpy_dtype", dtype)
    return storage


def _decimals(values: Array, span: float, noise: float) -> tuple[int, bool]:
    """The fewest decimals that write every value, allowing for the noise of its float type.

    If none do, it gives a fine step and False.
    """
    if np.array_equal(values, np.rint(values)):
        return 0, True
    magnitude = int(np.floor(np.log10(span or abs(values[0]))))
    finest = max(_SIGNIFICANT_DIGITS - magnitude, 1)
    gaps = np.diff(np.quantile(values, np.linspace(0.05, 0.95, 10), method="nearest"))
    if (gaps := gaps[gaps > 1e-12 * span]).size:
        dense = _DIGITS_BETWEEN_QUANTILES - int(np.floor(np.log10(gaps.min())))
        finest = max(finest, min(dense, _FLOAT_DIGITS - int(np.ceil(np.log10(np.abs(values).max())))))

    def written(sample: Array, decimals: int) -> bool:
        return bool((np.abs(sample.round(decimals) - sample) <= noise * np.abs(sample)).all())

    for decimals in range(1, max(_MAX_DECIMALS, finest) + 1):
        if written(values[:100], decimals) and written(values, decimals):
            # Enough decimals write any float32, which shows nothing about the column.
            telling = bool(10.0**-decimals > 8 * noise * np.abs(values).max())
            return decimals if telling else min(decimals, finest), telling
    return finest, False
