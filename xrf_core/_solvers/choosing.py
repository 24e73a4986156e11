"""`alpha="auto"`: the strongest steering whose loss stays within the allowance."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from xrf_core._common import Array
from xrf_core._importances import tree_importances
from xrf_core._preferences import explainability_score
from xrf_core._solvers.allowance import (
    SKILL_KEPT,
    Choice,
    Step,
    described,
    guarded_scores,
    most_steered,
    noise,
)
from xrf_core._solvers.collapse import describe_collapse
from xrf_core._solvers.gradient import GradientSolver
from xrf_core._solvers.out_of_bag import LEAST_VOTE
from xrf_core._solvers.pool import ORDINARY
from xrf_core._training import Solution, Solver, Training, tree_outputs

_FOLDS = 3
_ALPHAS = np.concatenate([np.geomspace(0.001, 0.01, 10, endpoint=False), np.geomspace(0.01, 10, 82)])
_RATE = 0.13
_STEPS_A_CHECK = 2
_SETTLED = 0.1
"""The even weights at the start are steered themselves. Below this α, the loss may still be falling."""
_WINDOW = 3
"""A check's loss is the median over this many checks around it, as one alone may be luck."""
_OWN_SHARE = 0.3
"""A forest's loss on the rows that weighed it is too low, and that of the folds' forests too high. On seven
tables, about this share of the first made their mean match the loss on new rows."""
_HOPELESS = 0.04
"""The ascent ends when the loss is this far past the allowance."""
_LADDER = (0.05, 0.1, 0.2, 0.5, 1.0, 2.0)


def choose_in_one_ascent(solver: GradientSolver, training: Training, max_loss: float) -> Choice:
    """α rises while the weights climb, since the best forest for a fixed α can jump past all safe ones.

    Beside the forest, one climbs without each fold of the rows, and is scored on that fold.
    """
    row_weights, judge, metric = solver.row_weights, solver.judge, training.stated_performance
    fold = np.random.default_rng(0).permutation(len(row_weights)) % _FOLDS
    held_out = fold == np.unique(fold)[:, None]
    ordinary = solver.grower.grow([ORDINARY])
    even = np.full(len(ordinary.trees), 1 / len(ordinary.trees))
    (unsteered,), (unsteered_mass,) = solver.judge_of(ordinary).predict(even[None])
    if metric is None:  # to climb accuracy would give up the other two first
        judge.climbed = ["f1", "roc_auc"]

    def losses_of(outputs: Array, mass: Array) -> Array:
        voted = row_weights * (np.minimum(mass, unsteered_mass) > LEAST_VOTE)
        before, after = (guarded_scores(one, judge.y, voted, metric) for one in (unsteered, outputs))
        return np.asarray(before - after)

    ascent = solver.start(np.vstack([fold >= 0, ~held_out]) * row_weights)
    steps, weights, losses = [], [], []
    for alphas in _ALPHAS.reshape(-1, _STEPS_A_CHECK):
        for alpha in alphas:
            ascent.step(alpha, _RATE)
        pruned = ascent.pruned()
        outputs, mass = judge.predict(pruned)
        unseen = (outputs[1:] * held_out[:, None]).sum(axis=0)
        on_unseen = losses_of(unseen, (mass[1:] * held_out).sum(axis=0))
        estimate = _OWN_SHARE * losses_of(outputs[0], mass[0]) + (1 - _OWN_SHARE) * on_unseen
        # A forest that seems better than the unsteered one may have been lucky, so that buys no further room.
        losses.append(np.maximum(estimate, 0) + noise(outputs[0], unsteered, row_weights))
        both = np.array([unseen, unsteered])
        collapse = describe_collapse(both, judge.y, row_weights, judge.metric, SKILL_KEPT)
        steps.append(Step(alpha, ascent.xs(pruned[0]), np.nan, bool(collapse)))
        weights.append(pruned[0])
        if alpha > _SETTLED and losses[-1].max() > max_loss + _HOPELESS:
            break
    smoothed = median_filter(losses, (_WINDOW, 1), mode="nearest").max(axis=1)
    steps = [replace(step, loss=loss) for step, loss in zip(steps, smoothed, strict=True)]

    importances = np.mean([tree.importances() for tree in ordinary.trees], axis=0)
    unsteered_xs = explainability_score(training.preferences, importances, training.similarity)
    best = most_steered(steps, unsteered_xs, max_loss)
    if best.alpha:
        solution = solver.solution(weights[steps.index(best)])
    else:
        solution = Solution([solver.grower.estimator(tree) for tree in ordinary.trees], even)
    return described(solution, steps, unsteered_xs, max_loss, training)


def choose_on_held_out_rows(
    solver_of: Callable[[Training], Solver], training: Training, max_loss: float
) -> Choice:
    """For a solver that weighs an ordinary forest: it tries some values of α without a third of the rows."""
    is_held = np.random.default_rng(0).permutation(len(training.y)) % _FOLDS == 0
    trial = solver_of(replace(training, weights=training.row_weights() * ~is_held))
    y, row_weights = training.y[is_held], training.row_weights(is_held)
    solutions = [trial.solve(alpha) for alpha in _LADDER]
    trees, metric = solutions[0].trees, training.stated_performance
    weights = np.array([np.full(len(trees), 1 / len(trees)), *(one.weights for one in solutions)])
    outputs = np.tensordot(weights, tree_outputs(trees, training.X[is_held]), 1)
    scores = np.array([guarded_scores(forest, y, row_weights, metric) for forest in outputs])
    losses = (scores[0] - scores).max(axis=1) + [noise(one, outputs[0], row_weights) for one in outputs]
    importances = weights @ tree_importances(trees, scaled=True)
    xs = explainability_score(training.preferences, importances, training.similarity)
    steps = []
    for i, alpha in enumerate(_LADDER, 1):
        collapse = describe_collapse(outputs[[i, 0]], y, row_weights, training.performance, SKILL_KEPT)
        steps.append(Step(alpha, xs[i], losses[i], bool(collapse)))
    alpha = most_steered(steps, xs[0], max_loss).alpha
    solution = solver_of(training).solve(alpha)
    if not alpha:
        solution = Solution(solution.trees, weights[0])
    return described(solution, steps, xs[0], max_loss, training)
