"""Advice as words, JSON, CSV and a plot."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from baycon_core import Reason, Target
from xaibench.io.files import save_figure, to_csv, write_atomically
from xaibench.workflows.advice import Advice
from xaibench.workflows.project import Project

_MAX_PANELS = 4
_PROBABILITY_DIGITS = 3
_CSV_KEYS = ("text", "s_x", "s_y", "s_f", "score", "n_changed", "prediction", "cost", "probability")


def as_text(advice: Advice, project: Project) -> str:
    name = project.applicants.name(advice.result.label)
    if (explanation := advice.result.explanation) is None:
        return f"{name} gets no decision. {advice.result.error}"
    proof = explanation.proof
    written = partial(_written, explanation.target)
    head = f"{name} is predicted {written(explanation.prediction)}."
    if explanation.status != "found":
        lines = [f"{head} {explanation.reason}"]
        if len(explanation.near_misses) and not (proof and proof.opening):
            outcome = written(explanation.near_miss_scores.prediction.tolist()[0])
            if explanation.target.kind == "label" and outcome == written(explanation.target.wanted):
                outcome += ", but not by every model that it must hold under"
            lines.append(f"  The nearest miss: {explanation.describe(near_miss=True)} (predicted {outcome})")
    else:
        lines = [f"{head} To get {explanation.target}:"]
        for number, (position, region) in enumerate(advice.answers.items(), 1):
            remarks = [f"cost {explanation.scores.cost[position]:.3g}"]
            room = "" if region is None else str(region)
            is_inline = region is not None and len(region) == 1
            remarks += [room] if room and is_inline else []
            if pd.notna(probability := explanation.scores.probability[position]):
                remarks.insert(
                    1, f"probability {explanation.target.written(probability, _PROBABILITY_DIGITS)}"
                )
            if explanation.target.kind in ("range", "other_class", "any_of"):
                remarks.insert(0, f"predicted {written(explanation.scores.prediction.tolist()[position])}")
            lines.append(f"  {number}. {explanation.describe(position)} ({'; '.join(remarks)})")
            lines += [f"     It {room}."] if room and not is_inline else []
        if proof is not None:
            lines.append(f"  {proof}")
    if proof is not None and explanation.status != "already_met":
        lines.append(f"  {proof.scope}")
    if advice.reasons:
        listed = (_reason(one.feature, one.value, project) for one in advice.reasons)
        lines.append(f"  The main reasons for the prediction: {'; '.join(listed)}.")
    return "\n".join(lines)


def _reason(feature: Any, value: Any, project: Project) -> str:
    if isinstance(value, dict):  # a reason code
        return str(feature).removesuffix(".")
    shown = "missing" if value is None else f"{value:.12g}" if isinstance(value, float) else repr(value)
    return f"{project.labels.get(feature, f'`{feature}`')} is {shown}"


def _record(advice: Advice, project: Project) -> dict[str, Any]:
    """The row's record, with its number and ID. Here it is the proof that tells infeasible from not found."""
    row, ids = advice.result.label, project.applicants.ids
    record = advice.result.to_record(max(len(advice.answers), 1))
    status = "not_found" if record["status"] == "infeasible" else record["status"]
    return {"row": row} | ({} if ids is None else {"id": ids[row]}) | record | {"status": status}


def as_json(advice: Advice, project: Project) -> dict[str, Any]:
    record = _record(advice, project)
    if record.pop("values", None) is not None:
        record["reasons"] = None if advice.reasons is None else list(map(Reason._asdict, advice.reasons))
    for answer, region in zip(record["counterfactuals"], advice.answers.values(), strict=True):
        working = None if region is None else region.working_values
        answer["region"] = None if region is None else region.to_record()
        answer |= {"working_values": working, "working_values_sampled": working.sampled if working else None}
    return record


def write_csv(results: list[Advice], project: Project, path: Path) -> None:
    """One line an answer, then the whole counterfactual row; a row without answers keeps a line."""
    lines, rows = [], []
    for advice in results:
        record, regions = _record(advice, project), [str(one or "") for one in advice.answers.values()]
        identity = {project.request.id_column: record["id"]} if "id" in record else {}
        common = {"row": record["row"], **identity, "status": record["status"]}
        if proof := record.get("proof"):
            bound = math.inf if proof["lower_bound"] is None else proof["lower_bound"]
            common |= {"proof": proof["kind"], "lower_bound": bound, "scope": proof["scope"]}
        for number, answer in enumerate(record["counterfactuals"], 1):
            lines.append(common | {"answer": number} | {key: answer[key] for key in _CSV_KEYS})
            lines[-1]["region"] = regions[number - 1]
            rows.append(record["values"] | answer["changes"])
        if not record["counterfactuals"]:
            lines.append(
                common | {"answer": None, "text": record["reason"], "prediction": record["prediction"]}
            )
            rows.append(record.get("values", {}))
    about, values = pd.DataFrame(lines, dtype=object), pd.DataFrame(rows, dtype=object)
    about.columns = [f"answer_{name}" if name in values else name for name in about]
    write_atomically(path, to_csv(pd.concat([about, values], axis=1)))


def write_plot(results: list[Advice], project: Project, n_answers: int, path: Path) -> None:
    """Each row's answers or, for many rows, how often each feature changes."""
    from baycon_core import plots

    decided = {one.result.label: one.result.explanation for one in results if one.result.explanation}
    explanations = list(decided.values())
    if len(decided) > _MAX_PANELS and any(advice.answers for advice in results):
        save_figure(plots.plot_change_frequency(explanations), path)
    else:
        titles = list(map(project.applicants.name, decided))[:_MAX_PANELS]
        regions = [one.answers for one in results if one.result.explanation][:_MAX_PANELS]
        save_figure(plots.plot_changes(explanations[:_MAX_PANELS], n_answers, titles, regions), path)


def _written(target: Target, prediction: Any) -> str:
    return target.written(prediction) if isinstance(prediction, float) else repr(prediction)
