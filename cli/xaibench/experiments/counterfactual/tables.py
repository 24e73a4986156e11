"""From search records to tables. docs/reference/results.md describes every column."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xaibench.experiments.counterfactual.columns import ExtraColumns
from xaibench.experiments.counterfactual.scoring import TESTED_SCORES
from xaibench.experiments.counterfactual.search import NO_ROW
from xaibench.experiments.summaries import (
    cost_ratio,
    count_statuses,
    least_cost,
    mean_and_sd,
    proven_optimum,
    score_or_zero,
    solved_by_all,
    solved_share,
)
from xaibench.running.jobs import Record
from xaibench.statistics import holm, mann_whitney, paired_test

RUN_KEYS = ["dataset", "model", "method", "row", "target", "repeat", "seed"]
SCORES = ("s_x", "s_y", "s_f")
_COUNTS = [
    *("model_rows", "model_calls", "n_counterfactuals", "n_near_misses", "n_counted_by_paper", "n_rejected"),
    *(
        "n_feature_sets",
        "n_feature_sets_all",
        "n_feature_sets_by_paper",
        "best_n_changed",
        "complete_changes",
        "gradient_calls",
        "best_is_outlier",
    ),
]
_MEASURES = [
    *("seconds", "cpu_seconds", "setup_seconds", "seconds_to_first"),
    *("best_s_x", "best_s_f", "best_score", "outlier_share", "outlier_share_raw"),
    *("best_cost", "merit", "lower_bound"),
]
_RUN_COLUMNS = [
    "prediction",
    "goal",
    *_MEASURES,
    *_COUNTS,
    "optimal",
    "proof",
    "model_score",
    "declined_share",
    "why_rejected",
    "answers_file",
]
_STATUSES = ("found", "not_found", "already_met", "timeout", "failed", "missing", "not_applicable")
_PAIR = ["dataset", "model", "method_a", "method_b"]
_TEST_COLUMNS = [
    *_PAIR,
    "counting",
    "score",
    "n",
    "mean_a",
    "sd_a",
    "mean_b",
    "sd_b",
    "u",
    "p",
    "effect_size",
    "p_by_case",
    "effect_size_by_case",
]
FIXED_COLUMNS = frozenset(
    {
        *(*RUN_KEYS, *SCORES, *_RUN_COLUMNS, *_TEST_COLUMNS),
        *("status", "tuned", "error", "optimum_gap", "rank", "changes", "n_changed", "output", "gower"),
        *("valid", "solved_share", "w", "p_holm", "mean", "sd", "n_runs", "run", "cost", "solved", "common"),
        *("variant", "model_variant", "method_variant", "seconds_per_counterfactual", "track", "published"),
    }
)
"""The names that a swept parameter or a metric cannot give to its column."""

_ByMethod = dict[str, dict[tuple[Any, ...], Record]]


def counterfactual_tables(records: Sequence[Record], extra: ExtraColumns) -> dict[str, pd.DataFrame]:
    records = _with_declined_rows([record for record in records if record.kind == "search"])
    if not records:
        return {}
    runs = _runs(records, extra.metrics)
    tables = {
        "runs.csv": runs,
        "counterfactuals.csv": _counterfactuals(records),
        "runtimes.csv": _runtimes(runs),
    }
    tracks = {variant.spec.shown: variant.spec.track for variant in extra.methods}
    if any(tracks.values()):  # the report compares within each track, and the paper's tables would not
        runs.insert(len(RUN_KEYS), "track", runs.method.map(tracks))
        runs["published"] = [record.result.get("published", False) for record in records]
    else:
        tables |= _tables_of_the_paper(records, runs)
        if extra.metrics:
            tables["metrics.csv"] = _metrics(runs, extra.metrics)
    return {name: extra.spread(table) for name, table in tables.items()}


def _tables_of_the_paper(records: Sequence[Record], runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    grouped: defaultdict[tuple[str, str], _ByMethod] = defaultdict(lambda: defaultdict(dict))
    for record in records:
        dataset, model, method, *case = (record.labels[key] for key in RUN_KEYS)
        grouped[dataset, model][method][tuple(case)] = record
    countings = ["strict", "paper"] if any("paper" in record.result for record in records) else ["strict"]
    return {
        "candidates.csv": _candidates(records),
        "scores.csv": _scores(runs, grouped, countings),
        "mann_whitney.csv": pd.DataFrame(_mann_whitney(grouped, countings), columns=_TEST_COLUMNS),
        "paired_tests.csv": _paired_tests(runs),
    }


def _with_declined_rows(records: list[Record]) -> list[Record]:
    """A job for a declined row is labelled with its place, from -1 down, and its result names the row.

    A job without a result learns its row from the other methods' jobs. If none has run, it keeps its place.
    """

    def place(record: Record) -> tuple[Any, ...]:
        return tuple(record.labels[key] for key in ("dataset", "model", "seed", "target", "row"))

    rows = {place(record): record.result["row"] for record in records if "row" in record.result}
    surplus = {place(record) for record in records if record.result.get("status") == NO_ROW}
    return [
        replace(record, labels=record.labels | {"row": rows.get(place(record), record.labels["row"])})
        for record in records
        if place(record) not in surplus
    ]


def _runs(records: Sequence[Record], metrics: Sequence[str]) -> pd.DataFrame:
    runs = pd.DataFrame(
        {
            **{key: record.labels[key] for key in RUN_KEYS},
            "status": record.result["status"] if record.status == "done" else record.status,
            **{name: record.result.get(name) for name in _RUN_COLUMNS},
            "tuned": json.dumps(record.result["tuned"], sort_keys=True)
            if record.result.get("tuned")
            else None,
            "error": record.error or record.result.get("reason"),
            **{name: record.result.get("metrics", {}).get(name) for name in metrics},
        }
        for record in records
    )
    runs = runs.astype(dict.fromkeys([*_MEASURES, *metrics], float) | dict.fromkeys(_COUNTS, "Int64"))
    # A method may refuse a model, a table or a target. To refuse only some rows is to fail on them.
    has_searched = runs.status.isin(["found", "not_found", "timeout"])
    applies = has_searched.groupby([runs.dataset, runs.model, runs.method, runs.target]).transform("any")
    runs.loc[applies & (runs.status == "not_applicable"), "status"] = "not_found"
    optimum = proven_optimum(runs).fillna(least_cost(runs, runs.optimal.eq(True)))  # or else the grid's
    gap = cost_ratio(runs.best_cost, optimum) - 1
    runs.insert(runs.columns.get_loc("tuned"), "optimum_gap", gap.round(9))
    return runs


def _counterfactuals(records: Sequence[Record]) -> pd.DataFrame:
    return pd.DataFrame(
        (
            {
                **record.labels,
                "rank": rank,
                **found,
                "changes": json.dumps(found["changes"], ensure_ascii=False),
            }
            for record in records
            for rank, found in enumerate(record.result.get("counterfactuals", ()), 1)
        ),
        columns=[*RUN_KEYS, "rank", *SCORES, "score", "n_changed", "prediction", "changes", "cost"],
    )


def _candidates(records: Sequence[Record]) -> pd.DataFrame:
    columns = [*RUN_KEYS, "output", "gower", "n_changed", "score", "valid"]
    parts = [
        pd.DataFrame({**r.labels, **r.result["candidates"]}) for r in records if "candidates" in r.result
    ]
    return pd.concat(parts)[columns] if parts else pd.DataFrame(columns=columns)


def _runtimes(runs: pd.DataFrame) -> pd.DataFrame:
    found = runs.n_counterfactuals.astype(float)
    runs = runs.assign(seconds_per_counterfactual=runs.seconds / found.where(found > 0))
    groups = runs.groupby(["dataset", "method"], sort=False)
    times = ["seconds", "cpu_seconds", "seconds_to_first", "seconds_per_counterfactual", "setup_seconds"]
    summary = mean_and_sd(
        groups, [*times, "n_counterfactuals", "n_counted_by_paper", "model_rows", "gradient_calls"]
    )
    return count_statuses(groups, _STATUSES).join(summary).reset_index()


def _metrics(runs: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """On the runs that every method solved, so that no method gains by failing on the hard ones."""
    runs = runs.assign(solved_share=solved_share(runs), common=solved_by_all(runs))
    runs[list(metrics)] = runs[list(metrics)].where(runs.common)
    groups = runs.groupby(["dataset", "model", "method"], sort=False)
    counts = pd.DataFrame({"solved_share": groups.solved_share.mean(), "n_common": groups.common.sum()})
    return counts.join(mean_and_sd(groups, metrics)).reset_index()


def _top(record: Record, counting: str) -> dict[str, list[float]]:
    return record.result.get(counting) or record.result.get("strict") or {name: [] for name in SCORES}


def _moments(values: Any) -> tuple[float, float]:
    return np.mean(values) if len(values) else np.nan, np.std(values, ddof=1) if len(values) > 1 else np.nan


def _scores(
    runs: pd.DataFrame, grouped: dict[tuple[str, str], _ByMethod], countings: list[str]
) -> pd.DataFrame:
    keys = ["dataset", "model", "method"]
    pooled = []
    for (dataset, model), methods in grouped.items():
        for (method, cases), counting in itertools.product(methods.items(), countings):
            row: dict[str, Any] = {"dataset": dataset, "model": model, "method": method, "counting": counting}
            for name in SCORES:
                values = np.concatenate([_top(record, counting)[name] for record in cases.values()])
                row["n"] = len(values)
                row[f"{name}_mean"], row[f"{name}_sd"] = _moments(values)
            pooled.append(row)
    groups = runs.assign(solved_share=solved_share(runs), best_score_all=score_or_zero(runs)).groupby(
        keys, sort=False
    )
    means = ["solved_share", "best_score", "best_s_x", "best_s_f", "best_n_changed", "model_rows"]
    per_run = groups[[*means, "outlier_share", "outlier_share_raw", "n_feature_sets", "optimum_gap"]].mean()
    per_run["n_optimum_known"] = groups.optimum_gap.count()
    per_run["best_score_all"] = groups.best_score_all.mean()
    return pd.DataFrame(pooled).join(count_statuses(groups, _STATUSES).join(per_run), on=keys)


def _mann_whitney(grouped: dict[tuple[str, str], _ByMethod], countings: list[str]) -> Iterator[list[Any]]:
    """The paper's test: from each run, both methods' top n by F, n being the smaller count; runs pooled.

    Beside it stands a paired test of the same rows' means, with one pair a case.
    """
    for (dataset, model), methods in grouped.items():
        for (a, b), counting, name in itertools.product(
            itertools.combinations(methods, 2), countings, TESTED_SCORES
        ):
            first = list[float]()
            second = list[float]()
            leads = defaultdict(list)
            for (row, target, repeat, seed), record in methods[a].items():
                if (row, target, repeat, seed) not in methods[b]:  # it has fewer repeats
                    continue
                ours, theirs = (
                    _top(run, counting).get(name, [])
                    for run in (record, methods[b][row, target, repeat, seed])
                )
                if n := min(len(ours), len(theirs)):
                    first += ours[:n]
                    second += theirs[:n]
                    leads[seed, row, target].append((sum(ours[:n]) - sum(theirs[:n])) / n)
            by_case = paired_test([np.mean(repeats) for repeats in leads.values()])[1:]
            moments = [*_moments(first), *_moments(second)]
            yield [
                dataset,
                model,
                a,
                b,
                counting,
                name,
                len(first),
                *moments,
                *mann_whitney(first, second),
                *by_case,
            ]


def _paired_tests(runs: pd.DataFrame) -> pd.DataFrame:
    """One pair of values a case (seed, row and target): each method's best answer, averaged over repeats."""
    runs = runs.assign(best_score=score_or_zero(runs))
    rows = []
    for (dataset, model), model_runs in runs.groupby(["dataset", "model"], sort=False):
        for name in ("score", "s_x", "s_f"):
            cases = model_runs.groupby(["seed", "row", "target", "method"])[f"best_{name}"].mean().unstack()
            for a, b in itertools.combinations(model_runs.method.unique(), 2):
                both = cases[[a, b]].dropna()
                rows.append(
                    [dataset, model, a, b, name, len(both), *both.mean(), *paired_test(both[a] - both[b])]
                )
    table = pd.DataFrame(rows, columns=[*_PAIR, "score", "n", "mean_a", "mean_b", "w", "p", "effect_size"])
    table["p_holm"] = table.groupby(["dataset", "model", "score"]).p.transform(holm)
    return table
