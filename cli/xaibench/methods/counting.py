"""Holds a method to asking the model, and one that is no `Explainer` to its budget."""

import copy
import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

_PREDICTING_METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function")
_MAX_KEPT_ROWS = 200_000
"""Beyond so many, rows are only counted, and so are their repeats."""


class OverBudget(BaseException):
    """Ends a method from inside a call of the model. It is no `Exception`, which the method might catch."""


class HiddenModel:
    """A model's predictions, and nothing that would show its kind."""

    def __init__(self, model: Any) -> None:
        for name in (*_PREDICTING_METHODS, "classes_"):
            if hasattr(model, name):
                setattr(self, name, getattr(model, name))


class RowCounter:
    """`model` is a copy of the given model, of the same class, whose calls are counted from `start` on.

    As for an `Explainer`, a row counts once, however often and for whichever output it is asked about.
    """

    def __init__(self, model: Any, columns: pd.Index) -> None:
        self.model, self._columns = copy.copy(model), columns
        for name in _PREDICTING_METHODS:
            if hasattr(model, name):
                setattr(self.model, name, partial(self._call, getattr(model, name)))
        self.start(None, math.inf)

    def start(self, max_rows: int | None, max_seconds: float) -> None:
        self.rows = self.calls = 0
        self._max_rows, self._deadline = max_rows or math.inf, time.perf_counter() + max_seconds
        self._asked: list[Any] = []
        self._seen: set[tuple[Any, ...]] = set()

    def asked(self) -> pd.DataFrame:
        """The rows that the method asked about within its budget. Any answer that it had is among them."""
        tables = [
            rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows, columns=self._columns)
            for rows in self._asked
        ]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=self._columns)

    def _call(self, function: Callable[..., Any], X: Any, *arguments: Any, **options: Any) -> Any:
        if time.perf_counter() > self._deadline:
            raise OverBudget
        rows: Any = X if isinstance(X, pd.DataFrame) else np.asarray(X)
        new = self._new_positions(rows)
        affordable = int(min(len(new), self._max_rows - self.rows))
        if affordable and self.rows < _MAX_KEPT_ROWS:
            self._asked.append(rows.take(new[:affordable], axis=0))
        self.rows += affordable
        self.calls += affordable > 0
        if affordable < len(new):
            raise OverBudget
        return function(X, *arguments, **options)

    def _new_positions(self, rows: Any) -> Any:
        """The positions of the rows that are asked about for the first time. It remembers them."""
        remembered = rows[: _MAX_KEPT_ROWS - len(self._seen)]
        # A flat list of values is left for the model to refuse, in its own words.
        cells = np.column_stack([remembered]).astype(object)
        cells[pd.isna(cells)] = None  # as NaN never equals itself
        is_new = np.ones(len(rows), bool)
        for position, row in enumerate(map(tuple, cells.tolist())):
            is_new[position] = row not in self._seen
            self._seen.add(row)
        return np.flatnonzero(is_new)
