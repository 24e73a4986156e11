"""The budget of one search, and the only way from a search to the model."""

from __future__ import annotations

import time

import numpy as np

from baycon_core._blackbox import BlackBox, Reply
from baycon_core._common import Array, check_count
from baycon_core._goal import Goal
from baycon_core._space import FeatureSpace

_LARGEST_BATCH = 4096
_SMALLEST_TIMED_BATCH = 16


class BudgetSpent(Exception):
    """Ends a search from wherever it is; what it found is kept."""


class Meter:
    """Counts the rows and calls that reach the model, and the seconds since the start."""

    def __init__(
        self, box: BlackBox, space: FeatureSpace, max_seconds: float | None, max_rows: int | None
    ) -> None:
        if max_seconds is not None and not max_seconds > 0:
            raise ValueError(f"max_seconds must be above 0; got {max_seconds!r}.")
        self._box, self._space = box, space
        self.max_seconds = np.inf if max_seconds is None else max_seconds
        self.max_rows = np.inf if max_rows is None else check_count("max_model_rows", max_rows, least=2)
        self.rows = self.calls = 0
        self.timed_out = self.out_of_rows = False
        self._scores_agree, self._seconds_per_row = box.scores_agree, box.seconds_per_row
        self._started = time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def rows_left(self) -> float:
        return self.max_rows - self.rows

    def batch_size(self) -> int:
        """How many rows the next call may hold. Raises `BudgetSpent` if none."""
        seconds_left = self.max_seconds - self.seconds
        affordable = self.rows_left / (1 if self._box.scores_decide else 2)
        self.timed_out, self.out_of_rows = seconds_left <= 0, affordable < 1
        if self.timed_out or self.out_of_rows:
            raise BudgetSpent
        in_time = max(seconds_left / max(self._seconds_per_row, 1e-9), _SMALLEST_TIMED_BATCH)
        return int(min(affordable, in_time, _LARGEST_BATCH))

    def ask(self, rows: Array, goal: Goal | None) -> Reply:
        """The model's reply. Where its scores might mislead about the goal, its `predict` is asked too."""
        started = time.perf_counter()
        reply = self._box.ask(self._space, rows)
        self._count(len(rows))
        if not self._box.scores_decide:
            doubtful = np.ones(len(rows), bool)
            if goal is not None and self._scores_agree:
                doubtful = goal.response(reply) >= goal.low - 1e-9
            if doubtful.any():
                labels = self._box.predict(self._space, rows[doubtful])
                self._count(len(labels))
                reply.predictions[doubtful] = labels
        if len(rows) >= _SMALLEST_TIMED_BATCH:
            self._seconds_per_row = (time.perf_counter() - started) / len(rows)
        return reply

    def confirm(self, rows: Array, goal: Goal) -> Reply:
        """The model's own reply about rows that a fast path has seen, and that are counted already."""
        self.calls += 1
        if goal.target.kind == "probability":
            return self._box.ask(self._space, rows, fast=False)
        return Reply(self._box.predict(self._space, rows), None)

    def _count(self, n_rows: int) -> None:
        self.rows += n_rows
        self.calls += 1
