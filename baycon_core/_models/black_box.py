"""Asks a model about coded rows, and checks what comes back."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._batching import shared_call
from baycon_core._common import Array, InputError, LRUCache
from baycon_core._constraints.checked import CheckedConstraints
from baycon_core._features.space import FeatureSpace
from baycon_core._models.adapters.base import ModelAdapter
from baycon_core._models.adapters.estimator import EstimatorAdapter
from baycon_core._models.adapters.stated import StatedAdapter, StatedModel
from baycon_core._models.plain.form import PlainForm
from baycon_core._models.plain.matching import agrees, matched_form
from baycon_core._models.plain.structure import Unreadable
from baycon_core._models.plain.tabulating import Coverage
from baycon_core._models.steadiness import draws_lots

_SETUP_ROWS = 48
_OFF_A_STEP = 0.01
_SMALLEST_VOTE = 2e-3
"""A probability above 0 and below this is no share of a few hundred votes; it comes from log-odds."""


@dataclass(frozen=True)
class Reply:
    """A model's answer: its predictions and, if it has any, one score a class."""

    predictions: Array
    scores: Array | None


class BlackBox:
    """A model's adapter, and its plain form if it has one.

    Attributes
    ----------
    classes
        The model's classes, or None if it names none.
    scores_decide
        Whether one call is certain to give the model's own prediction.
    adds_like_votes
        Whether features' effects add up in the probability, rather than in the log-odds.
    """

    def __init__(
        self, adapter: ModelAdapter, constraints: CheckedConstraints, sample: Array, most_values: int
    ) -> None:
        """`most_values` is the longest table that a number may get. With 0, the model is not read at all."""
        space = constraints.space
        self._adapter = adapter
        self._coverage = Coverage(
            space,
            constraints,
            sample,
            np.asarray(np.isnan(sample).any(axis=0)),
            np.full(len(space), np.nan),
            most_values,
        )
        self._forms: LRUCache[PlainForm | str] = LRUCache()
        sample = sample[np.linspace(0, len(sample) - 1, min(len(sample), _SETUP_ROWS)).astype(int)]
        self._has_scores = False
        started = time.perf_counter()
        first = self.predict(space, sample if adapter.score_kind is None else sample[:1])
        self.seconds_per_row = (time.perf_counter() - started) / _SETUP_ROWS
        if first.ndim == 2:  # a Keras model's `predict` gives probabilities, and only its output shows that
            if (
                adapter.is_regressor
                or hasattr(adapter.model, "n_outputs_")
                or not np.allclose(first.sum(axis=1), 1, atol=1e-3)
            ):
                raise InputError(
                    f"The model must predict one value or class a row; got shape {first.shape}. If these are "
                    "logits, state that. If they are several outputs, give a function that picks one."
                )
            self._adapter = StatedAdapter(
                StatedModel(adapter, "probabilities"), adapter, space.model_input(sample[:1])
            )
        self.classes, self.threshold = self._adapter.classes, self._adapter.threshold
        if self.classes is not None and len(self.classes) < 2:
            raise InputError(f"The model knows a single class, {self.classes.tolist()[0]!r}.")
        self.predicts_probability = self._adapter.predicts_probability
        self.gives_fractions = first.dtype.kind == "f" and first.ndim == 1 and bool((first % 1).any())
        self.gives_text = first.dtype.kind not in "fiub"
        self._has_scores = self._adapter.score_kind is not None
        self.has_probabilities = self._adapter.score_kind == "probability"
        self.scores_decide = not self._has_scores or self._adapter.scores_decide
        self.has_a_cut_off_of_its_own = self._adapter._cut_off is not None and self.threshold is None
        self.adds_like_votes = True

        if isinstance(form := self.form(space, sample[0]), PlainForm):
            self.adds_like_votes = form.link == "identity"
        elif self._has_scores:
            started = time.perf_counter()
            scores = self._output(space, sample)
            self.seconds_per_row = (time.perf_counter() - started) / len(sample)
            if scores.ndim == 2 and scores.shape[1] != np.asarray(self.classes).size:  # one-vs-one scores
                self._has_scores = False
                self.scores_decide = True
            else:
                self.adds_like_votes = not ((scores > 0) & (scores < _SMALLEST_VOTE)).any()

    def draws_lots(self, n_rows: int = _SETUP_ROWS // 2) -> bool:
        """Whether it answers at random, as so many training rows show. One that was read does not."""
        space, sample = self._coverage.space, self._coverage.sample
        if isinstance(self.form(space, sample[0]), PlainForm):
            return False
        ways_to_ask = [self._output] if self.scores_decide else [self._output, self.predict]
        rows = sample[np.linspace(0, len(sample) - 1, n_rows // len(ways_to_ask)).astype(int)]
        return any(draws_lots(partial(ask, space), rows) for ask in ways_to_ask)

    def as_number(self) -> BlackBox:
        """For a model that `predicts_probability`: the same model, as a regressor of that number."""
        coverage = self._coverage
        example = coverage.space.model_input(coverage.sample[:1])
        adapter = StatedAdapter(StatedModel(self._adapter, "number"), self._adapter, example)
        return BlackBox(adapter, coverage.constraints, coverage.sample, coverage.most_values)

    def form(self, space: FeatureSpace, x: Array) -> PlainForm | str:
        """The matched form for rows like x; or, as a clause, why there is none.

        A row with a level or a gap that training never saw gets a form that is read and matched anew. So does
        one with a number beyond the usual ranges, or finer than its column.
        """
        if not self._coverage.most_values:
            return "it is only asked"
        gaps = self._coverage.gaps | np.isnan(x)
        key = _widening(space, self._coverage.space), gaps.tobytes()
        form = self._forms.get(key, partial(self._read, space=space, gaps=gaps))
        if isinstance(form, str) or not form.spans:
            return form
        strays = np.full(len(x), np.nan)
        usual = self._coverage.constraints.usual_box
        for i in form.spans:
            in_steps = x[i] * space.steps_per_unit[i]
            is_between_steps = (
                getattr(space.features[i], "rounded", False)
                and abs(in_steps - np.rint(in_steps)) > _OFF_A_STEP
            )
            is_usual = usual.low[i] <= x[i] <= usual.high[i] or x[i] in space.special.get(i, ())
            strays[i] = x[i] if is_between_steps or not is_usual else np.nan
        if np.isnan(strays).all():
            return form
        return self._forms.get(
            (key, strays.tobytes()), partial(self._read, space=space, gaps=gaps, strays=strays)
        )

    def _read(self, **covered: Any) -> PlainForm | str:
        coverage = replace(self._coverage, **covered)
        try:
            return matched_form(self._adapter, coverage, partial(self._output_alone, coverage.space))
        except Unreadable as reason:
            return str(reason)

    def agrees_with(self, form: PlainForm, space: FeatureSpace, rows: Array) -> bool:
        return agrees(form, rows, self._output(space, rows))

    @property
    def skips_predict(self) -> bool:
        """Whether `ask` takes the class from the scores, where `predict` may settle a tie in its own way."""
        return isinstance(self._adapter, EstimatorAdapter) and self._has_scores and self.scores_decide

    def ask(self, space: FeatureSpace, rows: Array) -> Reply:
        """One call of the model. With class scores, the prediction is the class that scores highest."""
        return self.reply(self._output(space, rows))

    def predict(self, space: FeatureSpace, rows: Array) -> Array:
        """The model's own prediction, never that of its form."""
        if not self._has_scores:
            return self._output(space, rows)
        call = partial(_checked_call, self._adapter.predict, "predict", space)
        return shared_call((self, space, "predict"), call, rows)

    def _output(self, space: FeatureSpace, rows: Array) -> Array:
        return shared_call((self, space, "output"), partial(self._output_alone, space), rows)

    def _output_alone(self, space: FeatureSpace, rows: Array) -> Array:
        """The model's scores or, if it has none, its predictions."""
        if not self._has_scores:
            return _checked_call(self._adapter.predict, "predict", space, rows)
        name = "predict_proba" if self.has_probabilities else "decision_function"
        return _checked_call(self._adapter.scores, name, space, rows)

    def reply(self, output: Array) -> Reply:
        """The predictions and scores that follow from the output of the model, or of its plain form."""
        if not self._has_scores or self.classes is None:
            return Reply(output, None)
        scores = np.column_stack([-output / 2, output / 2]) if output.ndim == 1 else output.astype(float)
        return Reply(self._adapter.classify(scores), scores)


def _widening(space: FeatureSpace, trained: FeatureSpace) -> Hashable:
    """What a row's space has beyond that of the training data: a wider dtype, or one more level."""
    if space is trained:
        return ()
    return tuple(
        (feature.name, repr(getattr(feature, "levels", [None])[-1]), repr(getattr(feature, "dtype", None)))
        for own, known in ((space, trained), (space.parts, trained.parts))
        for feature, before in zip(own.features, known.features, strict=True)
        if feature is not before
    )


def _checked_call(function: Callable[[Any], Any], name: str, space: FeatureSpace, rows: Array) -> Array:
    given = space.model_input(rows)
    try:
        output = np.asarray(function(given))
    except Exception as error:
        cause = str(error).partition("Stack trace:")[0].strip()  # XGBoost appends its native one
        raise InputError(f"The model's {name} raised {type(error).__name__}: {cause}") from error
    output = output[:, 0] if output.ndim == 2 and output.shape[1] == 1 else output
    if output.ndim not in (1, 2) or len(output) != len(rows):
        raise InputError(f"The model's {name} returned shape {output.shape} for {len(rows)} rows.")
    broken = ~np.isfinite(output) if output.dtype.kind == "f" else pd.isna(output)
    if broken.any():
        row = space.decode(rows[np.nonzero(broken)[0][:1]]).iloc[0, :12].to_dict()
        raise InputError(f"The model's {name} returned NaN or infinity, for the row {row}.")
    if output.dtype.kind == "f":
        return np.asarray(output.astype(float) + 0.0)  # no -0.0
    return output.astype(object if output.dtype.kind == "U" else output.dtype)
