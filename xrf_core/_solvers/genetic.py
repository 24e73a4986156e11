"""The paper's solver: an ordinary forest, reweighted by DEAP's simple genetic algorithm."""

from __future__ import annotations

import contextlib
import random
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from deap import algorithms, base, tools
from scipy.special import softmax

from xrf_core._common import Array
from xrf_core._solvers.objective import Objective
from xrf_core._training import Solution, Training

# The authors' program fixes these; the paper does not state them.
_TOURNAMENT = 5
_MUTATION = {"mu": 0.5, "sigma": 0.05, "indpb": 0.01}
_WORTH_REMEMBERING = 1_500_000
"""With this many votes to count, looking a genome up is far quicker than scoring it again."""
_GLOBAL_RANDOM = threading.Lock()


class _Fitness(base.Fitness):  # type: ignore[misc]
    weights = (1.0,)


class _Genome(list[float]):
    def __init__(self, genes: list[float]) -> None:
        super().__init__(genes)
        self.fitness = _Fitness()

    def __deepcopy__(self, memo: Any = None) -> _Genome:
        twin = _Genome(self)
        twin.fitness.wvalues = self.fitness.wvalues
        return twin


class GeneticSolver:
    def __init__(self, training: Training, trees: list[Any], settings: Any, seed: int) -> None:
        """`settings` is the estimator."""
        self._trees, self._settings, self._seed = trees, settings, seed
        self._objective = Objective(training, trees)

    def solve(self, alpha: float) -> Solution:
        settings = self._settings
        toolbox = base.Toolbox()
        toolbox.register("clone", _Genome.__deepcopy__)
        toolbox.register("mate", tools.cxOnePoint if len(self._trees) > 1 else lambda *pair: pair)
        toolbox.register("mutate", tools.mutGaussian, **_MUTATION)
        toolbox.register("select", tools.selTournament, tournsize=_TOURNAMENT)
        toolbox.register("evaluate", self._evaluate, alpha=alpha, known={})
        toolbox.register("map", lambda evaluate, genomes: evaluate(genomes))  # a generation at once
        best = tools.HallOfFame(1)
        history = tools.Statistics()
        history.register("best", lambda _: list(best[0]))
        genes = np.random.default_rng(self._seed).random((settings.population_size, len(self._trees)))
        with _seeded(self._seed):
            _, log = algorithms.eaSimple(
                [_Genome(genome) for genome in genes.tolist()],
                toolbox,
                settings.mating_probability,
                settings.mutation_probability,
                settings.n_generations,
                stats=history,
                halloffame=best,
                verbose=False,
            )
        weights = normalize(np.array(log.select("best")), settings.normalization)
        return Solution(self._trees, weights[-1], weights)

    def _evaluate(self, genomes: list[_Genome], alpha: float, known: dict[Any, Any]) -> list[tuple[float]]:
        """Once the population has converged, about half the children equal an earlier genome."""
        if self._objective.outputs.size < _WORTH_REMEMBERING:
            return self._fitness(genomes, alpha)
        keys = list(map(tuple, genomes))
        new = {key: genome for key, genome in zip(keys, genomes, strict=True) if key not in known}
        known.update(zip(new, self._fitness(list(new.values()), alpha), strict=True))
        return [known[key] for key in keys]

    def _fitness(self, genomes: list[_Genome], alpha: float) -> list[tuple[float]]:
        if not genomes:
            return []
        weights = normalize(np.array(genomes), self._settings.normalization)
        return [(value,) for value in self._objective.of(weights, alpha).tolist()]


def normalize(genes: Array, normalization: str) -> Array:
    if normalization == "softmax":
        return np.asarray(softmax(genes, axis=-1))
    return np.asarray(np.abs(genes) / np.abs(genes).sum(axis=-1, keepdims=True))


@contextlib.contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """DEAP draws from the global `random`: borrow it, and give it back as it was."""
    with _GLOBAL_RANDOM:
        state = random.getstate()
        random.seed(seed)
        try:
            yield
        finally:
            random.setstate(state)
