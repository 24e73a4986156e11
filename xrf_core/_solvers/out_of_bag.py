"""Performance on out-of-bag votes, and a smooth stand-in for it that has a gradient."""

from __future__ import annotations

import numpy as np
from scipy.special import softmax

from xrf_core._common import Array
from xrf_core._training import performance

_TEMPERATURE = 0.06  # a lead of this much probability counts as about three quarters right
_TINY = 1e-9


class OutOfBag:
    """Each row is predicted by the weighted trees that were grown without it."""

    def __init__(self, outputs: Array, out_of_bag: Array, y: Array, row_weights: Array, metric: str) -> None:
        self._shape, self._out_of_bag, self._metric = outputs.shape[1:], out_of_bag, metric
        self._weights = row_weights / max(row_weights.sum(), 1e-300)
        if metric == "r2":  # standardised, so that float32 keeps the digits that matter
            mean = self._weights @ y
            scale = np.sqrt(self._weights @ (y - mean) ** 2) or 1.0
            outputs, y = ((outputs - mean) / scale).astype(np.float32), (y - mean) / scale
        else:
            self._truth = (np.arange(outputs.shape[1])[:, None] == y).astype(np.float32)
        self._y, self._votes = y, (outputs * out_of_bag[:, None]).reshape(len(outputs), -1)

    def _predict(self, weights: Array) -> tuple[Array, Array]:
        weights = weights.astype(np.float32)
        mass = weights @ self._out_of_bag + np.float32(_TINY)
        return (weights @ self._votes).reshape(self._shape) / mass, mass

    def score(self, weights: Array) -> float:
        """The real metric, on the rows that some weighted tree has not seen."""
        outputs, mass = self._predict(weights)
        voted = self._weights * (mass > 2 * _TINY)
        return float(performance(outputs[None], self._y, voted / max(voted.sum(), _TINY), self._metric)[0])

    def gradient(self, weights: Array) -> Array:
        """The derivative of the smooth performance by each tree's weight."""
        outputs, mass = self._predict(weights)
        # The floor keeps a row with next to no out-of-bag weight from dominating the step.
        by_vote = (self._by_output(outputs) / np.maximum(mass, 0.02)).astype(np.float32)
        return np.asarray(self._votes @ by_vote.ravel() - self._out_of_bag @ (by_vote * outputs).sum(axis=0))

    def _by_output(self, outputs: Array) -> Array:
        if self._metric == "r2":
            return np.asarray(-2 * self._weights * (outputs - self._y))
        called = softmax(outputs / np.float32(_TEMPERATURE), axis=0)
        by_call = self._truth * self._weights
        if self._metric == "f1":
            hits = (called * by_call).sum(axis=1, keepdims=True)
            sizes = ((called + self._truth) @ self._weights)[:, None] + _TINY
            by_call = 2 * (by_call - hits / sizes * self._weights) / sizes / len(called)
        return np.asarray(called * (by_call - (called * by_call).sum(axis=0)) / _TEMPERATURE)
