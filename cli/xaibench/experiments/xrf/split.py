"""The train/test split and the forests that every XRF job starts from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from xaibench.data.dataset import Dataset
from xaibench.errors import BadInput
from xrf_core import XRFClassifier, XRFRegressor, as_distribution, inverted_preferences


@dataclass(frozen=True)
class Split:
    X_train: pd.DataFrame
    X_test: pd.DataFrame
    y_train: pd.Series
    y_test: pd.Series
    classifies: bool
    seed: int

    def forest(self, **params: Any) -> Any:
        """An unfitted forest for this task. Without preferences it is an ordinary one."""
        if not self.classifies:
            params.pop("performance", None)
        return (XRFClassifier if self.classifies else XRFRegressor)(**{"random_state": self.seed, **params})

    def preferences(self, given: str | dict[str, float], size: dict[str, Any]) -> Any:
        """One signed number a feature. The inverted scheme is fixed by the config's seed, not a repeat's."""
        if isinstance(given, dict):
            return np.array([given.get(name, 0.0) for name in self.X_train])
        return inverted_preferences(self.forest(**size).fit(self.X_train, self.y_train).feature_importances_)


def make_split(test_size: float, seed: int, dataset: Dataset) -> Split:
    X, y = dataset.labelled()
    classifies = dataset.task == "classification"
    try:
        parts = train_test_split(
            X, y, test_size=test_size, random_state=seed, stratify=y if classifies else None
        )
    except ValueError as error:
        raise BadInput(f"Cannot hold out {test_size:.0%} of {dataset.name} for testing: {error}") from None
    return Split(parts[0], parts[1], parts[2], parts[3], classifies, seed)


def for_similarity(preferences: Any, similarity: str) -> Any:
    return as_distribution(preferences) if similarity == "cross_entropy" else preferences
