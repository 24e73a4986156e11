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


class OverBudget(BaseException):
    """Ends a method from inside a call of the model. It is no `Exception`, which the method might catch."""


class HiddenModel:
    """A model's predictions, and nothing that would show its kind."""

    def __init__(self, model: Any) -> None:
        for name in (*_PREDICTING_METHODS, "classes_"):
            if hasattr(model, name):
                setattr(self, name, getattr(model, name))


class RowCounter:
    """`model` is a copy of the given model, of the same class, whose calls are counted from `start` on."""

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

    def asked(self) -> pd.DataFrame:
        """The rows that the method asked about within its budget. Any answer that it had is among them."""
        tables = [
            rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(np.asarray(rows), columns=self._columns)
            for rows in self._asked
            if len(rows)
        ]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=self._columns)

    def _call(self, function: Callable[..., Any], X: Any, *arguments: Any, **options: Any) -> Any:
        if time.perf_counter() > self._deadline:
            raise OverBudget
        affordable = int(min(len(X), self._max_rows - self.rows))
        if self.rows < _MAX_KEPT_ROWS:
            self._asked.append(copy.copy(X[:affordable]))
        self.rows += affordable
        self.calls += affordable > 0
        if affordable < len(X):
            raise OverBudget
        return function(X, *arguments, **options)
