"""The interface behind which every kind of model sits."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Literal

from baycon_core._common import Array

ScoreKind = Literal["probability", "decision"]


class ModelAdapter(ABC):
    """Says what a model is, and asks it about rows in the form of the training data."""

    classes: Array | None = None
    """In the order of the scores. None for a regressor, and for a model that does not name its classes."""
    score_kind: ScoreKind | None = None
    """What `scores` gives; None if the model has no scores."""
    scores_decide: bool = False
    """Whether the prediction is certain to follow from the scores, which saves a call."""

    def __init__(self, model: Any) -> None:
        self.model = model

    @classmethod
    @abstractmethod
    def accepts(cls, model: Any) -> bool:
        """Whether the model is of this kind. This must not import the model's library."""

    @abstractmethod
    def predict(self, rows: Any) -> Any:
        """One class or number a row."""

    def scores(self, rows: Any) -> Any:
        """One score a row and class; or, for two classes, one decision value a row."""
        raise NotImplementedError
