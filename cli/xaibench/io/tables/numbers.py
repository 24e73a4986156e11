"""Numbers as people write them: decimal commas, thousands separators, currency signs and units."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

MISSING_NUMBER = frozenset(
    {"", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—", "."}
)
_SPACES = "[ \u00a0\u202f\u2009'’]"
_WRAPPED = re.compile(
    r"(?P<sign>[-+]?)(?P<before>[$€£¥]?)\s*(?P<inner_sign>-?)(?P<body>[\d.,].*?)\s*(?P<minus>-?)\s*"
    r"(?P<after>[$€£¥%]|(?<=\s)[^\W\d]{1,4})?"
)


def _style(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}((?:\{group}\d\d)*\{group}\d{{3}}|(?:\{group}\d{{3}})+|(?:{_SPACES}\d{{3}})+)"
    return re.compile(rf"(?:(?:{grouped}|\d+)(?:\{mark}\d*)?|\{mark}\d+)(?:[eE][-+]?\d+)?")


_STYLES = {".": _style(".", ","), ",": _style(",", ".")}


@dataclass(frozen=True)
class Reading:
    """One text as a number: its value under each decimal mark that fits it, and its unit."""

    values: dict[str, float]
    unit: str


def read_number(text: str) -> Reading | None:
    text = text.replace("−", "-")
    bracketed = text.startswith("(") and text.endswith(")")  # accountants' negative numbers
    match = _WRAPPED.fullmatch(text[1:-1] if bracketed else text)
    if match is None:
        return None
    sign = -1 if bracketed or "-" in match["sign"] + match["inner_sign"] + match["minus"] else 1
    values = {
        mark: sign * float(re.sub(rf"[^\deE+\-{mark}]", "", match["body"]).replace(",", "."))
        for mark, style in _STYLES.items()
        if style.fullmatch(match["body"])
    }
    return Reading(values, match["before"] + (match["after"] or "")) if values else None


def decimal_marks(readings: dict[str, Reading]) -> set[str]:
    """The decimal marks under which a whole column makes sense."""
    marks = {mark for mark in _STYLES if all(mark in reading.values for reading in readings.values())}
    if len(marks) == 2:
        for mark in _STYLES:
            if _only_groups(mark, readings):
                return marks - {mark}
    return marks


def _only_groups(mark: str, texts: Iterable[str]) -> bool:
    """Whether `mark` must separate thousands: "950" beside "1.240" is neither fixed nor shortest decimals."""
    marked = [text for text in texts if mark in text]
    bare = [text for text in texts if text.isdigit()]
    return (
        len(bare) >= 3 and all(len(text) <= 3 for text in bare) and sum(t.endswith("0") for t in marked) >= 3
    )
