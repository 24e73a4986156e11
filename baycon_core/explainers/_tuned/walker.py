"""Runs the compiled walk for a row, over any values of its features."""

from typing import NamedTuple

import numpy as np

from baycon_core._common import Array
from baycon_core._models.plain.trees import Trees
from baycon_core._search.case import Case
from baycon_core.explainers._tuned.lookahead import CandidateValues, MarginModel
from baycon_core.explainers._tuned.walk import ALL, BestRows, WalkObjective, walk

_KEPT_WAYS = 16
_N_DRAWS = 1021
"""A prime, so that the draws do not repeat in step with the features."""
_MAX_WORK = 4e7
_WORK_A_SECOND = 5e7


class Choices(NamedTuple):
    """The values that one row may take: `codes`, `features` and `effects` have an entry a place.

    `CandidateValues` describes the order and the rest.
    """

    codes: Array
    features: Array
    effects: Array
    starts: Array
    lasts: Array
    original_positions: Array


class Walker:
    """For rows with one kind of cost. `WalkObjective` describes `models` and `patience`."""

    def __init__(self, case: Case, sums: MarginModel, models: Array, patience: Array, seconds: float) -> None:
        self._sums, self._models, self._patience = sums, models, patience
        n_changed = np.arange(len(patience))
        self._fixed_costs = np.asarray(case.prices.total(0, n_changed), float)
        self._costs_of_effort = case.prices.total(1, n_changed) - self._fixed_costs
        self._max_work = min(_MAX_WORK, _WORK_A_SECOND * seconds)

    def run(self, case: Case, choices: Choices, rng: np.random.Generator) -> tuple[Array, Array]:
        """The ways that it finds, cheapest first; and the nearest miss."""
        codes, originals = choices.codes, choices.original_positions
        cells = np.empty(len(codes), np.int64)
        after_cuts = np.empty(len(self._sums.trees.cuts), np.int64)
        terms = case.prices.terms(codes, choices.features)
        places = CandidateValues(
            choices.starts, choices.lasts, originals, cells, terms, choices.effects, after_cuts
        )
        fixed_costs = self._fixed_costs[: case.domain.max_changed + 1]
        aim = WalkObjective(self._models, fixed_costs, self._costs_of_effort, self._patience, self._max_work)
        no_rows = np.zeros((_KEPT_WAYS, len(originals)), np.int64)
        no_sets = np.zeros(_KEPT_WAYS, np.int64)
        ways = BestRows(no_rows, no_sets, np.full(_KEPT_WAYS, np.inf), originals.copy())
        walk(self._sums, places, codes, aim, rng.random(_N_DRAWS), ways)
        found = ways.costs.argsort(kind="stable")[: np.count_nonzero(ways.costs < np.inf)]
        return codes[ways.rows[found]], codes[ways.nearest]


def load() -> None:
    """Compile or load the walk, by a run over one value."""
    zero, no_cost = np.zeros(1, np.int64), np.zeros(2)
    sums = MarginModel(Trees.none(1), np.zeros(1), np.empty((0, 1, 1)), np.empty((0, 2), int))
    places = CandidateValues(np.arange(2), zero, zero, zero.copy(), np.zeros(1), np.zeros((1, 1)), zero[:0])
    aim = WalkObjective(np.array([[0, 1, ALL]]), no_cost, no_cost, np.zeros(2, np.int64), 0.0)
    ways = BestRows(np.zeros((1, 1), np.int64), zero, np.zeros(1), zero.copy())
    walk(sums, places, np.zeros(1), aim, np.zeros(1), ways)
