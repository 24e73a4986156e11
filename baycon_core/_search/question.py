"""One row and one target, and the only way from there to the model."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from baycon_core._common import Array, plain
from baycon_core._constraints.domain import Domain
from baycon_core._models.black_box import Reply
from baycon_core._objective.distance import Gower
from baycon_core._objective.goal import Goal
from baycon_core._objective.target import Target
from baycon_core._search.meter import Meter
from baycon_core._search.problem import Problem

_NEAR_THE_TARGET = 1e-9


class Question:
    """What must change in `x` to meet the target? It holds what follows from the two, and no candidates.

    Attributes
    ----------
    space, x
        The features, widened to hold the row if need be, and the row's codes.
    domain, distance, goal, meter
        Where the row may go, how far that is, what counts as getting there, and the budget.
    reply
        The model's reply about `x`.
    """

    def __init__(
        self,
        problem: Problem,
        row: Any,
        target: Target,
        max_seconds: float | None = None,
        max_rows: int | None = None,
    ) -> None:
        self._black_box = black_box = problem.black_box
        self.space, self.x = problem.space.read_row(row)
        self.meter = Meter(max_seconds, max_rows, black_box.seconds_per_row)
        self.domain = Domain(problem.constraints, self.space, self.x)
        self.distance = Gower(self.space)
        self.reply = self._ask(self.x[None], None)
        self.goal = Goal(target, black_box, plain(self.reply.predictions[0]))

    @property
    def already_met(self) -> bool:
        return bool(self.goal.met(self.reply)[0])

    @property
    def needs_confirming(self) -> bool:
        """Whether `ask` may answer without the model itself."""
        return self._black_box.has_fast_path

    def batch_size(self) -> int:
        """How many rows the next `ask` may hold. Raises `BudgetSpent` if none."""
        return self.meter.batch_size(1 if self._black_box.scores_decide else 2)

    def ask(self, rows: Array) -> Reply:
        """The model's reply, by its fast path if it has one."""
        return self._ask(rows, self.goal)

    def confirm(self, rows: Array) -> Reply:
        """The model's own reply. It costs a call but no rows, as `ask` has charged for them."""
        self.meter.record(0)
        if self.goal.target.kind == "probability":
            return self._black_box.ask(self.space, rows, fast=False)
        return Reply(self._black_box.predict(self.space, rows), None)

    def survey(self, rows: Array) -> tuple[Array, Array]:
        """Each row's output, and whether it is a counterfactual. The output is NaN if a rule is broken."""
        output, works = np.full(len(rows), np.nan), self.domain.obeys_rules(rows)
        if works.any():
            reply = self.ask(rows[works])
            output[works] = self.goal.output(reply)
            works[works] = self.goal.met(reply) & self.domain.within_cap(rows[works])
        return output, works

    def _ask(self, rows: Array, goal: Goal | None) -> Reply:
        """Where the model's scores might mislead about the goal, its `predict` is asked too."""
        started = time.perf_counter()
        reply = self._black_box.ask(self.space, rows)
        if not self._black_box.scores_decide:
            doubtful = np.ones(len(rows), bool)
            if goal is not None and self._black_box.scores_agree:
                doubtful = goal.response(reply) >= goal.low - _NEAR_THE_TARGET
            if doubtful.any():
                reply.predictions[doubtful] = self._black_box.predict(self.space, rows[doubtful])
                self.meter.record(int(doubtful.sum()))
        self.meter.record(len(rows), time.perf_counter() - started)
        return reply
