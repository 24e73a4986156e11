"""The BayCon paper's tables beside ours, and a question that it does not ask."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from xaibench.io.formatting import NOTHING, number, p_value, spread
from xaibench.papers.baycon.choices import Variant, baycon_labels, judged_variant, moc_labels, variant_of
from xaibench.papers.baycon.claims import baycon_claims, case_values, pair_tests
from xaibench.papers.verdicts import (
    FOR,
    Claim,
    outcome,
)
from xaibench.report.counterfactuals.tables import features, score_cells
from xaibench.report.parts import Table
from xaibench.report.results import Results, Run
from xaibench.statistics import paired_test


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
    printed, variant = published(2).set_index(["dataset", "method"]), judged_variant(runs)
    rows = []
    for shown, run in runs.items():
        measured = results.table("runtimes", [shown]).set_index("method")
        for method, labels in (("BayCon", baycon_labels(run, variant)[:1]), ("MOC", moc_labels(run)[:2])):
            if labels and (key := (run.dataset["catalogue"], method.lower())) in printed.index:
                theirs = {"seconds": ("seconds", 1), "to first": ("first_seconds", 1), "count": ("count", 0)}
                cells = _spreads(printed.loc[key], theirs)
                rows.append({"data set": shown, "method": method, "source": "published", **cells})
            ours = {
                "seconds": ("seconds", 2),
                "to first": ("seconds_per_counterfactual" if method == "MOC" else "seconds_to_first", 3),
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


def variant_searches(results: Results, runs: Mapping[str, Run]) -> dict[Variant, pd.DataFrame]:
    """Each variant's rows of runs.csv, on the data sets that have both."""
    found: dict[Variant, list[pd.DataFrame]] = {"program": [], "printed": []}
    for shown, run in runs.items():
        labels = {variant: baycon_labels(run, variant) for variant in found}
        searches = results.table("runs", [shown])
        searches = searches[~searches.status.isin(["already_met", "missing"])]
        if all(labels.values()):
            for variant, parts in found.items():
                parts.append(searches[searches.method == labels[variant][0]])
    return {variant: pd.concat(parts) for variant, parts in found.items() if parts}


def variants(results: Results, runs: Mapping[str, Run]) -> list[Table]:
    """The authors' program beside the printed algorithm: what each finds, and its verdicts."""
    searches = variant_searches(results, runs)
    if not searches:
        return []
    rows = [
        {
            "data set": shown,
            "variant": variant,
            "runs solved": f"{(own.n_counterfactuals > 0).sum()} of {len(own)}",
            "count": number(own.n_counted_by_paper.fillna(0).mean(), 0),
            "valid": number(own.n_counterfactuals.fillna(0).mean(), 0),
            "model rows": number(own.model_rows.mean(), 0),
        }
        for shown in runs
        for variant, table in searches.items()
        if len(own := table[table.run == shown])
    ]
    note = "A run is solved if it gives a valid row. The other columns are means over runs."
    verdicts = pd.DataFrame(
        {"claim": program.short, "program": _with_support(program), "printed": _with_support(printed)}
        for program, printed in zip(*(baycon_claims(results, variant) for variant in searches), strict=True)
        if program.tried
    )
    return [
        Table(
            "baycon_variants",
            "The authors' program beside the printed algorithm",
            note,
            pd.DataFrame(rows),
            True,
            2,
        ),
        Table(
            "baycon_variant_verdicts",
            "The verdicts with each variant",
            "In brackets, the cases in support.",
            verdicts,
            True,
        ),
    ]


def _with_support(claim: Claim) -> str:
    return f"{claim.verdict} ({claim.main.count(FOR)} of {len(claim.main.outcomes)})"


def surrogate(results: Results, runs: Mapping[str, Run]) -> Table:
    rows, wins = [], []
    for shown, run in runs.items():
        if not (pair := _with_and_without_surrogate(run)):
            continue
        best, asked = (case_values(results, shown, pair, column) for column in ("best_score", "model_rows"))
        _, p, effect = paired_test(best[pair[0]] - best[pair[1]])
        wins += [shown] if outcome(effect, p) == FOR else []
        rows.append(
            {
                "data set": shown,
                "cases": str(len(best)),
                "best F": " / ".join(number(mean) for mean in best.mean()),
                "p": p_value(p),
                "model rows": " / ".join(number(mean, 0) for mean in asked.mean()),
            }
        )
    note = (
        "This is our question, not a claim of the paper. Cells are surrogate / chance. Both searches draw "
        "the same kinds of candidates and stop by the same rule. An unsolved run counts 0; Wilcoxon's "
        f"test over cases. The surrogate is ahead beyond noise on {', '.join(wins) or 'no data set'}."
    )
    return Table(
        "surrogate", "Does the surrogate pick better candidates than chance?", note, pd.DataFrame(rows), True
    )


def _with_and_without_surrogate(run: Run) -> list[str]:
    """The labels of the paper's search and of a random one that has the same variant and budget."""
    methods = run.variants("method")
    for chance, guided in itertools.permutations(methods, 2):
        first, second = methods[chance], methods[guided]
        is_pair = first["name"] == "random" and second["name"] in ("baycon_paper", "baycon_program")
        if (
            is_pair
            and variant_of(first) == variant_of(second)
            and first["max_model_rows"] == second["max_model_rows"]
        ):
            return [guided, chance]
    return []
