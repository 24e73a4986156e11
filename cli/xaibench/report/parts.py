"""The pieces of a report, and how numbers are written in them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Verdict = Literal["holds", "holds in part", "does not hold", "not testable"]
NOTHING = "–"


@dataclass(frozen=True)
class Table:
    key: str
    """Its anchor, and the name of its exported files."""
    title: str
    note: str
    cells: pd.DataFrame
    """Text only."""
    in_terminal: bool = False


@dataclass(frozen=True)
class Plot:
    key: str
    title: str
    note: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    paragraphs: list[str] = field(default_factory=list)
    parts: list[Table | Plot] = field(default_factory=list)


@dataclass(frozen=True)
class Claim:
    text: str
    evidence: str
    verdict: Verdict

    @classmethod
    def untestable(cls, text: str, why: str = "These runs do not include it.") -> Claim:
        return cls(text, why, "not testable")

    @classmethod
    def counted(cls, text: str, test: str, outcomes: Mapping[str, bool], most: bool = False) -> Claim:
        """A claim about every case or, with `most`, about more than half of them."""
        if not outcomes:
            return cls.untestable(text)
        passed = [name for name, outcome in outcomes.items() if outcome]
        failed = [name for name in outcomes if name not in passed]
        refuted = not passed or (most and len(passed) < len(failed))
        verdict: Verdict = "does not hold" if refuted else "holds in part"
        if not failed or (most and len(passed) > len(failed)):
            verdict = "holds"
        which = (
            f"Not on {', '.join(failed)}." if len(failed) <= len(passed) else f"Only on {', '.join(passed)}."
        )
        return cls(
            text,
            f"{test}: {len(passed)} of {len(outcomes)}. {which if passed and failed else ''}".strip(),
            verdict,
        )


def number(value: Any, digits: int = 3) -> str:
    return NOTHING if pd.isna(value) else f"{value:z,.{digits}f}"


def percent(value: Any, digits: int = 0) -> str:
    return NOTHING if pd.isna(value) else f"{value:z.{digits}%}"


def spread(mean: Any, deviation: Any, digits: int = 3) -> str:
    """Mean (deviation), as the papers write it."""
    return number(mean, digits) + (
        "" if pd.isna(mean) or pd.isna(deviation) else f" ({number(deviation, digits)})"
    )


def p_value(p: Any) -> str:
    return NOTHING if pd.isna(p) else "<.001" if p < 0.001 else f"{p:.3f}".lstrip("0")


def unfinished(row: Any) -> str:
    """The runs behind a row of means, with any that have no result."""
    kinds = ("already_met", "timeout", "failed", "missing")
    odd = [f"{n} {kind.replace('_', ' ')}" for kind in kinds if (n := row.get(f"n_{kind}"))]
    return f"{row['n_runs']}" + (f" ({', '.join(odd)})" if odd else "")
