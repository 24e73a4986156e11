"""Columns that name the rows, and so are no features."""

import re

import pandas as pd

from baycon_core import column_role
from xaibench.io.tables.columns import Typed, left_out

_RANK_NAME = re.compile("(?i)rank|position|place")
"""No rank repeats either."""
_FEWEST_ROWS = 20
_ALL_BUT_DISTINCT = 0.9
_FEWEST_EXPECTED_REPEATS = 15
"""Measured whole numbers that lie so densely would repeat this often. If none does, they were handed out."""


def without_keys(name: str, typed: Typed, is_first: bool, is_the_only_feature: bool) -> Typed:
    """The column as it is, or left out if it is a key."""
    values = typed.values
    if values is None or (typed.kind == "number" and not _is_whole_with_gaps(values)):
        return typed
    key = left_out(
        name, "id", "it looks like an ID or row number", "category" if typed.kind == "category" else "number"
    )
    distinct_share = typed.n_distinct / len(values)
    if column_role(values.rename(name)) == "key":
        return key
    if typed.kind == "category" or len(values) < _FEWEST_ROWS or distinct_share <= _ALL_BUT_DISTINCT:
        return typed
    counts_the_rows = (
        typed.kind == "integer" and values.iloc[0] in (0, 1) and (values.diff().iloc[1:] == 1).all()
    )
    if is_first and counts_the_rows:
        return key
    is_a_quantity = is_the_only_feature or _RANK_NAME.search(name)
    return key if not is_a_quantity and _was_handed_out(values, typed.n_distinct) else typed


def _is_whole_with_gaps(values: pd.Series) -> bool:
    return bool(values.hasnans and not (values.dropna() % 1).any())


def _was_handed_out(values: pd.Series, n_distinct: int) -> bool:
    n_possible = values.max() - values.min() + 1
    expected_repeats = n_distinct**2 / (2 * n_possible)
    return bool(n_distinct == values.count() and expected_repeats >= _FEWEST_EXPECTED_REPEATS)
