"""The default solver: a graded pool of trees, weighted by gradient on out-of-bag performance."""

from typing import Any

import numpy as np

from xrf_core._common import Array
from xrf_core._solvers.ascent import Ascent
from xrf_core._solvers.collapse import COLLAPSED, describe_collapse
from xrf_core._solvers.out_of_bag import LEAST_VOTE, OutOfBag
from xrf_core._solvers.pool import GRADES, Grower, Pool
from xrf_core._training import Solution, Training

_STEPS, _STEPS_AFTER_PRUNING = 50, 25
_RATE = 0.2


class GradientSolver:
    """Maximises smooth out-of-bag performance + α · XS, with importances as unscaled impurity decrease."""

    def __init__(self, training: Training, forest: dict[str, Any], seed: int) -> None:
        self._training, self._n_kept = training, forest["n_estimators"]
        self.grower = Grower(training, forest, np.random.default_rng(seed))
        self.row_weights = training.row_weights(self.grower.judged)
        self.pool = self.grower.grow(GRADES)
        self.judge = self.judge_of(self.pool)
        self._importances = np.array([tree.importances() for tree in self.pool.trees])
        self._importances /= max(self._importances.sum(axis=1).mean(), 1e-300)

    def solve(self, alpha: float) -> Solution:
        ascent = self.start(self.row_weights[None])
        for step in range(_STEPS):
            ascent.step(alpha, _RATE * (1 - step / _STEPS))
        ascent.prune()
        for step in range(_STEPS_AFTER_PRUNING):
            ascent.step(alpha, _RATE * (1 - step / _STEPS_AFTER_PRUNING))
        return self.solution(ascent.weights[0])

    def start(self, row_weights: Array) -> Ascent:
        """One forest for each line of weights on the judged rows."""
        return Ascent(
            self._training, self.judge, self._importances, self.pool.grades, self._n_kept, row_weights
        )

    def judge_of(self, pool: Pool) -> OutOfBag:
        training = self._training
        y = training.y[self.grower.judged]
        y = y if training.n_classes else (y - training.centre) / training.spread
        return OutOfBag(pool.votes, pool.out_of_bag, y, training.performance)

    def _collapse(self, weights: Array) -> str | None:
        """Say how the forest with these weights has lost its use; None if it has not."""
        unsteered = self.pool.grades == 0
        outputs, mass = self.judge.predict(np.array([weights, unsteered / unsteered.sum()]))
        voted = self.row_weights * (mass > LEAST_VOTE).all(axis=0)
        return (
            describe_collapse(outputs, self.judge.y, voted, self.judge.metric, COLLAPSED)
            if voted.any()
            else None
        )

    def solution(self, weights: Array) -> Solution:
        kept = np.flatnonzero(weights)
        trees = [self.grower.estimator(self.pool.trees[i]) for i in kept]
        return Solution(trees, weights[kept], collapse=self._collapse(weights))
