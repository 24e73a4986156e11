"""`alpha="auto"`: the strongest steering whose loss stays within an allowance.

XS is not concave in the weights, so the best forest can jump as α passes some value, and no α gives those
between. So α rises during one ascent instead. The weights move in small steps, and pass through the gap.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from xrf_core._common import Array
from xrf_core._solvers.collapse import describe_collapse
from xrf_core._solvers.gradient import GradientSolver
from xrf_core._solvers.pool import ORDINARY
from xrf_core._training import Solution

_FOLDS = 3
_ALPHAS = np.concatenate([np.geomspace(0.001, 0.01, 10, endpoint=False), np.geomspace(0.01, 10, 82)])
_RATE = 0.13
_SETTLED = 0.1
"""The even weights at the start are steered themselves. Below this α, the loss may still be falling."""
_WINDOW = 5
"""A step's loss is the median over this many steps around it, as one alone may be luck."""
_FOLD_HANDICAP = 0.005
"""About the most that a forest loses by having its weights fitted to two thirds of the rows."""
_SKILL_KEPT = 0.5
"""Whatever the allowance, the forest keeps this share of an unsteered one's lead over guessing."""
_HOPELESS = 0.04
"""The ascent ends when the loss is this far past the allowance."""


@dataclass(frozen=True)
class _Step:
    alpha: float
    weights: Array
    xs: float
    loss: float
    collapsed: bool


def solve_within(solver: GradientSolver, max_loss: float) -> tuple[Solution, float, float]:
    """The forest, its α and its loss; an ordinary forest if no steering will do.

    Weights flatter the rows that they were fitted to. So beside the forest, one climbs without each fold of
    rows and is scored on it. Those err a little the other way, so their loss is moved towards the forest's.
    """
    fold = np.random.default_rng(0).permutation(len(solver.row_weights)) % _FOLDS
    held_out = fold == np.unique(fold)[:, None]
    fitted_on, scored_on = (
        np.vstack([fold >= 0, rows]) * solver.row_weights for rows in (~held_out, held_out)
    )
    ordinary = solver.grower.grow([ORDINARY])
    judge = solver.judge_of(ordinary)
    even = np.full(len(ordinary.trees), 1 / len(ordinary.trees))
    unsteered = judge.predict(np.tile(even, (len(scored_on), 1)))
    baselines = judge.scores(unsteered, scored_on)

    def has_collapsed(outputs: Array) -> bool:
        """If one class is common, always predicting it may be within the allowance."""
        both = np.array([(outputs[1:] * held_out[:, None]).sum(axis=0), unsteered[0][0]])
        return bool(describe_collapse(both, judge.y, solver.row_weights, judge.metric, _SKILL_KEPT))

    ascent = solver.start(fitted_on)
    steps = list[_Step]()
    for alpha in _ALPHAS:
        ascent.step(alpha, _RATE)
        weights = ascent.pruned()[0]
        losses = baselines - solver.judge.scores(ascent.predicted, scored_on)
        loss = losses[1:].mean() - np.clip((losses[1:].mean() - losses[0]) / 2, 0, _FOLD_HANDICAP)
        steps.append(_Step(alpha, weights, ascent.xs(weights), loss, has_collapsed(ascent.predicted[0])))
        if alpha > _SETTLED and steps[-1].loss > max_loss + _HOPELESS:
            break
    losses = median_filter([step.loss for step in steps], _WINDOW, mode="nearest")
    allowed = [
        (step, loss)
        for step, loss in zip(steps, losses, strict=True)
        if loss <= max_loss and not step.collapsed
    ]
    if not allowed:
        return Solution([solver.grower.estimator(tree) for tree in ordinary.trees], even), 0.0, 0.0
    best, loss = max(allowed, key=lambda pair: pair[0].xs)
    return solver.solution(best.weights), float(f"{best.alpha:.2g}"), float(loss)
