"""A target resolved for one row and one model."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from baycon_core._common import Array, InputError, unknown
from baycon_core._models.black_box import BlackBox, Reply
from baycon_core._objective.scores import s_y_regression
from baycon_core._objective.target import Target

TINY_PROBABILITY = 1e-30
"""It is added to a probability, so that its logarithm is finite."""


class Goal:
    """Says which replies meet the target, and how near the others come.

    A reply's *response* is a number that has to rise from the explained row's into `[low, high]`: the
    regression output (negated if it must fall), the wanted class's lead over the best other class, or,
    for a model that gives only labels, -1 or 1.

    Attributes
    ----------
    target, prediction
        The target, resolved for the explained row; and the model's prediction for that row.
    low, high : float
        The responses that meet the target.
    sign : float
        -1 if a regression output must fall, and else 1.
    wanted : array
        For a model that names its classes, whether each meets the target.
    least_probability : float or None
        What the wanted class needs, where being the likeliest is not the test.
    edge_is_known : bool
        False if the model's `predict` might switch elsewhere than its scores do, as with a tuned threshold.
    """

    def __init__(self, target: Target, black_box: BlackBox, prediction: Any) -> None:
        _check(target, black_box)
        self.target = target = target.resolve(prediction)
        self.prediction = prediction
        self.black_box = black_box
        self.edge_is_known = black_box.scores_decide and not black_box.has_a_cut_off_of_its_own
        self.low, self.high = 0.0, np.inf
        self.sign = 1.0
        self.least_probability: float | None = None
        if target.kind == "range":
            self.sign = -1.0 if prediction > target.high else 1.0
            self.low, self.high = sorted([self.sign * target.low, self.sign * target.high])
        elif black_box.classes is not None:
            self.wanted = self._is_wanted(black_box.classes)
            if target.kind == "probability":
                self.least_probability = target.low
            elif black_box.threshold is not None:
                self.least_probability = black_box.threshold if self.wanted[1] else 1 - black_box.threshold

    @property
    def key(self) -> Hashable:
        """It is equal for goals that treat every reply alike."""
        return self.target, self.sign, self.target.kind == "other_class" and self.prediction

    def _is_wanted(self, labels: Array) -> Array:
        if self.target.kind == "other_class":
            return np.asarray(labels != self.prediction)
        if self.target.kind == "any_of":
            return np.asarray(np.any([labels == label for label in self.target.wanted], axis=0))
        return np.asarray(labels == self.target.wanted)

    def met(self, reply: Reply) -> Array:
        """Whether each row of a reply meets the target."""
        if self.target.kind in ("label", "other_class", "any_of"):
            return self._is_wanted(reply.predictions)
        output = self.output(reply)
        return (output >= self.target.low) & (output <= self.target.high)

    def output(self, reply: Reply) -> Array:
        """The regression output, or the wanted class's probability (else its decision value, else 0 or 1)."""
        if self.target.kind == "range":
            return reply.predictions.astype(float)
        if reply.scores is None:
            return self._is_wanted(reply.predictions).astype(float)
        return np.asarray(reply.scores[:, self.wanted].max(axis=1))

    def response(self, reply: Reply) -> Array:
        """The number that a search climbs."""
        output = self.output(reply)
        if self.target.kind == "range":
            return self.sign * output
        if reply.scores is None:
            return np.asarray(2 * output - 1)
        if (least := self.least_probability) is not None:
            odds = self._link(output) - self._link(1 - output)
            return np.asarray(odds - self._link(least) + self._link(1 - least))
        return self._link(output) - self._link(reply.scores[:, ~self.wanted].max(axis=1))

    def _link(self, score: Any) -> Array:
        """The scale on which features' effects add up best."""
        linear = self.black_box.adds_like_votes or not self.black_box.has_probabilities
        return np.asarray(score if linear else np.log(np.maximum(score, 0) + TINY_PROBABILITY))

    def s_y(self, output: Array, met: Array) -> Array:
        """The paper's similarity in the output."""
        if self.target.kind != "range":
            return met.astype(float)
        s_y = s_y_regression(output, self.prediction, self.target.low, self.target.high)
        return np.where(
            met, s_y, np.minimum(s_y, np.nextafter(1, 0))
        )  # it may fail another model, or the cap


def _check(target: Target, black_box: BlackBox) -> None:
    if not isinstance(target, Target):
        raise InputError(f"The target must be a Target, such as Target.label({target!r}); got {target!r}.")
    if target.is_a_number:
        if black_box.classes is not None or black_box.gives_text:
            raise InputError("A range is a target for regression, but the model predicts classes.")
    elif black_box.classes is None and black_box.gives_fractions:
        raise InputError("The model predicts numbers, not classes: give a range as the target.")
    elif (target.kind == "probability" or target.aim is not None) and not black_box.has_probabilities:
        raise InputError("A probability target needs a model with predict_proba and classes_.")
    elif black_box.classes is not None:
        wanted = {"other_class": (), "any_of": target.wanted}.get(target.kind, [target.wanted])
        for label in wanted:
            if label not in black_box.classes.tolist():
                raise unknown("class", label, black_box.classes)
        if len(wanted) == len(black_box.classes):
            raise InputError("The target has all of the model's classes, so every row meets it.")
        if target.aim is not None:
            cut_off = black_box.threshold or 0.5
            cut_off = 1 - cut_off if target.wanted == black_box.classes[0] else cut_off
            if not target.aim > cut_off:
                raise InputError(
                    f"The aim of {target.aim:g} must lie above the model's cut-off, {cut_off:g}."
                )
