"""Asks a model about coded rows, and checks what comes back."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._batching import shared_call
from baycon_core._common import Array, InputError
from baycon_core._features.space import FeatureSpace
from baycon_core._models.adapters.base import ModelAdapter
from baycon_core._models.adapters.estimator import EstimatorAdapter
from baycon_core._models.adapters.stated import StatedAdapter, StatedModel
from baycon_core._models.fast import FastModel, compile_model
from baycon_core._models.readable import QuickModel, Reader

_SETUP_ROWS = 48
_SMALLEST_VOTE = 2e-3
"""A probability above 0 and below this is no share of a few hundred votes; it comes from log-odds."""


@dataclass(frozen=True)
class Reply:
    """A model's answer: its predictions and, if it has any, one score a class."""

    predictions: Array
    scores: Array | None


class BlackBox:
    """A model's adapter with its fast path. The constructor asks the model about under 100 rows.

    Attributes
    ----------
    classes
        The model's classes, or None if it names none.
    scores_decide
        Whether one call is certain to give the model's own prediction.
    reader
        Gives the model's plain form, if it has one.
    adds_like_votes
        Whether features' effects add up in the probability, rather than in the log-odds.
    """

    def __init__(self, adapter: ModelAdapter, space: FeatureSpace, sample: Array) -> None:
        self._adapter = adapter
        self._fast: FastModel | None = None
        self._quick: QuickModel | None = None
        sample = sample[np.linspace(0, len(sample) - 1, min(len(sample), _SETUP_ROWS)).astype(int)]
        started = time.perf_counter()
        first = self.predict(space, sample)
        self.seconds_per_row = (time.perf_counter() - started) / len(sample)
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
        self.predicts_probability = self._adapter.predicts_probability
        self.gives_fractions = first.dtype.kind == "f" and first.ndim == 1 and bool((first % 1).any())
        self.gives_text = first.dtype.kind not in "fiub"
        self._has_scores = self._adapter.score_kind is not None
        self.has_probabilities = self._adapter.score_kind == "probability"
        self.scores_decide = not self._has_scores or self._adapter.scores_decide
        self.adds_like_votes = True

        expected = self._output(space, sample) if self._has_scores else first
        if self._has_scores:
            if expected.ndim == 2 and expected.shape[1] != np.asarray(self.classes).size:  # one-vs-one scores
                self._has_scores, self.scores_decide = False, True
                self.reader = Reader(self._adapter, space, sample, first)
                return
            self.adds_like_votes = not ((expected > 0) & (expected < _SMALLEST_VOTE)).any()
        self.reader = Reader(self._adapter, space, sample, expected)
        if self.scores_decide:
            self._adopt_fast_path(space, sample, expected)

    def as_number(self, space: FeatureSpace, sample: Array) -> BlackBox:
        """For a model that `predicts_probability`: the same model, as a regressor of that number."""
        stated = StatedModel(self._adapter, "number")
        return BlackBox(StatedAdapter(stated, self._adapter, space.model_input(sample[:1])), space, sample)

    def _adopt_fast_path(self, space: FeatureSpace, sample: Array, expected: Array) -> None:
        if isinstance(adapter := self._adapter, EstimatorAdapter):
            self._fast = compile_model(adapter.model)
            self._fast_input = adapter.prepared
            self._takes_codes = space.all_numbers and adapter.alignment.columns == list(space.columns)
        output = self._fast_output(space, sample)
        if output is not None and not np.allclose(output, expected, rtol=1e-5, atol=1e-8):
            self._fast = None
        if self._fast is not None:
            self.adds_like_votes = True
        elif (form := self.reader.unchecked()) is not None:
            self._quick = self.reader.quick()
            self.adds_like_votes = form.link == "identity"

    @property
    def has_fast_path(self) -> bool:
        return self._fast is not None or self._quick is not None

    @property
    def needs_confirming(self) -> bool:
        """Whether `ask` answers without the model's own `predict`, which may settle a tie in its own way."""
        skips_predict = (
            isinstance(self._adapter, EstimatorAdapter) and self._has_scores and self.scores_decide
        )
        return self.has_fast_path or skips_predict

    @property
    def fast_path_is_exact(self) -> bool:
        """Whether it gives the model's output to the last digit, or nearly."""
        return self._quick is None

    def ask(self, space: FeatureSpace, rows: Array, fast: bool = True) -> Reply:
        """One call. With class scores, the prediction is the class that scores highest."""
        if not (fast and self.has_fast_path):
            return self._reply(self._output(space, rows))
        if (
            self._quick is not None
            and space is self._quick.space
            and (output := self._quick(rows)) is not None
        ):
            return self._reply(output)  # it has no overhead to share, and is quickest on rows that are alike
        return self._reply(shared_call((self, space, "fast"), partial(self._fast_or_own_output, space), rows))

    def _fast_or_own_output(self, space: FeatureSpace, rows: Array) -> Array:
        output = self._fast_output(space, rows)
        return self._output(space, rows) if output is None else output

    def predict(self, space: FeatureSpace, rows: Array) -> Array:
        """The model's own prediction, never the fast path's."""
        call = partial(_checked_call, self._adapter.predict, "predict", space)
        return shared_call((self, space, "predict"), call, rows)

    def _output(self, space: FeatureSpace, rows: Array) -> Array:
        """The model's scores or, if it has none, its predictions."""
        if not self._has_scores:
            return self.predict(space, rows)
        name = "predict_proba" if self.has_probabilities else "decision_function"
        return shared_call(
            (self, space, name), partial(_checked_call, self._adapter.scores, name, space), rows
        )

    def _fast_output(self, space: FeatureSpace, rows: Array) -> Array | None:
        if self._fast is None:
            return None
        direct = self._takes_codes and space.all_numbers and not self._fast.prepare
        try:
            return self._fast(space.matrix(rows) if direct else self._fast_input(space.model_input(rows)))
        except ValueError:  # a step refused the rows; the model itself will say why
            return None

    def _reply(self, output: Array) -> Reply:
        if not self._has_scores or self.classes is None:
            return Reply(output, None)
        scores = np.column_stack([-output / 2, output / 2]) if output.ndim == 1 else output.astype(float)
        return Reply(self._adapter.classify(scores), scores)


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
