"""Columns that name the rows, and so are no features."""

from __future__ import annotations

import re

import pandas as pd

from xaibench.io.tables.columns import Typed, left_out

_ID_NAME = re.compile(r"(?i:(.*[_ .-])?(id|uuid|index|idx)|id[_ .-].*|level_0|unnamed: \d+)|.*[a-z](Id|ID)")
_KEY_WORDS = "number|num|no|nr|nbr|nummer|key|code|ref|reference|serial|seqn?"
_OWNERS = "customer|cust|account|acct|emp|loan|policy|case|row"
_KEY_NAME = re.compile(
    rf"(?i:(.*[_ .-])?({_KEY_WORDS})\.?)"  # staff_no
    rf"|.*[a-z](?=[A-Z])(?i:{_KEY_WORDS})"  # StaffNo
    rf"|(?i:.*(number|nummer|#)|({_OWNERS})({_KEY_WORDS}|id))"  # STAFFNUMBER, custno
)
"""A count may have such a name too, so it marks a key only if hardly any value repeats."""
_FEWEST_ROWS = 20
_MOSTLY_DISTINCT, _ALL_BUT_DISTINCT = 0.5, 0.9
_FEWEST_EXPECTED_REPEATS = 15
"""Measured whole numbers that lie so densely would repeat this often. If none does, they were handed out."""


def without_keys(name: str, typed: Typed, is_first: bool, is_the_only_feature: bool) -> Typed:
    """The column as it is, or with a note if it may be a key, or left out if it is one."""
    values = typed.values
    if values is None or (typed.kind == "number" and not _is_whole_with_gaps(values)):
        return typed
    key = left_out(
        name, "id", "it looks like an ID or row number", "category" if typed.kind == "category" else "number"
    )
    distinct_share = typed.n_distinct / len(values)
    if _ID_NAME.fullmatch(name) and distinct_share > _MOSTLY_DISTINCT:
        return key
    if len(values) < _FEWEST_ROWS or distinct_share <= _ALL_BUT_DISTINCT:
        return typed
    counts_the_rows = (
        typed.kind == "integer" and values.iloc[0] in (0, 1) and (values.diff().iloc[1:] == 1).all()
    )
    if typed.kind == "category" or _KEY_NAME.fullmatch(name) or (is_first and counts_the_rows):
        return key
    if is_the_only_feature or not _was_handed_out(values, typed.n_distinct):
        return typed
    if values.is_monotonic_increasing or values.is_monotonic_decreasing:
        return key
    note = f"kept {name!r}, though no value repeats; if it is a key, set its type to ignore (--type)"
    return Typed(values, typed.kind, (*typed.notes, note))


def _is_whole_with_gaps(values: pd.Series) -> bool:
    return bool(values.hasnans and not (values.dropna() % 1).any())


def _was_handed_out(values: pd.Series, n_distinct: int) -> bool:
    n_possible = values.max() - values.min() + 1
    expected_repeats = n_distinct**2 / (2 * n_possible)
    return bool(n_distinct == values.count() and expected_repeats >= _FEWEST_EXPECTED_REPEATS)
