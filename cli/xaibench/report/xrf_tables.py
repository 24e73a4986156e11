"""The XRF paper's tables."""

from __future__ import annotations

from typing import Any

import pandas as pd

from xaibench.report.parts import NOTHING, Table, number, spread, unfinished
from xaibench.report.results import Results

MEASURES = {
    "accuracy": "accuracy",
    "f1": "macro F1",
    "r2": "R²",
    "xs": "XS",
    "xs_unscaled": "XS unscaled",
    "reliance": "reliance",
}


def data_sets(results: Results) -> Table:
    described = {run: results.manifests[run]["dataset"] for run in results.xrf_runs("main")}
    rows = [
        {
            "data set": run,
            "rows": f"{own['rows']:,}",
            "features": str(own["numeric_features"] + own["categorical_features"]),
            "classes": str(own["classes"] or NOTHING),
            "avoided": _marked(results, run, -1),
            "preferred": _marked(results, run, 1),
        }
        for run, own in described.items()
    ]
    note = (
        "The paper's inverted scheme avoids a plain forest's most important features and prefers its least "
        "important ones. That is a stress test, and says nothing of what a model should use."
    )
    inverted = any(results.section(run, "xrf")["preferences"] == "invert" for run in described)
    return Table("xrf_table1", "Table 1: data sets and preferences", note * inverted, pd.DataFrame(rows))


def _marked(results: Results, run: str, sign: int) -> str:
    table = results.table("importances", [run])
    return ", ".join(table.feature[table.preference * sign > 0].unique()) or NOTHING


def chosen_settings(results: Results) -> Table:
    table = results.table("grid_search")
    chosen = (
        table[table.chosen & (table.step == table.groupby("run").step.transform("max"))]
        if len(table)
        else table
    )
    names = {
        "n_estimators": "trees",
        "max_depth": "depth",
        "max_samples": "max_samples",
        "n_generations": "generations",
    }
    names |= {"mating_probability": "mating", "mutation_probability": "mutation"}
    rows = [
        {
            "data set": own.run,
            "variant": _variant(own),
            **{title: NOTHING if pd.isna(own[name]) else f"{own[name]:g}" for name, title in names.items()},
            "CV score": number(own.score),
        }
        for _, own in chosen.iterrows()
    ]
    note = (
        "Cross-validated accuracy (R² for regression) on the training rows; ties go to the smallest settings."
    )
    return Table("xrf_table2", "Table 2: settings from the grid search", note, pd.DataFrame(rows))


def _variant(row: Any) -> str:
    return " + ".join(str(part) for part in (row.normalization, row.similarity) if pd.notna(part)) or NOTHING


def _results(table: pd.DataFrame, with_variant: bool) -> pd.DataFrame:
    measures = {
        name: title for name, title in MEASURES.items() if len(table) and table[f"{name}_mean"].notna().any()
    }
    return pd.DataFrame(
        {
            "data set": own.run,
            "forest": own.solver,
            **({"variant": _variant(own)} if with_variant else {}),
            "α": NOTHING if pd.isna(own.alpha) else f"{own.alpha:g}",
            "runs": unfinished(own),
            **{title: spread(own[f"{name}_mean"], own[f"{name}_sd"]) for name, title in measures.items()},
        }
        for _, own in table.iterrows()
    )


def main_experiment(results: Results) -> Table:
    note = (
        "Mean (deviation) over seeds, on held-out rows. XS is the paper's, from importances scaled per "
        "tree, which useless trees can inflate; reliance is the cosine of the preferences and the effect "
        "of shuffling each column."
    )
    cells = _results(results.table("xs_accuracy", results.xrf_runs("main")), with_variant=False)
    return Table("xs_accuracy", "XS and accuracy", note, cells, True)


def ablation(results: Results) -> Table:
    note = (
        "XS is by each variant's own similarity, so it compares only within one; reliance compares across "
        "them."
    )
    cells = _results(results.table("xs_accuracy", results.xrf_runs("ablation")), with_variant=True)
    return Table("xrf_table3", "Table 3: ablation", note, cells, True)


def changes(results: Results) -> pd.DataFrame:
    """The main runs' forests, with `loss` of performance and `gain` in reliance beside the plain one."""
    table = results.table("xs_accuracy", results.xrf_runs("main"))
    if not len(table):
        return pd.DataFrame(columns=["run", "solver", "alpha", "loss", "gain"])
    table = table.assign(performance=table.accuracy_mean.fillna(table.r2_mean))
    plain = table[table.solver == "plain"].set_index("run")
    loss, gain = (
        table.run.map(plain.performance) - table.performance,
        table.reliance_mean - table.run.map(plain.reliance_mean),
    )
    table = table.assign(loss=loss, gain=gain)[table.solver != "plain"].dropna(subset="gain")
    return table.sort_values(["solver", "alpha"])


def overview(results: Results) -> Table:
    rows = [
        {
            "forest": solver,
            "α": NOTHING if pd.isna(alpha) else f"{alpha:g}",
            "data sets": str(len(own)),
            "reliance gained": number(own.gain.mean(), 2),
            "points lost": number(100 * own.loss.mean(), 1),
            "most lost": number(100 * own.loss.max(), 1),
        }
        for (solver, alpha), own in changes(results).groupby(["solver", "alpha"], sort=False, dropna=False)
    ]
    note = (
        "Beside the plain forest, on held-out rows, averaged over data sets. Points are hundredths of "
        "accuracy or R². The same α steers the gradient solver far harder than the genetic one."
    )
    return Table("xrf_overview", "Preference forests at a glance", note, pd.DataFrame(rows), True)
