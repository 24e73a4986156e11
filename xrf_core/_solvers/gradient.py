"""The default solver: a graded pool of trees, weighted by gradient on out-of-bag performance."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from xrf_core._common import Array
from xrf_core._importances import tree_importances
from xrf_core._preferences import explainability_gradient, explainability_score
from xrf_core._solvers.out_of_bag import OutOfBag
from xrf_core._solvers.pool import GRADES, ORDINARY_FOREST, Pool, grow_pool, judged_rows
from xrf_core._training import Solution, Training

AUTO_ALPHAS = (0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.14, 0.2, 0.28, 0.4, 0.6, 1.0, 2.0, 4.0)
_STEPS, _STEPS_AFTER_PRUNING = 50, 25
_RATE = 0.2
_SPREAD = 1.5
_HEAVIEST = 3
"""No tree weighs more than this many even shares. On the rows that a dominant tree saw, light trees would
vote in its place, and its out-of-bag performance would be theirs."""
_FOLDS = 3
_BLENDS = np.arange(1, 20) / 20


@dataclass(frozen=True)
class _Trial:
    alpha: float
    weights: list[Array]
    """Fitted to all rows, then to all but each fold."""
    loss: float


class GradientSolver:
    """Maximises smooth out-of-bag performance + α · XS, with importances as unscaled impurity decrease."""

    def __init__(self, training: Training, forest: dict[str, Any], seed: int) -> None:
        self._training, self._forest, self._rng = training, forest, np.random.default_rng(seed)
        self._judged = judged_rows(training, forest["n_estimators"], self._rng)
        self._pool = grow_pool(training, forest, GRADES, self._judged, self._rng)
        self._importances = tree_importances(self._pool.trees, scaled=False)
        self._importances /= max(self._importances.sum(axis=1).mean(), 1e-300)
        self._all_rows = self._judge(self._pool, slice(None))

    def solve(self, alpha: float) -> Solution:
        return self._solution(self._weigh(self._all_rows, alpha))

    def solve_within(self, max_loss: float) -> tuple[Solution, float, float]:
        """The most strongly steered forest whose loss is within the allowance, its α, and its loss.

        The loss is out-of-bag performance given up beside an ordinary forest of the same size, which is
        the answer if no α will do. Weights flatter the rows that they were fitted to, so each fold of
        rows is also scored with weights from the other folds, and the larger loss counts.
        """
        ordinary = grow_pool(self._training, self._forest, ORDINARY_FOREST, self._judged, self._rng)
        even = np.full(len(ordinary.trees), 1 / len(ordinary.trees))
        fold = self._rng.permutation(len(self._judged)) % _FOLDS
        masks = [fold == k for k in np.unique(fold)]
        fitted_on = [self._all_rows, *(self._judge(self._pool, ~held) for held in masks)]
        scored_on = [self._all_rows, *(self._judge(self._pool, held) for held in masks)]
        baselines = np.array([self._judge(ordinary, rows).score(even) for rows in (slice(None), *masks)])

        def trial(alpha: float, weights: list[Array]) -> _Trial:
            losses = baselines - [judge.score(own) for judge, own in zip(scored_on, weights, strict=True)]
            return _Trial(alpha, weights, float(max(losses[0], losses[1:].mean())))

        within, beyond = list[_Trial](), list[_Trial]()
        for alpha in AUTO_ALPHAS:
            last = trial(alpha, [self._weigh(judge, alpha) for judge in fitted_on])
            within, beyond = ([*within, last], []) if last.loss <= max_loss else (within, [*beyond, last])
            if len(beyond) == 2:  # one alone may be noise
                break
        if not within:
            return Solution(ordinary.trees, even), 0.0, 0.0
        # XS is not concave in the weights, so the forest can jump between two α. Blends fill the gap.
        allowed = within[-1:]
        for weak, strong in itertools.product(within[-2:], beyond):
            blends = (trial(*self._between(weak, strong, share)) for share in _BLENDS)
            allowed += itertools.takewhile(lambda blend: blend.loss <= max_loss, blends)
        best = max(allowed, key=lambda own: self._xs(own.weights[0]))
        return self._solution(best.weights[0]), best.alpha, best.loss

    def _solution(self, weights: Array) -> Solution:
        kept = np.flatnonzero(weights)
        return Solution([self._pool.trees[i] for i in kept], weights[kept])

    def _xs(self, weights: Array) -> float:
        training = self._training
        return float(
            explainability_score(training.preferences, weights @ self._importances, training.similarity)
        )

    def _between(self, weak: _Trial, strong: _Trial, share: float) -> tuple[float, list[Array]]:
        weights = [self._blend(*two, share) for two in zip(weak.weights, strong.weights, strict=True)]
        return round(weak.alpha + share * (strong.alpha - weak.alpha), 4), weights

    def _blend(self, weak: Array, strong: Array, share: float) -> Array:
        """Each forest gives its heaviest trees, in number and in weight by its share."""
        n_strong, blend = round(share * self._forest["n_estimators"]), np.zeros(len(weak))
        for weights, n in ((weak, self._forest["n_estimators"] - n_strong), (strong, n_strong)):
            heaviest = np.argsort(-weights, kind="stable")[:n]
            blend[heaviest] += n * weights[heaviest] / max(weights[heaviest].sum(), 1e-300)
        return np.asarray(blend / blend.sum())

    def _judge(self, pool: Pool, chosen: Any) -> OutOfBag:
        training, rows = self._training, self._judged[chosen]
        votes = pool.outputs[:, :, chosen], pool.out_of_bag[:, chosen]
        return OutOfBag(*votes, training.y[rows], training.row_weights(rows), training.performance)

    def _weigh(self, judge: OutOfBag, alpha: float) -> Array:
        """Weights over the pool, of which at most `n_estimators` are above 0."""
        logits = self._ascend(judge, alpha, np.zeros(len(self._pool.trees)), _STEPS)
        logits[np.argsort(-logits, kind="stable")[self._forest["n_estimators"] :]] = -np.inf
        return np.asarray(softmax(self._ascend(judge, alpha, logits, _STEPS_AFTER_PRUNING)))

    def _ascend(self, judge: OutOfBag, alpha: float, logits: Array, n_steps: int) -> Array:
        """Exponentiated gradient ascent with momentum.

        A penalty on uneven weights within a grade, which shrinks as rows grow, keeps a few lucky trees
        from taking over.
        """
        training, live = self._training, np.isfinite(logits)
        evenness = _SPREAD / np.sqrt(len(self._judged))
        grades = self._pool.grades
        n_live = np.maximum(np.bincount(grades, live), 1)
        velocity = np.zeros(len(logits))
        for step in range(n_steps):
            weights = softmax(logits)
            by_importance = explainability_gradient(
                training.preferences, weights @ self._importances, training.similarity
            )
            slope = judge.gradient(weights) + alpha * self._importances @ by_importance
            own = np.where(live, logits, 0)
            slope -= evenness * (own - live * (np.bincount(grades, own) / n_live)[grades])
            slope -= weights @ slope
            size = np.sqrt(weights @ slope**2) + 1e-12
            velocity = 0.5 * velocity + np.clip(slope / size, -3, 3)
            logits = logits + _RATE * (1 - step / n_steps) * velocity
            logits = np.minimum(
                logits, np.log(np.exp(logits).sum() * _HEAVIEST / self._forest["n_estimators"])
            )
        return logits
