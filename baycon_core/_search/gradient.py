"""The exact gradient of a model's response, by the coordinates of the embedding."""

import numpy as np
from scipy.special import softmax

from baycon_core._common import Array, NotApplicable
from baycon_core._features.space import FeatureSpace
from baycon_core._models.plain.form import PlainForm
from baycon_core._models.plain.network import Network
from baycon_core._models.plain.read_pytorch import ModuleHead
from baycon_core._objective.goal import TINY_PROBABILITY, Goal
from baycon_core._search.embedding import Neighbourhood


def smooth_form(form: PlainForm | str, space: FeatureSpace) -> PlainForm:
    """The form, if it has a gradient. Raises `NotApplicable`."""
    if isinstance(form, str):
        reason = form
    elif form.effects is None or len(form.trees.roots):
        reason = "it is made of trees or of steps"
    elif not isinstance(form.head, Network | ModuleHead | None):
        reason = "that of a kernel SVM is not worked out"
    elif bent := [*form.effects.jumps, *form.effects.knots]:
        reason = f"a step before it bins or bends {space.names[bent[0]]!r}"
    elif form.after or form.link == "huber":
        reason = "its output is calibrated, clipped or transformed"
    elif space.derived[form.effects.features].any():
        reason = "it uses a column that is derived, or that an action moves"
    else:
        return form
    raise NotApplicable(f"The method needs a gradient, and the model gives none: {reason}.")


class Gradient:
    """Each of these models begins with a linear step, and so does the embedding. The two are merged."""

    def __init__(self, form: PlainForm, goal: Goal, embedding: Neighbourhood, x: Array) -> None:
        assert form.effects is not None and isinstance(form.head, Network | ModuleHead | None)
        self._form = form
        self._head = form.head
        self._goal = goal
        self._start = embedding.start
        self._units_at_start = form.base + form.effects.total(x[None])[0]
        self._weights = np.zeros((len(embedding.features), len(form.base)))
        for i in form.effects.features:
            own = np.flatnonzero(embedding.features == i)
            if embedding.is_level[own[0]]:
                before, after = x[[i]], np.arange(len(own), dtype=float)
            else:
                before, after = np.zeros(1), embedding.units[own]
            self._weights[own] = form.effects.of(i, after) - form.effects.of(i, before)

    @property
    def is_linear(self) -> bool:
        return self._head is None and self._form.n_outputs == 1 and self._form.link != "exp"

    def at(self, points: Array) -> tuple[Array, Array]:
        units = self._units_at_start + (points - self._start) @ self._weights
        raw, backward = (units, np.asarray) if self._head is None else self._head.differentiated(units)
        response, by_raw = (
            self._of_number(raw) if self._goal.target.kind == "range" else self._of_classes(raw)
        )
        return response, backward(by_raw) @ self._weights.T

    def _of_number(self, raw: Array) -> tuple[Array, Array]:
        output = self._form.output(raw)
        slopes = {"identity": np.ones(len(raw)), "exp": output, "sigmoid": output * (1 - output)}
        return self._goal.sign * output, self._goal.sign * slopes[self._form.link][:, None]

    def _of_classes(self, raw: Array) -> tuple[Array, Array]:
        """The best wanted logit, less the best other or, for a probability, less all others together."""
        halves = np.array([-0.5, 0.5])
        logits = raw * halves if raw.shape[1] == 1 else raw
        classes = np.eye(logits.shape[1])
        wanted = classes[np.where(self._goal.wanted, logits, -np.inf).argmax(axis=1)]
        lead = (logits * wanted).sum(axis=1)
        if (least := self._goal.least_probability) is None:
            rivals = classes[np.where(self._goal.wanted, -np.inf, logits).argmax(axis=1)]
            lead -= (logits * rivals).sum(axis=1)
        else:
            others = np.where(wanted, -np.inf, logits)
            rivals = softmax(others, axis=1)
            lead -= np.logaddexp.reduce(others, axis=1)
            lead -= np.log(least + TINY_PROBABILITY) - np.log(1 - least + TINY_PROBABILITY)
        by_logits = wanted - rivals
        return lead, by_logits @ halves[:, None] if raw.shape[1] == 1 else by_logits
