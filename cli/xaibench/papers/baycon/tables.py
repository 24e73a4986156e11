"""The BayCon paper's tables beside ours, and a question that it does not ask."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from xaibench.io.formatting import NOTHING, number, p_value, spread
from xaibench.papers.baycon.choices import labels_of
from xaibench.papers.baycon.claims import case_values, pair_tests
from xaibench.papers.verdicts import (
    FOR,
    outcome,
)
from xaibench.report.counterfactuals.tables import features, score_cells
from xaibench.report.parts import Table
from xaibench.report.results import Results, Run
from xaibench.statistics import paired_test


def published(table_number: int) -> pd.DataFrame:
    """A table of the paper, with this project's names for methods and models."""
    table = pd.read_csv(
        Path(__file__).parent / "published" / f"baycon_table{table_number}.csv", dtype={"p": str}
    )
    return table.replace({"method": {"baycon": "baycon_paper"}, "model": {"rf": "random_forest"}})


def data_sets(runs: Mapping[str, Run]) -> Table:
    printed = published(1).set_index("dataset")
    rows = [
        {
            "data set": shown,
            "rows": f"{run.dataset['rows']:,}",
            "published rows": f"{printed.rows[run.dataset['catalogue']]:,}",
            "numeric/categorical": features(run.dataset),
            "published features": features(printed.loc[run.dataset["catalogue"]]),
        }
        for shown, run in runs.items()
    ]
    note = (
        "The paper's Table 1. Against the authors' own files, it swaps bike's numeric and categorical "
        "counts, counts kc2's target as a feature, and has a leftover row number as tecator's 125th "
        "feature."
    )
    return Table("baycon_published_table1", "Data sets, beside the published ones", note, pd.DataFrame(rows))


def runtimes(results: Results, runs: Mapping[str, Run]) -> Table:
    printed, rows = published(2).set_index(["dataset", "method"]), []
    for (shown, run), name in itertools.product(runs.items(), ["baycon_paper", "moc"]):
        for _, ours in (
            results.table("runtimes", [shown])
            .query("method in @labels", local_dict={"labels": labels_of(run, name)[:1]})
            .iterrows()
        ):
            first = "seconds_per_counterfactual" if name == "moc" else "seconds_to_first"
            columns = {
                "seconds": ("seconds", 2),
                "to first": (first, 3),
                "count": ("n_counted_by_paper", 0),
                "valid": ("n_counterfactuals", 0),
            }
            cells = {
                title: spread(ours[f"{column}_mean"], ours[f"{column}_sd"], digits)
                for title, (column, digits) in columns.items()
            }
            rows.append({"data set": shown, "method": ours.method, "source": "here", **cells})
            if (key := (run.dataset["catalogue"], name)) in printed.index:
                theirs = printed.loc[key]
                columns = {"seconds": ("seconds", 1), "to first": ("first_seconds", 1), "count": ("count", 0)}
                cells = {
                    title: spread(theirs[f"{column}_mean"], theirs[f"{column}_sd"], digits)
                    for title, (column, digits) in columns.items()
                }
                rows.append({"data set": shown, "method": ours.method, "source": "published", **cells})
    note = (
        "The paper's Table 2: mean (deviation) over runs. As there, the count includes regression near "
        "misses with S_y above 0.1, and MOC's time to the first is its time over its count. The published "
        "times are those of other programs on another machine, so they do not compare with ours."
    )
    cells_table = pd.DataFrame(rows).fillna(NOTHING)
    return Table(
        "baycon_published_table2",
        "Runtimes and counts, beside the published ones",
        note,
        cells_table,
        True,
        3,
    )


def scores(results: Results, runs: Mapping[str, Run]) -> Table:
    printed = (
        published(3).rename(columns={"baycon_mean": "mean_a", "moc_mean": "mean_b"}).fillna({"p": NOTHING})
    )
    rows = []
    for shown, run in runs.items():
        baycons, mocs = labels_of(run, "baycon_paper"), labels_of(run, "moc")
        for model, tests in (
            pair_tests(results, shown, baycons[0], mocs[0]).groupby("model", sort=False)
            if baycons and mocs
            else ()
        ):
            for counting, counted in tests.groupby("counting", sort=False):
                source = "valid rows" if counting == "strict" else "with near misses"
                rows.append(
                    {"data set": shown, "model": model, "source": source}
                    | score_cells(counted.assign(p=counted.p.map(p_value)))
                )
            theirs = printed[(printed.dataset == run.dataset["catalogue"]) & (printed.model == model)]
            if len(theirs):
                rows.append(
                    {"data set": shown, "model": model, "source": "published"} | score_cells(theirs, digits=2)
                )
    note = (
        "The paper's Table 3, as baycon_paper / moc. From each run, both methods' top n answers by F, n "
        "being the smaller count; runs pooled; two-sided U test, whose ranks may point the other way than "
        "the means. The published rows include near misses, and the "
        "authors' program divides Gower's terms by a narrower range, so its S_x is lower for the "
        "same rows."
    )
    return Table(
        "baycon_published_table3", "Scores, beside the published ones", note, pd.DataFrame(rows), True, 3
    )


def surrogate(results: Results, runs: Mapping[str, Run]) -> Table:
    cases = {}
    for shown, run in runs.items():
        held = {
            (v["name"], v["max_model_rows"]): key
            for key, v in run.variants("method").items()
            if v["max_model_rows"]
        }
        budgets = [budget for name, budget in held if name == "random" and ("baycon_paper", budget) in held]
        if budgets:
            pair = [held[name, budgets[0]] for name in ("baycon_paper", "random")]
            cases[shown] = case_values(results, shown, pair, "best_score").set_axis(
                ["surrogate", "chance"], axis=1
            )
    tests = {shown: paired_test(both.surrogate - both.chance) for shown, both in cases.items()}
    wins = [shown for shown, (_, p, effect) in tests.items() if outcome(effect, p) == FOR]
    if wins and len(wins) < len(cases):
        cases[f"all but {', '.join(wins)}"] = pd.concat(
            [both for shown, both in cases.items() if shown not in wins]
        )
    rows = [
        {
            "data set": shown,
            "cases": str(len(both)),
            "best F, surrogate": number(both.surrogate.mean()),
            "best F, chance": number(both.chance.mean()),
            "p": p_value(paired_test(both.surrogate - both.chance)[1]),
        }
        for shown, both in cases.items()
    ]
    note = (
        "This is our question, not a claim of the paper. Both searches have the same budget of model rows, "
        "and an unsolved run counts 0; Wilcoxon's test over cases. The surrogate is ahead beyond noise on "
        f"{', '.join(wins) or 'no data set'}."
    )
    return Table(
        "surrogate", "Does the surrogate pick better candidates than chance?", note, pd.DataFrame(rows), True
    )
