"""The default solver: a graded pool of trees, weighted by gradient on out-of-bag performance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from xrf_core._common import Array
from xrf_core._importances import tree_importances
from xrf_core._preferences import explainability_gradient, explainability_score
from xrf_core._solvers.out_of_bag import OutOfBag
from xrf_core._solvers.pool import GRADES, Grade, Pool, grow_pool, judged_rows
from xrf_core._training import Solution, Training

_STEPS, _STEPS_AFTER_PRUNING = 50, 25
_RATE = 0.2
_SPREAD = 1.5
_HEAVIEST = 3
"""No tree weighs more than this many even shares. On the rows that a dominant tree saw, light trees would
vote in its place, and its out-of-bag performance would be theirs."""


class GradientSolver:
    """Maximises smooth out-of-bag performance + α · XS, with importances as unscaled impurity decrease."""

    def __init__(self, training: Training, forest: dict[str, Any], seed: int) -> None:
        self._training, self._forest, self._rng = training, forest, np.random.default_rng(seed)
        self.n_kept: int = forest["n_estimators"]
        self.judged = judged_rows(training, self.n_kept, self._rng)
        self.pool = self.grow(GRADES)
        self._importances = tree_importances(self.pool.trees, scaled=False)
        self._importances /= max(self._importances.sum(axis=1).mean(), 1e-300)
        self.all_rows = self.judge(self.pool, slice(None))

    def solve(self, alpha: float) -> Solution:
        return self.solution(self.weigh(self.all_rows, alpha))

    def grow(self, kinds: Sequence[Grade]) -> Pool:
        return grow_pool(self._training, self._forest, kinds, self.judged, self._rng)

    def judge(self, pool: Pool, chosen: Any) -> OutOfBag:
        """A pool's out-of-bag votes on some of the judged rows."""
        training, rows = self._training, self.judged[chosen]
        votes = pool.outputs[:, :, chosen], pool.out_of_bag[:, chosen]
        return OutOfBag(*votes, training.y[rows], training.row_weights(rows), training.performance)

    def solution(self, weights: Array) -> Solution:
        kept = np.flatnonzero(weights)
        return Solution([self.pool.trees[i] for i in kept], weights[kept])

    def xs(self, weights: Array) -> float:
        preferences, similarity = self._training.preferences, self._training.similarity
        return float(explainability_score(preferences, weights @ self._importances, similarity))

    def weigh(self, judge: OutOfBag, alpha: float) -> Array:
        """Weights over the pool, of which at most `n_estimators` are above 0."""
        logits = self._ascend(judge, alpha, np.zeros(len(self.pool.trees)), _STEPS)
        logits[np.argsort(-logits, kind="stable")[self.n_kept :]] = -np.inf
        return np.asarray(softmax(self._ascend(judge, alpha, logits, _STEPS_AFTER_PRUNING)))

    def _ascend(self, judge: OutOfBag, alpha: float, logits: Array, n_steps: int) -> Array:
        """Exponentiated gradient ascent with momentum.

        A penalty on uneven weights within a grade, which shrinks as rows grow, keeps a few lucky trees
        from taking over.
        """
        training, live = self._training, np.isfinite(logits)
        evenness = _SPREAD / np.sqrt(len(self.judged))
        grades = self.pool.grades
        n_live = np.maximum(np.bincount(grades, live), 1)
        velocity = np.zeros(len(logits))
        for step in range(n_steps):
            weights = softmax(logits)
            by_importance = explainability_gradient(
                training.preferences, weights @ self._importances, training.similarity
            )
            slope = judge.gradient(weights) + alpha * self._importances @ by_importance
            live_logits = np.where(live, logits, 0)
            slope -= evenness * (live_logits - live * (np.bincount(grades, live_logits) / n_live)[grades])
            slope -= weights @ slope
            size = np.sqrt(weights @ slope**2) + 1e-12
            velocity = 0.5 * velocity + np.clip(slope / size, -3, 3)
            logits = logits + _RATE * (1 - step / n_steps) * velocity
            logits = np.minimum(logits, np.log(np.exp(logits).sum() * _HEAVIEST / self.n_kept))
        return logits
