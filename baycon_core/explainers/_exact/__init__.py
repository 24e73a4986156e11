"""`BayCon`'s answer, improved until nothing cheaper can exist. docs/proofs.md explains how."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator

import numpy as np

from baycon_core._common import InputError
from baycon_core._models.plain.structure import Unreadable
from baycon_core._proofs.incumbent import Incumbent
from baycon_core._proofs.solver import Shown, best_cost, make_task, solve
from baycon_core._results.explanation import Explanation
from baycon_core._results.proof import Proof
from baycon_core._search.search import Search
from baycon_core.explainers._exact.openings import best_opening
from baycon_core.explainers._exact.scope import how_many, scope
from baycon_core.explainers._options import Count, Positive
from baycon_core.explainers._tuned import BayCon

_SAME_COST = 1e-9


class Exact(BayCon):
    """The cheapest counterfactual with a proof, or a proof that there is none: see `Explanation.proof`.

    It reads tree ensembles (scikit-learn, XRF, XGBoost, LightGBM, CatBoost) and linear models, also behind
    scalers, imputers and encoders. Any other model is an `InputError`.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, random_state, max_near_misses
        As for `Explainer`.
    plausibility, max_results
        As for `Explainer`. The defaults are no filter and 10. Only the best answer is proved.
    n_distinct, patience, surrogate, probes, refinement, enumeration
        As for `BayCon`, which gives the answer to start from. The last is off, as the proof takes its place.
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

    version = 2
    default_plausibility = None

    @dataclasses.dataclass(frozen=True)
    class Options(BayCon.Options):
        max_results: Count | None = 10
        enumeration: bool = False
        usual_seconds: Positive = 60.0
        max_megabytes: Positive = 1000.0
        openings: bool = True

    def _prepare(self) -> None:
        with _naming_baycon():
            for black_box in (self._problem.black_box, *self._problem.must_hold):
                black_box.reader.form(self._problem.space)

    def _answer(self, search: Search) -> Explanation:
        if search.valid[0]:
            proof = Proof("optimal", 0.0, scope(search, False), "No change is needed.")
            return dataclasses.replace(self._conclude(search), proof=proof)
        with _naming_baycon():
            task = make_task(search, search.domain)
        self._run(search)
        self._drop_unconfirmed(search)
        limit = (
            search.meter.max_seconds if np.isfinite(search.meter.max_seconds) else self.options.usual_seconds
        )
        incumbent = Incumbent(search.question, best_cost(search), limit)
        shown = solve(task, incumbent, 1e6 * self.options.max_megabytes)
        search.meter.timed_out = incumbent.seconds_left <= 0
        if incumbent.row is not None and search.domain.permits(incumbent.row[None])[0]:
            search._adopt(incumbent.row[None])
        explanation = self._conclude(search)
        proof = self._proof(search, explanation, shown, limit)
        reason = f"{explanation.reason} {proof}"
        if proof.kind == "infeasible":
            reason = f"There is no way to get {explanation.target}. {proof} {proof.opening or ''}".rstrip()
        stats = dataclasses.replace(
            explanation.stats,
            seconds=search.meter.seconds,
            timed_out=explanation.stats.timed_out and proof.kind == "bound",
        )
        return dataclasses.replace(explanation, reason=reason, proof=proof, stats=stats)

    def _drop_unconfirmed(self, search: Search) -> None:
        """The cost to beat must be that of a row which the model itself accepts, and not only its
        fast path.
        """
        doubtful = not search.problem.black_box.fast_path_is_exact or search.problem.must_hold
        if doubtful and len(valid := np.flatnonzero(search.valid)):
            search.valid[valid] = search.question.confirm(search.rows[valid]).met

    def _proof(self, search: Search, explanation: Explanation, shown: Shown, deadline: float) -> Proof:
        covered, bound = scope(search, shown.skipped_ties), shown.lower_bound
        cost = float(explanation.scores.cost.min()) if len(explanation.scores) else np.inf
        if bound == cost == np.inf:
            opening = (
                best_opening(search, deadline, 1e6 * self.options.max_megabytes)
                if self.options.openings
                else None
            )
            statement = f"Proved: no change of {how_many(search.domain)} these features reaches the target."
            return Proof("infeasible", np.inf, covered, statement, opening)
        if bound >= cost - _SAME_COST:
            return Proof("optimal", cost, covered, "Proved: no cheaper change exists.")
        why = "a function or the outlier filter refuses the cheapest row, and those cannot be read"
        if search.meter.timed_out:
            why = f"the {deadline:g} seconds ran out"
        elif shown.out_of_memory:
            why = "the model's leaves need more than max_megabytes"
        elif search.problem.outlier_filter is None and not (
            search.problem.constraints.rules or search.problem.constraints.formulas
        ):
            why = "the problem is too large"
        # Rounded down, so that the words stay true.
        digits = 2 - int(np.floor(np.log10(bound))) if bound > 0 else 0
        return Proof(
            "bound",
            bound,
            covered,
            f"Proved only that no change costs less than {np.floor(bound * 10**digits) / 10**digits:g}: "
            f"{why}.",
        )


@contextlib.contextmanager
def _naming_baycon() -> Iterator[None]:
    try:
        yield
    except Unreadable as reason:
        raise InputError(
            f"Exact cannot read this model: {reason}. BayCon explains any model, without a proof."
        ) from None
