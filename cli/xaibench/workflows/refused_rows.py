"""Finds the rows of a table that a model refuses, so that they do not cost the others their answers."""

from collections.abc import Sequence

import pandas as pd

from baycon_core import ModelAdapter
from xaibench.errors import is_bad_input
from xaibench.workflows.model_quality import predictions

_MOST_CAUSES = 50
"""Each takes a bisection of the table. With more, the model and the table do not belong together."""
_ROWS_A_CALL = 20_000


def refused_rows(model: ModelAdapter, X: pd.DataFrame, categorical: Sequence[str]) -> pd.Series:
    """The model's message for each row that it refuses. If it takes no row at all, that error is raised."""
    messages = pd.Series(index=X.index, dtype=object)
    accepted: pd.DataFrame | None = None
    pending = X
    for _ in range(_MOST_CAUSES):
        position = _first_refused(model, pending)
        if position is None:
            return messages.dropna()
        row = pending.iloc[[position]]
        error = _error(model, row)
        if error is None:  # it refuses rows only in company, so the fault is no row's
            return messages.dropna()
        if position:
            accepted = pending.iloc[[0]]
        pending = pending.iloc[position:]
        alike = _with_the_same_cause(model, pending, accepted, categorical)
        messages[pending.index[alike]] = str(error)
        pending = pending[~alike]
        if pending.empty and accepted is None:
            raise error
    assert error is not None
    raise error


def _error(model: ModelAdapter, rows: pd.DataFrame) -> Exception | None:
    try:
        predictions(model, rows)
    except Exception as error:
        if not is_bad_input(error):
            raise
        return error
    return None


def _first_refused(model: ModelAdapter, X: pd.DataFrame) -> int | None:
    for start in range(0, len(X), _ROWS_A_CALL):
        end = min(start + _ROWS_A_CALL, len(X))
        if _error(model, X.iloc[start:end]) is None:
            continue
        while end - start > 1:
            middle = (start + end) // 2
            if _error(model, X.iloc[start:middle]) is None:
                start = middle
            else:
                end = middle
        return start
    return None


def _with_the_same_cause(
    model: ModelAdapter, rows: pd.DataFrame, accepted: pd.DataFrame | None, categorical: Sequence[str]
) -> pd.Series:
    """The first row, and all that share a gap or level of it which makes an accepted row fail too."""
    alike = pd.Series(rows.index == rows.index[0], rows.index)
    if accepted is None:
        return alike
    for name, column in rows.items():
        value = column.iloc[0]
        if pd.isna(value) or name in categorical:
            trial = accepted.copy()
            trial[name] = column.iloc[:1].array
            if _error(model, trial) is not None:
                alike |= column.isna() if pd.isna(value) else column == value
    return alike
