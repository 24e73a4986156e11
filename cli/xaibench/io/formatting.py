"""How numbers are written for people."""

from typing import Any

import pandas as pd

NOTHING = "–"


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


def column_groups(widths: list[int], n_keys: int, line_width: int, gap: float) -> list[list[int]]:
    """The columns of each part of a table that is split to fit a line. Each part has the key columns."""
    groups = [list(range(n_keys))]
    for column in range(n_keys, len(widths)):
        needed = sum(widths[i] + gap for i in groups[-1]) + widths[column]
        if needed > line_width and len(groups[-1]) > n_keys:
            groups.append(list(range(n_keys)))
        groups[-1].append(column)
    return groups
