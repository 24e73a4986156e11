"""The target as *margins*: sums of a model's raw outputs, of which more is always better."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logit, logsumexp

from baycon_core._common import Array
from baycon_core._models.plain.form import PlainForm
from baycon_core._objective.goal import Goal

_FAR = 1e30
_CERTAIN = 1 - 1e-7
"""A float32 probability above this may round to 1."""


@dataclass(frozen=True)
class Margins:
    """One model's: raw @ weights + offsets.

    `all` or `any` of them must reach 0. For `softmax` they are the wanted class's leads over the others, and
    the sum of exp(−margin) must be at most 1.
    """

    weights: Array
    offsets: Array
    kind: Literal["all", "any", "softmax"]
    noise: float
    """Within this of the edge, only the model itself can say whether the target is met."""

    def slack(self, margins: Array) -> Array:
        """Of margins × cases; at least 0 where the target is met."""
        if self.kind == "softmax":
            return np.asarray(-logsumexp(-margins, axis=0))
        return np.asarray(margins.min(axis=0) if self.kind == "all" else margins.max(axis=0))


def margins_of(form: PlainForm, goal: Goal) -> Margins:
    n, noise = len(form.base), 2 * form.noise + 1e-15
    if goal.target.kind == "range":
        ends = [(sign, _unlinked(form, end)) for sign, end in ((1, goal.target.low), (-1, goal.target.high))]
        ends = [(sign, end) for sign, end in ends if sign * end > -_FAR] or ends[:1]
        return Margins(
            np.array([[sign for sign, _ in ends]], float),
            np.array([-sign * end for sign, end in ends]),
            "all",
            noise,
        )
    # For two classes with one output, the first class's score is the second's, negated.
    scores = np.array([[-1.0, 1.0]]) if n == 1 else np.eye(n)
    wanted, others = scores[:, goal.wanted], scores[:, ~goal.wanted]
    least = goal.least_probability
    if least is None:
        leads = (wanted - others) / (2 if n == 1 else 1)  # one of the two is a single column
        return Margins(leads, np.zeros(leads.shape[1]), "any" if wanted.shape[1] > 1 else "all", noise)
    if form.link == "identity":
        return Margins(wanted, np.array([-least]), "all", noise)
    odds = float(np.clip(logit(min(least, _CERTAIN)), -_FAR, _FAR))
    noise += (_FAR if least > _CERTAIN else 0) + min(form.noise, 2e-7) / max(least * (1 - least), 1e-7)
    if form.link == "softmax":
        return Margins(wanted - others, np.full(n - 1, -odds), "softmax" if n > 2 else "all", noise)
    return Margins(wanted, np.array([-odds]), "all", noise)


def _unlinked(form: PlainForm, value: float) -> float:
    with np.errstate(divide="ignore"):
        raw = (
            np.log(max(value, 0))
            if form.link == "exp"
            else logit(np.clip(value, 0, 1))
            if form.link == "sigmoid"
            else value
        )
    return float(np.clip(raw, -_FAR, _FAR))


class Requirement:
    """The margins of all models that must hold, one after the other."""

    def __init__(self, each: Sequence[Margins]) -> None:
        self.each, ends = each, np.cumsum([len(margins.offsets) for margins in each]).tolist()
        self.spans = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        self.n_margins = ends[-1]
        self._noise = np.concatenate([np.full(len(margins.offsets), margins.noise) for margins in each])
        self._all = all(margins.kind == "all" for margins in each)

    def may_be_met(self, margins: Array) -> Array:
        """Of margins × cases. False is certain."""
        return self._met(margins, 1)

    def is_surely_met(self, margins: Array) -> Array:
        return self._met(margins, -1)

    def _met(self, margins: Array, benefit: int) -> Array:
        if self._all:
            return np.asarray((-benefit * self._noise <= margins.T).all(axis=-1))
        met = [
            one.slack(margins[span]) >= -benefit * one.noise
            for one, span in zip(self.each, self.spans, strict=True)
        ]
        return np.asarray(np.all(met, axis=0))
