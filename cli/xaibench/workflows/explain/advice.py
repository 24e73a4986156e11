"""A few different answers for each explained row."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from baycon_core import Explanation, Target, WorkingValues
from xaibench.workflows.model_quality import predictions
from xaibench.workflows.recourse import Recourse


@dataclass(frozen=True)
class Advice:
    row: int
    row_id: str | None
    explanation: Explanation
    answers: dict[int, WorkingValues | None]
    """Positions among the counterfactuals; for a single change, with the values that work."""

    @property
    def name(self) -> str:
        return f"Row {self.row}" + ("" if self.row_id is None else f" ({self.row_id})")


def advise(recourse: Recourse, n_answers: int, n_jobs: int) -> list[Advice]:
    explainer, rows, ids = recourse.explainer, recourse.applicants.X, recourse.applicants.ids
    targets: Any = recourse.target
    if not isinstance(targets, Target):
        now = predictions(recourse.explained.model, rows)
        targets = [Target.at_least(targets) if value <= targets else Target.at_most(targets) for value in now]
    explanations = explainer.explain_many(rows, targets, n_jobs=n_jobs, **recourse.search.budget)
    # Tracing the values that work takes some thousand more rows, which a budget of rows does not allow for.
    traces = recourse.search.max_model_rows is None
    results = []
    for row, explanation in zip(rows.index, explanations, strict=True):
        answers = {
            position: explainer.working_values(explanation, position)
            if traces and explanation.scores.n_changed[position] == 1
            else None
            for position in explanation.diverse(n_answers, minimal=True).index
        }
        results.append(Advice(row, None if ids is None else ids[row], explanation, answers))
    return results
