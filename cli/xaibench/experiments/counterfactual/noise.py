"""Takes floating-point noise out of a wrapped tool's rows, where it would count as changes.

A tool that scales its rows, or holds them as float32, hands back 0.6269999742 for an untouched 0.627.
"""

from typing import Any

import numpy as np
import pandas as pd

from baycon_core import FeatureSpace, Judge, Target

_NOISE = 1e-6
"""As a share of a column's largest magnitude. float32 has about seven digits."""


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
    """A value within noise of the row's own, of an end of the range, or of a whole step, becomes that.

    Without `round_changes`, only a column of whole numbers goes to its step.
    """
    cleaned = rows.copy()
    for name in rows.select_dtypes("floating").columns.intersection(numbers.columns):
        i = numbers.index(name)
        given = rows[name].to_numpy(float, na_value=np.nan)
        own = row[name].to_numpy(float, na_value=np.nan)[0]
        low, high, steps_per_unit = numbers.low[i], numbers.high[i], numbers.steps_per_unit[i]
        meant = [own, low, high]
        if round_changes or steps_per_unit == 1:
            meant.append(np.rint(given * steps_per_unit) / steps_per_unit)
        noise = _NOISE * max(abs(low), abs(high))
        values = np.select([np.abs(given - value) <= noise for value in meant], meant, given)
        if not np.array_equal(values, given, equal_nan=True):
            cleaned[name] = values
    return cleaned
