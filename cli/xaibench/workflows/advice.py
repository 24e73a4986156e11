"""From rows to explanations with their reasons: the one way of `bench explain` and `bench audit`."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import joblib
import pandas as pd

from baycon_core import Explainer, InputError, Reason, Region, RowResult, Target
from xaibench.config.request import SearchRequest
from xaibench.errors import is_bad_input
from xaibench.workflows.project import Project

N_REASONS = 4
_LEAST_BUDGET = 2


@dataclass(frozen=True)
class Advice:
    result: RowResult
    reasons: list[Reason] | None = None
    """Why the row misses the target."""
    answers: dict[int, Region | None] = field(default_factory=dict)
    """Some different ones, by their position; each with its region, if the budget allows."""


def advised(
    explainer: Explainer, rows: pd.DataFrame, target: Target, search: SearchRequest, n_answers: int = 1
) -> Iterator[Advice]:
    """Reasons and regions share what a search has left of its budget, or else are left out."""
    budget = search.max_model_rows
    for result in explainer.explain_stream(
        rows, target, max_seconds=search.max_seconds, max_model_rows=budget
    ):
        if (explanation := result.explanation) is None:
            yield Advice(result)
            continue
        positions = explanation.different(n_answers)
        share = None if budget is None else (budget - explanation.stats.model_rows) // (1 + len(positions))
        reasons, answers = None, dict.fromkeys(positions)
        if share is None or share >= _LEAST_BUDGET:
            # The model may refuse some other row that it is asked about, which spoils no answer.
            with contextlib.suppress(InputError):
                reasons = explainer.reason_list(explanation, target, N_REASONS, max_model_rows=share)
            for position in positions:
                with contextlib.suppress(InputError):
                    answers[position] = explainer.region(explanation, position, max_model_rows=share)
        yield Advice(result, reasons, answers)


def advise(project: Project, n_answers: int, n_jobs: int) -> list[Advice]:
    """In the order of the rows. Bad input in one row costs the others nothing."""
    # Each worker's rows are dealt in turn, so that the shares are even.
    shares = joblib.Parallel(n_jobs)(
        joblib.delayed(_advise_share)(
            fold.explainer, fold.rows[start::n_jobs], project.target, project.request.search, n_answers
        )
        for fold in project.folds
        for start in range(min(n_jobs, len(fold.rows)))
    )
    by_row = {advice.result.label: advice for share in shares for advice in share}
    for row, reason in project.applicants.unusable.items():
        by_row[row] = Advice(RowResult(row, None, InputError(reason)))
    return [by_row[row] for row in project.applicants.X.index]


def _advise_share(
    explainer: Explainer, rows: pd.DataFrame, target: Target, search: SearchRequest, n_answers: int
) -> list[Advice]:
    share = []
    for advice in advised(explainer, rows, target, search, n_answers):
        error = advice.result.error
        if error is not None and not is_bad_input(error):
            raise error
        share.append(Advice(replace(advice.result, error=InputError(str(error)))) if error else advice)
    return share
