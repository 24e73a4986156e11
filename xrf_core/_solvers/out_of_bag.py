"""Performance on out-of-bag votes, and a smooth stand-in for it that has a gradient.

Several forests over the same pool are handled at once. Each has its own tree weights and its own row weights.
"""

import numpy as np
from scipy.special import expit

from xrf_core._common import Array

_TEMPERATURE = 0.17
"""A lead of this share of the probabilities' usual distance from even counts as three quarters right. So a
forest that is merely less sure of itself scores the same, as it does in accuracy."""
_AUC_STEPS, _AUC_TEMPERATURE = 48, 0.03
"""For the smooth ROC AUC, a class's scores are put on a grid. The temperature is a share of their range."""
_LEAST_MASS = 0.02
"""Keeps a row with next to no out-of-bag weight from dominating a step."""
_TINY = 1e-9
LEAST_VOTE = 2 * _TINY
"""A row with less out-of-bag weight than this has no prediction."""


class OutOfBag:
    """Each row is predicted by the weighted trees that were grown without it."""

    def __init__(self, votes: Array, out_of_bag: Array, y: Array, metric: str) -> None:
        """`votes` is trees × outputs × rows, and 0 where `out_of_bag` is."""
        self._shape, self._votes = votes.shape[1:], votes.reshape(len(votes), -1)
        self._out_of_bag, self.y, self.metric = out_of_bag, y, metric
        self.climbed = [metric]
        """The measures whose mean `gradient` is about."""
        self._truth = (np.arange(votes.shape[1])[:, None] == y).astype(np.float32)

    def predict(self, weights: Array) -> tuple[Array, Array]:
        """The outputs (forests × outputs × rows) and each row's voting weight, from forests × trees."""
        weights = weights.astype(np.float32)
        mass = weights @ self._out_of_bag + np.float32(_TINY)
        return (weights @ self._votes).reshape(-1, *self._shape) / mass[:, None], mass

    def gradient(self, predicted: tuple[Array, Array], row_weights: Array) -> Array:
        """Forests × trees: the derivative of the smooth performance by each weight. Row weights sum to 1."""
        outputs, mass = predicted
        weights = row_weights[:, None].astype(np.float32)
        by_output = sum(self._by_output(outputs, weights, one) for one in self.climbed) / len(self.climbed)
        by_vote = (by_output / np.maximum(mass, _LEAST_MASS)[:, None]).astype(np.float32, copy=False)
        by_mass = (by_vote * outputs).sum(axis=1)
        return np.asarray((self._votes @ by_vote.reshape(len(mass), -1).T - self._out_of_bag @ by_mass.T).T)

    def _by_output(self, outputs: Array, row_weights: Array, metric: str) -> Array:
        if metric == "r2":  # the target's variance is 1
            return np.asarray(-2 * row_weights * (outputs - self.y))
        if metric == "roc_auc":
            return _auc_slopes(outputs, self._truth * row_weights, (1 - self._truth) * row_weights)
        leads = outputs - np.float32(1 / len(self._truth))
        variance = (leads**2 * row_weights).sum(axis=(1, 2), keepdims=True) + np.float32(_TINY)
        temperature = np.float32(_TEMPERATURE) * np.sqrt(variance)
        called = np.exp((leads - leads.max(axis=1, keepdims=True)) / temperature)
        called /= called.sum(axis=1, keepdims=True)
        by_call = self._truth * row_weights
        if metric == "f1":
            hits = (called * by_call).sum(axis=2, keepdims=True)
            sizes = ((called + self._truth) * row_weights).sum(axis=2, keepdims=True) + _TINY
            by_call = 2 * (by_call - hits / sizes * row_weights) / sizes / len(self._truth)
        by_lead = called * (by_call - (called * by_call).sum(axis=1, keepdims=True)) / temperature
        by_scale = (by_lead * leads).sum(axis=(1, 2), keepdims=True)
        return np.asarray(by_lead - by_scale * leads * row_weights / variance)


def _auc_slopes(scores: Array, inside: Array, outside: Array) -> Array:
    """The derivative of the mean, over pairs of a row in the class and one outside, of sigmoid(lead)."""
    lowest = scores.min(axis=2, keepdims=True)
    span = np.ptp(scores, axis=2, keepdims=True) + 1e-6
    n_curves = scores[..., 0].size
    places = np.rint((scores - lowest) / span * (_AUC_STEPS - 1)).astype(int)
    places += _AUC_STEPS * np.arange(n_curves).reshape(*scores.shape[:2], 1)
    grid = np.linspace(0, 1 / _AUC_TEMPERATURE, _AUC_STEPS)
    closeness = expit(grid[:, None] - grid) * expit(grid - grid[:, None]) / _AUC_TEMPERATURE
    inside, outside = (side / (side.sum(axis=2, keepdims=True) + _TINY) for side in (inside, outside))
    near_inside, near_outside = (
        (
            np.bincount(places.ravel(), side.ravel(), n_curves * _AUC_STEPS).reshape(n_curves, -1) @ closeness
        ).take(places)
        for side in (inside, outside)
    )
    return np.asarray((inside * near_outside - outside * near_inside) / span / scores.shape[1])
