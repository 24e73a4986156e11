"""The tuned BayCon: probe, then let a surrogate propose and a refinement shrink, in turns.

docs/reference/tuned-search.md explains each step and gives the formulas.
"""

from __future__ import annotations

import contextlib

import numpy as np

from baycon_core._models.plain.structure import Unreadable
from baycon_core._proofs.engine import prove
from baycon_core._proofs.outcome import Limits
from baycon_core._search.search import Search
from baycon_core.explainers._tuned.rounds import TunedSearch

_STEPS_FOR_LEEWAY, _BYTES_FOR_LEEWAY = 200, 1e9


class BayCon(TunedSearch):
    """The default explainer: a surrogate-guided Bayesian search, not bound to the paper's choices.

    A row's cost is known without the model, so the surrogate learns only the model's response, and
    candidates are chosen by the chance of being valid times the saving in cost. For the method as
    published, use `PaperBayCon`.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`.
    max_near_misses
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

    Examples
    --------
    >>> from baycon_core import Target
    >>> data = np.array([[0, 0], [5, 9], [10, 3]])
    >>> explainer = BayCon(lambda rows: rows[:, 0] >= 7, data, plausibility=None, random_state=0)
    >>> explainer.explain([2, 4], Target.other_class()).describe()
    'raise `0` from 2 to 7'
    """

    version = 6
    default_plausibility = "lof"
    _shortens_answers = True

    def search(self, search: Search, rng: np.random.Generator) -> None:
        self._search_in_rounds(search, rng, exchanges=True)
        if self._setup.leeway:
            _look_past_pockets(search)


def _look_past_pockets(search: Search) -> None:
    """The search only probes overshoots. For a model that is read, a short proof finds better rows."""
    with contextlib.suppress(Unreadable):
        search.oracle.margins()
        known = search.confirmed(search.best_first(search.valid), 1)
        limits = Limits(search.meter.max_seconds, _BYTES_FOR_LEEWAY, _STEPS_FOR_LEEWAY)
        row = prove(
            search.case, search.oracle, float(search.cost[known].min(initial=np.inf)), limits, asks=False
        ).row
        if row is not None:
            search._adopt(row)
