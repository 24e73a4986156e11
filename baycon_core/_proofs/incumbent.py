"""The cheapest row that a proof has met so far, and what the proof may still spend."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._search.question import Question

_SAME_COST = 1e-10
_CONFIRMED_AT_ONCE = 256


class OutOfEffort(Exception):
    """Ends a proof from wherever it is."""


class Incumbent:
    """`row` is None until one is found that costs less than the cost given at the start.

    `deadline` is on the clock of the question's meter. `steps` bounds the work without a clock, so that the
    result repeats exactly.
    """

    def __init__(self, question: Question, cost: float, deadline: float, steps: float = np.inf) -> None:
        self.question, self.cost, self.deadline, self.steps = question, cost, deadline, steps
        self.row: Array | None = None

    @property
    def seconds_left(self) -> float:
        return self.deadline - self.question.meter.seconds

    def step(self) -> None:
        self.steps -= 1
        if self.steps < 0 or self.seconds_left <= 0:
            raise OutOfEffort

    def budget(self, n_changed: int) -> float:
        """The effort that a row with this many changes must stay below."""
        return self.question.prices.affordable(self.cost - _SAME_COST, n_changed)

    def offer(self, rows: Array, certain: Array) -> bool:
        """Take the first of these, by rising cost, that is certain to meet the target or that the models
        confirm.
        """
        n_doubtful = int(np.append(certain, True).argmax())
        met = certain.copy()
        for start in range(0, n_doubtful, _CONFIRMED_AT_ONCE):
            batch = slice(start, min(start + _CONFIRMED_AT_ONCE, n_doubtful))
            self.step()
            met[batch] = self.question.confirm(rows[batch]).met
            if met[batch].any():
                break
        if met.any() and (cost := float(self.question.prices.of(row := rows[met.argmax()]))) < self.cost:
            self.row, self.cost = row, cost
        return bool(met.any())
