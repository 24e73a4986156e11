"""The only way from a case to the models."""

from __future__ import annotations

import contextlib
import copy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from baycon_core._batching import clock
from baycon_core._common import Array, plain
from baycon_core._models.black_box import BlackBox, Reply
from baycon_core._models.plain.form import PlainForm
from baycon_core._models.plain.joint import JointForm
from baycon_core._models.plain.kernel_machine import KernelMachine
from baycon_core._models.plain.network import Network
from baycon_core._models.plain.read_pytorch import ModuleHead
from baycon_core._models.plain.structure import Unreadable
from baycon_core._objective.goal import Goal
from baycon_core._objective.margins import TargetMargins
from baycon_core._objective.target import Target
from baycon_core._search.case import Case
from baycon_core._search.meter import Meter

PROBED_SHARES = (1, 0.5)
"""Of the leeway. A search tries these for each row that works, and the whole box only for its answers."""


@dataclass(frozen=True)
class Evaluation:
    """What the models say about some rows. `Goal` describes the output and the response."""

    predictions: Array
    output: Array
    response: Array
    met: Array
    """Under the model, and under each that must hold."""


class Oracle:
    """Answers for the model and for those that must hold: by their plain forms, or by asking them.

    Attributes
    ----------
    goal, meter
        What counts as meeting the target under the model, and the budget.
    start
        The model's evaluation of `x`.
    needs_confirming
        Whether `ask` may answer without the models' own `predict`.
    must_hold_offset
        How far the least response of the further models tends to lie below the model's. A row that misses
        under the model is not shown to them, and this stands in. It is 0 until some row has passed.
    """

    def __init__(
        self, case: Case, max_seconds: float | None = None, max_rows: int | None = None, by_form: bool = False
    ) -> None:
        """With `by_form`, a model that is read is not asked about x itself."""
        self.setup = setup = case.setup.for_target(case.target)
        self.case = case
        self._black_box = black_box = setup.black_box
        self._forms = {box: box.form(case.space, case.x) for box in (black_box, *setup.must_hold)}
        self.meter = Meter(max_seconds, max_rows, black_box.seconds_per_row)
        # The row's own class must not hang on how a tie is rounded.
        by_form = by_form or getattr(self.form, "is_exact", False)
        reply = self._ask(black_box, case.x[None], None, by_form)
        self.goal = Goal(case.target, black_box, plain(reply.predictions[0]))
        target = self.goal.target
        self.start = self._evaluation(reply)
        self._further = [Goal(target, other, self.goal.prediction) for other in setup.must_hold]
        self.must_hold_offset = 0.0
        self._offset_is_known = False
        self.needs_confirming = any(
            isinstance(form, PlainForm) or box.skips_predict for box, form in self._forms.items()
        )

    @property
    def form(self) -> PlainForm | str:
        """The model's plain form; or, as a clause, why it has none."""
        return self._forms[self._black_box]

    def batch_size(self) -> int:
        """How many rows the next `ask` may hold. Raises `BudgetSpent` if none."""
        n_probes = len(PROBED_SHARES) if self.setup.leeway and not isinstance(self.form, PlainForm) else 0
        return self.meter.batch_size((1 + n_probes) * (1 if self._black_box.scores_decide else 2))

    def for_class(self, label: Any) -> Oracle:
        """The oracle for one of the target's classes. It shares the budget."""
        twin = copy.copy(self)
        twin.goal = Goal(Target.label(label), self._black_box, self.goal.prediction)
        return twin

    def ask(self, rows: Array, is_charged: bool = True) -> Evaluation:
        """Evaluate rows, by the plain forms where there are some. The budget counts the first model alone."""
        rows = self.case.domain.completed(rows)
        evaluation = self._evaluation(self._ask(self._black_box, rows, self.goal, is_charged=is_charged))
        if self._further:
            self._ask_further(rows, evaluation)
        return evaluation

    def confirm(self, rows: Array, is_charged: bool = False, n_explained: int = 0) -> Evaluation:
        """Evaluate rows by the models themselves, without a response. Rows that `ask` charged are free.

        The first `n_explained` are no answers, so the further models have no say on them.
        """
        rows = self.case.domain.completed(rows)
        self.meter.record(len(rows) if is_charged else 0)
        reply = self._own_reply(self._black_box, rows)
        met = self.goal.met(reply)
        for goal in self._further:
            if len(passing := np.flatnonzero(met[n_explained:]) + n_explained):
                met[passing] = goal.met(self._own_reply(goal.black_box, rows[passing]))
        return Evaluation(reply.predictions, self.goal.output(reply), np.full(len(rows), np.nan), met)

    def can_afford(self, n_rows: float) -> bool:
        """Whether the budget allows so many rows beside a search. A model that is read is not asked them."""
        is_asked = not isinstance(self.form, PlainForm) or not self._black_box.scores_decide
        return not is_asked or n_rows * (2 - self._black_box.scores_decide) <= self.meter.rows_left

    def survey(self, rows: Array) -> tuple[Array, Array]:
        """Each row's output, and whether it is a counterfactual. The output is NaN if a rule is broken."""
        output = np.full(len(rows), np.nan)
        works = self.case.domain.obeys_rules(rows)
        if works.any():
            evaluation = self.ask(rows[works])
            output[works] = evaluation.output
            works[works] = evaluation.met & self.case.domain.within_cap(rows[works])
        return output, works

    def margins(self) -> TargetMargins:
        """The target in terms of the models' leaves and effects. Raises `Unreadable`."""
        forms = []
        for black_box, form in self._forms.items():
            if isinstance(form, str):
                raise Unreadable(form)
            if isinstance(form.head, KernelMachine):
                raise Unreadable("a kernel SVM is no kind of model that is read")
            if isinstance(form.head, ModuleHead):
                raise Unreadable("the layers of a PyTorch module are not read")
            if isinstance(form.head, Network) and form.head.activation != "relu":
                raise Unreadable(f"its units are {form.head.activation}, and only ReLU is read")
            if self.goal.target.kind != "range" and black_box.classes is None:
                raise Unreadable("it predicts a number, and the target is a class")
            forms.append(form)
        joint = self.setup.joint_forms.get(
            tuple(forms), partial(JointForm, forms, self.case.space.categorical)
        )
        to_leave = self.goal.prediction if self.goal.target.kind == "other_class" else None
        make = partial(TargetMargins, joint, [self.goal, *self._further])
        return self.setup.margins.get((joint, self.goal.target, to_leave), make)

    def meets(self, rows: Array) -> Array:
        """Whether the model alone gives whole rows the target, such as those of the training data."""
        return self.goal.met(self._ask(self._black_box, rows, None, is_charged=False))

    def raw_scores(self, rows: Array) -> Array:
        """The model's response on the scale on which effects add up best, which is before any calibration.

        The rows need not be allowed, and their derived features are taken as they are.
        """
        if isinstance(form := self.form, PlainForm) and self.raw_weights is not None:
            return np.asarray(form.raw(rows) @ self.raw_weights)
        return self.goal.response(self._ask(self._black_box, rows, None, is_charged=False))

    @cached_property
    def raw_weights(self) -> Array | None:
        """raw_scores = the form's raw outputs @ these. None if they are no such sum."""
        form, goal = self.form, self.goal
        if not isinstance(form, PlainForm) or form.n_outputs > 2 or form.folds:
            return None
        if self._black_box.classes is None:
            is_raw = goal.target.kind == "range" and form.link == "identity" and not form.after
            return np.array([goal.sign]) if is_raw else None
        if form.n_outputs == 2:
            return np.where(goal.wanted, 1.0, -1.0) if form.link in ("identity", "softmax") else None
        lowest, highest = goal.response(self._black_box.reply(form.output(np.array([[-1e9], [1e9]]))))
        return np.array([np.sign(highest - lowest)])

    def surely_misses_at_x(self) -> bool:
        """Whether the model's form shows that, however it rounds."""
        with contextlib.suppress(Unreadable):
            margins = self.margins()
            own, span = margins.by_model[0]
            return bool(own.slack(margins.of(self.case.x[None])[span])[0] < 0) and not self.start.met[0]
        return False

    def forms_agree_at_x(self) -> bool:
        """They may not, if a model has been fitted again since it was read."""
        self.meter.record(0)
        return all(
            isinstance(form, str) or black_box.agrees_with(form, self.case.space, self.case.x[None])
            for black_box, form in self._forms.items()
        )

    def _evaluation(self, reply: Reply) -> Evaluation:
        goal = self.goal
        return Evaluation(
            reply.predictions, goal.output(reply), np.array(goal.response(reply)), goal.met(reply)
        )

    def _own_reply(self, black_box: BlackBox, rows: Array) -> Reply:
        if self.goal.target.kind == "probability":
            reply = black_box.ask(self.case.space, rows)
            if black_box.scores_decide or black_box is not self._black_box:
                return reply
            return Reply(black_box.predict(self.case.space, rows), reply.scores)
        return Reply(black_box.predict(self.case.space, rows), None)

    def _ask_further(self, rows: Array, evaluation: Evaluation) -> None:
        """A passing row's response becomes that of the model which it satisfies least."""
        passes = evaluation.met.copy()
        response = evaluation.response
        if passes.any():
            responses = [response[passes]]
            for goal in self._further:
                reply = self._ask(goal.black_box, rows[passes], goal, is_charged=False)
                evaluation.met[passes] &= goal.met(reply)
                responses.append(goal.response(reply))
            lowest, highest = np.min(responses, axis=0), np.max(responses, axis=0)
            if not self._offset_is_known:
                self.must_hold_offset = float(np.median(response[passes] - lowest))
                self._offset_is_known = True
            overshoots = (highest > self.goal.high) & (lowest >= self.goal.low)
            response[passes] = np.where(overshoots, highest, lowest)
        response[~passes & (response <= self.goal.high)] -= self.must_hold_offset

    def _ask(
        self,
        black_box: BlackBox,
        rows: Array,
        goal: Goal | None,
        by_form: bool = True,
        is_charged: bool = True,
    ) -> Reply:
        """Unless the scores are known to decide the class, the model's `predict` is asked too."""
        started = clock()
        if by_form and isinstance(form := self._forms[black_box], PlainForm):
            reply = black_box.reply(form.output(form.raw(rows)))
        else:
            reply = black_box.ask(self.case.space, rows)
        if not black_box.scores_decide:
            doubtful = np.ones(len(rows), bool)
            if goal is not None and goal.target.kind == "probability":
                doubtful = goal.met(reply)  # the class is only reported, and only for the answers
            if doubtful.any():
                reply.predictions[doubtful] = black_box.predict(self.case.space, rows[doubtful])
                if is_charged:
                    self.meter.record(int(doubtful.sum()))
        if is_charged:
            self.meter.record(len(rows), clock() - started)
        return reply
