"""What a solver is given, and what it returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from xrf_core._common import Array


@dataclass(frozen=True)
class Training:
    X: Array
    y: Array
    """Class positions, or the regression target."""
    weights: Array | None
    n_classes: int
    """0 for regression."""
    preferences: Array
    similarity: str
    performance: str

    def row_weights(self, rows: Any = slice(None)) -> Array:
        weights = np.ones(len(self.y))[rows] if self.weights is None else self.weights[rows]
        return np.asarray(weights / max(weights.sum(), 1e-300))


@dataclass(frozen=True)
class Solution:
    trees: list[Any]
    weights: Array
    history: Array | None = None
    """The best weights after each generation, from the genetic solver."""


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
    """Accuracy, macro F1 or R² of each of several forests, from their forests × outputs × rows."""
    if metric == "r2":
        variance = weights @ (y - weights @ y) ** 2
        return np.asarray(1 - (outputs[:, 0] - y) ** 2 @ weights / max(variance, 1e-300))
    return class_performance(winners(outputs), y, weights, metric)


def winners(outputs: Array) -> Array:
    """Forests × rows: the class with the most votes. `argmax` over a short middle axis is far slower."""
    predicted, highest = np.zeros(outputs[:, 0].shape, np.int32), outputs[:, 0].copy()
    for label in range(1, outputs.shape[1]):
        np.maximum(predicted, (outputs[:, label] > highest) * np.int32(label), out=predicted)
        np.maximum(highest, outputs[:, label], out=highest)
    return predicted


def class_performance(predicted: Array, y: Array, weights: Array, metric: str) -> Array:
    if metric == "accuracy":
        return np.asarray((predicted == y.astype(predicted.dtype)) @ weights)
    scores = []
    for label in np.unique(y):
        called, actual = predicted == label, weights * (y == label)
        scores.append(2 * (called @ actual) / np.maximum(called @ weights + actual.sum(), 1e-300))
    return np.asarray(np.mean(scores, axis=0))
