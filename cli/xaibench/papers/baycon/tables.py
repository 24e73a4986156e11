"""The BayCon paper's tables beside ours."""

from collections.abc import Mapping

import pandas as pd

from xaibench.io.formatting import NOTHING, number, spread
from xaibench.papers.baycon.choices import baycon_labels, judged_variant, moc_labels
from xaibench.papers.baycon.claims import pair_tests
from xaibench.papers.baycon.published import published
from xaibench.report.counterfactuals.tables import features
from xaibench.report.parts import Table
from xaibench.report.results import Results, Run
from xaibench.statistics import SIGNIFICANT

_TO_FIRST = "to first"
_SCORES = {"s_y": "S_y", "s_f": "S_f", "s_x_program": "S_x, program", "s_x": "S_x, formula"}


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
                rows.append({"data set": shown, "source": f"published {method}", **cells})
            ours = {
                "seconds": ("seconds", 2),
                _TO_FIRST: ("seconds_per_counterfactual" if method == "MOC" else "seconds_to_first", 3),
                "count": ("n_counted_by_paper", 0),
            }
            for label in labels:
                own = measured.loc[label]
                means = {
                    "valid": number(own.n_counterfactuals_mean, 0),
                    "model rows": number(own.model_rows_mean, 0),
                }
                rows.append({"data set": shown, "source": label, **_spreads(own, ours), **means})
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
        2,
    )


def _spreads(row: pd.Series, columns: Mapping[str, tuple[str, int]]) -> dict[str, str]:
    """`columns` gives each cell's title, its column without `_mean` or `_sd`, and its digits."""
    return {
        title: spread(row[f"{column}_mean"], row[f"{column}_sd"], digits)
        for title, (column, digits) in columns.items()
    }


def scores(results: Results, runs: Mapping[str, Run]) -> Table:
    printed = published(3).rename(columns={"baycon_mean": "mean_a", "moc_mean": "mean_b"})
    printed["is_significant"] = printed.p.notna() & (printed.p != ">.05")
    variant, rows = judged_variant(runs), []
    for shown, run in runs.items():
        baycons, mocs = baycon_labels(run, variant), moc_labels(run)
        for model in run.variants("model") if baycons and mocs else ():
            keys = {"data set": shown, "model": model.removeprefix("random_")}
            theirs = printed[(printed.dataset == run.dataset["catalogue"]) & (printed.model == model)]
            if len(theirs):
                on_their_scale = theirs.replace({"score": {"s_x": "s_x_program"}})
                rows.append(keys | {"source": "published"} | _score_cells(on_their_scale, 2))
            tests = pair_tests(results, shown, baycons[0], mocs[0])
            # A regression has the paper's counting after the strict one; classification has only one.
            tests = tests[tests.model == model].drop_duplicates("score", keep="last")
            if len(tests):
                cells = _score_cells(tests.assign(is_significant=tests.p < SIGNIFICANT), 3)
                rows.append(keys | {"source": mocs[0]} | cells)
    note = (
        "The paper's Table 3, as BayCon/MOC; our lines name their MOC. From each run, both methods' top n "
        "answers by F, n being the smaller count; runs pooled. As there, near misses count. * marks p below "
        "0.05 in a two-sided U test. The paper's S_x is that of its authors' program, which divides a change "
        "by the 95th less the 5th percentile, plus 1. The formula that it prints divides by the range."
    )
    cells_table = pd.DataFrame(rows, columns=["data set", "model", "source", "n", *_SCORES.values()])
    title = "Scores, beside the published ones"
    return Table("baycon_published_table3", title, note, cells_table.fillna(NOTHING), True, 3)


def _score_cells(tests: pd.DataFrame, digits: int) -> dict[str, str]:
    cells = {"n": f"{tests.n.iloc[0]:,}"}
    for test in tests.itertuples():
        means = f"{number(test.mean_a, digits)}/{number(test.mean_b, digits)}"
        cells[_SCORES[test.score]] = means + ("*" if test.is_significant else " ")
    return cells
