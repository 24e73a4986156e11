"""The feature space: users' tables at the edges, one float a feature inside."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError, matching_name, unknown
from baycon_core._features.combination import Combination, Feature
from baycon_core._features.kinds import Amount, Categorical, Numeric, OneHot, Part
from baycon_core._features.tables import to_pandas

_EXACT_INTEGERS = 2**53
_NOISE = 1e-6
"""As a share of a column's largest magnitude. float32 has about seven digits."""


class Wording(NamedTuple):
    """How advice speaks of a feature. `moves` are the columns that an action moves, with its effects."""

    name: str | None = None
    unit: str | None = None
    moves: tuple[tuple[Hashable, float], ...] = ()


def locate(kind: str, key: Any, names: Sequence[Hashable]) -> int:
    """The position of a name; a whole number that is no name is a position already."""
    if key in names or (key := matching_name(key, names)) in names:
        return names.index(key)
    if isinstance(key, int | np.integer) and 0 <= key < len(names):
        return int(key)
    raise unknown(kind, key, names)


class FeatureSpace:
    """Turns rows into codes and back. A one-hot group is a single feature, and so are columns that change
    together.

    Attributes
    ----------
    names : list
        The features' names.
    categorical : array
        One boolean a feature.
    low, high : array
        The training range of each number.
    derived : array
        One boolean a feature: whether it is computed from others. Such a feature counts in no score.
    actions : array
        One boolean a feature: whether it is the amount of an action, and no column.
    """

    def __init__(
        self,
        features: Sequence[Feature],
        columns: pd.Index,
        array_dtype: Any,
        derived: Sequence[Hashable] = (),
        wording: Mapping[Hashable, Wording] | None = None,
    ) -> None:
        self._wording = wording or {}
        self.actions = np.array([isinstance(feature, Amount) for feature in features])
        self.features, self.columns, self._derived_names = tuple(features), columns, derived
        self.column_names = columns.tolist()  # an index is slow to go through
        self.derived = np.array([feature.name in derived for feature in features])
        self.array_dtype = array_dtype
        """The dtype of the training array; None if the model takes DataFrames."""
        self.names = [feature.name for feature in features]
        self.categorical = np.array([not isinstance(feature, Numeric) for feature in features])
        numeric = [feature if isinstance(feature, Numeric) else None for feature in features]
        self.low = np.array([feature.low if feature else 0.0 for feature in numeric])
        self.high = np.array([feature.high if feature else 1.0 for feature in numeric])
        self.steps_per_unit = np.array([10.0**feature.decimals if feature else 1.0 for feature in numeric])
        self.narrow = {i: feature for i, feature in enumerate(numeric) if feature and feature.is_narrow}
        self.special = {
            i: feature.special for i, feature in enumerate(numeric) if feature and feature.special
        }
        self.whole = np.array([bool(feature and feature.storage.kind in "iu") for feature in numeric])
        span = self.high - self.low
        self.inverse_span = np.divide(1, span, out=np.zeros_like(span), where=span > 0)
        dtypes = {_plain_dtype(feature, position) for position, feature in enumerate(features)}
        self.all_numbers = all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in dtypes)
        self._sole_dtype = dtypes.pop() if self.all_numbers and len(dtypes) == 1 else None

    @classmethod
    def from_table(
        cls,
        table: pd.DataFrame,
        categorical: Iterable[Any],
        one_hot: Mapping[Any, Sequence[Any]],
        array_dtype: Any = None,
        ordered: Mapping[Any, Sequence[Any]] | None = None,
        special: Mapping[Any, Sequence[Any]] | None = None,
        keep_precision: bool = True,
    ) -> FeatureSpace:
        """Learn the features' kinds, ranges, levels and precision.

        `array_dtype` is that of the training array, if the model takes arrays. The other arguments are as for
        `Explainer` and `Constraints`.
        """
        names = list(table.columns)
        declared = {locate("categorical column", key, names) for key in categorical}
        orders = {
            locate("ordered column", key, names): list(levels) for key, levels in (ordered or {}).items()
        }
        codes = {locate("column in special:", key, names): values for key, values in (special or {}).items()}
        groups: dict[int, OneHot] = {}
        for name, members in one_hot.items():
            positions = [locate(f"column of one-hot group {name!r}:", key, names) for key in members]
            if not positions or len(set(positions) - groups.keys()) < len(positions):
                raise InputError(f"One-hot group {name!r} needs columns of its own; got {list(members)}.")
            if name in names and names.index(name) not in positions:
                raise InputError(f"One-hot group {name!r} has the name of another column.")
            groups |= dict.fromkeys(positions, OneHot.from_columns(name, table, positions))
        features: list[Feature] = []
        for position, (_, column) in enumerate(table.items()):
            if position in groups:
                if position == min(groups[position].columns):  # a group stands where its first column does
                    features.append(groups[position])
            elif position in declared or position in orders or _has_levels(column):
                features.append(Categorical.from_column(column, position, orders.get(position)))
            else:
                number = Numeric.from_column(column, position, codes.get(position, ()))
                features.append(number if keep_precision else number.unrounded())
        if not keep_precision and array_dtype is not None and np.dtype(array_dtype).kind in "iub":
            array_dtype = np.dtype(float)
        return cls(features, table.columns, array_dtype)

    def __len__(self) -> int:
        return len(self.features)

    def _grouped(
        self, together: Sequence[Sequence[Any]], derived: Iterable[Any], table: pd.DataFrame
    ) -> FeatureSpace:
        """This space, with each group of columns as one feature, and with the derived columns marked."""
        computed = [self.names[self.index(key, "derived column")] for key in derived]
        features: dict[int, Feature] = dict(enumerate(self.features))
        for group in together:
            positions = sorted({self.index(key, "column in together:") for key in group})
            if len(positions) < 2:
                raise InputError(f"A group in together needs two or more columns; got {list(group)}.")
            for i in positions:
                if features.pop(i, None) is not self.features[i] or self.names[i] in computed:
                    raise InputError(
                        f"{self.names[i]!r} is in a group of together, and derived or in another too."
                    )
            features[positions[0]] = Combination.from_table(
                _parts_of(self.features[i] for i in positions), table
            )
        return FeatureSpace([features[i] for i in sorted(features)], self.columns, self.array_dtype, computed)

    def _with_actions(self, amounts: Sequence[Amount], wording: Mapping[Hashable, Wording]) -> FeatureSpace:
        moved = [name for one in wording.values() for name, _ in one.moves]
        return FeatureSpace(
            [*self.features, *amounts],
            self.columns,
            self.array_dtype,
            [*self._derived_names, *moved],
            wording,
        )

    @cached_property
    def parts(self) -> FeatureSpace:
        """The same columns, with those that change together as features of their own."""
        parts = _parts_of(self.features)
        return (
            self
            if len(parts) == len(self)
            else FeatureSpace(parts, self.columns, self.array_dtype, self._derived_names, self._wording)
        )

    @cached_property
    def part_positions(self) -> list[range]:
        """For each feature, its positions in `parts`."""
        ends = np.cumsum([len(_parts_of([feature])) for feature in self.features]).tolist()
        return [range(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    def _with_parts(self, parts: Sequence[Part]) -> FeatureSpace:
        return self.replacing(
            [
                replace(feature, members=tuple(parts[at.start : at.stop]))
                if isinstance(feature, Combination)
                else parts[at.start]
                for feature, at in zip(self.features, self.part_positions, strict=True)
            ]
        )

    def part_codes(self, codes: Array) -> Array:
        """The same rows, coded for `parts`."""
        if self.parts is self:
            return codes
        return np.column_stack(
            [
                feature.levels[column.astype(np.intp)] if isinstance(feature, Combination) else column
                for feature, column in zip(self.features, codes.T, strict=True)
            ]
        )

    def index(self, key: Any, kind: str = "column") -> int:
        """The position of a feature, by its name or one of its columns. `kind` names an unknown key."""
        if key in self.names:
            return self.names.index(key)
        position = locate(kind, key, list(self.columns))
        return next(i for i, feature in enumerate(self.features) if position in feature.columns)

    def replacing(self, features: Sequence[Feature]) -> FeatureSpace:
        """The same columns with other features, such as ones with more levels."""
        if all(new is old for new, old in zip(features, self.features, strict=True)):
            return self
        widens = self.array_dtype is not None and self.array_dtype.kind in "iub"
        widens = widens and any(getattr(part, "dtype", None) == np.float64 for part in _parts_of(features))
        return FeatureSpace(
            features,
            self.columns,
            np.dtype(float) if widens else self.array_dtype,
            self._derived_names,
            self._wording,
        )

    def read_row(self, row: Any) -> tuple[FeatureSpace, Array]:
        """A space that can hold the row, even if training never saw its values; and the row's codes."""
        values = self._row_values(row)
        cells = [[values[position] for position in feature.columns] for feature in self.features]
        features = [feature.admit(given) for feature, given in zip(self.features, cells, strict=True)]
        codes = [feature.code(given) for feature, given in zip(features, cells, strict=True)]
        return self.replacing(features), np.array(codes)

    def _row_values(self, row: Any) -> list[Any]:
        if isinstance(row := to_pandas(row), pd.DataFrame):
            if len(row) != 1:
                raise InputError(f"Expected one row; got {len(row)}. Use explain_many for several.")
            line = row.iloc[0]  # it is quicker, but turns numbers of several types into one
            values = (line.to_numpy() if line.dtype == object else row.to_numpy(object)[0]).tolist()
            row = dict(zip(row.columns.tolist(), values, strict=True))
        if isinstance(row, pd.Series | Mapping):
            cells = dict(row.items())
            if self.array_dtype is None:
                names = [name if name in cells else matching_name(name, cells) for name in self.column_names]
                if missing := [name for name in names if name not in cells]:
                    raise InputError(f"The row lacks column {missing[0]!r}.")
                return [cells[name] for name in names]
            row = list(cells.values())
        values = np.asarray(row, dtype=object).ravel().tolist()
        if len(values) != len(self.columns):
            raise InputError(f"The row has {len(values)} values; the data has {len(self.columns)} columns.")
        return list(values)

    def encode(self, table: pd.DataFrame) -> Array:
        """A table's rows with one float a feature; -1 for a level that the space lacks."""
        return np.column_stack([feature.encode(table) for feature in self.features])

    def without_noise(self, codes: Array, x: Array, *, round_changes: bool = False) -> Array:
        """A value within float noise of x's, of an end of the range, or of a whole number, becomes that.

        Scaling a row and back, or holding it as float32, turns an untouched 0.627 into 0.6269999742.
        With `round_changes`, a column with decimals goes to its step too.
        """
        noise = _NOISE * np.fmax(np.abs(self.low), np.abs(self.high))
        at_a_step = np.rint(codes * self.steps_per_unit) / self.steps_per_unit
        at_a_step = np.where(round_changes | (self.steps_per_unit == 1), at_a_step, codes)
        meant = [x, self.low, self.high, at_a_step]
        return np.select([np.abs(codes - value) <= noise for value in meant], meant, codes)

    def matrix(self, codes: Array) -> Array:
        """The values of rows, for a space whose columns all hold numbers."""
        if not self.categorical.any():
            return codes
        values = codes.copy()
        for i in np.flatnonzero(self.categorical):
            values[:, i] = self.features[i].decode(codes[:, i])[0]
        return values

    def decode(self, codes: Array) -> pd.DataFrame:
        """Coded rows as a table with the training columns and dtypes."""
        if self._sole_dtype is not None:
            return pd.DataFrame(self.matrix(codes).astype(self._sole_dtype), columns=self.columns, copy=False)
        cells: dict[int, Any] = {}
        for feature, column_codes in zip(self.features, codes.T, strict=True):
            cells.update(zip(feature.columns, feature.decode(column_codes), strict=True))
        table = pd.DataFrame(dict(sorted(cells.items())), copy=False)
        table.columns = self.columns
        return table

    def model_input(self, codes: Array) -> Any:
        """Coded rows as a DataFrame or an array, whichever the training data was."""
        if self.array_dtype is None:
            return self.decode(codes)
        if self.all_numbers:
            return self.matrix(codes).astype(self.array_dtype)
        return self.decode(codes).to_numpy(self.array_dtype)


def _parts_of(features: Iterable[Feature]) -> list[Part]:
    return [part for one in features for part in (one.members if isinstance(one, Combination) else [one])]


def _plain_dtype(feature: Feature, position: int) -> Any:
    """The dtype of a feature that is the column at its position, with values that floats keep; else None."""
    if isinstance(feature, OneHot | Combination) or feature.columns != (position,):
        return None
    if isinstance(feature, Categorical) and feature.dtype.kind in "iu":
        present = [abs(int(level)) for level in feature.levels if not pd.isna(level)]
        return None if max(present, default=0) > _EXACT_INTEGERS else feature.dtype
    return feature.dtype


def _has_levels(column: pd.Series) -> bool:
    kind = column.dtype.kind
    if kind in "mMc":
        raise InputError(
            f"Column {column.name!r} has dtype {column.dtype}. "
            "Turn it into a number, or name it in `categorical`."
        )
    if kind in "iu" and column.notna().any():
        # A float cannot hold larger integers exactly, and unchanged values must stay exact.
        return bool(max(int(column.max()), -int(column.min())) > _EXACT_INTEGERS)
    return kind not in "iuf"
