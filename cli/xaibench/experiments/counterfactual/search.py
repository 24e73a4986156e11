"""One job, as a worker runs it: call the method or take its stored answers, and have those scored."""

import inspect
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from baycon_core import (
    MOC,
    Explainer,
    Explanation,
    FeatureSpace,
    Judge,
    ModelAdapter,
    NotApplicable,
    PaperBayCon,
    Target,
)
from xaibench.errors import BadInput
from xaibench.experiments.counterfactual.answers import Answers
from xaibench.experiments.counterfactual.noise import meant_values, without_noise
from xaibench.experiments.counterfactual.scoring import about_the_case, score_answers
from xaibench.experiments.counterfactual.trained_method import TrainedMethod, seed_global_generators
from xaibench.experiments.counterfactual.trained_model import PlannedSearch, TrainedModel
from xaibench.io.imports import call_with, is_import_path
from xaibench.methods.counting import OverBudget
from xaibench.registry.metrics import Metric
from xaibench.running.jobs import ANSWERS

VERSION = 1
"""Raised whenever a search is run or scored differently, so that stored results are not reused."""
EXTERNAL_METHOD_VERSION = 6
"""The same, for the way in which a peer or a user's method is set up, held to its budget and read."""
NO_ROW = "no_row"
"""The status of a job that asks for more declined rows than the model has. No table shows it."""
CANDIDATES_PER_RUN = 500
_GRACE = 1.2
"""A multiple of the time limit. On the reading track, an answer after it does not count. On the lasting
track, a wrapped tool is stopped only then, so that it may use all its time and still check its answer."""
_RESULTS_ON_THE_CLOCK = 1000
"""An `Explainer` checks each answer after its search. With very many answers it would be late."""


def run_search(
    planned: PlannedSearch,
    method: TrainedMethod,
    trained: TrainedModel,
    metrics: Mapping[str, Metric],
    future: Sequence[ModelAdapter],
) -> dict[str, Any]:
    if (case := trained.resolve(planned)) is None:
        return {"status": NO_ROW}
    result = about_the_case(planned, trained, case)
    if case.already_met:
        return result | {"status": "already_met"}
    try:
        answers = _call_method(planned, method, trained, case.row, case.target)
    except NotApplicable as reason:
        return result | {"status": "not_applicable", "reason": str(reason)}
    result |= score_answers(planned, trained, case, answers, metrics, future)
    return result | {ANSWERS: answers.to_bytes(case.row)}


def score_stored(
    planned: PlannedSearch,
    trained: TrainedModel,
    metrics: Mapping[str, Metric],
    future: Sequence[ModelAdapter],
    stored: bytes,
) -> dict[str, Any]:
    case = trained.resolve(planned)
    assert case is not None
    scores = score_answers(planned, trained, case, Answers.from_bytes(stored), metrics, future)
    return about_the_case(planned, trained, case) | scores


def _call_method(
    planned: PlannedSearch, method: TrainedMethod, trained: TrainedModel, row: pd.DataFrame, target: Target
) -> Answers:
    """An `Explainer` counts its own model rows. Any other method has been given a counting model."""
    explainer, counter = method.fresh(trained)
    spec = planned.method
    is_on_the_clock = spec.track == "reading"
    offered: dict[str, Any] = {"max_seconds": planned.time_limit, "max_model_rows": spec.max_model_rows}
    if isinstance(explainer, Explainer):
        explainer = explainer.with_seed(planned.seed)
        if is_on_the_clock and explainer.options.max_results is None:
            explainer.options = replace(explainer.options, max_results=_RESULTS_ON_THE_CLOCK)
        # Several answers would be ordered by cost, and only the first counts.
        if spec.track == "lasting" and is_import_path(spec.name):
            explainer.options = replace(explainer.options, max_results=1)
    else:
        declared = inspect.signature(explainer.explain).parameters  # `**options` might refuse these
        if "random_state" in declared:
            offered["random_state"] = planned.seed
        if "price" in declared:
            offered["price"] = partial(_price, trained.judge(method.conditions), trained.numbers, row, target)
    if hasattr(explainer, "warm_up"):
        explainer.warm_up()
    seed_global_generators(planned.seed)
    if counter:
        grace = _GRACE if spec.track == "lasting" else 1
        counter.start(spec.max_model_rows, planned.time_limit * grace)
    was_stopped = False
    started = time.perf_counter()
    cpu_started = time.process_time()
    try:
        returned = call_with(explainer.explain, row.copy(), target, **offered)
    except OverBudget:
        returned = None
        was_stopped = True
    seconds = time.perf_counter() - started
    cpu_seconds = time.process_time() - cpu_started
    spent: dict[str, Any] = {"seconds": seconds, "cpu_seconds": cpu_seconds, "setup_seconds": method.seconds}
    spent["timed_out"] = seconds >= planned.time_limit * (_GRACE if is_on_the_clock else 1)

    further = row[:0]
    if is_on_the_clock and spent["timed_out"]:
        returned = None
    elif counter and was_stopped:
        further = counter.asked()
    elif isinstance(returned, Explanation):
        spent |= _spent(returned, planned)
        # Under an outlier filter a proof is about fewer rows than the runner accepts.
        if returned.proof is not None and getattr(explainer, "plausibility", None) is None:
            bound = returned.proof.lower_bound
            spent |= {"proof": returned.proof.kind, "lower_bound": bound if bound < math.inf else None}
        if target.kind == "range":
            further = returned.near_misses
        returned = returned.counterfactuals.join(returned.amounts)
    if counter:
        spent |= {"model_rows": counter.rows, "model_calls": counter.calls}
    if spec.max_model_rows is not None and spent.get("model_rows", math.inf) > spec.max_model_rows:
        raise BadInput(f"{spec.shown} did not keep to max_model_rows. Its explain must pass the budget on.")

    claimed = _as_table(getattr(returned, "counterfactuals", returned), row)
    rows = pd.concat([table for table in (claimed, further) if len(table)] or [row[:0]])
    if not isinstance(explainer, Explainer):
        rows = without_noise(rows, row, target, trained.numbers, trained.judge(planned.conditions))
    return Answers(
        rows,
        len(claimed),
        spent,
        counts_near_misses=isinstance(explainer, PaperBayCon) and target.kind == "range",
        is_cheapest_first=isinstance(explainer, MOC | PaperBayCon),
    )


def _price(judge: Judge, numbers: FeatureSpace, row: pd.DataFrame, target: Target, rows: Any) -> Any:
    """What the rows would cost as answers."""
    table = _as_table(rows, row).infer_objects()
    return judge.costs(row, target, meant_values(table, row, numbers))


def _as_table(rows: Any, row: pd.DataFrame) -> pd.DataFrame:
    if rows is None:
        return row[:0]
    return rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows), columns=row.columns)


def _spent(explanation: Explanation, planned: PlannedSearch) -> dict[str, Any]:
    stats = explanation.stats
    spent: dict[str, Any] = {
        name: getattr(stats, name)
        for name in ("seconds_to_first", "model_rows", "model_calls", "gradient_calls", "complete_changes")
    }
    if stats.complete_changes is not None:
        spent["optimal"] = stats.optimal
    if planned.trace:
        candidates = explanation.candidates.drop(columns="cost")
        sample = candidates.sample(min(len(candidates), CANDIDATES_PER_RUN), random_state=0).sort_index()
        spent["candidates"] = sample.round(5).to_dict("list")
    return spent
