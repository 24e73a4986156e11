"""One search, as a worker runs it: call the method, then re-predict and score what it returns."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from baycon_core import Explainer, Explanation, Judge, PaperBayCon, Target
from xaibench.config.schema import ConstraintsSpec, MethodSpec, ModelSpec, TargetSpec
from xaibench.data.dataset import Dataset
from xaibench.data.labels import build_constraints, class_target
from xaibench.methods import call_with
from xaibench.models import train_model

VERSION = 1
"""Raised whenever a search is run or scored differently, so that stored results are not reused."""

SCORED_PER_RUN = 1000
SHOWN_PER_RUN = 10
CANDIDATES_PER_RUN = 500
OUTLIER_SAMPLE = 100
PAPER_LEAST_S_Y = 0.1
"""The authors' program counts any regression candidate above this as a counterfactual."""


@dataclass(frozen=True)
class Case:
    method: MethodSpec
    constraints: ConstraintsSpec
    row: int
    target: TargetSpec
    seed: int
    time_limit: float
    trace: bool


@dataclass(frozen=True)
class Question:
    row: pd.DataFrame
    prediction: Any
    target: Target
    already_met: bool


@dataclass(frozen=True)
class BlackBox:
    dataset: Dataset
    held_out: list[int]
    model: Any
    tuned: dict[str, Any]
    prepared: dict[Any, tuple[Any, float]] = field(default_factory=dict)
    """A worker's explainers and judges for this model, with the seconds that each took to set up."""
    questions: dict[Any, Question] = field(default_factory=dict)

    @cached_property
    def _X_train(self) -> pd.DataFrame:
        return self.dataset.labelled(self.held_out)[0]

    def question(self, case: Case, judge: Judge) -> Question:
        """Worked out once for all methods and repeats."""
        if (key := (case.row, case.target.shown)) not in self.questions:
            row = self.dataset.X.iloc[[case.row]]
            prediction = np.ravel(self.model.predict(row)).tolist()[0]
            target = resolve_target(case.target, prediction, self.dataset.labelled()[1])
            self.questions[key] = Question(row, prediction, target, judge.meets(row, target))
        return self.questions[key]

    def prepare(self, key: Any, make: Callable[..., Any], case: Case, **params: Any) -> tuple[Any, float]:
        if key not in self.prepared:
            X = self._X_train.copy(deep=False)
            common = {
                "categorical": self.dataset.categorical,
                "constraints": build_constraints(case.constraints, X),
            }
            started = time.perf_counter()
            made = call_with(make, self.model, X, **common, random_state=case.seed, **params)
            self.prepared[key] = made, time.perf_counter() - started
        return self.prepared[key]


def train_black_box(spec: ModelSpec, own: Any, held_out: list[int], seed: int, dataset: Dataset) -> BlackBox:
    return BlackBox(
        dataset, held_out, *train_model(spec, own, *dataset.labelled(held_out), dataset.task, seed)
    )


def resolve_target(spec: TargetSpec, prediction: Any, y: pd.Series) -> Target:
    """The protocol's ranges lie a = 0.5 q and b = 0.75 q from the prediction, q being the first quartile."""
    if spec.label is not None:
        return class_target(spec.label, y.unique().tolist(), spec.probability)
    if spec.rule is None:
        return Target.between(*spec.bounds)
    if spec.rule == "other_class":
        return Target.other_class()
    # A target that reaches zero or below has no useful quartile; its spread stands in.
    q = y.quantile(0.25) if y.quantile(0.25) > 0 else y.std()
    a, b = 0.5 * q, 0.75 * q
    low, high = {"increase": (a, np.inf), "decrease": (-np.inf, -a), "above": (a, b), "below": (-b, -a)}[
        spec.rule
    ]
    return Target.between(prediction + low, prediction + high)


def run_search(case: Case, box: BlackBox, method: Any) -> dict[str, Any]:
    judge = box.prepare(("judge", case.constraints.model_dump_json()), Judge, case)[0]
    question = box.question(case, judge)
    row, target = question.row, question.target
    result = {"prediction": question.prediction, "goal": str(target), "tuned": box.tuned}
    if question.already_met:
        return result | {"status": "already_met"}

    key = case.method.model_dump_json(), case.constraints.model_dump_json()
    explainer, setup_seconds = box.prepare(key, method, case, **case.method.params)
    if isinstance(explainer, Explainer):
        explainer.random_state = case.seed
    else:
        del box.prepared[key]  # another class may have used the seed in its constructor
    started, cpu_started = time.perf_counter(), time.process_time()
    budget = {"max_seconds": case.time_limit, "max_model_rows": case.method.max_model_rows}
    answer = call_with(explainer.explain, row.copy(), target, **budget)
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    result |= {"seconds": seconds, "cpu_seconds": cpu_seconds, "setup_seconds": setup_seconds}
    result["timed_out"] = seconds >= case.time_limit

    proposals = getattr(answer, "counterfactuals", answer)
    proposals = row.iloc[:0] if proposals is None else proposals
    if not isinstance(proposals, pd.DataFrame):
        proposals = pd.DataFrame(list(proposals), columns=row.columns)
    n_claimed = len(proposals)
    if isinstance(answer, Explanation):
        result |= _effort(answer, case)
        if target.kind == "range" and len(answer.near_misses):
            proposals = pd.concat([proposals, answer.near_misses])
    scores = judge.score(row, target, proposals)
    result |= _scored(scores, n_claimed, isinstance(explainer, PaperBayCon) and target.kind == "range")
    best = proposals.iloc[scores.index[scores.valid][:OUTLIER_SAMPLE]]
    if len(best):
        result["outlier_share"] = float(judge.outliers(row, best).mean())
        result["counterfactuals"] = _shown(row, best.iloc[:SHOWN_PER_RUN], scores)
    return result


def _effort(explanation: Explanation, case: Case) -> dict[str, Any]:
    stats, candidates = explanation.stats, explanation.candidates
    effort: dict[str, Any] = {
        name: getattr(stats, name)
        for name in ("seconds_to_first", "model_rows", "model_calls", "complete_changes")
    }
    if stats.complete_changes is not None:
        effort["optimal"] = stats.optimal
    if case.trace:
        sample = candidates.sample(min(len(candidates), CANDIDATES_PER_RUN), random_state=0).sort_index()
        effort["candidates"] = sample.round(5).to_dict("list")
    return effort


def _scored(scores: pd.DataFrame, n_claimed: int, counts_near_misses: bool) -> dict[str, Any]:
    valid = scores[scores.valid]
    result = {
        "status": "found" if len(valid) else "not_found",
        "n_counterfactuals": len(valid),
        "n_near_misses": int(((scores.s_y > 0) & ~scores.valid).sum()),
        "n_rejected": int((~scores.valid & (scores.index < n_claimed)).sum()),
        "n_feature_sets": int(valid.features.iloc[:OUTLIER_SAMPLE].nunique()),
        "n_counted_by_paper": len(valid),
        "strict": _top(valid),
    }
    if counts_near_misses:
        lenient = scores[scores.s_y > PAPER_LEAST_S_Y].sort_values("score", ascending=False, kind="stable")
        result |= {"n_counted_by_paper": len(lenient), "paper": _top(lenient)}
    if len(valid):
        result |= {
            f"best_{name}": valid[name].iloc[0].item() for name in ("s_x", "s_f", "score", "n_changed")
        }
    return result


def _top(scores: pd.DataFrame) -> dict[str, list[float]]:
    """Rounded, so that float noise does not break ties in the rank tests."""
    return {name: scores[name].iloc[:SCORED_PER_RUN].round(8).tolist() for name in ("s_x", "s_y", "s_f")}


def _shown(row: pd.DataFrame, best: pd.DataFrame, scores: pd.DataFrame) -> list[dict[str, Any]]:
    own = row.to_dict("records")[0]
    columns = ["s_x", "s_y", "s_f", "score", "n_changed", "prediction"]
    marks = scores.iloc[: len(best)][columns].infer_objects().to_dict("records")
    return [
        {
            **scored,
            "changes": {name: new for name, new in values.items() if new != own[name] and pd.notna(new)},
        }
        for scored, values in zip(marks, best[row.columns].to_dict("records"), strict=True)
    ]
