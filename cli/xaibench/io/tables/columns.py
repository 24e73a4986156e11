"""Columns of text to typed columns: numbers, categories, and what is better left out."""

import contextlib
import re
import shlex
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from xaibench.errors import BadInput
from xaibench.io.tables.cells import RawColumn, flags, matches
from xaibench.io.tables.numbers import MARKS, MISSING_NUMBER, Readings

_MISSING_LEVEL = pa.array(["", "?"])
_MISSING_NUMBER = pa.array(sorted(MISSING_NUMBER))
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = rf"({_MONTHS})[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|[-+]\d\d:?\d\d)?"
_DAY = r"\d\d?(st|nd|rd|th|\.)?"
_DATES = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",  # 1984-03-05
    r"\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})",  # 5/3/84
    r"\d{4}-(0\d|1[0-2])",  # 1984-03
    rf"({_DAY}[-/ ])?{_MONTH}[-/ ]({_DAY},? )?\d{{2,4}}",  # 5 March 1984, Mar 5th, 1984
    rf"\d{{4}}[-/ ]?({_MONTHS})([-/ ]?\d\d?)?",  # 1984-Mar-05
    rf"(\d\d?)?({_MONTHS})(\d\d|\d{{4}})",  # 05MAR84, as SAS and Stata write it
)
_DATE = re.compile(
    rf"([a-z]+, )?({'|'.join(_DATES)})([t ,:]+{_TIME})?|\d{{8}}t\d{{4,6}}z?|{_TIME}", re.IGNORECASE
)
_DATE_SAMPLE = 100
_DAY_MONTH_NAME_YEAR = re.compile(rf"(\d\d?)[- ]?({_MONTHS})[- ]?(\d{{4}})", re.IGNORECASE)
_SPREADSHEET_ERRORS = pa.array(
    ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"]
)
_FEW_LEVELS = 10
_TYPING_ERRORS, _TYPING_ERROR_SHARE = 3, 0.02
"""Whole numbers beside more distinct words than this, in more than this share of the rows, are codes."""
_EXACT_INTEGERS = 2**53
_ASK_FOR_MARK = "Set the decimal mark (--decimal, or decimal: in a config)."


@dataclass(frozen=True)
class Typed:
    values: pd.Series | None
    """None for a column that is left out."""
    kind: str
    notes: tuple[str, ...] = ()
    n_distinct: int = 0
    """The number of different texts, without the gaps."""


def left_out(name: str, kind: str, why: str, type_to_keep_it: str) -> Typed:
    flag = shlex.quote(f"{name}={type_to_keep_it}")
    return Typed(None, kind, (f"left out {name!r}: {why}; --type {flag} keeps it",))


def passed_through(raw: RawColumn) -> Typed | None:
    """A typed file's numbers as they are. None if they need a closer look, as text does."""
    if pa.types.is_string(raw.values.type):
        return None
    values = raw.values.to_numpy(zero_copy_only=False).astype(float) + 0.0
    present = values[~np.isnan(values)]
    if not len(present) or np.abs(present).max() >= _EXACT_INTEGERS:
        return None
    if not np.array_equal(present, np.rint(present)):
        return Typed(pd.Series(values, name=raw.name, copy=False), "number")
    has_gaps = len(present) < len(values)
    series = pd.Series(values if has_gaps else values.astype("int64"), name=raw.name, copy=False)
    return Typed(series, "number" if has_gaps else "integer", n_distinct=series.nunique())


class Column:
    """One column's distinct texts, and what they could be read as."""

    def __init__(self, raw: RawColumn, lines: Any, source: str) -> None:
        self.name, self._declared, self._lines, self._source = raw.name, raw.declared, lines, source
        encoded = pc.dictionary_encode(raw.texts)
        self._texts, self._codes = encoded.dictionary, encoded.indices.to_numpy()
        self._missing = flags(pc.is_in(pc.utf8_lower(self._texts), _MISSING_NUMBER))
        stored = np.zeros(len(self._texts), bool)
        if raw.stored is not None:
            stored[self._codes[raw.stored]] = True
        self._readings = Readings(self._texts, self._missing, stored)
        self._is_word = ~self._missing & ~self._readings.is_number
        sample = self._texts.filter(~self._missing)[:_DATE_SAMPLE].to_pylist() if self._is_word.any() else []
        self.is_date = bool(sample) and np.mean([bool(_DATE.fullmatch(text)) for text in sample]) > 0.8
        self.has_commas = (flags(pc.match_substring(self._texts, ",")) & self._readings.is_number).any()
        self.marks = set(MARKS) if self._is_word.any() else self._readings.marks()

    def typed(self, wanted: str | None, decimal: str | None, shown: bool, is_target: bool) -> Typed:
        """`decimal` is the file's decimal mark, if any; `shown` says that it is known rather than usual."""
        if wanted == "ignore":
            return Typed(None, "ignored")
        if self._declared == "nested":
            return Typed(None, "nested", (f"left out {self.name!r}: it holds lists or other nested values",))
        if flags(pc.is_in(self._texts, _MISSING_LEVEL)).all():
            return Typed(None, "empty", (f"left out {self.name!r}: it is empty",))
        if self.is_date and wanted is None and not is_target:
            can_be_days = self._moments(_DATE_SAMPLE) is not None
            return left_out(self.name, "date", "it holds dates", "number" if can_be_days else "category")
        if self.is_date and wanted == "number":
            return Typed(self._days(), "number", (f"read {self.name!r} as days since 1970",))
        error_notes = self._error_cells(wanted)
        if wanted == "category" or (wanted is None and self._declared == "category"):
            typed = self._categories()
        elif wanted is None and (code := self._telling_code()) is not None:
            typed = self._categories(
                f"read {self.name!r} as categories: as a number, {code!r} would lose digits"
            )
        else:
            numbers = wanted == "number" or self._holds_numbers()
            typed = self._numbers(decimal, shown) if numbers else self._categories()
        return replace(typed, notes=typed.notes + error_notes, n_distinct=int((~self._missing).sum()))

    def _telling_code(self) -> str | None:
        """A text that shows the column to hold codes: 007 beside 7, or more digits than a float can keep."""
        if self._is_word.any() or not (matches(self._texts, r"-?\d+") | self._missing).all():
            return None
        values, padded = self._readings.values["."], matches(self._texts, r"0\d+")
        if padded.any() and (self._declared == "text" or pd.Index(values[~self._missing]).has_duplicates):
            return self._first(padded)
        return self._first(huge) if (huge := np.abs(values) >= _EXACT_INTEGERS).any() else None

    def _holds_numbers(self) -> bool:
        is_number = self._readings.is_number
        n_numbers = is_number.sum()
        n_words = self._is_word.sum()
        if not n_numbers or len(self._units()) > 1:
            return bool(n_numbers > _FEW_LEVELS)
        rows = np.bincount(self._codes)
        as_words = rows[self._is_word].sum()
        as_numbers = rows[is_number].sum()
        # Such as 1, 2, 3 and "more": a few numbers and a common word are levels, not a typing error.
        levels = n_numbers <= _FEW_LEVELS and as_words > max(0.1 * len(self._codes), 2)
        codes = n_words > _TYPING_ERRORS and as_words > _TYPING_ERROR_SHARE * len(self._codes)
        codes = codes and matches(self._texts.filter(self._is_word), r".*\pL.*\d.*|.*\d.*\pL.*").mean() > 0.5
        codes = codes and matches(self._texts.filter(is_number), r"\d+").mean() > 0.5
        return bool(not (levels or codes) and (as_numbers >= as_words or n_numbers > n_words))

    def _units(self) -> dict[str, str]:
        """Each unit, with the first text that has it."""
        if (units := self._readings.units) is None:
            return {}
        found = pc.unique(units.filter(self._readings.is_number)).to_pylist()
        return {
            unit: self._first(flags(pc.equal(units, unit)) & self._readings.is_number)
            for unit in found[:3]
            if unit
        }

    def _numbers(self, decimal: str | None, shown: bool) -> Typed:
        readings, units = self._readings, self._units()
        fix = f"Correct it, or set the type of {self.name!r} to category or ignore."
        if self._is_word.any():
            rest = ", unlike the rest of the column" if readings.is_number.any() else ""
            raise self._error(self._first(self._is_word), f"is not a number{rest}. {fix}")
        if len(units) > 1:
            first, second, *_ = units.values()
            raise self._error(second, f"has another unit than {first!r}. {fix}")
        mark = next(iter(self.marks)) if len(self.marks) == 1 else decimal
        distinct, ambiguous = readings.values[mark or "."], readings.ambiguous()
        if (unread := readings.is_number & np.isnan(distinct)).any():
            raise self._error(
                self._first(unread), f"has another decimal mark than other numbers of the column. {fix}"
            )
        if np.isinf(distinct).any():
            raise self._error(self._first(np.isinf(distinct)), f"is too large. {fix}")
        notes = [f"read {self.name!r} without its unit {unit!r}" for unit in units]
        if ambiguous.any():
            low, high = sorted((values[ambiguous][0] for values in readings.values.values()), key=abs)
            guessed = len(self.marks) != 1 and not shown
            if mark is None or (guessed and readings.might_be_grouped()):
                raise self._error(self._first(ambiguous), f"could be {low:g} or {high:g}. {_ASK_FOR_MARK}")
            if distinct[ambiguous][0] == high:
                notes.append(f"read {self._first(ambiguous)!r} in {self.name!r} as {high:g}")
        if (negated := readings.negated & readings.is_number).any():
            notes.append(f"read {self._first(negated)!r} in {self.name!r} as {distinct[negated][0]:g}")
        whole = bool(((distinct % 1 == 0) & (np.abs(distinct) < _EXACT_INTEGERS)).all())
        values = pd.Series(
            (distinct.astype("int64") if whole else distinct)[self._codes], name=self.name, copy=False
        )
        return Typed(values, "integer" if whole else "number", tuple(notes))

    def _categories(self, note: str | None = None) -> Typed:
        gaps = flags(pc.is_in(self._texts, _MISSING_LEVEL))
        filled = self._texts.filter(~gaps)
        levels = pc.if_else(gaps, None, self._texts)
        if matches(filled, "(?i)true|false").all():
            levels = pc.equal(pc.utf8_lower(levels), "true")
        elif matches(filled, r"-?(0|[1-9]\d{0,14})" if gaps.any() else r"-?(0|[1-9]\d{0,17})").all():
            levels = pc.cast(levels, pa.int64())
        values = levels.take(self._codes).to_pandas().rename(self.name)
        if values.dtype == object:
            values = values.mask(values.isna(), np.nan)
        return Typed(values, "category", tuple(filter(None, [note or self._remark_on_levels()])))

    def _remark_on_levels(self) -> str | None:
        if self._readings.is_number.any() and self._is_word.any():
            return (
                f"read {self.name!r} as categories: it mixes numbers with words such as "
                f"{self._first(self._is_word)!r}"
            )
        if (words := matches(self._texts, "(?i)NA|N/A|NULL|NAN")).any():
            return (
                f"kept {self._first(words)!r} as a level of {self.name!r}; only an empty cell or ? is "
                f"missing there"
            )
        folded = pc.dictionary_encode(pc.utf8_lower(self._texts)).indices.to_numpy()
        if (repeated := pd.Index(folded).duplicated()).any():
            first = self._first(folded == folded[repeated][0])
            second = self._first(repeated)
            return f"kept {first!r} and {second!r} as different levels of {self.name!r}"
        return None

    def _moments(self, most: int | None = None) -> Any:
        """The distinct texts as times; None unless they are written in an order that leaves no doubt."""
        texts = pc.if_else(self._missing, None, self._texts)[:most].to_pylist()
        with contextlib.suppress(ValueError):
            return pd.to_datetime(texts, format="ISO8601", utc=True)
        with contextlib.suppress(ValueError):
            compact = [text and _DAY_MONTH_NAME_YEAR.sub(r"\1\2\3", text) for text in texts]
            return pd.to_datetime(compact, format="%d%b%Y", utc=True)
        return None

    def _days(self) -> pd.Series:
        moments = self._moments()
        if moments is None:
            problem = "is neither year-month-day nor like 05MAR1984, so its order or century is unclear."
            raise self._error(self._first(~self._missing), problem)
        days = (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
        return pd.Series(np.asarray(days)[self._codes], name=self.name)

    def _error_cells(self, wanted: str | None) -> tuple[str, ...]:
        """A note on #N/A, which spreadsheets use for "no value". Any other error value is refused."""
        if not (self._is_word.any() or self._missing.any()):
            return ()
        if wanted != "category" and (errors := flags(pc.is_in(self._texts, _SPREADSHEET_ERRORS))).any():
            raise self._error(
                self._first(errors),
                f"is a spreadsheet's error value. Correct or empty the cell, or set the type of "
                f"{self.name!r} to ignore.",
            )
        has_gaps = bool(pc.any(pc.equal(self._texts, "#N/A")).as_py())
        return (
            (f"{self.name!r} has the error value '#N/A', which among numbers is a gap",) if has_gaps else ()
        )

    def _first(self, marked: Any) -> str:
        return str(self._texts[int(marked.argmax())].as_py())

    def _error(self, text: str, problem: str) -> BadInput:
        line = self._lines[(self._codes == self._texts.index(text).as_py()).argmax()]
        return BadInput(f"{self._source}, line {line}, column {self.name!r}: {text[:80]!r} {problem}")
