"""Searches side by side, in a form in which failing never pays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from xaibench.config.components import Track
from xaibench.experiments.summaries import (
    UNCOUNTED,
    cost_ratio,
    least_cost,
    proven_optimum,
    score_or_zero,
    solved_by_all,
)
from xaibench.io.files import digest
from xaibench.report.results import Results

CASE = ["run", "model", "seed", "row", "target"]
NEAR_THE_BEST = 1.05


def compared_runs(results: Results) -> pd.DataFrame:
    """The searches that had something to find, with these columns added.

    score
        The best F; 0 without an answer.
    ratio
        The cost over the optimum, which is the proven one, or else the least that any method reached in the
        case. It is at least 1, infinite without an answer, and missing if no method has one.
    is_proved
        Whether that optimum is proven.
    solved, near
        100 if it has an answer, or one near that optimum, and else 0. Missing if no method has an answer.
    common
        Whether all methods solved it.
    """
    runs = results.table("runs")
    runs = runs[~runs.status.isin(UNCOUNTED)]
    proven = proven_optimum(runs, "run")
    optimum = proven.fillna(least_cost(runs, data="run"))
    # A row that is finer than its columns' precision may undercut a proof.
    ratio = cost_ratio(runs.best_cost.fillna(np.inf), optimum).clip(lower=1)
    return runs.assign(
        score=score_or_zero(runs),
        ratio=ratio,
        is_proved=proven.notna(),
        solved=(100.0 * runs.best_cost.notna()).where(ratio.notna()),
        near=(100.0 * (ratio <= NEAR_THE_BEST)).where(ratio.notna()),
        common=solved_by_all(runs, "run"),
    )


@dataclass(frozen=True)
class Group:
    """Searches that may be pooled: they have the same methods, track and kind of cost."""

    runs: pd.DataFrame
    track: str | None
    key: str
    title: str
    """These two tell the group from the others, at the end of a part's own key and title."""


def comparable_groups(results: Results) -> list[Group]:
    runs = compared_runs(results)
    alike = _alike(results, list(runs.run.unique()))
    named = [results.runs[labels[0]].manifest.get("other_cost", "") for labels in alike]
    groups = []
    for position, (labels, name) in enumerate(zip(alike, named, strict=True)):
        n_before = named[:position].count(name)
        key = (f"_{name}" if name else "") + (f"_{n_before + 1}" if n_before else "")
        title = f", cost {name}" if name else ""
        if named.count(name) > 1:
            title = f" of {', '.join(labels)}"
        own = runs[runs.run.isin(labels)]
        tracks = results.runs[labels[0]].tracks
        if not tracks:
            groups.append(Group(own, None, key, title))
        for track in get_args(Track):
            if len(searches := own[own.method.map(tracks) == track]):
                groups.append(Group(searches, track, f"{key}_{track}", f"{title}, {track} track"))
    return groups


def _alike(results: Results, labels: list[str]) -> list[list[str]]:
    """Weights differ by data set, as the columns do. But one data set's two costs are never pooled."""
    groups = dict[tuple[str, int], list[str]]()
    costs_on = dict[tuple[str, str], list[object]]()
    for shown in labels:
        run = results.runs[shown]
        kind_of_cost = run.cost and (
            run.cost["scale"],
            run.cost["per_change"],
            run.manifest.get("other_cost"),
        )
        budgets = run.tracks and run.section("counterfactuals")["track_budgets"]
        kind = digest(kind_of_cost, sorted(run.variants("method")), run.tracks, budgets)
        on_this_data = costs_on.setdefault((kind, run.dataset["checksum"]), [])
        if run.cost not in on_this_data:
            on_this_data.append(run.cost)
        groups.setdefault((kind, on_this_data.index(run.cost)), []).append(shown)
    return list(groups.values())


def case_means(runs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """One row a method and case. Repeats are not independent cases, so intervals start from here."""
    return runs.groupby(["method", *CASE], sort=False)[list(columns)].mean().reset_index()
