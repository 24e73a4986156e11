"""The target as *margins*: sums of the models' raw outputs, of which more is always better.

A row whose margins fall below 0 is certain to miss the target. One whose margins exceed their *rounding
tolerance* is certain to meet it. Between the two, rounding decides, and only the model itself can say.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.linalg import block_diag
from scipy.special import logit, logsumexp

from baycon_core._common import Array
from baycon_core._models.plain.form import PlainForm
from baycon_core._models.plain.joint import JointForm
from baycon_core._models.plain.structure import Unreadable
from baycon_core._objective.goal import Goal

_FAR = 1e30
"""It stands for an infinite raw output, as infinity would give NaN in sums."""
_SIZES = np.geomspace(1e-15, _FAR, 136)
_FIRST_TRIES = np.concatenate([-_SIZES[::-1], _SIZES])
_NARROWINGS = 5
_SHARES = np.linspace(0, 1, 256)
_LINK_NOISE_IN_A_LEAD = 10
"""Raw outputs that lie this many times the link's noise apart may still get the same probability."""


@dataclass(frozen=True)
class Margins:
    """One model's margins are raw @ weights + offsets.

    `all` or `any` of them must reach 0. For `softmax` they are the wanted class's leads over the others, and
    the sum of exp(−margin) must be at most 1.
    """

    weights: Array
    offsets: Array
    kind: Literal["all", "any", "softmax", "mean"]
    rounding_tolerance: float

    def slack(self, margins: Array) -> Array:
        """One number a case, from margins × cases. It is at least 0 where the target may be met."""
        if self.kind == "softmax":
            return np.asarray(-logsumexp(-margins, axis=0))
        return np.asarray(margins.min(axis=0) if self.kind == "all" else margins.max(axis=0))

    def sure_slack(self, margins: Array) -> Array:
        """It is above 0 where the target is met, however the model rounds."""
        return self.slack(margins) - self.rounding_tolerance


@dataclass(frozen=True)
class FoldMargins(Margins):
    """A margin for each fold. The mean of their calibrated probabilities must pass `edge`."""

    form: PlainForm
    sign: float
    edge: float

    def slack(self, margins: Array, lean: float = 1) -> Array:
        raw = self.sign * np.clip(np.nan_to_num(margins), -_FAR, _FAR).reshape(len(margins), -1).T
        lead = (
            self.sign * (self.form.output(raw, lean * self.sign)[:, 1] - self.edge) if len(raw) else raw[:, 0]
        )
        # A margin that is unknown, or infinitely bad, makes the slack so too.
        least = margins.min(axis=0)
        return np.where(least > -_FAR, lead.reshape(margins.shape[1:]), least)

    def sure_slack(self, margins: Array) -> Array:
        return self.slack(margins, lean=-1)


class TargetMargins:
    """The margins of all models that must hold, one after the other.

    Attributes
    ----------
    each, by_model
        Each model's `Margins`; and those with their positions among all.
    weights, base
        margins = base + (the leaves and effects of `form`) @ weights
    """

    def __init__(self, form: JointForm, goals: Sequence[Goal]) -> None:
        self.form = form
        self.each = [_margins_of(one, goal) for one, goal in zip(form.forms, goals, strict=True)]
        ends = np.cumsum([len(margins.offsets) for margins in self.each]).tolist()
        spans = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        self.weights = block_diag(*(margins.weights for margins in self.each)) / form.divisor[:, None]
        self.base = form.base @ self.weights + np.concatenate([margins.offsets for margins in self.each])
        self.by_model = list(zip(self.each, spans, strict=True))
        self.has_folds = any(margins.kind == "mean" for margins in self.each)
        self._needs_all = all(margins.kind == "all" for margins in self.each)

    @cached_property
    def tree_weights(self) -> Array:
        """Trees × the columns of their values × margins."""
        trees = self.form.trees
        width = trees.values.shape[1]
        padded = np.vstack([self.weights, np.zeros((width, len(self.base)))])
        return np.asarray(padded[trees.first_output[:, None] + np.arange(width)])

    @cached_property
    def tree_spans(self) -> Array:
        """Trees × (start, stop): the margins on which each bears lie between these."""
        bears = np.asarray(self.tree_weights.any(axis=1))
        return np.column_stack([bears.argmax(axis=1), (bears * np.arange(1, len(self.base) + 1)).max(axis=1)])

    def of(self, rows: Array) -> Array:
        """Margins × rows."""
        pairs = zip(self.form.forms, self.each, strict=True)
        return np.hstack([form.raw(rows) @ one.weights + one.offsets for form, one in pairs]).T

    def may_be_met(self, margins: Array) -> Array:
        """Whether each case of margins × cases could meet the target. False is certain."""
        if self._needs_all:
            return np.asarray((margins >= 0).all(axis=0))
        return np.asarray(np.all([one.slack(margins[span]) >= 0 for one, span in self.by_model], axis=0))

    def sure_slack(self, margins: Array) -> Array:
        """It is above 0 where `is_surely_met`."""
        return np.asarray(np.min([one.sure_slack(margins[span]) for one, span in self.by_model], axis=0))

    def is_surely_met(self, margins: Array) -> Array:
        """Whether each case of margins × cases meets the target, however the models round."""
        return self.sure_slack(margins) > 0


def _margins_of(form: PlainForm, goal: Goal) -> Margins:
    target = goal.target
    if form.folds:
        return _of_folds(form, goal)
    if target.kind == "range":
        conditions: list[Callable[[Array], Array]] = []
        if target.high < np.inf:
            conditions.append(lambda output: output <= target.high)
        if target.low > -np.inf or not conditions:
            conditions.append(lambda output: output >= target.low)
        return _edges(form, np.ones(1), conditions)
    if form.n_outputs == 1:
        return _edges(form, np.ones(1), [lambda output: goal.met(goal.black_box.reply(output))])
    if min(goal.wanted.sum(), (~goal.wanted).sum()) != 1:
        raise Unreadable("the target has several classes, and so has the rest")
    classes = np.eye(form.n_outputs)
    leads = classes[:, goal.wanted] - classes[:, ~goal.wanted]  # one of the two is a single column
    n_leads = leads.shape[1]
    if (least := goal.least_probability) is None:
        noise = 2 * form.noise + _LINK_NOISE_IN_A_LEAD * form.link_noise
        return Margins(leads, np.full(n_leads, noise), "any" if goal.wanted.sum() > 1 else "all", 2 * noise)
    if form.link != "softmax":
        return _edges(form, goal.wanted * 1.0, [lambda output: output[:, goal.wanted][:, 0] >= least])
    probabilities = np.clip([least - form.link_noise, least + form.link_noise], 0, 1)
    may, sure = np.clip(logit(probabilities), -_FAR, _FAR) + 2 * form.noise * np.array([-1, 1])
    return Margins(leads, np.full(n_leads, -may), "softmax" if n_leads > 1 else "all", sure - may)


def _of_folds(form: PlainForm, goal: Goal) -> FoldMargins:
    """The edge is sought, since a wrapper may have moved it."""
    sign, low, high = (1.0 if goal.wanted[1] else -1.0), -1.0, 2.0
    while low < (middle := (low + high) / 2) < high:
        meets = goal.met(goal.black_box.reply(np.array([[1 - middle, middle]])))[0]
        low, high = (low, middle) if meets == (sign > 0) else (middle, high)
    return FoldMargins(sign * np.eye(form.n_outputs), np.zeros(form.n_outputs), "mean", 0, form, sign, low)


def _edges(form: PlainForm, column: Array, conditions: Sequence[Callable[[Array], Array]]) -> Margins:
    """One margin for each condition on an output that only rises, or only falls, with one raw output.

    No link is inverted. The form's own output is tried on ever narrower stretches, which also serves a link
    that has flat parts, or that rounds to 1.
    """
    signs, offsets, tolerances = [], [], []
    for condition in conditions:

        def holds(raw: Array, lean: float, condition: Callable[[Array], Array] = condition) -> Array:
            return condition(form.output(raw[:, None] * column, lean))

        sign = 1.0 if holds(np.array([_FAR]), 1)[0] else -1.0
        may, sure = _FIRST_TRIES, _FIRST_TRIES
        for _ in range(_NARROWINGS + 1):
            n_missing = np.append(holds(sign * may, sign), True).argmax()
            n_unsure = len(sure) - np.append(holds(sign * sure, -sign)[::-1], False).argmin()
            may = _before(may, int(n_missing))
            sure = _before(sure, int(n_unsure))
        signs.append(sign)
        offsets.append(-may[0])
        tolerances.append(sure[-1] - may[0])
    return Margins(column[:, None] * signs, np.array(offsets), "all", max(tolerances))


def _before(tries: Array, position: int) -> Array:
    """New tries, between the one at this position and the one before it."""
    low, high = tries[max(position - 1, 0)], tries[min(position, len(tries) - 1)]
    return np.asarray(low * (1 - _SHARES) + high * _SHARES)
