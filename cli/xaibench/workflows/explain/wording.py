"""Advice as words, JSON, CSV and a plot."""

from __future__ import annotations

import math
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from baycon_core import Change, Proof, Target, WorkingValues
from xaibench.io.files import save_figure, to_csv, write_atomically
from xaibench.workflows.explain.advice import Advice, NoDecision

_MAX_PANELS, _MAX_LEVELS = 4, 8
_PROBABILITY_DIGITS = 3


def as_text(advice: Advice | NoDecision) -> str:
    if isinstance(advice, NoDecision):
        return f"{advice.name} gets no decision. {advice.reason}"
    explanation, proof = advice.explanation, advice.explanation.proof
    written = partial(_written, explanation.target)
    head = f"{advice.name} is predicted {written(explanation.prediction)}."
    if explanation.status != "found":
        lines = [f"{head} {explanation.reason}"]
        if len(explanation.near_misses) and not (proof and proof.opening):
            outcome = written(explanation.near_miss_scores.prediction.tolist()[0])
            if explanation.target.kind == "label" and outcome == written(explanation.target.wanted):
                outcome += ", but not by every model that it must hold under"
            lines.append(f"  The nearest miss: {explanation.describe(near_miss=True)} (predicted {outcome})")
    else:
        lines = [f"{head} To get {explanation.target}:"]
        for number, (position, working) in enumerate(advice.answers.items(), 1):
            remarks = [
                f"cost {explanation.scores.cost[position]:.3g}",
                *_what_else_works(explanation.changes(position), working),
            ]
            if pd.notna(probability := explanation.scores.probability[position]):
                remarks.insert(
                    1, f"probability {explanation.target.written(probability, _PROBABILITY_DIGITS)}"
                )
            if explanation.target.kind in ("range", "other_class"):
                remarks.insert(0, f"predicted {written(explanation.scores.prediction.tolist()[position])}")
            lines.append(f"  {number}. {explanation.describe(position)} ({'; '.join(remarks)})")
        if proof is not None:
            lines.append(f"  {proof}")
    if proof is not None and explanation.status != "already_met":
        lines.append(f"  {proof.scope}")
    if advice.reasons is not None and len(advice.reasons):
        listed = (f"{one.label} is {_shown(one.value)}" for one in advice.reasons.itertuples())
        lines.append(f"  The main reasons for the prediction: {'; '.join(listed)}.")
    return "\n".join(lines)


def _shown(value: Any) -> str:
    return "missing" if value is None else f"{value:.12g}" if isinstance(value, float) else repr(value)


def _what_else_works(changes: list[Change], working: WorkingValues | None) -> list[str]:
    if not working:
        return []
    if working.is_range:
        low, high = working
        if low == high:
            return ["no allowed value beside it works"]
        return [
            f"{'worked at all sampled values' if working.sampled else 'works'} from {low:.12g} to {high:.12g}"
        ]
    new = {change.new for change in changes}
    others = [level for level in working if not new <= set(level if isinstance(level, tuple) else [level])]
    if not others:
        return []
    more = f" and {len(others) - _MAX_LEVELS} more" if len(others) > _MAX_LEVELS else ""
    return [f"also works: {', '.join(map(repr, others[:_MAX_LEVELS]))}{more}"]


def _proof_fields(proof: Proof) -> dict[str, Any]:
    """JSON has no infinity, so an infeasible row's bound is null."""
    bound = proof.lower_bound if proof.lower_bound < math.inf else None
    opening = proof.opening and str(proof.opening)
    return {
        "kind": proof.kind,
        "lower_bound": bound,
        "statement": str(proof),
        "scope": proof.scope,
        "reason": proof.reason,
        "opening": opening,
    }


def as_json(advice: Advice | NoDecision) -> dict[str, Any]:
    identity = {"row": advice.row, **({} if advice.row_id is None else {"id": advice.row_id})}
    if isinstance(advice, NoDecision):
        return identity | {
            "status": "failed",
            "reason": advice.reason,
            "prediction": None,
            "counterfactuals": [],
        }
    explanation = advice.explanation
    scores = explanation.scores.astype(object).where(explanation.scores.notna(), None).to_dict("records")
    before = _cells(explanation.row)
    reasons = None if advice.reasons is None else advice.reasons.drop(columns="label").to_dict("records")
    counterfactuals = []
    for position, working in advice.answers.items():
        values = _cells(explanation.counterfactuals.iloc[[position]])
        changes = {name: new for name, new in values.items() if pd.notna(new) and new != before[name]}
        text = explanation.describe(position)
        counterfactuals.append(
            {
                "changes": changes,
                **scores[position],
                "actions": {
                    one.feature: one.new for one in explanation.changes(position) if one.moves is not None
                },
                "text": text,
                "working_values": working,
                "working_values_sampled": working.sampled if working else None,
            }
        )
    return {
        **identity,
        "status": explanation.status,
        "reason": explanation.reason,
        "prediction": explanation.prediction,
        "stats": asdict(explanation.stats),
        "counterfactuals": counterfactuals,
        "reasons": reasons,
        **({"proof": _proof_fields(explanation.proof)} if explanation.proof else {}),
    }


def _cells(row: pd.DataFrame) -> dict[str, Any]:
    """A float32 becomes the float that is written like it: 0.1, and not 0.10000000149."""
    narrow = [name for name, dtype in row.dtypes.items() if dtype in ("float16", "float32")]
    return dict(
        row.astype(dict.fromkeys(narrow, str)).astype(dict.fromkeys(narrow, float)).to_dict("records")[0]
    )


def write_csv(results: list[Advice | NoDecision], id_column: str | None, path: Path) -> None:
    """One line an answer, then the whole counterfactual row; a row without answers keeps a line."""
    lines, rows = [], []
    for advice in results:
        common: dict[str, Any] = {"row": advice.row, **({id_column: advice.row_id} if id_column else {})}
        if isinstance(advice, NoDecision):
            lines.append({**common, "status": "failed", "answer": None, "text": advice.reason})
            rows.append(pd.DataFrame(index=[0]))
            continue
        explanation = advice.explanation
        common["status"] = explanation.status
        if (proof := explanation.proof) is not None:
            common |= {"proof": proof.kind, "lower_bound": proof.lower_bound, "scope": proof.scope}
        for number, position in enumerate(advice.answers, 1):
            scores = explanation.scores.iloc[[position]].to_dict("records")[0]
            lines.append({**common, "answer": number, "text": explanation.describe(position), **scores})
            rows.append(explanation.counterfactuals.iloc[[position]])
        if not advice.answers:
            lines.append(
                {**common, "answer": None, "text": explanation.reason, "prediction": explanation.prediction}
            )
            rows.append(explanation.row)
    if any(row.empty for row in rows):  # beside an empty line, whole numbers would be written as 3.0
        rows = [
            row.astype(object) if row.empty else pd.DataFrame([_cells(row)], dtype=object) for row in rows
        ]
    about = pd.DataFrame(lines, dtype=object)
    values = pd.concat(rows, ignore_index=True)
    about.columns = [f"answer_{name}" if name in values else name for name in about]
    write_atomically(path, to_csv(pd.concat([about, values], axis=1)))


def write_plot(results: list[Advice], n_answers: int, path: Path) -> None:
    """Each row's answers or, for many rows, how often each feature changes."""
    from baycon_core import plots

    explanations = [advice.explanation for advice in results]
    if len(results) > _MAX_PANELS and any(advice.answers for advice in results):
        save_figure(plots.plot_change_frequency(explanations), path)
    else:
        titles = [advice.name for advice in results[:_MAX_PANELS]]
        save_figure(plots.plot_changes(explanations[:_MAX_PANELS], n_answers, titles), path)


def _written(target: Target, prediction: Any) -> str:
    return target.written(prediction) if isinstance(prediction, float) else repr(prediction)
