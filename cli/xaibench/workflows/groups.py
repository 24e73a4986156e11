"""The groups of `--by`."""

import itertools
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from xaibench.errors import BadInput

_MAX_GROUPS = 50
_NUMBER = r"\s*[-+]?(?:\d+\.?\d*|\.\d+)\s*"
_BANDS = re.compile(rf"(.+):({_NUMBER}(?:,{_NUMBER})*)")


def bands_of(flag: str) -> tuple[str, list[float]]:
    """The column of `age:25,62`, and the numbers at which its bands start."""
    match = _BANDS.fullmatch(flag)
    return (match[1], sorted(set(map(float, match[2].split(","))))) if match else (flag, [])


def groups_by(columns: pd.DataFrame, flags: Sequence[str]) -> pd.DataFrame:
    edges = dict(map(bands_of, flags))
    return pd.DataFrame(
        {name: _as_groups(column, edges[name]) for name, column in columns.items()}, columns.index
    )


def group_starts(columns: pd.DataFrame, flags: Sequence[str]) -> dict[str, list[float]]:
    """For each column of numbers, the values at which its groups begin, but for the first."""
    edges, groups = dict(map(bands_of, flags)), groups_by(columns, flags)
    return {
        name: edges[name] or sorted(map(float, column.groupby(groups[name], observed=True).min()))[1:]
        for name, column in columns.select_dtypes("number").items()
    }


def _as_groups(column: pd.Series, edges: list[float]) -> pd.Series:
    """Unless the user has given bands, a number with many values is cut at its quartiles."""
    column = column.mask(column == "")
    numbers = pd.to_numeric(column, errors="coerce")
    holds_numbers = numbers.notna().equals(column.notna())
    if edges and not holds_numbers:
        raise BadInput(f"--by {column.name} has bands, but the column holds text.")
    if edges:
        inner = [f"{low:.15g} to under {high:.15g}" for low, high in itertools.pairwise(edges)]
        names = [f"under {edges[0]:.15g}", *inner, f"{edges[-1]:.15g} and over"]
        return pd.cut(numbers, [-np.inf, *edges, np.inf], right=False, labels=names)
    if column.nunique() > _MAX_GROUPS // 4 and holds_numbers:
        bands = pd.qcut(numbers, 4, duplicates="drop", labels=False).fillna(numbers * 0)
        ends = numbers.groupby(bands).agg(["min", "max"])
        names = [f"{low:z.15g} to {high:z.15g}" for low, high in ends.itertuples(index=False)]
        return pd.Series(
            pd.Categorical(bands.map(dict(zip(ends.index, names, strict=True))), names), column.index
        )
    if column.nunique() > _MAX_GROUPS:
        raise BadInput(f"--by {column.name} has {column.nunique():,} groups; the most is {_MAX_GROUPS}.")
    return column
