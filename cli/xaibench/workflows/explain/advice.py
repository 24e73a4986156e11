"""A few different answers for each explained row."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from baycon_core import Explainer, Explanation, Target, WorkingValues
from xaibench.config.constraints import ConstraintsSpec
from xaibench.config.ranges import parse_range
from xaibench.data.labels import build_constraints, class_target
from xaibench.errors import BadInput
from xaibench.registry.methods import method_class
from xaibench.workflows.explained_model import ExplainedModel


@dataclass(frozen=True)
class Request:
    to: str | None
    probability: float | None
    method: str
    answers: int
    plausibility: str | None
    max_seconds: float | None
    max_model_rows: int | None
    seed: int
    jobs: int


@dataclass(frozen=True)
class Advice:
    row: int
    explanation: Explanation
    answers: dict[int, WorkingValues | None]
    """Positions among the counterfactuals; for a single change, with the values that work."""


def advise(
    explained: ExplainedModel, rows: list[int], constraints: ConstraintsSpec, request: Request
) -> list[Advice]:
    options: dict[str, Any] = {"n_distinct": request.answers} if request.method == "baycon" else {}
    if request.plausibility is not None:
        options["plausibility"] = None if request.plausibility == "none" else request.plausibility
    targets = _targets(explained, rows, request)
    explainer: Explainer = method_class(request.method)(
        explained.model,
        explained.X,
        categorical=explained.categorical,
        constraints=build_constraints(constraints, explained.X),
        random_state=request.seed,
        **options,
    )
    explanations = explainer.explain_many(
        explained.X.iloc[rows],
        targets,
        n_jobs=request.jobs,
        max_seconds=request.max_seconds,
        max_model_rows=request.max_model_rows,
    )
    # Tracing the values that work takes up to 1000 more rows, which a budget of rows does not allow for.
    traces = request.max_model_rows is None
    results = []
    for row, explanation in zip(rows, explanations, strict=True):
        answers = {
            position: explainer.working_values(explanation, position)
            if traces and explanation.scores.n_changed[position] == 1
            else None
            for position in explanation.diverse(request.answers, minimal=True).index
        }
        results.append(Advice(row, explanation, answers))
    return results


def _targets(explained: ExplainedModel, rows: list[int], request: Request) -> Target | list[Target]:
    to = request.to
    if request.probability is not None and (to is None or explained.classes is None):
        raise BadInput("--probability needs a classifier, and a class in --to.")
    if explained.classes is not None:
        if to is None:
            return Target.other_class()
        return class_target(to, explained.classes, request.probability)
    if to is None:
        raise BadInput(
            "The model predicts a number: say which you want, such as --to 100, --to 100..120 or --to ..80."
        )
    low, high = parse_range(to if ".." in to else f"{to}..")
    if ".." in to or low is None:
        return Target.between(-math.inf if low is None else low, math.inf if high is None else high)
    predictions = np.ravel(explained.model.predict(explained.X.iloc[rows]))
    return [Target.at_least(low) if prediction <= low else Target.at_most(low) for prediction in predictions]
