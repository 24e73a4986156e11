"""The course of the tuned search, which `BayCon` and `Exact` share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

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
from baycon_core.explainers._tuned.progress import SearchProgress
from baycon_core.explainers._tuned.proposals import Proposer
from baycon_core.explainers._tuned.refinement import Refiner
from baycon_core.explainers._tuned.surrogate import Surrogate
from baycon_core.explainers._tuned.tree_search import search_trees
from baycon_core.explainers._tuned.variations import n_leaders, variations

USUAL_RESULTS = 120
_MAX_ROUNDS = 40
_AMPLE_ROWS, _LEAST_SHARE = 2500, 0.1
"""Below this budget batches shrink, down to this share, so that there are still enough rounds."""
_ROUNDS_BEFORE_EXAMPLES = 3
"""With nothing found after this many rounds, training rows are tried."""
_FEATURES_TO_LEAVE = 3
"""In the search for an unrelated answer, so many of an earlier one's features are left alone, in turn."""


class TunedSearch(Explainer):
    @dataclass(frozen=True)
    class Options(Explainer.Options):
        max_results: Count | None = USUAL_RESULTS
        n_distinct: Count = 1
        patience: Count = 2
        surrogate: bool = True
        probes: bool = True
        refinement: bool = True
        tree_search: bool = True

    def _prepare(self) -> None:
        self._quantiles = training_quantiles(self._setup.sample)

    def warm_up(self) -> None:
        super().warm_up()
        _load_the_walk()

    def search(self, search: Search, rng: np.random.Generator) -> None:
        wanted = self.options.max_results or USUAL_RESULTS

        @cache
        def probed_surrogate() -> Surrogate:
            surrogate = Surrogate(search, Moves(search.domain, search.prices, self._quantiles))
            if self.options.probes:
                surrogate.probe(rng)
            return surrogate

        for frozen, is_last in _unrelated_searches(search, self.options.n_distinct):
            if self.options.tree_search and search_trees(search, frozen, wanted, rng):
                continue
            surrogate = probed_surrogate()
            _improve(SearchProgress(search, frozen), surrogate, self.options, rng)
            if is_last:
                variations(search, wanted, rng)  # now, since the exchanges may use a budget up
                exchange(SearchProgress(search, frozen), rng)
        variations(search, wanted, rng)

    def select(self, search: Search) -> Array:
        # The best of each set of changed features comes first, so that the cap keeps the variety.
        ranked = search.best_first(search.valid)
        leaders = different_ways(changed(search.rows[ranked], search.x), minimal=False)
        leaders = leaders[: n_leaders(self.options.max_results or len(ranked))]
        return np.concatenate([ranked[leaders], np.delete(ranked, leaders)])


@cache
def _load_the_walk() -> None:
    from baycon_core.explainers._tuned import walker

    walker.load()


def _improve(
    progress: SearchProgress, surrogate: Surrogate, options: TunedSearch.Options, rng: np.random.Generator
) -> None:
    batch_share = max(progress.search.meter.fitted(_AMPLE_ROWS, 1) / _AMPLE_ROWS, _LEAST_SHARE)
    proposer = Proposer(progress, surrogate, batch_share, rng, guided=options.surrogate)
    refiner = Refiner(progress, batch_share, rng)
    stale, examples_tried = 0, False
    for round_number in range(_MAX_ROUNDS):
        if options.refinement:
            refiner.refine()
        progress.update()
        stale = 0 if progress.progressed() else stale + 1
        lost = progress.best is None and (stale or round_number >= _ROUNDS_BEFORE_EXAMPLES)
        if not examples_tried and (lost or (progress.avoids_outliers and round_number >= 1)):
            nearest_examples(progress, batch_share)
            examples_tried, stale = True, 0
            continue
        only_singles = progress.best is not None and progress.largest_size <= 1
        if stale >= (1 if only_singles else options.patience + (progress.best is None)):
            break
        proposer.propose()
    if options.refinement:
        scan(progress, batch_share)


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
        progress = SearchProgress(search, frozen)
        if progress.best is None and next_dearest:
            # Every way needs the feature that was left alone, so the answer's next one takes its place.
            frozen[-1] = next_dearest.pop(0)
        elif progress.best is None or n_left == 0:
            return
        else:
            dearest, *next_dearest = progress.dearest_changes(progress.best)[:_FEATURES_TO_LEAVE]
            frozen.append(dearest)
            n_left -= 1
