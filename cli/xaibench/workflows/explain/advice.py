"""A few different answers for each explained row."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import joblib
import pandas as pd

from baycon_core import Explainer, Explanation, Target, WorkingValues
from xaibench.errors import is_bad_input
from xaibench.workflows.applicants import Applicants
from xaibench.workflows.model_quality import predictions
from xaibench.workflows.recourse import Recourse, SearchRequest


@dataclass(frozen=True)
class Advice:
    row: int
    row_id: str | None
    name: str
    explanation: Explanation
    answers: dict[int, WorkingValues | None]
    """Positions among the counterfactuals; for a single change, with the values that work."""
    reasons: pd.DataFrame | None
    """Why the row misses the target, with each feature's `label` too. None under a budget of model rows."""


@dataclass(frozen=True)
class NoDecision:
    """A row that has no values, or that the model refuses."""

    row: int
    row_id: str | None
    name: str
    reason: str


def advise(recourse: Recourse, n_answers: int, n_jobs: int) -> list[Advice | NoDecision]:
    """The advice, in the order of the rows. Bad input in one row costs the others nothing."""
    applicants = recourse.applicants
    results: dict[int, Advice | NoDecision] = {
        row: NoDecision(*_identity(applicants, row), reason) for row, reason in applicants.unusable.items()
    }
    # Each worker's rows are dealt in turn, so that the shares are even.
    shares = [
        (rows[start::n_jobs], target)
        for target, rows in _by_target(recourse).items()
        for start in range(min(n_jobs, len(rows)))
    ]
    advise_share = partial(
        _advise_share, recourse.explainer, recourse.search, applicants, recourse.labels, n_answers
    )
    for share in joblib.Parallel(n_jobs)(joblib.delayed(advise_share)(*share) for share in shares):
        results |= {result.row: result for result in share}
    return [results[row] for row in applicants.X.index]


def _identity(applicants: Applicants, row: int) -> tuple[int, str | None, str]:
    return row, None if applicants.ids is None else applicants.ids[row], applicants.name(row)


def _by_target(recourse: Recourse) -> dict[Target, pd.DataFrame]:
    rows, wanted = recourse.applicants.usable, recourse.target
    if isinstance(wanted, Target):
        return {wanted: rows}
    if rows.empty:
        return {}
    is_below = predictions(recourse.explained.model, rows) <= wanted
    return {Target.at_least(wanted): rows[is_below], Target.at_most(wanted): rows[~is_below]}


def _advise_share(
    explainer: Explainer,
    search: SearchRequest,
    applicants: Applicants,
    labels: dict[str, str],
    n_answers: int,
    rows: pd.DataFrame,
    target: Target,
) -> list[Advice | NoDecision]:
    # The reasons and the values that work take some thousand more rows, which a budget does not allow for.
    traces = search.max_model_rows is None
    results: list[Advice | NoDecision] = []
    for row, result in zip(rows.index, explainer.explain_stream(rows, target, **search.budget), strict=True):
        explanation = result.explanation
        if explanation is None:
            assert result.error is not None
            if not is_bad_input(result.error):
                raise result.error
            results.append(NoDecision(*_identity(applicants, row), str(result.error)))
            continue
        answers = {
            position: explainer.working_values(explanation, position)
            if traces and explanation.scores.n_changed[position] == 1
            else None
            for position in explanation.diverse(n_answers, minimal=True).index
        }
        reasons = explainer.reasons(explanation.row, target) if traces else None
        if reasons is not None:
            reasons["label"] = [labels.get(feature, f"`{feature}`") for feature in reasons.feature]
        results.append(Advice(*_identity(applicants, row), explanation, answers, reasons))
    return results
