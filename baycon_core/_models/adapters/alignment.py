"""The user's table in the form that a model was trained on: its columns by name, and its levels."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError, composed, plain, unknown

UNSEEN, MISSING = -2, -1
_MISSING_WORDS = frozenset({"", "?", "na", "n/a", "nan", "null", "none"})
"""One reader keeps these as levels, and another makes them missing values."""


def spelling(level: Any) -> str:
    """What 1, 1.0, "1" and " 1" have in common."""
    return composed(int(level) if isinstance(level, float) and level.is_integer() else level).strip()


class Levels:
    """The levels of one column that a model knows, in the model's order."""

    def __init__(self, known: Iterable[Any]) -> None:
        self.known = [plain(level) for level in known]
        present = [(position, level) for position, level in enumerate(self.known) if not pd.isna(level)]
        self._exact = {level: position for position, level in present}
        self._spelled = {spelling(level): position for position, level in present}

    def position(self, level: Any) -> int:
        """A level's place among the known ones; or `MISSING`, or `UNSEEN`."""
        if level in self._exact:
            return self._exact[level]
        word = "" if pd.isna(level) else spelling(level)
        return self._spelled.get(word, MISSING if word.lower() in _MISSING_WORDS else UNSEEN)

    def knows(self, level: Any) -> bool:
        return self.position(level) != UNSEEN

    def positions(self, column: pd.Series) -> Array:
        values = column.array
        is_coded = isinstance(values, pd.Categorical)
        codes, distinct = (values.codes, values.categories) if is_coded else pd.factorize(column)
        return np.asarray(np.array([*map(self.position, distinct.tolist()), MISSING])[codes])

    def respelled(self, column: pd.Series) -> pd.Series:
        """The column with each level as the model writes it. An unseen one stays as it is."""
        positions = self.positions(column)
        gap = next((level for level in self.known if pd.isna(level)), None)
        values = np.where(
            positions >= 0, np.array(self.known, object)[positions.clip(0)], column.astype(object)
        )
        if len(self._exact) < len(self.known):
            values[positions == MISSING] = gap
        return pd.Series(values, column.index, object)

    def are_those_of(self, column: pd.Series) -> bool:
        """Whether `respelled` would change nothing."""
        levels = [level for level in column.dropna().unique().tolist() if level not in self._exact]
        return all(self.position(level) == UNSEEN for level in levels)


@dataclass(frozen=True)
class Alignment:
    columns: list[Hashable]
    """The table's columns that the model takes, in its order."""
    levels: dict[Hashable, Levels] = field(default_factory=dict)

    def table(self, rows: Any) -> pd.DataFrame:
        table = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows)
        return table if list(table.columns) == self.columns else table[self.columns]

    def matrix(self, rows: Any) -> Array:
        """Numbers as they are, and levels as their positions. A missing or unseen one is NaN."""
        table = self.table(rows)
        if not self.levels:
            return np.asarray(table.to_numpy(float, na_value=np.nan))
        matrix = np.empty(table.shape)
        for values, (name, column) in zip(matrix.T, table.items(), strict=True):
            if name in self.levels:
                values[:] = np.where(
                    (positions := self.levels[name].positions(column)) < 0, np.nan, positions
                )
            else:
                values[:] = column.to_numpy(float, na_value=np.nan)
        return matrix

    def require_numbers(self, table: pd.DataFrame) -> None:
        for name in self.columns:
            if name not in self.levels and holds_text(table[name]):
                raise InputError(
                    f"Column {name!r} holds text, and the model knows no levels for it. Give the numbers "
                    "that the model was trained on, or the whole pipeline that makes them."
                )

    def remarks(self, table: pd.DataFrame) -> list[str]:
        remarks = []
        for name, levels in self.levels.items():
            if unseen := [
                level for level in table[name].unique().tolist() if levels.position(level) == UNSEEN
            ]:
                remarks.append(
                    f"The model has not seen {len(unseen)} of the levels of {name!r}, such as {unseen[0]!r}."
                )
        return remarks


def holds_text(column: pd.Series) -> bool:
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column.dropna()
    return values.infer_objects().dtype.kind not in "iufb"


def has_names(table: pd.DataFrame) -> bool:
    return table.columns.dtype.kind not in "iu"


def goes_by_position(table: pd.DataFrame, names: Sequence[str] | None) -> bool:
    return names is None or (not has_names(table) and set(names) != set(map(str, table.columns)))


def match_columns(
    table: pd.DataFrame, names: Sequence[str] | None, count: int | None, rewritten: Callable[[str], str] = str
) -> list[Hashable]:
    """The table's columns for a model's `names`, which its library may have `rewritten`.

    If either side has no names, they go by position.
    """
    columns = list(table.columns)
    if names is None or goes_by_position(table, names):
        if count is not None and count != len(columns):
            raise InputError(
                f"The model takes {count} columns and they go by position, but the table has {len(columns)}."
            )
        return columns
    known = {spell(str(name).strip()): name for spell in (rewritten, str) for name in columns}
    known |= {rewritten(str(name)): name for name in columns} | {str(name): name for name in columns}
    known = {composed(spelled): name for spelled, name in known.items()} | known
    spellings = [(name, composed(name), composed(name).strip(), name.strip("_")) for name in names]
    found = [next((known[one] for one in tried if one in known), None) for tried in spellings]
    if None in found:
        hint = unknown("column", names[found.index(None)], columns)
        raise InputError(f"The table lacks a column of the model. {hint}")
    return found
