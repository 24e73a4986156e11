"""Searches side by side, in a form in which failing never pays."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from xaibench.experiments.summaries import UNCOUNTED, cost_ratio, least_cost, score_or_zero, solved_by_all
from xaibench.report.results import Results

CASE = ["run", "model", "seed", "row", "target"]
NEAR_THE_BEST = 1.05


def compared_runs(results: Results) -> pd.DataFrame:
    """The searches that had something to find, with these columns added.

    score
        The best F; 0 without an answer.
    ratio
        The cost over the least that any method reached in the case. It is infinite without an answer, and
        missing if no method has one.
    solved, near
        100 if it has an answer, or one near that least cost, and else 0. Missing if no method has an answer.
    common
        Whether all methods solved it.
    """
    runs = results.table("runs")
    runs = runs[~runs.status.isin(UNCOUNTED)]
    ratio = cost_ratio(runs.best_cost.fillna(np.inf), least_cost(runs, data="run"))
    return runs.assign(
        score=score_or_zero(runs),
        ratio=ratio,
        solved=(100.0 * runs.best_cost.notna()).where(ratio.notna()),
        near=(100.0 * (ratio <= NEAR_THE_BEST)).where(ratio.notna()),
        common=solved_by_all(runs, "run"),
    )


def comparable_groups(results: Results) -> list[pd.DataFrame]:
    """`compared_runs`, apart for each list of methods and each cost, so that only like is pooled."""
    runs = compared_runs(results)
    groups = dict[tuple[frozenset[str], str], list[str]]()
    for shown, run in results.runs.items():
        cost = run.section("counterfactuals").get("cost")
        scale = cost["scale"] if cost else "the paper's"  # weights differ by data set, as the columns do
        groups.setdefault((frozenset(run.variants("method")), scale), []).append(shown)
    return [group for labels in groups.values() if len(group := runs[runs.run.isin(labels)])]


def case_means(runs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """One row a method and case. Repeats are not independent cases, so intervals start from here."""
    return runs.groupby(["method", *CASE], sort=False)[list(columns)].mean().reset_index()
