"""Untyped cells to typed columns: numbers, categories, and what is better left out."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from xaibench.errors import BadInput
from xaibench.io.tables.numbers import MISSING_NUMBER, Reading, decimal_marks, read_number

_MISSING_LEVEL = ("", "?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|[-+]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"([a-z]+, )?(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{{4}})|\d{{4}}-(0\d|1[0-2])"
    rf"|(\d\d?\.?[- ])?{_MONTH}[- ](\d\d?,? )?\d{{2,4}})([t ,]+{_TIME})?|\d{{8}}t\d{{4,6}}z?|{_TIME}",
    re.IGNORECASE,
)
_ID_NAME = re.compile(r"(?i:(.*[_ .-])?(id|uuid|index|idx)|id[_ .-].*|level_0|unnamed: \d+)|.*[a-z](Id|ID)")
_FEW_LEVELS = 10
_FEWEST_ROWS_FOR_ID = 20


@dataclass(frozen=True)
class Typed:
    values: pd.Series | None
    """None for a column that is left out."""
    kind: str
    note: str | None = None


class Column:
    """One column's distinct cells, and what they could be read as."""

    def __init__(self, cells: pd.Series, source: str) -> None:
        self.name, self._cells, self._source = str(cells.name), cells, source
        self._codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        self._texts = ["" if pd.isna(cell) is True else str(cell).strip() for cell in distinct]
        self._present = [text for text in self._texts if text.lower() not in MISSING_NUMBER]
        self._readings: dict[str, Reading] = {}
        for cell, text in zip(distinct, self._texts, strict=True):
            if isinstance(cell, int | float | np.number) and not isinstance(cell, bool) and np.isfinite(cell):
                self._readings[text] = Reading(dict.fromkeys(".,", float(cell)), "")
            elif reading := read_number(text):
                self._readings[text] = reading
        self.is_date = (
            bool(self._present) and np.mean([bool(_DATE.fullmatch(t)) for t in self._present[:500]]) > 0.8
        )
        self._others = [text for text in self._present if text not in self._readings]
        self.has_commas = any("," in text for text in self._readings)
        self.marks = decimal_marks(self._readings) if not self._others and not self.is_date else set(".,")

    def typed(self, wanted: str | None, decimal: str | None, is_first: bool, is_target: bool) -> Typed:
        """`decimal` is the file's decimal mark, if anything shows it."""
        if wanted == "ignore":
            return Typed(None, "ignored")
        if not any(text not in _MISSING_LEVEL for text in self._texts):
            return Typed(None, "empty", f"left out {self.name!r}: it is empty")
        if self.is_date and wanted is None and not is_target:
            return Typed(None, "date", f"left out {self.name!r}: it holds dates")
        if self.is_date and wanted == "number":
            return Typed(self._days(), "number", f"read {self.name!r} as days since 1970")
        declared = wanted == "category" or (
            wanted is None and isinstance(self._cells.dtype, pd.CategoricalDtype)
        )
        numbers = wanted == "number" or (not declared and self._holds_numbers())
        typed = self._numbers(decimal) if numbers else self._categories()
        if wanted is None and not is_target and self._is_identifier(typed, is_first):
            return Typed(None, "id", f"left out {self.name!r}: it looks like an ID or row number")
        return typed

    def _holds_numbers(self) -> bool:
        if not self._readings or len({reading.unit for reading in self._readings.values()} - {""}) > 1:
            return len(self._readings) > _FEW_LEVELS
        rows = np.bincount(self._codes)
        as_words = rows[pd.Index(self._texts).isin(self._others)].sum()
        as_numbers = rows[pd.Index(self._texts).isin(self._readings)].sum()
        # Such as 1, 2, 3 and "more": a few numbers and a common word are levels, not a typing error.
        levels = len(self._readings) <= _FEW_LEVELS and as_words > max(0.1 * len(self._codes), 2)
        return not levels and (as_numbers >= as_words or len(self._readings) > len(self._others))

    def _numbers(self, decimal: str | None) -> Typed:
        fix = f"Correct it, or set the type of {self.name!r} to category or ignore."
        if self._others:
            rest = ", unlike the rest of the column" if self._readings else ""
            raise self._error(self._others[0], f"is not a number{rest}. {fix}")
        units = {reading.unit: text for text, reading in self._readings.items() if reading.unit}
        if len(units) > 1:
            raise self._error(
                list(units.values())[1], f"has another unit than {next(iter(units.values()))!r}. {fix}"
            )
        mark = decimal if len(self.marks) != 1 or decimal in self.marks else next(iter(self.marks))
        for text, reading in self._readings.items():
            if (mark or ".") not in reading.values:
                raise self._error(text, f"has another decimal mark than other numbers of the column. {fix}")
            if mark is None and len(set(reading.values.values())) > 1:
                both = "{:g} or {:g}".format(*sorted(reading.values.values()))
                raise self._error(
                    text, f"could be {both}. Set the decimal mark (--decimal, or decimal: in a config)."
                )
        distinct = [
            self._readings[t].values[mark or "."] if t in self._readings else np.nan for t in self._texts
        ]
        values = pd.Series(np.array(distinct)[self._codes], name=self.name)
        if np.isinf(values).any():
            raise self._error(self._texts[int(np.isinf(distinct).argmax())], f"is too large. {fix}")
        whole = bool(((values % 1 == 0) & (values.abs() < 2**53)).all())
        note = f"read {self.name!r} without its unit {next(iter(units))!r}" if units else None
        return Typed(values.astype("int64") if whole else values, "integer" if whole else "number", note)

    def _categories(self) -> Typed:
        levels: list[Any] = [np.nan if text in _MISSING_LEVEL else text for text in self._texts]
        filled = [text for text in self._texts if text not in _MISSING_LEVEL]
        if {text.lower() for text in filled} <= {"true", "false"}:
            levels = [level if pd.isna(level) else level.lower() == "true" for level in levels]
        elif all(re.fullmatch(r"-?(0|[1-9]\d{0,14})", text) for text in filled):
            levels = [level if pd.isna(level) else int(level) for level in levels]
        values = pd.Series(levels, name=self.name).take(self._codes).reset_index(drop=True)
        note = None
        if self._readings and self._others:
            note = (
                f"read {self.name!r} as categories: it mixes numbers with words such as {self._others[0]!r}"
            )
        elif words := [text for text in self._texts if text.upper() in ("NA", "N/A", "NULL", "NAN")]:
            note = f"kept {words[0]!r} as a level of {self.name!r}; only an empty cell or ? is missing there"
        elif twins := _case_twins(self._texts):
            note = f"kept {twins[0]!r} and {twins[1]!r} as different levels of {self.name!r}"
        return Typed(values, "category", note)

    def _days(self) -> pd.Series:
        try:
            moments = pd.to_datetime(
                [t if t in self._present else None for t in self._texts], format="ISO8601", utc=True
            )
        except ValueError:
            raise self._error(
                self._present[0], "is not written as year-month-day, so its order is unclear."
            ) from None
        days = (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
        return pd.Series(np.asarray(days)[self._codes], name=self.name)

    def _is_identifier(self, typed: Typed, is_first: bool) -> bool:
        values = typed.values
        assert values is not None
        if typed.kind == "number":
            return False
        if _ID_NAME.fullmatch(self.name) and values.nunique() > 0.5 * len(values):
            return True
        if len(values) < _FEWEST_ROWS_FOR_ID:
            return False
        if typed.kind == "category":
            return bool(values.nunique() > 0.9 * len(values))
        return is_first and values.iloc[0] in (0, 1) and bool((values.diff().iloc[1:] == 1).all())

    def _error(self, text: str, problem: str) -> BadInput:
        line = self._cells.index[int((self._codes == self._texts.index(text)).argmax())]
        return BadInput(f"{self._source}, line {line}, column {self.name!r}: {text!r} {problem}")


def _case_twins(texts: list[str]) -> tuple[str, str] | None:
    spellings: dict[str, str] = {}
    for text in texts:
        if (first := spellings.setdefault(text.casefold(), text)) != text:
            return first, text
    return None
