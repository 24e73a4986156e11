"""The tuned BayCon: probe, then let a surrogate propose and a refinement shrink, in turns.

docs/reference/tuned-search.md explains each step.
"""

import contextlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from baycon_core._common import Array
from baycon_core._models.plain.structure import Unreadable
from baycon_core._proofs.engine import prove
from baycon_core._proofs.outcome import Limits
from baycon_core._results.explanation import Explanation
from baycon_core._search.block import alike
from baycon_core._search.case import Case
from baycon_core._search.search import Search
from baycon_core.explainers._base import Budget
from baycon_core.explainers._tuned.at_once import explain_block
from baycon_core.explainers._tuned.detours import usual_values
from baycon_core.explainers._tuned.rounds import USUAL_RESULTS, TunedSearch

_STEPS_FOR_LEEWAY, _BYTES_FOR_LEEWAY = 200, 1e9
_CELLS_A_BLOCK = 4096


class BayCon(TunedSearch):
    """The default explainer: a surrogate-guided Bayesian search, not bound to the paper's choices.

    A row's cost is known without the model, so the surrogate learns only the model's response, and
    candidates are chosen by the chance of being valid times the saving in cost. For the method as
    published, use `PaperBayCon`.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`.
    plausibility, max_results, max_near_misses
        As for `Explainer`. The first two default to `"lof"` and 120.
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

    version = 7
    default_plausibility = "lof"
    _shortens_answers = True

    def search(self, search: Search, rng: np.random.Generator) -> None:
        super().search(search, rng)
        if self._setup.leeway:
            _look_past_pockets(search)

    @cached_property
    def _usual_values(self) -> tuple[Array, Array]:
        return usual_values(self._setup.sample, self._setup.space.categorical)

    def _at_once(self, cases: Sequence[Case], budget: Budget) -> dict[int, Explanation]:
        options, setup = self.options, self._setup
        is_as_shipped = type(self).search is BayCon.search and type(self).select is BayCon.select
        is_plain = options.tree_search and options.n_distinct == 1 and not setup.leeway
        if not (is_as_shipped and is_plain) or setup.space.derived.any():
            return {}
        size = max(_CELLS_A_BLOCK // len(setup.space), 1)
        wanted = options.max_results or USUAL_RESULTS
        explanations: dict[int, Explanation] = {}
        try:
            for group in alike(cases):
                for positions in (group[start : start + size] for start in range(0, len(group), size)):
                    block = [cases[i] for i in positions]
                    rngs = list(map(self._rng, block))
                    settled = explain_block(
                        block, rngs, wanted, options.max_results, self._usual_values, *budget
                    )
                    explanations |= {positions[i]: one for i, one in settled.items()}
        except Exception:  # halves are tried, until the row at fault is alone. Its search then says why.
            if not (half := len(cases) // 2):
                return {}
            later = self._at_once(cases[half:], budget)
            return self._at_once(cases[:half], budget) | {half + i: one for i, one in later.items()}
        return explanations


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
