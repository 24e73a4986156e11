"""Exponentiated gradient ascent on the tree weights of one or more forests over the same pool."""

import numpy as np
from scipy.special import softmax

from xrf_core._common import Array
from xrf_core._preferences import explainability_gradient, explainability_score
from xrf_core._solvers.out_of_bag import OutOfBag
from xrf_core._training import Training

_MOMENTUM, _LONGEST_STEP = 0.5, 3
_DOUBT_ROWS = 1200
"""With this many judged rows, half of a tree's lead in performance over its grade is believed; with more,
more of it. The rest is taken for luck."""
_EVENNESS = 0.7
"""Over the square root of the rows, the penalty on uneven weights within a grade. It keeps a few lucky
trees from taking over."""
_HEAVIEST = 3
"""No tree weighs more than this many even shares. On the rows that a dominant tree saw, light trees would
vote in its place, and its out-of-bag performance would be theirs."""


class Ascent:
    """Climbs smooth out-of-bag performance + α · XS from even weights, a step at a time.

    There is one forest for each line of `row_weights`, and `weights` is forests × trees.
    """

    def __init__(
        self,
        training: Training,
        judge: OutOfBag,
        importances: Array,
        grades: Array,
        n_kept: int,
        row_weights: Array,
    ) -> None:
        self._training, self._judge, self._importances, self._n_kept = training, judge, importances, n_kept
        self._grades, self._in_grade = grades, np.eye(grades.max() + 1)[grades]
        self._row_weights = row_weights / np.maximum(row_weights.sum(axis=1, keepdims=True), 1e-300)
        self._trust = row_weights.shape[1] / (row_weights.shape[1] + _DOUBT_ROWS)
        self._velocity = np.zeros((len(row_weights), len(grades)))
        self._move_to(np.zeros_like(self._velocity))

    def xs(self, weights: Array) -> float:
        preferences, similarity = self._training.preferences, self._training.similarity
        return float(explainability_score(preferences, weights @ self._importances, similarity))

    def step(self, alpha: float, rate: float) -> None:
        training, weights, live = self._training, self.weights, np.isfinite(self._logits)
        by_importance = np.array(
            [
                explainability_gradient(training.preferences, used, training.similarity)
                for used in weights @ self._importances
            ]
        )
        slope = self._judge.gradient(self.predicted, self._row_weights)
        shared = ((weights * slope) @ self._in_grade / np.maximum(weights @ self._in_grade, 1e-300))[
            :, self._grades
        ]
        slope = shared + self._trust * (slope - shared) + alpha * by_importance @ self._importances.T
        logits = np.where(live, self._logits, 0)
        usual = (logits @ self._in_grade / np.maximum(live @ self._in_grade, 1)) @ self._in_grade.T
        slope -= _EVENNESS / np.sqrt(self._row_weights.shape[1]) * (logits - live * usual)
        slope -= (weights * slope).sum(axis=1, keepdims=True)
        size = np.sqrt((weights * slope**2).sum(axis=1, keepdims=True)) + 1e-12
        self._velocity = _MOMENTUM * self._velocity + np.clip(slope / size, -_LONGEST_STEP, _LONGEST_STEP)
        self._move_to(self._logits + rate * self._velocity)

    def pruned(self) -> Array:
        """The weights on `n_estimators` trees: each grade's heaviest, which inherit the grade's weight.

        Places are dealt to the grades as seats are to parties, by Sainte-Laguë's method.
        """
        masses = self.weights @ self._in_grade
        # The trees are in order of grade, so sorting keeps each among its own.
        order = np.argsort(self._grades - self.weights / 2, axis=1, kind="stable")
        ranks = np.arange(len(self._grades)) - np.searchsorted(self._grades, self._grades)
        places = np.argsort(-masses[:, self._grades] / (ranks + 0.5), axis=1, kind="stable")[
            :, : self._n_kept
        ]
        forests = np.arange(len(order))[:, None]
        weights, kept = np.zeros_like(self.weights), order[forests, places]
        weights[forests, kept] = self.weights[forests, kept]
        weights *= (masses / np.maximum(weights @ self._in_grade, 1e-300))[:, self._grades]
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def prune(self) -> None:
        self._velocity[:] = 0
        with np.errstate(divide="ignore"):
            self._move_to(np.log(self.pruned()))

    def _move_to(self, logits: Array) -> None:
        logits = logits - logits.max(axis=1, keepdims=True)
        heaviest = np.exp(logits).sum(axis=1, keepdims=True) * _HEAVIEST / self._n_kept
        self._logits = np.minimum(logits, np.log(heaviest))
        self.weights = softmax(self._logits, axis=1)
        self.predicted = self._judge.predict(self.weights)
