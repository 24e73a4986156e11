"""The tuned BayCon: probe, then let a surrogate propose and a refinement shrink, in turns.

docs/reference/tuned-search.md explains each step and gives the formulas.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import ClassVar

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._results.explanation import different_ways
from baycon_core._search.search import Search
from baycon_core.explainers._base import Explainer
from baycon_core.explainers._options import Count
from baycon_core.explainers._tuned.examples import nearest_examples
from baycon_core.explainers._tuned.exchanges import exchange
from baycon_core.explainers._tuned.landmarks import scan
from baycon_core.explainers._tuned.moves import Moves, training_quantiles
from baycon_core.explainers._tuned.proposals import Proposer
from baycon_core.explainers._tuned.refinement import Refiner
from baycon_core.explainers._tuned.standings import Standings
from baycon_core.explainers._tuned.surrogate import Surrogate
from baycon_core.explainers._tuned.tree_search import load_the_walk, search_trees
from baycon_core.explainers._tuned.variations import variations

_MAX_ROUNDS = 40
_AMPLE_ROWS, _LEAST_SHARE = 2500, 0.1
"""Below this budget batches shrink, down to this share, so that there are still enough rounds."""
_ROUNDS_BEFORE_EXAMPLES = 3
"""With nothing found after this many rounds, training rows are tried."""
_FEATURES_TO_LEAVE = 3
"""In the search for an unrelated answer, so many of an earlier one's features are left alone, in turn."""
_RESULTS_PER_LEADER = 4
"""One result in this many is kept for the best row of another set of features."""


class BayCon(Explainer):
    """The default explainer: a surrogate-guided Bayesian search, not bound to the paper's choices.

    A row's cost is known without the model, so the surrogate learns only the model's response, and
    candidates are chosen by the chance of being valid times the saving in cost. For the method as
    published, use `PaperBayCon`.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, random_state, max_near_misses
        As for `Explainer`.
    plausibility, max_results
        As for `Explainer`. The defaults are `"lof"` and 120.
    n_distinct
        Searches to run (1). Each leaves alone one feature of every earlier search's best answer, so the
        answers are unrelated.
    patience
        Rounds without progress before a search with several changes stops (2).
    tree_search, surrogate, probes, refinement
        False switches that part off, for an ablation.
    enumeration
        Has no effect. It is accepted so that older programs still run.

    Examples
    --------
    >>> from baycon_core import Target
    >>> data = np.array([[0, 0], [5, 9], [10, 3]])
    >>> explainer = BayCon(lambda rows: rows[:, 0] >= 7, data, plausibility=None, random_state=0)
    >>> explainer.explain([2, 4], Target.other_class()).describe()
    'raise `0` from 2 to 7'
    """

    version = 6
    default_plausibility: ClassVar[str | None] = "lof"
    _spends_its_budget: ClassVar[bool] = True
    _shortens_answers = True

    @dataclass(frozen=True)
    class Options(Explainer.Options):
        max_results: Count | None = 120
        n_distinct: Count = 1
        patience: Count = 2
        surrogate: bool = True
        probes: bool = True
        refinement: bool = True
        enumeration: bool = True
        tree_search: bool = field(default=True, kw_only=True)

    @cached_property
    def _quantiles(self) -> Array:
        return training_quantiles(self._setup.sample)

    def warm_up(self) -> None:
        super().warm_up()
        if self.options.tree_search and self._setup.is_read:
            load_the_walk()

    def search(self, search: Search, rng: np.random.Generator) -> None:
        wanted = self.options.max_results or BayCon.Options.max_results or 0
        surrogate = cache(partial(self._probed_surrogate, search, rng))
        for frozen, is_last in _unrelated_searches(search, self.options.n_distinct):
            if self.options.tree_search and search_trees(search, frozen, wanted, rng):
                continue
            probed = surrogate()
            batch_share = float(np.clip(search.meter.max_rows / _AMPLE_ROWS, _LEAST_SHARE, 1))
            self._improve(Standings(search, frozen), probed, batch_share, rng)
            if self._spends_its_budget and np.isfinite(search.meter.max_rows) and is_last:
                variations(search, wanted, rng)  # now, since the exchanges may use the budget up
                exchange(Standings(search, frozen), rng)
        variations(search, wanted, rng)

    def _probed_surrogate(self, search: Search, rng: np.random.Generator) -> Surrogate:
        surrogate = Surrogate(search, Moves(search.domain, search.prices, self._quantiles))
        if self.options.probes:
            surrogate.probe(rng)
        return surrogate

    def _improve(
        self, standings: Standings, surrogate: Surrogate, batch_share: float, rng: np.random.Generator
    ) -> None:
        proposer = Proposer(standings, surrogate, batch_share, rng, guided=self.options.surrogate)
        refiner = Refiner(standings, batch_share, rng)
        stale, examples_tried = 0, False
        for round_number in range(_MAX_ROUNDS):
            if self.options.refinement:
                refiner.refine()
            standings.update()
            stale = 0 if standings.progressed() else stale + 1
            lost = standings.best is None and (stale or round_number >= _ROUNDS_BEFORE_EXAMPLES)
            if not examples_tried and (lost or (standings.avoids_outliers and round_number >= 1)):
                nearest_examples(standings, batch_share)
                examples_tried, stale = True, 0
                continue
            only_singles = standings.best is not None and standings.largest_size <= 1
            if stale >= (1 if only_singles else self.options.patience + (standings.best is None)):
                break
            proposer.propose()
        if self.options.refinement:
            scan(standings, batch_share)

    def select(self, search: Search) -> Array:
        # The best of each set of changed features comes first, so that the cap keeps the variety.
        ranked = search.best_first(search.valid)
        n_leaders = (self.options.max_results or len(ranked)) // _RESULTS_PER_LEADER + 1
        leaders = different_ways(changed(search.rows[ranked], search.x), minimal=False)[:n_leaders]
        return np.concatenate([ranked[leaders], np.delete(ranked, leaders)])


def _unrelated_searches(search: Search, n_searches: int) -> Iterator[tuple[list[int], bool]]:
    """For each search in turn: the features that it must leave alone, and whether it is the last.

    Each leaves alone the dearest change of every earlier search's best answer. So the caller must finish one
    search before it takes the next.
    """
    frozen: list[int] = []
    next_dearest: list[int] = []
    n_left = n_searches - 1
    while len(frozen) < len(search.domain.free) or not frozen:
        yield frozen, n_left == 0
        if n_searches == 1:
            return
        standings = Standings(search, frozen)
        if standings.best is None and next_dearest:
            # Every way needs the feature that was left alone, so the answer's next one takes its place.
            frozen[-1] = next_dearest.pop(0)
        elif standings.best is None or n_left == 0:
            return
        else:
            dearest, *next_dearest = standings.dearest_changes(standings.best)[:_FEATURES_TO_LEAVE]
            frozen.append(dearest)
            n_left -= 1
