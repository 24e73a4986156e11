"""The simplest baseline: the nearest training row that meets the target."""

from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array
from baycon_core._search.search import Search
from baycon_core.explainers._base import Explainer
from baycon_core.explainers._options import Count

_FIRST_BATCH = 32


class NearestExample(Explainer):
    """Asks about training rows by rising Gower distance, until one meets the target.

    Under constraints each training row is first rounded into them, so that immutable features keep the
    explained row's values. A row that then changes too many features is skipped.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`.
    plausibility, max_results, max_near_misses
        As for `Explainer`. The first two default to no filter and 1.
    """

    @dataclass(frozen=True)
    class Options(Explainer.Options):
        max_results: Count | None = 1

    def search(self, search: Search, rng: np.random.Generator) -> None:
        rows = search.domain.nearest(search.training_rows)
        rows = rows[search.domain.within_cap(rows)]
        rows = rows[
            np.lexsort((search.distance.uncapped(rows, search.x), search.distance.between(rows, search.x)))
        ]
        ask_in_turn(search, rows, self.options.max_results)

    def select(self, search: Search) -> Array:
        valid = np.flatnonzero(search.valid)
        return valid[np.lexsort((search.size[valid], search.gower[valid]))]


def ask_in_turn(search: Search, rows: Array, n_wanted: int | None) -> None:
    """Ask about the rows in their order and in growing batches, until enough are plausible answers."""
    n_wanted = n_wanted or len(rows)
    size = _FIRST_BATCH
    while len(rows) and len(search.plausible(np.flatnonzero(search.valid), n_wanted)) < n_wanted:
        search.ask(rows[:size])
        rows = rows[size:]
        size *= 2
