"""The paper's objective over the trees of an ordinary forest, and a user's function that maximises it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from xrf_core._common import Array, ForestInputError
from xrf_core._importances import tree_importances
from xrf_core._preferences import explainability_score
from xrf_core._solvers.election import Election
from xrf_core._training import Solution, Training, class_performance, performance, tree_outputs

_BLOCK_CELLS = 20_000_000


class Objective:
    """Performance on the training rows + α · XS, with importances scaled per tree."""

    def __init__(self, training: Training, trees: list[Any]) -> None:
        self._training = training
        self.outputs = tree_outputs(trees, training.X)
        self._y = training.y
        if not training.n_classes:  # centred, so that float32 keeps the digits that matter
            self.outputs -= training.y.mean()
            self._y = training.y - training.y.mean()
        self._election = Election(self.outputs) if training.performance in ("accuracy", "f1") else None
        self._importances = tree_importances(trees, scaled=True)
        self._row_weights = training.row_weights()

    def of(self, weights: Array, alpha: float) -> Array:
        """Equation 2 for forests × trees: two matrix products."""
        training, outputs = self._training, self.outputs
        size, scores = max(_BLOCK_CELLS // outputs[0].size, 1), []
        for start in range(0, len(weights), size):
            block, against = weights[start : start + size], (self._y, self._row_weights, training.performance)
            if self._election is not None:
                scores.append(class_performance(self._election.winners(block), *against))
            else:
                scores.append(performance(np.tensordot(block.astype(np.float32), outputs, 1), *against))
        xs = explainability_score(training.preferences, weights @ self._importances, training.similarity)
        return np.asarray(np.concatenate(scores) + alpha * xs)


class OwnSolver:
    def __init__(self, training: Training, trees: list[Any], function: Callable[..., Any], seed: int) -> None:
        self._objective, self._trees, self._function, self._seed = (
            Objective(training, trees),
            trees,
            function,
            seed,
        )

    def solve(self, alpha: float) -> Solution:
        objective = partial(self._objective.of, alpha=alpha)
        weights = self._function(objective, len(self._trees), np.random.default_rng(self._seed))
        return Solution(self._trees, shares_of(weights, len(self._trees), "The solver's result"))


def shares_of(given: Any, n_trees: int, name: str) -> Array:
    weights = np.asarray(given, float)
    if weights.shape != (n_trees,) or not (weights >= 0).all() or not 0 < weights.sum() < np.inf:
        raise ForestInputError(f"{name} needs {n_trees} numbers of at least 0, not all 0; got {given!r}.")
    return np.asarray(weights / weights.sum())
