"""The pieces of a report."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Table:
    key: str
    """Its anchor, and the name of its exported files. Users' documents include those, so it must stay."""
    title: str
    note: str
    cells: pd.DataFrame
    """Text only."""
    in_terminal: bool = False
    n_key_columns: int = 1
    """The first columns say what a row is about. They are repeated where a page needs the table split."""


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


def unfinished(row: Any) -> str:
    """The runs behind a row of means, with any that have no result."""
    kinds = ("already_met", "not_applicable", "timeout", "failed", "missing")
    odd = [f"{n} {kind.replace('_', ' ')}" for kind in kinds if (n := row.get(f"n_{kind}"))]
    return f"{row['n_runs']}" + (f" ({', '.join(odd)})" if odd else "")
