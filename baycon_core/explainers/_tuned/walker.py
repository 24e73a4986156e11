"""Runs the compiled walk for one search, over any values of its features."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._search.search import Search
from baycon_core.explainers._tuned.lookahead import CandidateValues, MarginModel, locate
from baycon_core.explainers._tuned.walk import BestRows, WalkObjective, walk

_KEPT_WAYS = 16
_N_DRAWS = 1021
"""A prime, so that the draws do not repeat in step with the features."""
_MAX_WORK = 4e7
_WORK_A_SECOND = 5e7


class Walker:
    """`effect_of` gives values × margins for a feature, or None if it has no linear effect."""

    def __init__(
        self,
        search: Search,
        sums: MarginModel,
        models: Array,
        effect_of: Callable[[int, Array], Array | None],
        rng: np.random.Generator,
    ) -> None:
        self._search = search
        self._sums = sums
        self._effect_of = effect_of
        self._rng = rng
        n_changed = np.arange(search.domain.max_changed + 1)
        fixed_costs = np.asarray(search.prices.total(0, n_changed), float)
        costs_of_effort = search.prices.total(1, n_changed) - fixed_costs
        max_work = min(_MAX_WORK, _WORK_A_SECOND * search.meter.max_seconds)
        self._aim = WalkObjective(models, fixed_costs, costs_of_effort, n_changed, max_work)

    def run(self, values: dict[int, Array], starts: Array, patience: Array) -> tuple[Array, Array]:
        """The ways that walks from these rows find, cheapest first; and the nearest miss of the last walk."""
        x = self._search.x
        features = np.repeat([*range(len(x)), *values], [*[1] * len(x), *map(len, values.values())])
        codes = np.concatenate([x, *values.values()])
        order = np.lexsort((np.where(np.isnan(codes), -np.inf, codes), features))
        features, codes = features[order], codes[order]
        places = self._places(features, codes, np.flatnonzero(order < len(x)))
        no_rows = np.zeros((_KEPT_WAYS, len(x)), np.int64)
        ways = BestRows(
            no_rows,
            np.zeros(_KEPT_WAYS, np.int64),
            np.full(_KEPT_WAYS, np.inf),
            places.original_positions.copy(),
        )
        aim = self._aim._replace(patience=patience)
        for start in starts:
            row = places.original_positions.copy()
            for i in np.flatnonzero(changed(start, x)).tolist():
                row[i] = np.flatnonzero((features == i) & (codes == start[i]))[0]
            walk(self._sums, places, aim, row, self._rng.random(_N_DRAWS), ways)
        found = np.argsort(ways.costs, kind="stable")[: np.isfinite(ways.costs).sum()]
        return codes[ways.rows[found]], codes[ways.nearest]

    def _places(self, features: Array, codes: Array, original_positions: Array) -> CandidateValues:
        starts = np.searchsorted(features, np.arange(len(original_positions) + 1))
        effects = np.zeros((len(codes), len(self._sums.base)))
        for i, own in enumerate(map(slice, starts[:-1].tolist(), starts[1:].tolist())):
            if (effect := self._effect_of(i, codes[own])) is not None:
                effects[own] = effect
        trees, terms = self._sums.trees, self._search.prices.terms(codes, features)
        places = CandidateValues(
            starts,
            original_positions,
            np.empty(len(codes), np.int64),
            terms,
            effects,
            np.empty(len(trees.cuts), np.int64),
        )
        locate(trees, places, codes)
        return places
