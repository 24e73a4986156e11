"""`BayCon`'s answer, improved until nothing cheaper can exist."""

import dataclasses
from decimal import ROUND_FLOOR, Context

import numpy as np

from baycon_core._models.steadiness import DRAWS_LOTS
from baycon_core._proofs.cheap_rows import count_rows
from baycon_core._proofs.engine import prove
from baycon_core._proofs.outcome import Limits, Outcome
from baycon_core._results.explanation import Explanation
from baycon_core._results.proof import Proof
from baycon_core._search.search import Search
from baycon_core._search.setup import VALUES_FOR_A_PROOF
from baycon_core.explainers._exact.openings import best_opening
from baycon_core.explainers._exact.scope import further_models, scope
from baycon_core.explainers._options import Count, Positive
from baycon_core.explainers._tuned.rounds import TunedSearch

_ROUNDED_DOWN = Context(prec=3, rounding=ROUND_FLOOR)
"""A bound in words must stay true."""
_ROWS_TO_SHOW_CHANCE = 2000


class Exact(TunedSearch):
    """The cheapest counterfactual with a proof, or a proof that there is none: see `Explanation.proof`.

    It takes any model. Tree ensembles, linear and additive models and small ReLU networks are read, also
    behind steps that treat columns apart and under a calibration. Any other is asked about every allowed row,
    cheapest first, which ends in a proof where those are few.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`.
    plausibility, max_results, max_near_misses
        As for `Explainer`. The first two default to no filter and 10. Only the best answer is proved.
    n_distinct, patience, surrogate, probes, refinement, tree_search
        As for `BayCon`, which gives the answer to start from.
    usual_seconds
        The time for a row if `explain` is given no `max_seconds` (60). After it, the proof is a bound.
    max_megabytes
        The memory for the leaves that one row can reach (1,000). Past it, the proof is a bound.
    openings
        Whether to look for the constraint whose release would give a row without recourse a way (True).

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from baycon_core import Target
    >>> X = np.array([[0, 0], [4, 9], [10, 3]])
    >>> explanation = Exact(DecisionTreeClassifier().fit(X, [0, 0, 1]), X).explain([2, 4], Target.label(1))
    >>> explanation.describe(), str(explanation.proof)
    ('raise `0` from 2 to 8', 'Proved: no cheaper change exists.')
    """

    version = 10
    _shortens_answers = True
    _most_values = VALUES_FOR_A_PROOF

    @dataclasses.dataclass(frozen=True)
    class Options(TunedSearch.Options):
        max_results: Count | None = 10
        usual_seconds: Positive = 60.0
        max_megabytes: Positive = 1000.0
        openings: bool = True

    def _prepare(self) -> None:
        super()._prepare()
        black_boxes = self._setup.black_box, *self._setup.must_hold
        self._draws_lots = any(black_box.draws_lots(_ROWS_TO_SHOW_CHANCE) for black_box in black_boxes)

    def _answer(self, search: Search) -> Explanation:
        meter = search.meter
        if self._draws_lots:
            searched = super()._answer(search)
            statement = f"Nothing is proved: {DRAWS_LOTS}."
            proof = Proof("bound", 0.0, "No row is covered.", statement, reason=DRAWS_LOTS)
            return dataclasses.replace(searched, reason=f"{searched.reason} {proof}", proof=proof)
        if search.valid[0]:
            covered = "The model gives the row its target as it is. No further model is asked about it."
            proof = Proof("optimal", 0.0, covered, "No change is needed.")
            return dataclasses.replace(self._conclude(search), proof=proof)
        seconds = meter.max_seconds if np.isfinite(meter.max_seconds) else self.options.usual_seconds
        limits = Limits(seconds, 1e6 * self.options.max_megabytes)
        # A budget that is enough to ask about every row goes to the proof, and the search gets what is left.
        proves_first = count_rows(search.domain) <= meter.rows_left < np.inf
        if not proves_first:
            self._run(search)
        # The cost to beat must be that of a row which the model itself accepts, and not only its form.
        known = search.confirmed(search.best_first(search.valid), self.options.max_results)
        outcome = prove(search.case, search.oracle, float(search.cost[known].min(initial=np.inf)), limits)
        timed_out = outcome.reason is not None and meter.seconds >= seconds
        if outcome.row is not None:
            search._adopt(outcome.row)
        if proves_first and outcome.lower_bound < np.inf:
            self._run(search)
        explanation = self._conclude(search)
        proof = self._in_words(search, outcome, limits)
        reason = f"{explanation.reason} {proof}"
        if proof.kind == "infeasible":
            verdict = f"There is no way to get {explanation.target}{self._also_holds}."
            reason = f"{verdict} {proof} {proof.opening or ''}".rstrip()
        stats = dataclasses.replace(explanation.stats, timed_out=timed_out, seconds=meter.seconds)
        stats = dataclasses.replace(stats, model_rows=meter.rows, model_calls=meter.calls)
        return dataclasses.replace(explanation, reason=reason, proof=proof, stats=stats)

    @property
    def _also_holds(self) -> str:
        """The clause that names any leeway and further models in a claim."""
        leeway = f" with a leeway of {self._setup.leeway:g}" if self._setup.leeway else ""
        return leeway + (
            f" that also holds under {further_models(self._setup)}" if self._setup.must_hold else ""
        )

    def _leeway_is_proved(self, search: Search) -> bool:
        best = search.confirmed(search.best_first(search.valid), 1)
        if (leeway := search._leeway) is None or not len(best):
            return True
        return leeway.failure(search.rows[best[0]]) is None and leeway.is_proved

    def _in_words(self, search: Search, outcome: Outcome, limits: Limits) -> Proof:
        case, bound = search.case, outcome.lower_bound
        covered = scope(self._setup, case, outcome)
        if outcome.reason is not None:
            least = float(_ROUNDED_DOWN.create_decimal(repr(float(bound))))
            statement = (
                f"Proved only that no change{self._also_holds} costs less than {least:g}: {outcome.reason}."
            )
            return Proof("bound", bound, covered, statement, reason=outcome.reason)
        if bound < np.inf:
            statement = f"Proved: no cheaper change exists{self._also_holds}."
            if not self._leeway_is_proved(search):
                statement += " That this one has the leeway was only tested."
            return Proof("optimal", bound, covered, statement)
        opening = best_opening(case, search.oracle, limits) if self.options.openings else None
        under_all = " under all the models" if self._setup.must_hold else ""
        with_leeway = " with that leeway" if self._setup.leeway else ""
        statement = f"Proved: no allowed change reaches the target{under_all}{with_leeway}."
        return Proof("infeasible", np.inf, covered, statement, opening)
