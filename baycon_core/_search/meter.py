"""The budget of one search."""

import numpy as np

from baycon_core._batching import clock
from baycon_core._common import InputError, check_count

_LARGEST_BATCH = 4096
_SMALLEST_TIMED_BATCH = 16
"""In a smaller call the overhead dominates, so it says nothing about the time a row takes."""
_SHARE_FOR_A_LATE_CALL = 0.1
"""A call that comes after the time is up may hold the rows that fit into this share of `max_seconds`."""


class BudgetSpent(Exception):
    """Ends a search from wherever it is; what it found is kept."""


class Meter:
    """Counts the rows and calls that reach the model, and the seconds since the start.

    Attributes
    ----------
    max_seconds, max_rows
        The budget; infinite where there is none.
    rows, calls
        What the model has been asked so far.
    gradient_calls
        The points at which its gradient has been taken. The budget counts each as a row.
    timed_out, out_of_rows
        Which budget ended the search, if any.
    allows_a_late_call
        Whether one more call may come after the time is up, as from a solver that has used all of it.
    """

    def __init__(self, max_seconds: float | None, max_rows: int | None, seconds_per_row: float) -> None:
        if max_seconds is not None and not max_seconds > 0:
            raise InputError(f"max_seconds must be above 0; got {max_seconds!r}.")
        self.max_seconds = np.inf if max_seconds is None else max_seconds
        self.max_rows = np.inf if max_rows is None else check_count("max_model_rows", max_rows, least=2)
        self.rows = self.calls = self.gradient_calls = 0
        self.timed_out = self.out_of_rows = self.allows_a_late_call = False
        self._seconds_per_row, self.started = seconds_per_row, clock()

    @property
    def seconds(self) -> float:
        """The time since the search began."""
        return clock() - self.started

    @property
    def rows_left(self) -> float:
        """The model rows that the budget still allows."""
        return self.max_rows - self.rows - self.gradient_calls

    def fitted(self, wanted: float, share: float, least: int = 1) -> int:
        """The size of a method's batch: the wanted one, or at most this share of the budget."""
        return int(max(min(wanted, share * self.max_rows), least))

    def batch_size(self, rows_per_candidate: int = 1) -> int:
        """How many candidates, of so many model rows each, the next call may hold. None ends the search."""
        seconds_left = self.max_seconds - self.seconds
        affordable = self.rows_left / rows_per_candidate
        self.timed_out = seconds_left <= 0
        self.out_of_rows = affordable < 1
        if self.timed_out and self.allows_a_late_call:
            self.allows_a_late_call = False
            seconds_left = _SHARE_FOR_A_LATE_CALL * self.max_seconds
        if seconds_left <= 0 or self.out_of_rows:
            raise BudgetSpent
        in_time = max(seconds_left / max(self._seconds_per_row, 1e-9), _SMALLEST_TIMED_BATCH)
        return int(min(affordable, in_time, _LARGEST_BATCH))

    def record(self, n_rows: int, seconds: float = 0) -> None:
        """Count one call of the model, with the rows to charge for it and the time that it took."""
        self.rows += n_rows
        self.calls += 1
        if seconds and n_rows >= _SMALLEST_TIMED_BATCH:
            self._seconds_per_row = seconds / n_rows
