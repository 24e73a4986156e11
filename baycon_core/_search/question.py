"""One row and one target, and the only way from there to the model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from baycon_core._batching import clock
from baycon_core._common import Array, plain
from baycon_core._constraints.domain import Domain
from baycon_core._models.black_box import BlackBox, Reply
from baycon_core._objective.distance import Gower
from baycon_core._objective.goal import Goal
from baycon_core._objective.prices import PaperPrices, Prices, UserPrices
from baycon_core._objective.target import Target
from baycon_core._search.meter import Meter
from baycon_core._search.problem import Problem


@dataclass(frozen=True)
class Evaluation:
    """What the models say about some rows. `Goal` describes the output and the response."""

    predictions: Array
    output: Array
    response: Array
    met: Array
    """Under the model, and under each that must hold."""


class Question:
    """What must change in `x` to meet the target? It holds what follows from the two, and no candidates.

    Attributes
    ----------
    space, x
        The features, widened to hold the row if need be, and the row's codes.
    domain, distance, prices, goal, meter
        Where the row may go, how far that is, what it costs, what counts as getting there, and the budget.
    start
        The model's evaluation of `x`.
    further
        The models that must hold too, each with its goal.
    lag
        How far their least response tends to lie below the model's. A row that misses under the model is not
        shown to them, and this stands in. It is 0 until some row has passed.
    """

    def __init__(
        self,
        problem: Problem,
        row: Any,
        target: Target,
        max_seconds: float | None = None,
        max_rows: int | None = None,
    ) -> None:
        problem = problem.for_target(target)
        self._black_box = black_box = problem.black_box
        self.meter = Meter(max_seconds, max_rows, black_box.seconds_per_row)
        self.space, self.x = space, x = problem.space.read_row(row)
        self.domain, self.distance = Domain(problem.constraints, space, x), Gower(space)
        self.prices: Prices = (
            PaperPrices(space, x) if problem.cost is None else UserPrices(problem.cost, space, x)
        )
        reply = self._ask(black_box, x[None], None, fast=black_box.fast_path_is_exact)
        self.goal = Goal(target, black_box, plain(reply.predictions[0]))
        self.start = self._evaluation(reply)
        self.further = [(other, Goal(target, other, self.goal.prediction)) for other in problem.must_hold]
        self.lag, self._lag_is_known = 0.0, False
        self.needs_confirming = any(box.needs_confirming for box in (black_box, *problem.must_hold))
        """Whether `ask` may answer without the models themselves."""

    @property
    def already_met(self) -> bool:
        return bool(self.start.met[0])

    def batch_size(self) -> int:
        """How many rows the next `ask` may hold. Raises `BudgetSpent` if none."""
        return self.meter.batch_size(1 if self._black_box.scores_decide else 2)

    def ask(self, rows: Array) -> Evaluation:
        """By the fast paths, where there are some. The budget counts the first model's rows alone."""
        rows = self.domain.completed(rows)
        evaluation = self._evaluation(self._ask(self._black_box, rows, self.goal))
        if self.further:
            self._ask_further(rows, evaluation)
        return evaluation

    def confirm(self, rows: Array) -> Evaluation:
        """By the models themselves, without a response. It costs a call but no rows, as `ask` has charged."""
        rows = self.domain.completed(rows)
        self.meter.record(0)
        reply = self._own_reply(self._black_box, rows)
        met = self.goal.met(reply)
        for other, goal in self.further:
            if met.any():
                met[met] = goal.met(self._own_reply(other, rows[met]))
        return Evaluation(reply.predictions, self.goal.output(reply), np.full(len(rows), np.nan), met)

    def survey(self, rows: Array) -> tuple[Array, Array]:
        """Each row's output, and whether it is a counterfactual. The output is NaN if a rule is broken."""
        output, works = np.full(len(rows), np.nan), self.domain.obeys_rules(rows)
        if works.any():
            evaluation = self.ask(rows[works])
            output[works] = evaluation.output
            works[works] = evaluation.met & self.domain.within_cap(rows[works])
        return output, works

    def _evaluation(self, reply: Reply) -> Evaluation:
        goal = self.goal
        return Evaluation(
            reply.predictions, goal.output(reply), np.array(goal.response(reply)), goal.met(reply)
        )

    def _own_reply(self, black_box: BlackBox, rows: Array) -> Reply:
        if self.goal.target.kind == "probability":
            return black_box.ask(self.space, rows, fast=False)
        return Reply(black_box.predict(self.space, rows), None)

    def _ask_further(self, rows: Array, evaluation: Evaluation) -> None:
        """A passing row's response becomes that of the model which it satisfies least."""
        passes, response = evaluation.met.copy(), evaluation.response
        if passes.any():
            lowest, highest = response[passes], response[passes]
            for other, goal in self.further:
                reply = self._ask(other, rows[passes], goal)
                evaluation.met[passes] &= goal.met(reply)
                lowest, highest = (
                    np.minimum(lowest, goal.response(reply)),
                    np.maximum(highest, goal.response(reply)),
                )
            if not self._lag_is_known:
                self.lag, self._lag_is_known = float(np.median(response[passes] - lowest)), True
            response[passes] = np.where(
                (highest > self.goal.high) & (lowest >= self.goal.low), highest, lowest
            )
        response[~passes & (response <= self.goal.high)] -= self.lag

    def _ask(self, black_box: BlackBox, rows: Array, goal: Goal | None, fast: bool = True) -> Reply:
        """Unless the scores are known to decide the class, the model's `predict` is asked too."""
        started, counted = clock(), black_box is self._black_box
        reply = black_box.ask(self.space, rows, fast)
        if not black_box.scores_decide:
            doubtful = np.ones(len(rows), bool)
            if goal is not None and goal.target.kind == "probability":
                doubtful = goal.met(reply)  # the class is only reported, and only for the answers
            if doubtful.any():
                reply.predictions[doubtful] = black_box.predict(self.space, rows[doubtful])
                if counted:
                    self.meter.record(int(doubtful.sum()))
        if counted:
            self.meter.record(len(rows), clock() - started)
        return reply
