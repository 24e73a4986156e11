"""One search, as a worker runs it: call the method, then re-predict and score what it returns."""

import inspect
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from baycon_core import Explainer, Explanation, ModelAdapter, NotApplicable, PaperBayCon, Target
from xaibench.errors import BadInput
from xaibench.experiments.counterfactual.trained_method import TrainedMethod, seed_global_generators
from xaibench.experiments.counterfactual.trained_model import PlannedSearch, TrainedModel
from xaibench.io.imports import call_with
from xaibench.methods.counting import OverBudget, RowCounter
from xaibench.registry.metrics import Metric, measure_answers

VERSION = 1
"""Raised whenever a search is run or scored differently, so that stored results are not reused."""
EXTERNAL_METHOD_VERSION = 3
"""The same, for the way in which a peer or a user's method is set up and held to its budget."""
NO_ROW = "no_row"
"""The status of a job that asks for more declined rows than the model has. No table shows it."""

TESTED_SCORES = ("s_x", "s_y", "s_f", "s_x_program")
SCORED_PER_RUN = 1000
SHOWN_PER_RUN = 10
CANDIDATES_PER_RUN = 500
OUTLIER_SAMPLE = 100
PAPER_LEAST_S_Y = 0.1
"""The authors' program counts any regression candidate above this as a counterfactual."""


@dataclass(frozen=True)
class _Answer:
    claimed: pd.DataFrame
    """The rows that the method gives as counterfactuals."""
    further: pd.DataFrame
    """Rows that are scored too, but are no claim of the method's."""
    spent: dict[str, Any]
    """The time and the model rows that it took, and what it says of its own result."""


def run_search(
    planned: PlannedSearch,
    trained: TrainedModel,
    method: TrainedMethod,
    metrics: Mapping[str, Metric],
    future: Sequence[ModelAdapter] = (),
) -> dict[str, Any]:
    if (resolved := trained.resolve(planned)) is None:
        return {"status": NO_ROW}
    row, target = resolved.row, resolved.target
    result = {"prediction": resolved.prediction, "goal": str(target), "tuned": trained.tuned}
    result |= {"model_score": trained.score}
    if planned.row < 0:
        result |= {
            "row": resolved.number,
            "declined_share": len(trained.declined(planned.target)) / len(trained.tested),
        }
    if resolved.already_met:
        return result | {"status": "already_met"}

    try:
        explainer, counter = method.fresh(trained)
        answer = _call_method(planned, explainer, counter, row, target)
    except NotApplicable as reason:
        return result | {"status": "not_applicable", "reason": str(reason)}
    result["setup_seconds"] = method.seconds
    judge = trained.judge(planned.conditions)
    proposals = pd.concat([table for table in (answer.claimed, answer.further) if len(table)] or [row[:0]])
    scores = judge.score(row, target, proposals)
    scores["s_x_program"] = trained.closeness_by_the_program(row, proposals.iloc[scores.index])
    lenient = isinstance(explainer, PaperBayCon) and target.kind == "range"
    result |= answer.spent | _scored(scores, len(answer.claimed), lenient)
    valid = scores.index[scores.valid]
    if len(valid):
        cost = result["best_cost"]
        result["merit"] = result["best_score"] if planned.conditions.cost is None else 1 / (1 + cost)
        best = proposals.iloc[valid[:OUTLIER_SAMPLE]]
        are_outliers = judge.outliers(row, best)
        result["best_is_outlier"] = int(are_outliers.iloc[0])
        result["outlier_share"] = float(are_outliers.mean())
        result["outlier_share_raw"] = float(judge.outliers(row, best, "lof_raw").mean())
        result["counterfactuals"] = _shown(judge.explain(row, target, best.iloc[:SHOWN_PER_RUN]))
    if len(valid) and metrics:
        in_its_order = proposals.iloc[sorted(valid)][row.columns].astype(row.dtypes).reset_index(drop=True)
        result["metrics"], faults = measure_answers(
            metrics, row, in_its_order, target, trained.reference(planned.conditions, future)
        )
        result |= {"reason": " ".join(faults)} if faults else {}
    if not len(valid) and result["n_rejected"]:
        result["reason"] = _why_rejected(scores[scores.index < len(answer.claimed)])
    return result


def _why_rejected(scores: pd.DataFrame) -> str:
    """The judge asks the model only about rows that are allowed."""
    causes = {
        "break a constraint or their column's precision": scores.prediction.isna().any(),
        "miss the target": scores.prediction.notna().any(),
    }
    return f"All its answers were rejected: they {', or '.join(cause for cause in causes if causes[cause])}."


def _call_method(
    planned: PlannedSearch, explainer: Any, counter: RowCounter | None, row: pd.DataFrame, target: Target
) -> _Answer:
    """An `Explainer` counts its own model rows. Any other method has been given a counting model."""
    spec = planned.method
    offered: dict[str, Any] = {"max_seconds": planned.time_limit, "max_model_rows": spec.max_model_rows}
    if isinstance(explainer, Explainer):
        explainer = explainer.with_seed(planned.seed)
        explainer.warm_up()
    elif "random_state" in inspect.signature(explainer.explain).parameters:
        offered["random_state"] = planned.seed
    seed_global_generators(planned.seed)
    if counter:
        counter.start(spec.max_model_rows, planned.time_limit)
    started = time.perf_counter()
    cpu_started = time.process_time()
    try:
        returned = call_with(explainer.explain, row.copy(), target, **offered)
    except OverBudget:
        returned = OverBudget
    seconds = time.perf_counter() - started
    cpu_seconds = time.process_time() - cpu_started
    spent: dict[str, Any] = {"seconds": seconds, "cpu_seconds": cpu_seconds}
    spent |= {"timed_out": seconds >= planned.time_limit}
    further = row[:0]
    if counter and returned is OverBudget:
        returned, further = None, counter.asked()
    elif isinstance(returned, Explanation):
        spent |= _spent(returned, planned)
        # Under an outlier filter a proof is about fewer rows than the runner accepts.
        if returned.proof is not None and getattr(explainer, "plausibility", None) is None:
            bound = returned.proof.lower_bound
            spent |= {"proof": returned.proof.kind, "lower_bound": bound if bound < math.inf else None}
        returned, further = (
            returned.counterfactuals.join(returned.amounts),
            returned.near_misses if target.kind == "range" else further,
        )
    if counter:
        spent |= {"model_rows": counter.rows, "model_calls": counter.calls}
    if spec.max_model_rows is not None and not spent.get("model_rows", math.inf) <= spec.max_model_rows:
        raise BadInput(f"{spec.shown} did not keep to max_model_rows. Its explain must pass the budget on.")
    return _Answer(_as_table(getattr(returned, "counterfactuals", returned), row), further, spent)


def _as_table(rows: Any, row: pd.DataFrame) -> pd.DataFrame:
    if rows is None:
        return row[:0]
    return rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows), columns=row.columns)


def _spent(explanation: Explanation, planned: PlannedSearch) -> dict[str, Any]:
    stats, candidates = explanation.stats, explanation.candidates.drop(columns="cost")
    spent: dict[str, Any] = {
        name: getattr(stats, name)
        for name in ("seconds_to_first", "model_rows", "model_calls", "gradient_calls", "complete_changes")
    }
    if stats.complete_changes is not None:
        spent["optimal"] = stats.optimal
    if planned.trace:
        sample = candidates.sample(min(len(candidates), CANDIDATES_PER_RUN), random_state=0).sort_index()
        spent["candidates"] = sample.round(5).to_dict("list")
    return spent


def _scored(scores: pd.DataFrame, n_claimed: int, counts_near_misses: bool) -> dict[str, Any]:
    valid = scores[scores.valid]
    result = {
        "status": "found" if len(valid) else "not_found",
        "n_counterfactuals": len(valid),
        "n_near_misses": int(((scores.s_y > 0) & ~scores.valid).sum()),
        "n_rejected": int((~scores.valid & (scores.index < n_claimed)).sum()),
        "n_feature_sets": int(valid.features.iloc[:OUTLIER_SAMPLE].nunique()),
        "n_feature_sets_all": int(valid.features.nunique()),
        "n_counted_by_paper": len(valid),
        "n_feature_sets_by_paper": int(valid.features.nunique()),
        "strict": _top(valid),
    }
    if counts_near_misses:
        lenient = scores[scores.s_y > PAPER_LEAST_S_Y].sort_values("score", ascending=False, kind="stable")
        result |= {"n_counted_by_paper": len(lenient), "paper": _top(lenient)}
        result["n_feature_sets_by_paper"] = int(lenient.features.nunique())
    if len(valid):
        result |= {
            f"best_{name}": valid[name].iloc[0].item()
            for name in ("s_x", "s_f", "score", "n_changed", "cost")
        }
    return result


def _top(scores: pd.DataFrame) -> dict[str, list[float]]:
    """Rounded, so that float noise does not break ties in the rank tests."""
    scores = scores.sort_values("score", ascending=False, kind="stable")
    return {name: scores[name].iloc[:SCORED_PER_RUN].round(8).tolist() for name in TESTED_SCORES}


def _shown(explanation: Explanation) -> list[dict[str, Any]]:
    keys = ("s_x", "s_y", "s_f", "score", "n_changed", "prediction", "cost", "changes")
    return [{key: answer[key] for key in keys} for answer in explanation.to_record()["counterfactuals"]]
