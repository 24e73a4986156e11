"""audit.html: one offline page for readers who will not open the tables."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xaibench.io.formatting import NOTHING
from xaibench.registry.survival import N_FUTURE_MODELS
from xaibench.report import output
from xaibench.report.parts import Plot, Section, Table
from xaibench.report.style import label, look
from xaibench.workflows.audit import subject
from xaibench.workflows.audit.comparisons import EXPLAINED, TOO_FEW
from xaibench.workflows.audit.findings import (
    MEASURE_WORDS,
    amount,
    changed_features,
    difference,
    findings,
    reason_shares,
    share,
)
from xaibench.workflows.audit.plan import Audit
from xaibench.workflows.audit.room import room_figure

TITLE = "Recourse audit"
_CAUTION = (
    "A gap between groups describes this model under these constraints and costs. It is no legal "
    "finding, and does not say why the groups differ. An answer changes the model's prediction; it may "
    "not change the risk."
)
_MAX_FEATURES, _MAX_CURVES = 10, 8
SMALL_GROUP = 30


def write_page(audit: Audit, path: Path) -> list[str]:
    """It gives the findings."""
    output.write(page_sections(audit), path, None, TITLE)
    return findings(audit)


def page_sections(audit: Audit) -> list[Section]:
    everyone = audit.groups.iloc[0]
    sections = [
        Section("findings", "Findings", [*findings(audit), _CAUTION]),
        Section("how", "What was audited", [audit.project.explained.quality], [_subject(audit)]),
        Section("notes", "Assumptions and notes", [note.strip() for note in audit.notes]),
    ]
    if len(reason_shares(audit)):
        sections.append(Section("reasons", "Commonest reasons", [], [_reasons(audit)]))
    if everyone.n_found:
        sections.append(Section("changes", "Commonest changes", [], [_changes(audit), *room_figure(audit)]))
    compared = [_comparisons(audit)] if len(audit.comparisons) else []
    curves = [_curves(audit, column) for column in list(audit.by) or [None] if everyone.n_found]
    sections.append(Section("groups", "Recourse by group", [], [*compared, _groups(audit), *curves]))
    sections.append(_without_recourse(audit))
    if "survival" in audit.answers:
        sections.append(_survival(audit))
    return sections


def _interval(line: pd.Series, name: str, written: Callable[[Any], str]) -> str:
    if pd.isna(line.get(name)):
        return NOTHING
    if pd.isna(line[f"{name}_low"]):
        return f"{written(line[name])} ({TOO_FEW})"
    return f"{written(line[name])} ({written(line[f'{name}_low'])} to {written(line[f'{name}_high'])})"


def _changes(audit: Audit) -> Table:
    rows, n_found = [], audit.groups.n_found[0]
    for feature, count in changed_features(audit.groups)[:_MAX_FEATURES].items():
        sizes = audit.answers.reindex(columns=[f"change:{feature}"]).iloc[:, 0].dropna().astype(float)
        if len(sizes):
            low, middle, high = (amount(value, "+") for value in sizes.quantile([0.25, 0.5, 0.75]))
            usual = f"{middle}{audit.unit_of(feature)} (half lie between {low} and {high})"
        else:
            levels = audit.answers[f"new:{feature}"].value_counts(normalize=True)[:3]
            usual = "to " + ", ".join(f"{level} ({share(part)})" for level, part in levels.items())
        rows.append(
            {
                "feature": audit.name_of(feature),
                "share of answers": share(count / n_found),
                "usual change": usual,
            }
        )
    note = (
        "In each row's cheapest answer. An answer may change several features. Sizes are medians, in the "
        "column's own units."
    )
    return Table("changes", "What the answers ask for", note, pd.DataFrame(rows))


def _name(line: pd.Series, position: int) -> str:
    return "all" if not position else f"{line.by}: {line.group}" + " (small)" * bool(line.small)


def _groups(audit: Audit) -> Table:
    sized = [
        name for name in changed_features(audit.groups).index if f"median_change:{name}" in audit.groups
    ][:2]
    rows = [
        {
            "group": _name(line, position),
            "rows": f"{line.n_rows:,}",
            "declined": _interval(line, "share_declined", share),
            "with recourse": _interval(line, "share_with_recourse", share),
            "median cost": _interval(line, "median_cost", amount),
            **{
                f"median change in {audit.name_of(name)}": _interval(
                    line, f"median_change:{name}", partial(amount, sign="+")
                )
                for name in sized
            },
        }
        for position, line in audit.groups.iterrows()
    ]
    note = (
        "With 95% intervals, each by itself: Wilson's for a share, and the sign test's for a median. "
        "Recourse is a share of the declined rows that were explained; a cost is among those with recourse, "
        f"and a change among the answers that make it. A small group has under {SMALL_GROUP} explained rows."
    )
    return Table("groups", "Groups", note, pd.DataFrame(rows))


def _curves(audit: Audit, column: str | None) -> Plot:
    def draw() -> Figure:
        explained = audit.answers[audit.answers.status.isin(EXPLAINED)]
        costs = explained.cost.astype(float).fillna(np.inf)
        members = (
            pd.Series("all", costs.index)
            if column is None
            else audit.by[column][costs.index].astype(object).fillna("(missing)")
        )
        dearest_shown = costs[np.isfinite(costs)].quantile(0.99, interpolation="higher")
        allowed = np.linspace(0, 1.05 * dearest_shown or 1, 300)
        figure = Figure(figsize=(6.4, 3.9), layout="constrained")
        axes = figure.subplots()
        for position, (group, size) in enumerate(members.value_counts()[:_MAX_CURVES].items()):
            within = np.searchsorted(np.sort(costs[members == group]), allowed, "right") / size
            axes.plot(
                allowed,
                100 * within,
                label=label(f"{group} ({size:,})"),
                markevery=(9 * position, 60),
                **look(position),
            )
        axes.set(
            xlabel="cost allowed",
            ylabel="declined rows with recourse (%)",
            ylim=(0, 102),
            xlim=(0, allowed[-1]),
        )
        axes.legend(title=column and label(audit.name_of(column)), loc="upper left", bbox_to_anchor=(1, 1))
        return figure

    note = (
        f"A higher curve means cheaper recourse. It shows the {_MAX_CURVES} largest groups at most, with "
        "their explained rows. Of over 100 answers, the dearest 1% may lie beyond the axis."
    )
    key = f"curves_{list(audit.by).index(column) if column else 0}"
    return Plot(
        key, "The share with recourse against the cost allowed" + f", by {column}" * bool(column), note, draw
    )


def _without_recourse(audit: Audit) -> Section:
    groups, answers = audit.groups, audit.answers
    if not groups.n_not_found[0] + groups.n_infeasible[0]:
        return Section("none", "Who has none", ["Every declined row that was explained has recourse."])
    rows = [
        {
            "group": _name(line, position),
            "explained": f"{line.n_explained:,}",
            "proved impossible": f"{line.n_infeasible:,}",
            "no way found": f"{line.n_not_found:,}",
        }
        for position, line in groups.iterrows()
    ]
    paragraphs = [
        "“No way found” means that the search ended without an answer; there may still be one."
        + " --prove may decide it." * (not audit.proves)
    ]
    if "opening" in answers and len(openings := answers.opening.value_counts()[:5]):
        listed = ", ".join(f"{audit.name_of(name)} ({count:,} rows)" for name, count in openings.items())
        paragraphs.append(f"The one release that would give a row its cheapest way out: {listed}.")
    paragraphs.append("answers.csv says who they are.")
    return Section(
        "none", "Who has none", paragraphs, [Table("none", "Rows without recourse", "", pd.DataFrame(rows))]
    )


def _survival(audit: Audit) -> Section:
    survival = audit.answers.survival.astype(float)
    parts = {"all": survival}
    for column in audit.by:
        parts |= {
            f"{column}: {group}": values
            for group, values in survival.groupby(audit.by[column], observed=True)
        }
    rows = [
        {"group": name, "answers": f"{values.count():,}", "still hold": share(values.mean())}
        for name, values in parts.items()
    ]
    paragraph = (
        f"Each answer had to hold under {audit.project.spec.retrain} models retrained on bootstrap "
        f"samples. It was then shown to {N_FUTURE_MODELS} others. This covers chance in training, and not a "
        "change in the applicants."
    )
    return Section(
        "survival",
        "After retraining",
        [paragraph],
        [Table("survival", "Answers that still hold", "", pd.DataFrame(rows))],
    )


def _comparisons(audit: Audit) -> Table:
    rows = [
        {
            "measure": MEASURE_WORDS[line.measure].removeprefix("the "),
            "group": f"{audit.name_of(line.by)}: {line.group} ({line.n:,})",
            "its figure": (amount if line.measure == "cost" else share)(line.value),
            "compared with": (
                f"{line.reference} ({line.n_reference:,}): "
                f"{(amount if line.measure == 'cost' else share)(line.value_reference)}"
            ),
            "difference": difference(line),
            "ratio of approval rates": NOTHING
            if pd.isna(line.approval_ratio)
            else f"{line.approval_ratio:.2f}",
            "finding": line.verdict,
        }
        for _, line in audit.comparisons.iterrows()
    ]
    note = (
        f"Each group beside the largest, with the rows in brackets. The intervals allow for all "
        f"{len(rows)} comparisons: "
        "where no group differs, at most one audit in twenty finds a gap. “Too few to tell” means that a "
        "difference of 10 points, or of a quarter of the cost, cannot be ruled out."
    )
    return Table("comparisons", "Differences between groups", note, pd.DataFrame(rows))


def _reasons(audit: Audit) -> Table:
    protected = audit.project.spec.protected
    rows = [
        {
            "feature": audit.name_of(feature) + " (protected)" * (feature in protected),
            "first reason": share(line["first"]),
            "among the first four": share(line["any"]),
        }
        for feature, line in reason_shares(audit)[:_MAX_FEATURES].iterrows()
    ]
    note = (
        "Shares of the explained rows. A reason is a feature in which a row falls short of the "
        "training rows that "
        "just get the target. It need not be what is cheapest to change, or what can be changed at all."
    )
    return Table("reasons", "Why rows are declined", note, pd.DataFrame(rows))


def _subject(audit: Audit) -> Table:
    project, marks = audit.project, audit.fingerprints
    request, dataset = project.request, project.dataset
    given = project.spec.model_dump(exclude_defaults=True, exclude={"labels"})
    of_file = marks["the model's file"]
    facts = {
        "model": request.model.model + (f", SHA-256 {of_file}" if isinstance(of_file, str) else ""),
        "fingerprint of its predictions": marks["the model's predictions"],
        "cut-off": subject.cut_off(project),
        "target": str(audit.target),
        "training data": (f"{request.table.data}, {len(dataset.X):,} rows, checksum {dataset.checksum[:16]}"),
        "audited rows": (
            f"{request.rows_from or 'the same'}, {len(audit.answers):,} rows, checksum "
            f"{marks['the audited rows'][:16]}"
        ),
        "method": (
            f"{request.search.method}, seed {request.search.seed}, outlier filter "
            f"{project.folds[0].explainer.plausibility or 'off'}"
        ),
        "cost": (
            "the BayCon paper's: about the share of features changed, plus their mean change over the range"
        ),
    }
    facts |= {
        name: json.dumps(value, ensure_ascii=False)
        for name, value in (
            given | request.search.model_dump(include={"aim", "max_seconds", "max_model_rows"})
        ).items()
        if value is not None
    }
    if not given.keys() - {"cost", "retrain", "must_hold", "infer", "leeway"}:
        facts["constraints"] = "none were stated, so any feature may change, even a personal one"
    facts["versions"] = audit.versions
    return Table(
        "settings",
        "Model, data and constraints",
        "",
        pd.DataFrame({"what": list(facts), "value": list(facts.values())}),
    )
