"""What a solver is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from xrf_core._common import Array

CLASS_METRICS = ("accuracy", "f1", "roc_auc")


@dataclass(frozen=True)
class Training:
    X: Array
    y: Array
    """Class positions, or the regression target."""
    weights: Array | None
    n_classes: int
    """0 for regression."""
    preferences: Array
    similarity: Any
    stated_performance: str | None
    """None if the user has named no measure for classes."""

    @property
    def performance(self) -> str:
        return self.stated_performance or "accuracy"

    def row_weights(self, rows: Any = slice(None)) -> Array:
        weights = np.ones(len(self.y))[rows] if self.weights is None else self.weights[rows]
        return np.asarray(weights / max(weights.sum(), 1e-300))

    @cached_property
    def centre(self) -> float:
        """A regression target's mean. Standardising by it and `spread` lets float32 keep what matters."""
        return 0.0 if self.n_classes else float(self.row_weights() @ self.y)

    @cached_property
    def spread(self) -> float:
        return (
            1.0 if self.n_classes else float(self.row_weights() @ (self.y - self.centre) ** 2) ** 0.5 or 1.0
        )


@dataclass(frozen=True)
class Solution:
    trees: list[Any]
    weights: Array
    history: Array | None = None
    """The best weights after each generation, from the genetic solver."""
    collapse: str | None = None
    """How the forest has lost its use, if the solver saw that it has."""


class Solver(Protocol):
    """Grows its trees once, and weighs them for any α."""

    def solve(self, alpha: float) -> Solution: ...


def tree_outputs(trees: Sequence[Any], X: Array) -> Array:
    """Trees × outputs × rows: class probabilities, or one regression output."""
    outputs = np.empty((len(trees), trees[0].tree_.max_n_classes, len(X)), np.float32)
    for tree_output, tree in zip(outputs, trees, strict=True):
        tree_output[:] = tree.tree_.predict(X).T
    return outputs


def performance(outputs: Array, y: Array, weights: Array, metric: str) -> Array:
    """Accuracy, macro F1, ROC AUC or R² of each of several forests, from their forests × outputs × rows."""
    if metric == "r2":
        variance = weights @ (y - weights @ y) ** 2
        return np.asarray(1 - (outputs[:, 0] - y) ** 2 @ weights / max(variance, 1e-300))
    if metric == "roc_auc":
        return np.array([roc_auc(forest, y, weights) for forest in outputs])
    return class_performance(winners(outputs), y, weights, metric)


def roc_auc(probabilities: Array, y: Array, weights: Array) -> float:
    """The mean over classes of each against the rest, from classes × rows. Ties count half."""
    areas = []
    labels = [1] if len(probabilities) == 2 else range(len(probabilities))  # two classes have the same area
    for label in labels:
        ranks = np.unique(probabilities[label], return_inverse=True)[1]
        inside, outside = (np.bincount(ranks, weights * side) for side in (y == label, y != label))
        if (pairs := inside.sum() * outside.sum()) > 0:
            areas.append(inside @ (outside.cumsum() - outside / 2) / pairs)
    return float(np.mean(areas or 0.5))


def winners(outputs: Array) -> Array:
    """Forests × rows: the class with the most votes. `argmax` over a short middle axis is far slower."""
    predicted = np.zeros(outputs[:, 0].shape, np.int32)
    highest = outputs[:, 0].copy()
    for label in range(1, outputs.shape[1]):
        np.maximum(predicted, (outputs[:, label] > highest) * np.int32(label), out=predicted)
        np.maximum(highest, outputs[:, label], out=highest)
    return predicted


def class_performance(predicted: Array, y: Array, weights: Array, metric: str) -> Array:
    if metric == "accuracy":
        return np.asarray((predicted == y.astype(predicted.dtype)) @ weights)
    return np.asarray(class_f1(predicted, y, weights).mean(axis=0))


def class_f1(predicted: Array, y: Array, weights: Array) -> Array:
    """The classes in `y` × forests."""
    scores = []
    for label in np.unique(y):
        called, actual = predicted == label, weights * (y == label)
        scores.append(2 * (called @ actual) / np.maximum(called @ weights + actual.sum(), 1e-300))
    return np.array(scores)
