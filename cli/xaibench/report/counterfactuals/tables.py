"""Runtimes, scores, metrics and tests, for each data set."""

from typing import Any

import pandas as pd

from xaibench.io.formatting import NOTHING, number, p_value, percent, spread
from xaibench.report.counterfactuals.cases import compared_runs
from xaibench.report.parts import Table, unfinished
from xaibench.report.results import Results
from xaibench.statistics import holm

SCORES = {"s_y": "S_y", "s_f": "S_f", "s_x": "S_x"}


def data_sets(results: Results) -> Table:
    described = {shown: results.runs[shown].dataset for shown in results.table("runs").run.unique()}
    rows = [
        {
            "data set": shown,
            "task": dataset["task"],
            "rows": f"{dataset['rows']:,}",
            "numeric/categorical": features(dataset),
        }
        for shown, dataset in described.items()
    ]
    return Table("baycon_table1", "Data sets", "", pd.DataFrame(rows))


def features(dataset: Any) -> str:
    return f"{dataset['numeric_features']}/{dataset['categorical_features']}"


def runtimes(results: Results) -> Table:
    table = results.table("runtimes")
    columns = [
        ("seconds", "seconds", 2),
        ("to first", "seconds_to_first", 3),
        ("s per answer", "seconds_per_counterfactual", 4),
        ("found", "n_counterfactuals", 0),
    ]
    further = [("set-up", "setup_seconds", 2), ("gradients", "gradient_calls", 0)]
    columns += [column for column in further if (table[f"{column[1]}_mean"] > 0).any()]
    if (table.n_counted_by_paper_mean > table.n_counterfactuals_mean).any():
        columns.append(("with near misses", "n_counted_by_paper", 0))
    rows = [
        {"data set": row.run, "method": row.method, "runs": unfinished(row)}
        | {title: spread(row[f"{name}_mean"], row[f"{name}_sd"], digits) for title, name, digits in columns}
        for _, row in table.iterrows()
    ]
    note = (
        "Mean (deviation) over runs, in wall time. A method's set-up runs once for each model and "
        "repeat, and "
        "is no part of the other times. 'Found' counts the returned rows that meet the target; most methods "
        "have a cap on them."
    )
    return Table("baycon_table2", "Runtimes", note, pd.DataFrame(rows), True, 2)


def scores(results: Results) -> Table:
    table = results.table("scores").query("counting == 'strict'")
    runs = compared_runs(results)
    keys = ["run", "model", "method"]
    shown = ["best_n_changed", "best_s_x", "outlier_share", "outlier_share_raw", "n_feature_sets"]
    common = runs[runs.common].groupby(keys)
    on_common = common[shown].mean().assign(n_common=common.size())
    table = (
        table.drop(columns=shown, errors="ignore")
        .join(on_common, on=keys)
        .join(runs.groupby(keys).score.mean(), on=keys)
    )
    rows = [
        {
            "data set": row.run,
            "model": row.model,
            "method": row.method,
            "runs": unfinished(row),
            "solved": percent(row.solved_share),
            "best F": number(row.score),
            "model rows": number(row.model_rows, 0),
            "all solved": number(row.n_common, 0),
            "changes": number(row.best_n_changed, 2),
            "S_x": number(row.best_s_x),
            "outliers": f"{percent(row.outlier_share)} / {percent(row.outlier_share_raw)}",
            "feature sets": number(row.n_feature_sets, 1),
            **({"gap (runs)": _gap(row)} if table.n_optimum_known.any() else {}),
        }
        for _, row in table.iterrows()
    ]
    note = (
        "Best F counts an unsolved run as 0. Changes, S_x, outliers and feature sets are over the runs "
        "that all methods solved: the first two of the best answer, and the others among the top 100. "
        "Outliers are by this project's unit-free rule / by the BayCon paper's rule. The gap is the "
        "extra cost over a proven optimum, or else the grid's, in the "
        "solved runs."
    )
    return Table("scores", "Scores", note, pd.DataFrame(rows), True, 3)


def _gap(row: Any) -> str:
    return f"{percent(row.optimum_gap, 1)} ({row.n_optimum_known})" if row.n_optimum_known else NOTHING


def metrics(results: Results) -> Table:
    names = dict.fromkeys(name for run in results.runs.values() for name in run.manifest.get("metrics", ()))
    rows = [
        {"data set": row.run, "model": row.model, "method": row.method}
        | {"solved": percent(row.solved_share), "all solved": str(row.n_common)}
        | {name: spread(row[f"{name}_mean"], row[f"{name}_sd"]) for name in names}
        for _, row in results.table("metrics").iterrows()
    ]
    note = (
        "Mean (deviation) over the runs that all methods solved. The manual's page on metrics defines each."
    )
    return Table("metrics", "Metrics", note, pd.DataFrame(rows), True, 3)


def _against_the_first(table: pd.DataFrame) -> pd.DataFrame:
    return table[table.method_a == table.groupby("run").method_a.transform("first")]


def mann_whitney(results: Results) -> Table:
    tests = _against_the_first(results.table("mann_whitney").query("counting == 'strict'"))
    rows = [
        {"data set": run, "model": model, "methods": f"{a} / {b}"}
        | _score_cells(pair.assign(p=pair.p.map(p_value)))
        for (run, model, a, b), pair in tests.groupby(["run", "model", "method_a", "method_b"], sort=False)
        if pair.n.any()
    ]
    note = (
        "From each run, both methods' top n answers by F, n being the smaller count; runs pooled; "
        "two-sided U test. Pooled rows are not independent, so these p values are too small, and a run "
        "that one method failed drops out: see the paired tests. mann_whitney.csv has every pair."
    )
    return Table("baycon_table3", "Mann–Whitney tests", note, pd.DataFrame(rows), True, 3)


def _score_cells(tests: pd.DataFrame) -> dict[str, str]:
    """The cells that show one pair's tests, with `p` as text."""
    cells = {"n": f"{tests.n.iloc[0]:,}"}
    for name, title in SCORES.items():
        test = tests[tests.score == name].iloc[0]
        cells |= {
            title: f"{number(test.mean_a)} / {number(test.mean_b)}",
            f"p({title})": test.p,
        }
    return cells


def paired_tests(results: Results) -> Table:
    tests = _against_the_first(results.table("paired_tests").query("score == 'score' and n > 0"))
    tests = tests.assign(p_holm=tests.groupby(["run", "model"]).p.transform(holm))
    rows = [
        {
            "data set": test.run,
            "model": test.model,
            "methods": f"{test.method_a} / {test.method_b}",
            "cases": str(test.n),
            "best F": f"{number(test.mean_a)} / {number(test.mean_b)}",
            "effect size": number(test.effect_size, 2),
            "p": p_value(test.p),
            "p (Holm)": p_value(test.p_holm),
        }
        for _, test in tests.iterrows()
    ]
    note = (
        "Wilcoxon's signed-rank test on the best F of each case (seed, row and target), averaged over "
        "repeats; an unsolved run counts 0. The effect size is the rank-biserial correlation, positive if "
        "the first method wins. Holm's correction covers the lines of one data set and model. "
        "paired_tests.csv has every pair of methods."
    )
    return Table("paired_tests", "Paired tests", note, pd.DataFrame(rows), True, 3)


def not_applicable(results: Results) -> Table:
    runs = results.table("runs")
    refused = runs[runs.status == "not_applicable"]
    rows = [
        {
            "method": method,
            "model": model,
            "data sets": "all"
            if searches.run.nunique() == runs.run.nunique()
            else ", ".join(searches.dataset.unique()),
            "runs": str(len(searches)),
            "reason": reason,
        }
        for (method, model, reason), searches in refused.groupby(["method", "model", "error"], sort=False)
    ]
    note = "No summary, rank or test counts these runs, as solved or as unsolved."
    return Table("not_applicable", "Where a method does not apply", note, pd.DataFrame(rows), True, 2)


def rejected(results: Results) -> Table:
    runs = results.table("runs")
    rows = [
        {
            "method": method,
            "runs": str(len(searches)),
            "left unsolved": str(searches.best_cost.isna().sum()),
            "why": "; ".join(
                sorted({why for text in searches.why_rejected.dropna() for why in text.split("; ")})
            ),
        }
        for method, searches in runs[runs.n_rejected > 0].groupby("method", sort=False)
    ]
    note = "The runs in which the runner refused some of a method's rows. Its other rows still count."
    return Table("rejected", "Rejected answers", note, pd.DataFrame(rows), True)
