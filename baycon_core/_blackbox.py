"""One face for every kind of model."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array
from baycon_core._fast import FastModel, compile_model
from baycon_core._space import FeatureSpace

_SETUP_ROWS = 48


@dataclass(frozen=True)
class Reply:
    """A model's answer: its predictions and, if it has any, one score a class."""

    predictions: Array
    scores: Array | None


class BlackBox:
    """Asks a model about coded rows. The constructor learns its habits from under 100 rows."""

    def __init__(self, model: Any, space: FeatureSpace, sample: Array) -> None:
        if not (hasattr(model, "predict") or callable(model)):
            raise ValueError(f"The model needs a predict method or must be callable; got {model!r}.")
        self._model = model
        self._fast: FastModel | None = None
        sample = sample[np.linspace(0, len(sample) - 1, min(len(sample), _SETUP_ROWS)).astype(int)]
        started = time.perf_counter()
        first = self._call("predict", space, sample)
        self.seconds_per_row = (time.perf_counter() - started) / len(sample)
        self.classes: Any = getattr(model, "classes_", None)
        self._scorer: str | None = None
        self._predict_scores = first.ndim == 2
        if self._predict_scores:
            if hasattr(model, "n_outputs_") or not np.allclose(first.sum(axis=1), 1, atol=1e-3):
                raise ValueError(f"The model must predict one value or class a row; got shape {first.shape}.")
            self._scorer = "predict"
            self.classes = np.arange(first.shape[1]) if self.classes is None else self.classes
        elif self.classes is not None:
            self._scorer = next(
                (m for m in ("predict_proba", "decision_function") if hasattr(model, m)), None
            )
        self.classes = None if self.classes is None else np.asarray(self.classes)
        self.has_probabilities = self._scorer in ("predict", "predict_proba")
        self.gives_fractions = first.dtype.kind == "f" and first.ndim == 1 and bool((first % 1).any())
        self.gives_text = first.dtype.kind not in "fiub"

        self.scores_decide = self._scorer is None or self._predict_scores
        """Whether one call is certain to give the model's own prediction."""
        self.scores_agree = True
        """Whether the best score named the predicted class on the set-up rows."""
        self.votes = True
        """Whether probabilities add up like votes, rather than like log-odds."""
        expected = first
        if self._scorer is not None:
            expected = self._call(self._scorer, space, sample)
            if expected.ndim == 2 and expected.shape[1] != np.size(self.classes):  # one-vs-one scores
                self._scorer, self.scores_decide = None, True
                return
            self.scores_agree = self._predict_scores or np.array_equal(
                self._reply(expected).predictions, first
            )
            self.votes = not ((expected > 0) & (expected < 2e-3)).any()
        self._adopt_fast_path(space, sample, expected)

    def _adopt_fast_path(self, space: FeatureSpace, sample: Array, expected: Array) -> None:
        self._fast = compile_model(self._model)
        output = self._fast_output(space, sample)
        if output is not None and not np.allclose(output, expected, rtol=1e-5, atol=1e-8):
            self._fast = None
        if self._fast is not None:
            self.scores_decide = self.scores_agree = self.votes = True

    @property
    def has_fast_path(self) -> bool:
        return self._fast is not None

    def ask(self, space: FeatureSpace, rows: Array, fast: bool = True) -> Reply:
        """One call. With class scores, the prediction is the class that scores highest."""
        output = self._fast_output(space, rows) if fast else None
        return self._reply(self._call(self._scorer or "predict", space, rows) if output is None else output)

    def predict(self, space: FeatureSpace, rows: Array) -> Array:
        """The model's own word, never the fast path's."""
        output = self._call("predict", space, rows)
        return self._reply(output).predictions if self._predict_scores else output

    def _fast_output(self, space: FeatureSpace, rows: Array) -> Array | None:
        if self._fast is None:
            return None
        direct = space.all_numbers and not self._fast.prepare
        try:
            return self._fast(space.matrix(rows) if direct else space.model_input(rows))
        except ValueError:  # a step refused the rows; the model itself will say why
            return None

    def _reply(self, output: Array) -> Reply:
        if self._scorer is None or self.classes is None:
            return Reply(output, None)
        scores = np.column_stack([-output / 2, output / 2]) if output.ndim == 1 else output.astype(float)
        return Reply(self.classes[scores.argmax(axis=1)], scores)

    def _call(self, method: str, space: FeatureSpace, rows: Array) -> Array:
        function = getattr(self._model, method, self._model)
        given = space.model_input(rows)
        try:
            output = np.asarray(function(given))
        except Exception as error:
            raise ValueError(f"The model's {method} raised {type(error).__name__}: {error}") from error
        output = output[:, 0] if output.ndim == 2 and output.shape[1] == 1 else output
        if output.ndim not in (1, 2) or len(output) != len(rows):
            raise ValueError(f"The model's {method} returned shape {output.shape} for {len(rows)} rows.")
        broken = ~np.isfinite(output) if output.dtype.kind == "f" else pd.isna(output)
        if broken.any():
            row = space.decode(rows[np.nonzero(broken)[0][:1]]).iloc[0, :12].to_dict()
            raise ValueError(f"The model's {method} returned NaN or infinity, for the row {row}.")
        return output.astype(
            float if output.dtype.kind == "f" else object if output.dtype.kind == "U" else output.dtype
        )
