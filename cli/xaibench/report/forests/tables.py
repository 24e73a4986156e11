"""Preferences, chosen settings, and performance beside XS."""

from functools import partial
from typing import Any

import pandas as pd

from xaibench.io.formatting import NOTHING, number, spread
from xaibench.report.forests.collapse import with_collapse
from xaibench.report.parts import Table, unfinished
from xaibench.report.results import Results

MEASURES = {
    "accuracy": "accuracy",
    "f1": "macro F1",
    "roc_auc": "ROC AUC",
    "r2": "R²",
    "xs": "XS",
    "xs_unscaled": "XS unscaled",
    "reliance": "reliance",
}


def data_sets(results: Results) -> Table:
    runs = {shown: results.runs[shown] for shown in results.table("xrf_runs").run.unique()}
    rows = [
        {
            "data set": shown,
            "rows": f"{run.dataset['rows']:,}",
            "features": str(run.dataset["numeric_features"] + run.dataset["categorical_features"]),
            "classes": str(run.dataset["classes"] or NOTHING),
            "avoided": _marked(results, shown, -1),
            "preferred": _marked(results, shown, 1),
        }
        for shown, run in runs.items()
    ]
    note = (
        "The inverted scheme avoids a plain forest's most important features and prefers its least "
        "important ones. That is a stress test, and says nothing of what a model should use."
    )
    inverted = any(run.section("xrf")["preferences"] == "invert" for run in runs.values())
    return Table("xrf_table1", "Data sets and preferences", note * inverted, pd.DataFrame(rows))


def _marked(results: Results, run: str, sign: int) -> str:
    table = results.table("importances", [run])
    return ", ".join(table.feature[table.preference * sign > 0].unique()) or NOTHING


def chosen_settings(results: Results) -> Table:
    table = results.table("grid_search")
    if len(table):
        table = table[table.chosen & (table.step == table.groupby("run").step.transform("max"))]
    names = {"n_estimators": "trees", "max_depth": "depth", "max_samples": "max_samples"}
    names |= {
        "n_generations": "generations",
        "mating_probability": "mating",
        "mutation_probability": "mutation",
    }
    rows = [
        {
            "data set": cell.run,
            "variant": variant_name(cell),
            **{title: NOTHING if pd.isna(cell[name]) else f"{cell[name]:g}" for name, title in names.items()},
            "CV score": number(cell.score),
        }
        for _, cell in table.iterrows()
    ]
    note = (
        "Cross-validated accuracy (R² for regression) on the training rows. The run's config has the rule "
        "for ties."
    )
    return Table("xrf_table2", "Settings from the grid search", note, pd.DataFrame(rows), n_key_columns=2)


def variant_name(row: Any) -> str:
    return " + ".join(str(part) for part in (row.normalization, row.similarity) if pd.notna(part)) or NOTHING


def results_cells(table: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Rows of xs_accuracy.csv as text, and the number of key columns.

    A setting that never varies has none.
    """
    if not len(table):
        return pd.DataFrame(), 1
    keys = pd.DataFrame({"data set": table.run, "forest": table.solver})
    settings = {
        "variant": table.apply(variant_name, axis=1),
        "trees": table.n_estimators.map(partial(number, digits=0)),
    }
    for title, values in settings.items():
        if values.groupby([table.run, table.solver]).nunique().max() > 1:
            keys[title] = values
    if table.alternative.notna().any():
        keys["alternative"] = table.alternative.fillna(NOTHING)
    keys["α"] = table.alpha.map(lambda alpha: NOTHING if pd.isna(alpha) else f"{alpha:g}")
    measured = {
        title: list(map(spread, table[f"{name}_mean"], table[f"{name}_sd"]))
        for name, title in MEASURES.items()
        if f"{name}_mean" in table and table[f"{name}_mean"].notna().any()
    }
    if "collapsed" in table and table.collapsed.any():
        measured["warning"] = ["collapsed" if collapsed else "" for collapsed in table.collapsed]
    return keys.assign(runs=table.apply(unfinished, axis=1), **measured), keys.shape[1]


def performance(results: Results) -> list[Table]:
    table = with_collapse(results)
    note = (
        "Mean (deviation) over seeds, on held-out rows. XS is by each variant's own similarity, from "
        "importances scaled per tree, which useless trees can inflate. Reliance is the cosine of the "
        "preferences and the effect of shuffling each column; it compares across variants."
    )
    cells, n_keys = results_cells(table[table.alternative.isna()])
    other_cells, other_keys = results_cells(table[table.alternative.notna()])
    return [
        Table("xs_accuracy", "XS and accuracy", note, cells, True, n_keys),
        Table(
            "alternatives",
            "XS and accuracy under the alternatives",
            "As above.",
            other_cells,
            False,
            other_keys,
        ),
    ]


def at_full_size(table: pd.DataFrame) -> pd.DataFrame:
    """Each run's largest forests, without the alternatives: one point for each forest, variant and α."""
    table = table[table.alternative.isna()]
    return table[table.n_estimators == table.groupby("run").n_estimators.transform("max")]


def overview(results: Results) -> Table:
    table = at_full_size(with_collapse(results))
    table = table.assign(
        performance=table.accuracy_mean.fillna(table.r2_mean),
        variant=table.apply(variant_name, axis=1) if len(table) else "",
    )
    plain = table[table.solver == "plain"].drop_duplicates("run").set_index("run")
    table["loss"] = table.run.map(plain.performance) - table.performance
    table["gain"] = table.reliance_mean - table.run.map(plain.reliance_mean)
    table = table[table.solver != "plain"].dropna(subset="gain").sort_values(["solver", "variant", "alpha"])
    rows = [
        {
            "forest": solver,
            "variant": variant,
            "α": NOTHING if pd.isna(alpha) else f"{alpha:g}",
            "runs": str(len(forests)),
            "collapsed": str(forests.collapsed.sum()),
            "reliance gained": number(forests.gain.mask(forests.collapsed, 0).mean(), 2),
            "points lost": number(100 * forests.loss.mean(), 1),
            "most lost": number(100 * forests.loss.max(), 1),
        }
        for (solver, variant, alpha), forests in table.groupby(
            ["solver", "variant", "alpha"], sort=False, dropna=False
        )
    ]
    note = (
        "Beside the plain forest, on held-out rows, averaged over the runs that have that forest and α, at "
        "each run's largest size. A collapsed forest gains nothing. Points are hundredths of accuracy or R². "
        "The same α steers the gradient solver far harder than the genetic one."
    )
    return Table("xrf_overview", "Preference forests at a glance", note, pd.DataFrame(rows), True, 3)
