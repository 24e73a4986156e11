"""Training and test rows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from sklearn.model_selection import train_test_split

from xaibench.data.dataset import Dataset
from xaibench.errors import BadInput


@dataclass(frozen=True)
class Split:
    X_train: pd.DataFrame
    X_test: pd.DataFrame
    y_train: pd.Series
    y_test: pd.Series
    classifies: bool
    seed: int
    remembered: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)
    """What jobs on these rows have worked out, for later jobs in the same worker."""

    def redrawn(self, seed: int) -> Split:
        """The same rows, divided by another seed."""
        X = pd.concat([self.X_train, self.X_test]).sort_index()
        y = pd.concat([self.y_train, self.y_test]).sort_index()
        return _divided(X, y, len(self.y_test), self.classifies, seed)


def make_split(test_size: float, seed: int, dataset: Dataset) -> Split:
    X, y = dataset.labelled()
    try:
        return _divided(X, y, test_size, dataset.task == "classification", seed)
    except ValueError as error:
        raise BadInput(f"Cannot hold out {test_size:.0%} of {dataset.name} for testing: {error}") from None


def _divided(X: pd.DataFrame, y: pd.Series, test_size: float, classifies: bool, seed: int) -> Split:
    # A class with a single row cannot be on both sides. It is trained on.
    lone = ~y.duplicated(keep=False) & classifies
    X_train, X_test, y_train, y_test = train_test_split(
        X[~lone], y[~lone], test_size=test_size, random_state=seed, stratify=y[~lone] if classifies else None
    )
    return Split(
        pd.concat([X_train, X[lone]]), X_test, pd.concat([y_train, y[lone]]), y_test, classifies, seed
    )
