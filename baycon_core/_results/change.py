"""One changed feature, as values and in words."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Change:
    """One changed feature, in the table's own units. None stands for a missing value."""

    feature: Hashable
    old: Any
    new: Any
    numeric: bool

    def __str__(self) -> str:
        if self.old is None:
            return f"set `{self.feature}` to {_words(self.new)}"
        verb = "change" if not self.numeric else "raise" if self.new > self.old else "lower"
        return f"{verb} `{self.feature}` from {_words(self.old)} to {_words(self.new)}"


def _words(value: Any) -> str:
    if value is None:
        return "none of its columns"
    return (
        repr(value) if isinstance(value, str) else f"{value:.12g}" if isinstance(value, float) else str(value)
    )


@dataclass(frozen=True)
class Panel:
    """What a figure shows of one explanation."""

    title: str
    bars: list[tuple[int, Change, float]]
    """For each change: the number of its answer, the change, and its signed share of the range."""
    reason: str
    """Shown if there are no bars."""
