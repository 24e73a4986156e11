"""Takes floating-point noise out of a wrapped tool's rows, where it would count as changes."""

from typing import Any

import numpy as np
import pandas as pd

from baycon_core import FeatureSpace, Judge, Target


def without_noise(
    rows: pd.DataFrame, row: pd.DataFrame, target: Target, numbers: FeatureSpace, judge: Judge
) -> pd.DataFrame:
    """The rows with the values that were meant. `numbers` has the training table's columns of numbers."""
    rows = rows.infer_objects()
    cleaned = meant_values(rows, row, numbers)
    if cleaned.equals(rows):
        return rows

    def are_valid(table: pd.DataFrame) -> Any:
        return judge.score(row, target, table).valid.reindex(range(len(table)), fill_value=False).to_numpy()

    # A tool may step past the model's boundary by less than noise. Such a row keeps the digits of its changes
    # or, if that is not enough, all its digits.
    is_settled = are_valid(cleaned)
    for less_cleaned in (meant_values(rows, row, numbers, round_changes=False), rows):
        if is_settled.all():
            break
        is_rescued = ~is_settled & are_valid(less_cleaned)
        for name in rows.select_dtypes("floating"):
            cleaned[name] = cleaned[name].mask(is_rescued, less_cleaned[name].to_numpy())
        is_settled = is_settled | is_rescued
    return cleaned


def meant_values(
    rows: pd.DataFrame, row: pd.DataFrame, numbers: FeatureSpace, *, round_changes: bool = True
) -> pd.DataFrame:
    """`FeatureSpace.without_noise` for the columns of floats in a table."""
    floats = rows[rows.select_dtypes("floating").columns.intersection(numbers.columns)]
    given = floats.reindex(columns=numbers.columns).to_numpy(float, na_value=np.nan)
    own = row[numbers.columns].to_numpy(float, na_value=np.nan)[0]
    meant = numbers.without_noise(given, own, round_changes=round_changes)
    cleaned = rows.copy()
    for i, name in enumerate(numbers.columns):
        if not np.array_equal(meant[:, i], given[:, i], equal_nan=True):
            cleaned[name] = meant[:, i]
    return cleaned
