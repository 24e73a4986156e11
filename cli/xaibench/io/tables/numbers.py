"""Numbers as people write them: decimal commas, thousands separators, currency signs and units.

Every step works on a whole column's distinct texts at once.
"""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from xaibench.io.tables.cells import flags, matches

MISSING_NUMBER = frozenset(
    {"", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—", "."}
)
MARKS = ".,"
_SPACES = "[ \u00a0\u202f\u2009'’]"
_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_WRAPPED = (
    r"^(?P<open>\(?)(?P<sign>[-+−]?)(?P<before>[$€£¥]?)[\s\pZ]*(?P<inner_sign>[-−]?)(?P<body>[\d.,].*?)[\s\pZ]*"
    r"(?P<minus>-?)(?P<after>[\s\pZ]*[$€£¥%]|[\s\pZ]+\pL{1,4}|)(?P<close>\)?)$"
)
_ROUGHLY = re.compile(
    r"\(?[-+−]?[$€£¥]?\s*-?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?-?(\s*[$€£¥%]|\s+[^\W\d]{1,4})?\)?"
)


def looks_like_number(text: str) -> bool:
    """A quick test of one cell, for finding the header."""
    return bool(_ROUGHLY.fullmatch(text))


def _style(mark: str) -> str:
    group = MARKS.replace(mark, "")
    grouped = rf"[1-9]\d{{0,2}}((\{group}\d\d)*\{group}\d{{3}}|(\{group}\d{{3}})+|({_SPACES}\d{{3}})+)"
    return rf"(({grouped}|\d+)(\{mark}\d*)?|\{mark}\d+)([eE][-+]?\d+)?"


class Readings:
    """Distinct texts as numbers, under each decimal mark.

    Attributes
    ----------
    values
        For each mark, each text's value; NaN if it is no number under that mark.
    units
        Each text's currency sign or unit, or None if no text has one.
    negated
        Which texts are negative by brackets or by a closing minus.
    """

    def __init__(self, texts: Any, missing: Any, stored: Any) -> None:
        self.units, self.negated = None, np.zeros(len(texts), bool)
        plain = matches(texts, _PLAIN)
        if (plain | missing).all():
            self._bodies = texts
            values = _parsed(texts, plain)
            with_point = flags(pc.match_substring(texts, ".")) & ~stored
            unsigned = pc.utf8_ltrim(texts.filter(with_point), "+-")
            self.values = {".": values, ",": values.copy()}
            self.values[","][with_point] = np.sign(values[with_point]) * _under(",", unsigned)
        else:
            readable = self._unwrap(texts)
            self.values = {
                mark: np.where(readable, self._signs * _under(mark, self._bodies), np.nan) for mark in MARKS
            }
            self.values[","][stored] = self.values["."][stored]
        self.is_number = ~np.isnan(self.values["."]) | ~np.isnan(self.values[","])

    def _unwrap(self, texts: Any) -> Any:
        parts = pc.extract_regex(texts, _WRAPPED)

        def part(name: str) -> Any:
            return pc.fill_null(pc.struct_field(parts, name), "")

        def has(name: str, signs: str) -> Any:
            return flags(pc.is_in(part(name), pa.array(list(signs))))

        self._bodies = part("body")
        bracketed = has("open", "(")
        closing_minus = has("minus", "-")
        self.negated = bracketed | closing_minus
        self._signs = np.where(self.negated | has("sign", "-−") | has("inner_sign", "-−"), -1.0, 1.0)
        self.units = pc.binary_join_element_wise(part("before"), pc.utf8_trim_whitespace(part("after")), "")
        # "12.50-" is an accountant's negative amount; "1-" may as well be a grade or an open range.
        return (bracketed == has("close", ")")) & (~closing_minus | matches(self._bodies, r".*[.,]\d\d"))

    def marks(self) -> set[str]:
        """The decimal marks under which all the numbers can be read."""
        return {mark for mark in MARKS if not np.isnan(self.values[mark][self.is_number]).any()}

    def ambiguous(self) -> Any:
        """Which texts have another value under each mark, such as 1.234."""
        with np.errstate(invalid="ignore"):
            return np.abs(self.values["."] - self.values[","]) > 0

    def might_be_grouped(self) -> bool:
        """Such as 950 beside 1.240: a program would write either 950.000 or 1.24."""
        return bool(
            matches(self._bodies, r"\d{1,3}").sum() >= 3 and matches(self._bodies, r"\d+\.\d\d0").sum() >= 3
        )


def _under(mark: str, bodies: Any) -> Any:
    fits = matches(bodies, _style(mark))
    values = np.full(len(bodies), np.nan)
    digits = pc.replace_substring_regex(bodies.filter(fits), rf"[^\deE+\-{mark}]", "")
    values[fits] = pc.cast(pc.replace_substring(digits, ",", "."), pa.float64()).to_numpy()
    return values


def _parsed(texts: Any, plain: Any) -> Any:
    values = np.full(len(texts), np.nan)
    values[plain] = pc.cast(texts.filter(plain), pa.float64()).to_numpy()
    return values
