"""Checks an audit's answers.csv without trusting the search.

Each answer is rebuilt from its line and given to a `Judge`, which asks the model itself and reads nothing of
it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from baycon_core import Exact, InputError, Judge, ModelAdapter, Target, adapt_model
from xaibench.registry.survival import meets
from xaibench.workflows.recourse import Recourse

ROWS_FOR_A_PROOF = 20_000
_is_same_cost = partial(math.isclose, rel_tol=1e-9, abs_tol=1e-9)
_is_same_output = partial(math.isclose, rel_tol=1e-4, abs_tol=1e-5)
_SAME_BOUND = 2e-6
"""Twice the tolerance of the integer program."""


def answer_row(recourse: Recourse, line: pd.Series) -> pd.DataFrame:
    """The applicant's row with the line's new values. The line holds text, and NaN where it is empty."""
    row = recourse.applicants.X.loc[[line.name]].astype(object)
    for key, text in line.filter(regex="^(new|then):").dropna().items():
        name = key.partition(":")[2]
        if members := list(recourse.explainer.one_hot.get(name, ())):
            row[members] = [int(member == text) for member in members]
        elif name in row and recourse.explained.X[name].dtype.kind in "iuf":
            row[name] = np.nan if text == "(none)" else float(text)
        elif name in row:
            levels = [*recourse.explained.X[name].dropna().unique(), *recourse.spec.allowed.get(name, ())]
            row[name] = {str(level): level for level in levels}.get(text, None if text == "(none)" else text)
    return _typed(row, recourse.explained.X)


def _typed(row: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """The row with the training table's types, wherever they hold its value as it is."""
    row = row.infer_objects()
    for name, column in training.items():
        value = row[name].iloc[0]
        if column.dtype.kind not in "iub" or (
            pd.notna(value) and row[name].astype(column.dtype).iloc[0] == value
        ):
            row[name] = row[name].astype(column.dtype)
    return row


def faults(recourse: Recourse, lines: pd.DataFrame) -> Iterator[tuple[int, str]]:
    """Each row whose line is not borne out, with what is wrong."""
    model, target = recourse.explained.model, recourse.target
    assert isinstance(target, Target)
    lines = lines.drop(recourse.applicants.unusable.index)
    lines = lines[lines.status != "failed"]
    if not len(lines):
        return
    is_met = meets(model, recourse.applicants.X.loc[lines.index], target, None)
    for row in lines.index[is_met != (lines.status == "already_met")]:
        yield row, f"its status is {lines.status[row]}, but the model decides otherwise"
    for row in lines.index[(lines.status != "found") & lines.changes.notna()]:
        yield row, f"it has an answer, but its status is {lines.status[row]}"
    judge = Judge(model, recourse.explained.background, **recourse.settings)
    for row, line in lines[lines.status == "found"].iterrows():
        try:
            yield from ((row, fault) for fault in _faults_of_an_answer(recourse, judge, target, line))
        except (InputError, ValueError) as error:
            yield row, f"its answer cannot be read: {error}"


def _faults_of_an_answer(recourse: Recourse, judge: Judge, target: Target, line: pd.Series) -> Iterator[str]:
    model, before, after = (
        recourse.explained.model,
        recourse.applicants.X.loc[[line.name]],
        answer_row(recourse, line),
    )
    amounts = pd.to_numeric(line.reindex([f"new:{name}" for name in recourse.spec.actions])).fillna(0)
    proposal = after.assign(**dict(zip(recourse.spec.actions, amounts, strict=True)))
    score = judge.score(before, target, proposal).iloc[0]
    if not score.valid:
        yield (
            "its answer breaks a constraint"
            if score.prediction is None
            else "its answer does not get the target"
        )
        return
    if not _is_same_cost(float(line.cost), score.cost) or float(line.n_changed) != score.n_changed:
        yield (
            f"its answer costs {score.cost:.10g} with {score.n_changed} changes, not {line.cost} with "
            f"{line.n_changed}"
        )
    if recourse.explainer.plausibility and judge.outliers(before, after, recourse.explainer.plausibility)[0]:
        yield "its answer is an outlier"
    if target.kind == "range" and not _is_same_output(float(line.new_prediction), score.prediction):
        yield f"its answer is predicted {score.prediction:.6g}, not {line.new_prediction}"
    if model.score_kind == "probability" and model.classes is not None:
        probability = np.asarray(model.scores(after))[0, model.classes.tolist().index(target.wanted)]
        if not _is_same_output(float(line.probability), probability):
            yield f"its answer has the probability {probability:.6g}, not {line.probability}"
    for key, text in line.filter(regex="^new:").dropna().items():
        name = key.partition(":")[2]
        has_size = pd.notna(size := line.get(f"change:{name}"))
        if has_size and not np.isclose(
            float(size), float(text) - (float(before[name].iloc[0]) if name in before else 0), 1e-5
        ):
            yield f"its change in {name} is not {size}"
        if has_size and f" {float(text):.12g}" not in f"{line.changes}":
            yield f"its words do not give the new value of {name}"
    if line.get("proof") == "optimal" and abs(float(line.lower_bound) - score.cost) > _SAME_BOUND:
        yield "its answer is not the one that was proved"


class _Opaque:
    """A model of which nothing can be read, so that a proof has to ask it about every cheaper row."""

    def __init__(self, model: ModelAdapter) -> None:
        self.predict = model.predict
        if model.classes is not None:
            self.classes_ = model.classes
        if model.score_kind == "probability":
            self.predict_proba = model.scores


def proofs_checked(recourse: Recourse, lines: pd.DataFrame) -> Iterator[tuple[int, bool, str | None]]:
    """For each line with a proof: its row, whether asking has proved it again, and any fault."""
    X = recourse.explained.background
    further = [adapt_model(one, X) for one in recourse.settings["must_hold"]]
    settings: dict[str, Any] = recourse.settings | {"must_hold": list(map(_Opaque, further))}
    exact = Exact(
        _Opaque(recourse.explained.model),
        X,
        **settings,
        plausibility=recourse.explainer.plausibility,
        openings=False,
        max_results=1,
        random_state=0,
    )
    assert isinstance(recourse.target, Target)
    for result in exact.explain_stream(
        recourse.applicants.X.loc[lines.index], recourse.target, max_model_rows=ROWS_FOR_A_PROOF
    ):
        row, explanation = int(str(result.label)), result.explanation
        if explanation is None or explanation.proof is None:
            yield row, False, None
            continue
        claimed = np.inf if lines.status[row] == "infeasible" else float(lines.lower_bound[row])
        cheaper = explanation.scores.cost.min() < claimed - _SAME_BOUND
        fault = f"its proof is wrong, since this works: {explanation.describe()}" if cheaper else None
        yield row, explanation.proof.lower_bound >= claimed - _SAME_BOUND, fault
