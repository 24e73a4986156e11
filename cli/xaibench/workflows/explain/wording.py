"""Advice as words, JSON, CSV and a plot."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from xaibench.io.files import save_figure, to_csv, write_atomically
from xaibench.workflows.explain.advice import Advice

_MAX_PANELS = 4


def as_text(advice: Advice) -> str:
    explanation = advice.explanation
    head = f"Row {advice.row} is predicted {_value(explanation.prediction)}."
    if explanation.status != "found":
        lines = [f"{head} {explanation.reason}"]
        if len(explanation.near_misses):
            outcome = _value(explanation.near_miss_scores.prediction.tolist()[0])
            lines.append(f"  The nearest miss: {explanation.describe(near_miss=True)} (predicted {outcome})")
        return "\n".join(lines)
    lines = [f"{head} To get {explanation.target}:"]
    for number, (position, working) in enumerate(advice.answers.items(), 1):
        remarks = []
        if explanation.target.kind in ("range", "other_class"):
            remarks.append(f"predicted {_value(explanation.scores.prediction.tolist()[position])}")
        change = explanation.changes(position)[0]
        if working and change.numeric:
            low, high = working
            remarks.append(
                "the values beside it do not work" if low == high else f"works from {low:.12g} to {high:.12g}"
            )
        elif others := [level for level in working or () if level != change.new]:
            remarks.append(f"also works: {', '.join(map(repr, others[:8]))}")
        lines.append(
            f"  {number}. {explanation.describe(position)}" + (f" ({'; '.join(remarks)})" if remarks else "")
        )
    return "\n".join(lines)


def as_json(advice: Advice) -> dict[str, Any]:
    explanation = advice.explanation
    scores, before = explanation.scores.to_dict("records"), explanation.row.to_dict("records")[0]
    counterfactuals = []
    for position, working in advice.answers.items():
        values = explanation.counterfactuals.iloc[[position]].to_dict("records")[0]
        changes = {name: new for name, new in values.items() if pd.notna(new) and new != before[name]}
        text = explanation.describe(position)
        counterfactuals.append(
            {"changes": changes, **scores[position], "text": text, "working_values": working}
        )
    return {
        "row": advice.row,
        "status": explanation.status,
        "reason": explanation.reason,
        "prediction": explanation.prediction,
        "stats": asdict(explanation.stats),
        "counterfactuals": counterfactuals,
    }


def write_csv(results: list[Advice], path: Path) -> None:
    """One line an answer, then the whole counterfactual row; a row without answers keeps a line."""
    lines, rows = [], []
    for advice in results:
        explanation = advice.explanation
        common = {"row": advice.row, "status": explanation.status}
        for number, position in enumerate(advice.answers, 1):
            scores = explanation.scores.iloc[[position]].to_dict("records")[0]
            lines.append({**common, "answer": number, "text": explanation.describe(position), **scores})
            rows.append(explanation.counterfactuals.iloc[[position]])
        if not advice.answers:
            lines.append(
                {**common, "answer": None, "text": explanation.reason, "prediction": explanation.prediction}
            )
            rows.append(explanation.row)
    about, values = pd.DataFrame(lines, dtype=object), pd.concat(rows, ignore_index=True)
    about.columns = [f"answer_{name}" if name in values else name for name in about]
    write_atomically(path, to_csv(pd.concat([about, values], axis=1)))


def write_plot(results: list[Advice], n_answers: int, path: Path) -> None:
    """Each row's answers or, for many rows, how often each feature changes."""
    from baycon_core import plots

    explanations = [advice.explanation for advice in results]
    if len(results) > _MAX_PANELS and any(advice.answers for advice in results):
        save_figure(plots.plot_change_frequency(explanations), path)
    else:
        titles = [f"Row {advice.row}" for advice in results[:_MAX_PANELS]]
        save_figure(plots.plot_changes(explanations[:_MAX_PANELS], n_answers, titles), path)


def _value(prediction: Any) -> str:
    return f"{prediction:.6g}" if isinstance(prediction, float) else repr(prediction)
