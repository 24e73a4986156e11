"""Anything with `predict`, as in scikit-learn, and plain functions of rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from baycon_core._models.adapters.base import ModelAdapter


class EstimatorAdapter(ModelAdapter):
    @classmethod
    def accepts(cls, model: Any) -> bool:
        return hasattr(model, "predict") or callable(model)

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        if getattr(model, "classes_", None) is not None:
            self.classes = np.asarray(model.classes_)
            if hasattr(model, "predict_proba"):
                self.score_kind = "probability"
            elif hasattr(model, "decision_function"):
                self.score_kind = "decision"

    def predict(self, rows: Any) -> Any:
        return getattr(self.model, "predict", self.model)(rows)

    def scores(self, rows: Any) -> Any:
        if self.score_kind == "probability":
            return self.model.predict_proba(rows)
        return self.model.decision_function(rows)


class ProbabilityAdapter(ModelAdapter):
    """A model whose `predict` turns out to give one probability a class, as a Keras model's does."""

    classes: Any
    score_kind, scores_decide = "probability", True

    @classmethod
    def accepts(cls, model: Any) -> bool:
        return False  # only the model's output can show it

    def __init__(self, inner: ModelAdapter, n_classes: int) -> None:
        super().__init__(inner.model)
        self._inner = inner
        self.classes = np.arange(n_classes) if inner.classes is None else inner.classes

    def predict(self, rows: Any) -> Any:
        return self.classes[np.asarray(self.scores(rows)).argmax(axis=1)]

    def scores(self, rows: Any) -> Any:
        return self._inner.predict(rows)
