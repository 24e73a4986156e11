"""BayCon as its paper prints it or as its authors' program runs it, and the same without the surrogate."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from baycon_core._common import Array, InputError
from baycon_core._search.search import Search
from baycon_core.explainers._base import Explainer
from baycon_core.explainers._options import Amount, Count, CountOrZero
from baycon_core.explainers._paper.program import PROGRAM_XI, program_search
from baycon_core.explainers._paper.sampler import Sampler
from baycon_core.explainers._paper.surrogate import expected_gains

_ENOUGH_CANDIDATES = 100
_BUDGET_SHARE_OF_POOL = 0.25
_PRINTED_ONLY = (
    "xi",
    "n_initial",
    "n_best",
    "n_neighbours",
    "n_random",
    "width",
    "inward_share",
    "inward_width",
)


class PaperBayCon(Explainer):
    """Algorithm 1 of Romashov et al., *BayCon: Model-agnostic Bayesian Counterfactual Generator* (2022).

    For the best counterfactuals, use `BayCon`. docs/reference/reproduction.md gives each variant's match to
    the authors' output.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`.
    plausibility, max_results, max_near_misses
        As for `Explainer`. The defaults are the paper's filter, `"lof_raw"`, and no caps.
    variant
        `"printed"` (the default) is the algorithm of the paper's text. `"program"` is the search of the
        authors' program, from which the paper's tables come. It fixes `xi`, the numbers of sampled rows and
        the widths as that program does, so those options are for `"printed"` alone.
    max_iterations, patience
        The search ends after so many rounds (100), or so many without gain (10) once 100 rows score above 0.
    n_trees, xi
        The surrogate's trees (20), and the ξ of the expected improvement (0.01).
    n_initial
        Rows sampled around the explained row at the start (800).
    n_best, n_neighbours, n_random
        Each round samples around so many of the best rows (20), so many neighbours (160), and so many
        uniform rows (500).
    batch_size
        Of those, the rows that the model is asked about in a round (20).
    width
        The deviation of a sampled number, as a share of its range (0.1).
    inward_share, inward_width
        The share of neighbours that lie between a good row and the explained one (1, as in the authors'
        program), and their deviation as a share of that stretch (0.2).
    """

    version = 2
    default_plausibility = "lof_raw"
    _shortens_answers = True

    @dataclass(frozen=True)
    class Options(Explainer.Options):
        max_near_misses: CountOrZero | None = None
        max_iterations: Count = 100
        xi: Amount = 0.01
        n_trees: Count = 20
        n_initial: Count = 800
        n_best: Count = 20
        n_neighbours: Count = 160
        n_random: Count = 500
        batch_size: Count = 20
        width: Amount = 0.1
        patience: Count = 10
        inward_share: Amount = 1.0
        inward_width: Amount = 0.2
        variant: Literal["printed", "program"] = "printed"

        def __post_init__(self) -> None:
            for name in _PRINTED_ONLY:
                if self.variant == "program" and getattr(self, name) != getattr(type(self), name):
                    raise InputError(f"The authors' program fixes {name}; it is for variant='printed' alone.")

    def search(self, search: Search, rng: np.random.Generator) -> None:
        options = self.options
        budget = search.meter.max_rows
        kept_for_pool = _BUDGET_SHARE_OF_POOL * budget if np.isfinite(budget) else 0
        if options.variant == "printed":
            self._printed_search(search, kept_for_pool, rng)
        elif len(search.domain.free):
            program_search(
                search,
                partial(self.rank, search, rng=rng),
                max_iterations=options.max_iterations,
                patience=options.patience,
                batch_size=options.batch_size,
                rows_kept_for_pool=kept_for_pool,
                rng=rng,
            )

    def _printed_search(self, search: Search, kept_for_pool: float, rng: np.random.Generator) -> None:
        options = self.options
        sampler = Sampler(search.domain, options.width, options.inward_width, rng)
        n_initial = int(min(options.n_initial, search.meter.rows_left / 4 + 1))
        search.ask(sampler.neighbourhood(search.x[None], n_initial))
        promising = [search.rows[:0]]
        stale = 0
        for _ in range(options.max_iterations):
            score = search.score()
            best = np.argsort(-score, kind="stable")[: options.n_best]
            best_score, best = score[best[0]], best[score[best] > 0]

            neighbours = sampler.around(search.rows[best], options.n_neighbours, options.inward_share)
            promising.append(neighbours)
            max_changed = max(int((1 - best_score) * len(search.x)), 1)  # more cannot beat the best
            candidates = search.unseen(np.vstack([neighbours, sampler.random(options.n_random, max_changed)]))
            candidates = candidates[search.closeness_of(candidates) > best_score]
            if len(candidates) > options.batch_size:
                candidates = candidates[self.rank(search, candidates, rng)[: options.batch_size]]
            search.ask(candidates)

            stale = 0 if search.score().max() > best_score else stale + 1
            settled = stale >= options.patience and (score > 0).sum() >= _ENOUGH_CANDIDATES
            if settled or search.meter.rows_left <= kept_for_pool:
                break
        search.ask(np.vstack(promising[::-1]))

    def rank(self, search: Search, candidates: Array, rng: np.random.Generator) -> Array:
        """Fit the surrogate to all known scores, and order the candidates by expected improvement."""
        xi = self.options.xi if self.options.variant == "printed" else PROGRAM_XI
        gain = expected_gains(search, candidates, self.options.n_trees, xi, rng)
        return np.lexsort((rng.random(len(gain)), -gain))


class RandomSearch(PaperBayCon):
    """The paper's search with candidates picked at random, which shows what the surrogate is worth.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`.
    plausibility, max_results, max_near_misses
        As for `PaperBayCon`.
    variant, max_iterations, patience, n_initial, n_best, n_neighbours, n_random, batch_size
        As for `PaperBayCon`.
    width, inward_share, inward_width
        As for `PaperBayCon`.
    n_trees, xi
        Without effect, as there is no surrogate.
    """

    def rank(self, search: Search, candidates: Array, rng: np.random.Generator) -> Array:
        return rng.permutation(len(candidates))
