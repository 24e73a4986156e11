"""The default solver: a graded pool of trees, weighted by gradient on out-of-bag performance."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from xrf_core._common import Array
from xrf_core._importances import tree_importances
from xrf_core._preferences import explainability_gradient
from xrf_core._solvers.out_of_bag import OutOfBag
from xrf_core._solvers.pool import GRADES, ORDINARY, grow_pool
from xrf_core._training import Solution, Training, tree_outputs

AUTO_ALPHAS = (0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.14, 0.2, 0.28, 0.4, 0.6, 1.0, 2.0, 4.0)
_STEPS, _STEPS_AFTER_PRUNING = 50, 25
_RATE = 0.2
_SPREAD = 0.35
_FOLDS = 3


class GradientSolver:
    """Maximises smooth out-of-bag performance + α · XS, with importances as unscaled impurity decrease."""

    def __init__(self, training: Training, forest: dict[str, Any], seed: int) -> None:
        self._training, self._n_kept = training, forest["n_estimators"]
        self._pool = grow_pool(training, forest, seed)
        self._outputs = tree_outputs(self._pool.trees, training.X[self._pool.judged])
        self._importances = tree_importances(self._pool.trees, scaled=False)
        self._importances /= max(self._importances.sum(axis=1).mean(), 1e-300)
        self._seed = seed

    def solve(self, alpha: float) -> Solution:
        weights = self._weigh(self._all_rows, alpha)
        kept = np.flatnonzero(weights)
        return Solution([self._pool.trees[i] for i in kept], weights[kept])

    def loss(self, alpha: float) -> float:
        """Out-of-bag performance given up beside the pool's ordinary trees.

        Weights flatter the rows that they were fitted to, so each fold is scored by weights from the others.
        """
        ordinary = (self._pool.grades == GRADES.index(ORDINARY)).astype(float)
        losses = [held.score(ordinary) - held.score(self._weigh(rest, alpha)) for rest, held in self._folds]
        return float(np.mean(losses))

    def strongest_alpha(self, max_loss: float) -> tuple[float, float]:
        """The largest α before the loss passes the allowance for good, and its loss."""
        best, overdrawn = None, 0
        for alpha in AUTO_ALPHAS:
            loss = self.loss(alpha)
            best, overdrawn = ((alpha, loss), 0) if loss <= max_loss else (best, overdrawn + 1)
            if overdrawn == 2:
                break
        return best or (0.0, self.loss(0.0))

    @cached_property
    def _all_rows(self) -> OutOfBag:
        return self._judge(np.ones(len(self._pool.judged), bool))

    @cached_property
    def _folds(self) -> list[tuple[OutOfBag, OutOfBag]]:
        fold = np.random.default_rng(self._seed).permutation(len(self._pool.judged)) % _FOLDS
        return [(self._judge(fold != k), self._judge(fold == k)) for k in np.unique(fold)]

    def _judge(self, chosen: Array) -> OutOfBag:
        training, rows = self._training, self._pool.judged[chosen]
        outputs, out_of_bag = self._outputs[:, :, chosen], self._pool.out_of_bag[:, chosen]
        return OutOfBag(
            outputs, out_of_bag, training.y[rows], training.row_weights(rows), training.performance
        )

    def _weigh(self, judge: OutOfBag, alpha: float) -> Array:
        """Weights over the pool, of which at most `n_estimators` are above 0."""
        logits = self._ascend(judge, alpha, np.zeros(len(self._pool.trees)), _STEPS)
        logits[np.argsort(-logits, kind="stable")[self._n_kept :]] = -np.inf
        return np.asarray(softmax(self._ascend(judge, alpha, logits, _STEPS_AFTER_PRUNING)))

    def _ascend(self, judge: OutOfBag, alpha: float, logits: Array, n_steps: int) -> Array:
        """Exponentiated gradient ascent with momentum.

        A penalty on uneven weights, which shrinks as rows grow, keeps a few lucky trees from taking over.
        """
        training, live = self._training, np.isfinite(logits)
        evenness = _SPREAD / np.sqrt(len(self._pool.judged))
        velocity = np.zeros(len(logits))
        for step in range(n_steps):
            weights = softmax(logits)
            by_importance = explainability_gradient(
                training.preferences, weights @ self._importances, training.similarity
            )
            slope = judge.gradient(weights) + alpha * self._importances @ by_importance
            slope -= evenness * np.where(live, logits, 0)
            slope -= weights @ slope
            size = np.sqrt(weights @ slope**2) + 1e-12
            velocity = 0.5 * velocity + np.clip(slope / size, -3, 3)
            logits = logits + _RATE * (1 - step / n_steps) * velocity
        return logits
