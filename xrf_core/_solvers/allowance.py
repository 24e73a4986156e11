"""`alpha="auto"`: the strongest steering whose loss stays within an allowance."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from xrf_core._common import Array
from xrf_core._solvers.gradient import GradientSolver
from xrf_core._solvers.pool import Grade
from xrf_core._training import Solution

_ALPHAS = (0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.14, 0.2, 0.28, 0.4, 0.6, 1.0, 2.0, 4.0)
_BLENDS = np.arange(1, 20) / 20
_FOLDS = 3
_ORDINARY = Grade(share=1, hide_avoided=0, hide_neutral=0, greed=1)


@dataclass(frozen=True)
class _Trial:
    alpha: float
    weights: list[Array]
    """Fitted to all rows, then to all but each fold."""
    loss: float


def solve_within(solver: GradientSolver, max_loss: float) -> tuple[Solution, float, float]:
    """The forest, its α and its loss; an ordinary forest if no α will do."""
    trials = _Trials(solver)
    within, beyond = list[_Trial](), list[_Trial]()
    for trial in map(trials.at, _ALPHAS):
        if trial.loss <= max_loss:
            within.append(trial)
            beyond.clear()
        else:
            beyond.append(trial)
        if len(beyond) == 2:  # one alone may be noise
            break
    if not within:
        return trials.ordinary, 0.0, 0.0
    # XS is not concave in the weights, so the forest can jump between two α. Blends fill the gap.
    allowed = within[-1:]
    for weak, strong in itertools.product(within[-2:], beyond):
        blends = (trials.between(weak, strong, share) for share in _BLENDS)
        allowed += itertools.takewhile(lambda blend: blend.loss <= max_loss, blends)
    best = max(allowed, key=lambda trial: solver.xs(trial.weights[0]))
    return solver.solution(best.weights[0]), best.alpha, best.loss


class _Trials:
    """Measures the out-of-bag performance that weights give up beside an ordinary forest.

    Weights flatter the rows that they were fitted to, so each fold of rows is also scored with weights
    from the other folds, and the larger loss counts.
    """

    def __init__(self, solver: GradientSolver) -> None:
        self._solver, ordinary = solver, solver.grow([_ORDINARY])
        fold = np.random.default_rng(0).permutation(len(solver.judged)) % _FOLDS
        folds = [fold == k for k in np.unique(fold)]
        self._fitted_on = [solver.all_rows, *(solver.judge(solver.pool, ~held) for held in folds)]
        self._scored_on = [solver.all_rows, *(solver.judge(solver.pool, held) for held in folds)]
        even = np.full(len(ordinary.trees), 1 / len(ordinary.trees))
        self.ordinary = Solution(ordinary.trees, even)
        self._baselines = np.array(
            [solver.judge(ordinary, rows).score(even) for rows in (slice(None), *folds)]
        )

    def at(self, alpha: float) -> _Trial:
        return self._measured(alpha, [self._solver.weigh(judge, alpha) for judge in self._fitted_on])

    def between(self, weak: _Trial, strong: _Trial, share: float) -> _Trial:
        weights = [self._blend(*two, share) for two in zip(weak.weights, strong.weights, strict=True)]
        return self._measured(round(weak.alpha + share * (strong.alpha - weak.alpha), 4), weights)

    def _measured(self, alpha: float, weights: list[Array]) -> _Trial:
        scores = [judge.score(fitted) for judge, fitted in zip(self._scored_on, weights, strict=True)]
        losses = self._baselines - scores
        return _Trial(alpha, weights, float(max(losses[0], losses[1:].mean())))

    def _blend(self, weak: Array, strong: Array, share: float) -> Array:
        """Each forest gives its heaviest trees, in number and in weight by its share."""
        n_strong, blend = round(share * self._solver.n_kept), np.zeros(len(weak))
        for weights, n in ((weak, self._solver.n_kept - n_strong), (strong, n_strong)):
            heaviest = np.argsort(-weights, kind="stable")[:n]
            blend[heaviest] += n * weights[heaviest] / max(weights[heaviest].sum(), 1e-300)
        return np.asarray(blend / blend.sum())
