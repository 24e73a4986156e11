"""Columns that hold numbers or text, and yet measure nothing: keys and postal codes."""

import re
from typing import Literal

import pandas as pd

_ID_NAME = re.compile(r"(?i:(.*[_ .-])?(id|uuid|index|idx)|id[_ .-].*|level_0|unnamed: \d+)|.*[a-z](Id|ID)")
_KEY_WORDS = "number|num|no|nr|nbr|nummer|key|code|ref|reference|serial|seqn?"
_OWNERS = (
    "customer|cust|client|member|user|person|patient|student|applicant|application|app|account|acct|card|"
    "employee|emp|staff|loan|contract|policy|claim|order|invoice|case|record|row"
)
_KEY_NAME = re.compile(
    rf"(?i:(.*[_ .-])?({_KEY_WORDS})\.?)"  # staff_no
    rf"|.*[a-z](?=[A-Z])(?i:{_KEY_WORDS})"  # StaffNo
    rf"|(?i:.*(number|nummer|num|nbr|#)|({_OWNERS})({_KEY_WORDS}|id))"  # CLIENTNUM, custno
)
"""A count may have such a name too, so it marks a key only if hardly any value repeats."""
_POSTAL_NAME = re.compile(
    r"(?i:(.*[_ .-])?(zip|plz|cep|postleitzahl)\d?|.*(zip|post|postal|pin)[_ .-]?(code|cd)\d?)"
    r"|(?i:c[oó]d\w*.postal)|.*[a-z](Zip|ZIP)"
)
_FEWEST_ROWS = 20
_MOSTLY_DISTINCT, _ALL_BUT_DISTINCT = 0.5, 0.9


def column_role(column: pd.Series) -> Literal["key", "postal code"] | None:
    """Whether a named column is a key, or holds postal codes as numbers, by its name and its values."""
    name, holds_numbers = str(column.name), column.dtype.kind in "iuf"
    is_named_so = any(pattern.fullmatch(name) for pattern in (_ID_NAME, _KEY_NAME, _POSTAL_NAME))
    if holds_numbers and (not is_named_so or (column.dropna() % 1).any()):
        return None
    if holds_numbers and _POSTAL_NAME.fullmatch(name):
        return "postal code"
    distinct_share = column.nunique() / max(len(column), 1)
    if _ID_NAME.fullmatch(name) and distinct_share > _MOSTLY_DISTINCT:
        return "key"
    return "key" if len(column) >= _FEWEST_ROWS and distinct_share > _ALL_BUT_DISTINCT else None
