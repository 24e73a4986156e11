"""The BayCon paper's tables, beside the published ones, and the measures that it lacks."""

from __future__ import annotations

from typing import Any

import pandas as pd

from xaibench.report.parts import NOTHING, Table, number, p_value, percent, spread, unfinished
from xaibench.report.results import Results, published

_SCORES = {"s_y": "S_y", "s_f": "S_f", "s_x": "S_x"}


def data_sets(results: Results) -> Table:
    printed, in_paper, rows = published(1).set_index("dataset"), results.baycon_runs(), []
    for run in results.table("runs").run.unique():
        own = results.manifests[run]["dataset"]
        row = {
            "data set": run,
            "task": own["task"],
            "rows": f"{own['rows']:,}",
            "numeric/categorical": _features(own),
        }
        if run in in_paper:
            theirs = printed.loc[in_paper[run]]
            row |= {"published rows": f"{theirs.rows:,}", "published features": _features(theirs)}
        rows.append(row)
    note = (
        "The paper swaps bike's numeric and categorical counts, counts kc2's target as a feature, and "
        "has a leftover row number as tecator's 125th feature."
    )
    return Table(
        "baycon_table1", "Table 1: data sets", note if in_paper else "", pd.DataFrame(rows).fillna(NOTHING)
    )


def _features(dataset: Any) -> str:
    return f"{dataset['numeric_features']}/{dataset['categorical_features']}"


def runtimes(results: Results) -> Table:
    printed, in_paper, rows = published(2).set_index(["dataset", "method"]), results.baycon_runs(), []
    table = results.main_methods("runtimes")
    lenient = (table.n_counted_by_paper_mean > table.n_counterfactuals_mean).any()
    for _, own in table.iterrows():
        row = {"data set": own.run, "method": own.method, "runs": unfinished(own)}
        for title, name, digits in (
            ("seconds", "seconds", 2),
            ("to first", "seconds_to_first", 3),
            ("s per answer", "seconds_per_counterfactual", 4),
            ("found", "n_counterfactuals", 0),
            *([("paper's count", "n_counted_by_paper", 0)] if lenient else []),
        ):
            row[title] = spread(own[f"{name}_mean"], own[f"{name}_sd"], digits)
        if (key := (in_paper.get(own.run), own.method)) in printed.index:
            theirs = printed.loc[key]
            row["published: seconds, first, found"] = (
                f"{theirs.seconds_mean:g}, {theirs.first_seconds_mean:g}, {theirs.count_mean:,.0f}"
            )
        rows.append(row)
    note = (
        "Mean (deviation) over runs, in wall time without training or set-up. 'Found' counts only rows that "
        "meet the target; the paper's count adds regression near misses with S_y above 0.1, as the authors' "
        "program does. The paper gives MOC's seconds per answer as its time to the first. By default baycon "
        "returns at most 120 rows and exhaustive 1,000."
    )
    return Table("baycon_table2", "Table 2: runtimes", note, pd.DataFrame(rows).fillna(NOTHING), True)


def scores(results: Results) -> Table:
    table = results.main_methods("scores").query("counting == 'strict'")
    rows = [
        {
            "data set": own.run,
            "model": own.model,
            "method": own.method,
            "runs": unfinished(own),
            "solved": percent(own.solved_share),
            "best F": number(own.best_score),
            "changes": number(own.best_n_changed, 2),
            **{title: number(own[f"{name}_mean"]) for name, title in _SCORES.items()},
            "model rows": number(own.model_rows, 0),
            "outliers": percent(own.outlier_share),
            "feature sets": number(own.n_feature_sets, 1),
            **({"gap (runs)": _gap(own)} if table.n_optimum_known.any() else {}),
        }
        for _, own in table.iterrows()
    ]
    note = (
        "Best F and changes are means over the solved runs; S_y, S_f and S_x over each run's top 1,000 "
        "answers. Outliers (by the unit-free rule) and distinct feature sets are among each run's top 100. "
        "The gap is the extra cost, 1 − F, over the grid's optimum where exhaustive proved one; off the "
        "grid it can be negative."
    )
    return Table("scores", "Scores", note, pd.DataFrame(rows), True)


def _gap(row: Any) -> str:
    return f"{percent(row.optimum_gap, 1)} ({row.n_optimum_known})" if row.n_optimum_known else NOTHING


def mann_whitney(results: Results) -> Table:
    table, printed, in_paper = results.main_methods("mann_whitney"), published(3), results.baycon_runs()
    against_moc = (table.method_a == "moc") | (table.method_b == "moc")
    baselines = table.method_a.isin(["random", "exhaustive"]) | table.method_b.isin(["random", "exhaustive"])
    table = table[(against_moc & ~baselines) | ~against_moc.groupby(table.run).transform("any")]
    table = table[
        (table.counting == "strict") | (table.method_a == "baycon_paper") | (table.method_b == "baycon_paper")
    ]
    rows = []
    for (run, model), tests in table.groupby(["run", "model"], sort=False):
        for (a, b, counting), own in tests.groupby(["method_a", "method_b", "counting"], sort=False):
            rows.append(_comparison(run, model, f"{a} / {b}", counting, own.assign(p=own.p.map(p_value))))
        theirs = printed[(printed.dataset == in_paper.get(run)) & (printed.model == model)]
        if len(theirs):
            theirs = theirs.rename(columns={"baycon_mean": "mean_a", "moc_mean": "mean_b"}).fillna(
                {"p": NOTHING}
            )
            rows.append(_comparison(run, model, "published", "paper", theirs, digits=2))
    note = (
        "From each run, both methods' top n answers by F, n being the smaller count; runs pooled; "
        "two-sided U test. Pooled rows are not independent, so these p values are too small: see the "
        "paired tests. 'paper' counting includes near misses. Published rows compare the authors' program "
        "with MOC in R; that program also divides Gower by another range and trains on the explained rows, "
        "so expect like figures, not equal ones."
    )
    return Table("baycon_table3", "Table 3: Mann–Whitney tests", note, pd.DataFrame(rows), True)


def _comparison(
    run: str, model: str, pair: str, counting: str, tests: pd.DataFrame, digits: int = 3
) -> dict[str, str]:
    row = {
        "data set": run,
        "model": model,
        "methods": pair,
        "counting": counting,
        "n": f"{tests.n.iloc[0]:,}",
    }
    for name, title in _SCORES.items():
        own = tests[tests.score == name].iloc[0]
        row |= {title: f"{number(own.mean_a, digits)} / {number(own.mean_b, digits)}", f"p({title})": own.p}
    return row


def paired_tests(results: Results) -> Table:
    table = results.main_methods("paired_tests").query("score == 'score'")
    first = table.groupby("run").method_a.transform("first")
    table = table[
        (table.method_a == first) | ((table.method_a == "baycon_paper") & (table.method_b == "moc"))
    ]
    rows = [
        {
            "data set": own.run,
            "model": own.model,
            "methods": f"{own.method_a} / {own.method_b}",
            "cases": str(own.n),
            "best F": f"{number(own.mean_a)} / {number(own.mean_b)}",
            "effect size": number(own.effect_size, 2),
            "p": p_value(own.p),
            "p (Holm)": p_value(own.p_holm),
        }
        for _, own in table.iterrows()
    ]
    note = (
        "Wilcoxon's signed-rank test on the best F of each case (row and target), averaged over repeats; "
        "an unsolved run counts 0. The effect size is the rank-biserial correlation, positive if the first "
        "method wins. Holm's correction covers all pairs of methods for one model; paired_tests.csv has "
        "them all."
    )
    return Table("paired_tests", "Paired tests", note, pd.DataFrame(rows), True)


def relative_costs(results: Results) -> pd.DataFrame:
    """Runs with `solved`, and `cost`: 1 − F over the least that any method reached in the case."""
    runs = results.main_methods("runs")
    runs = runs[~runs.status.isin(["already_met", "missing"])]
    cost = 1 - runs.best_score
    least = cost.groupby([runs.run, runs.model, runs.row, runs.target]).transform("min")
    return runs.assign(cost=cost / least, solved=cost.notna().astype(float).where(least.notna()))


def overview(results: Results) -> Table:
    rows = [
        {
            "method": method,
            "runs": f"{len(own):,}",
            "solved": percent(own.solved.mean()),
            "cost": number(own.cost.mean(), 2),
            "outliers": percent(own.outlier_share.mean()),
            "median seconds": number(own.seconds.median()),
            "median model rows": number(own.model_rows.median(), 0),
        }
        for method, own in relative_costs(results).groupby("method", sort=False)
    ]
    note = (
        "Over all data sets and models. 'Solved' is among the cases that some method solved. Cost is 1 − F "
        "of a solved run's best answer, as a ratio to the least that any method reached. baycon filters "
        "outliers by the unit-free rule, baycon_paper and random by the paper's, and the others not at all."
    )
    return Table(
        "counterfactual_overview", "Counterfactual methods at a glance", note, pd.DataFrame(rows), True
    )
