"""MOC, the baseline of the BayCon paper."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from baycon_core._common import Array
from baycon_core._search.search import Search
from baycon_core.explainers._base import Explainer
from baycon_core.explainers._moc import benchmark_2020, r_package
from baycon_core.explainers._moc.selection import Objectives, non_dominated
from baycon_core.explainers._options import Count


class MOC(Explainer):
    """NSGA-II as in Dandl et al., *Multi-Objective Counterfactual Explanations* (PPSN 2020).

    It minimises the distance to the target, the Gower distance, the number of changes and the distance
    to the nearest training row, and returns the valid rows among the non-dominated ones that it met.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`.
    plausibility, max_results, max_near_misses
        As for `Explainer`. The first two default to no filter and all results.
    population_size, n_generations
        The size of the genetic search: 20 and 175.
    operators
        `"r_package"`, as in the authors' R package `counterfactuals` 1.0.0, or `"benchmark_2020"`, as in
        their paper's benchmark, which is the MOC that the BayCon paper ran.
    """

    version = 4
    _shortens_answers = True

    @dataclass(frozen=True)
    class Options(Explainer.Options):
        population_size: Count = 20
        n_generations: Count = 175
        operators: Literal["r_package", "benchmark_2020"] = "r_package"

    @cached_property
    def _deviations(self) -> Array:
        return np.asarray(pd.DataFrame(self._setup.sample).std().fillna(0))

    def search(self, search: Search, rng: np.random.Generator) -> None:
        operators = r_package if self.options.operators == "r_package" else benchmark_2020
        operators.evolve(
            search, self.options.population_size, self.options.n_generations, self._deviations, rng
        )

    def select(self, search: Search) -> Array:
        # A row that misses the target never dominates one that meets it, so only valid rows compete.
        valid = search.best_first(search.valid)
        return np.asarray(valid[non_dominated(Objectives(search).of(valid))])
