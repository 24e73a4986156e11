"""The BayCon paper's tables beside ours."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from xaibench.io.formatting import NOTHING, p_value, spread
from xaibench.papers.baycon.choices import baycon_labels, judged_variant, moc_labels
from xaibench.papers.baycon.claims import pair_tests
from xaibench.report.counterfactuals.tables import features, score_cells
from xaibench.report.parts import Table
from xaibench.report.results import Results, Run

_TO_FIRST = "to first (MOC: per answer)"


def published(table_number: int) -> pd.DataFrame:
    """A table of the paper, with this project's names for the models."""
    table = pd.read_csv(
        Path(__file__).parent / "published" / f"baycon_table{table_number}.csv", dtype={"p": str}
    )
    return table.replace({"model": {"rf": "random_forest"}})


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
    printed = published(2).set_index(["dataset", "method"])
    variant = judged_variant(runs)
    rows = []
    for shown, run in runs.items():
        measured = results.table("runtimes", [shown]).set_index("method")
        for method, labels in (("BayCon", baycon_labels(run, variant)[:1]), ("MOC", moc_labels(run)[:2])):
            if labels and (key := (run.dataset["catalogue"], method.lower())) in printed.index:
                theirs = {"seconds": ("seconds", 1), _TO_FIRST: ("first_seconds", 1), "count": ("count", 0)}
                cells = _spreads(printed.loc[key], theirs)
                rows.append({"data set": shown, "method": method, "source": "published", **cells})
            ours = {
                "seconds": ("seconds", 2),
                _TO_FIRST: ("seconds_per_counterfactual" if method == "MOC" else "seconds_to_first", 3),
                "count": ("n_counted_by_paper", 0),
                "valid": ("n_counterfactuals", 0),
            }
            for label in labels:
                cells = _spreads(measured.loc[label], ours)
                rows.append({"data set": shown, "method": method, "source": label, **cells})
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


def _spreads(row: pd.Series, columns: Mapping[str, tuple[str, int]]) -> dict[str, str]:
    """`columns` gives each cell's title, its column without `_mean` or `_sd`, and its digits."""
    return {
        title: spread(row[f"{column}_mean"], row[f"{column}_sd"], digits)
        for title, (column, digits) in columns.items()
    }


def scores(results: Results, runs: Mapping[str, Run]) -> Table:
    printed = (
        published(3).rename(columns={"baycon_mean": "mean_a", "moc_mean": "mean_b"}).fillna({"p": NOTHING})
    )
    variant, rows = judged_variant(runs), []
    for shown, run in runs.items():
        baycons, mocs = baycon_labels(run, variant), moc_labels(run)[:2]
        if not baycons or not mocs:
            continue
        for model in run.variants("model"):
            theirs = printed[(printed.dataset == run.dataset["catalogue"]) & (printed.model == model)]
            if len(theirs):
                rows.append(
                    {"data set": shown, "model": model, "source": "published"} | score_cells(theirs, 2)
                )
            for moc in mocs:
                tests = pair_tests(results, shown, baycons[0], moc)
                # A regression has the paper's counting after the strict one; classification has only one.
                tests = tests[tests.model == model].drop_duplicates("score", keep="last")
                if len(tests):
                    cells = score_cells(tests.assign(p=tests.p.map(p_value)))
                    rows.append({"data set": shown, "model": model, "source": f"against {moc}"} | cells)
    note = (
        "The paper's Table 3, as BayCon / MOC. From each run, both methods' top n answers by F, n being the "
        "smaller count; runs pooled; two-sided U test. As there, near misses count. The authors' program "
        "divides Gower's terms by a narrower range, so its S_x is lower for the same rows."
    )
    return Table(
        "baycon_published_table3", "Scores, beside the published ones", note, pd.DataFrame(rows), True, 3
    )
