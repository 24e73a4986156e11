"""Aggregates that both experiments' tables use."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

UNCOUNTED = ["already_met", "not_applicable", "missing"]
"""A search that ends so is neither solved nor unsolved."""


def count_statuses(groups: Any, statuses: Sequence[str]) -> pd.DataFrame:
    """How many runs stand behind each row of means, and how each ended."""
    counts = {
        f"n_{status}": groups.status.agg(lambda ends, s=status: int((ends == s).sum())) for status in statuses
    }
    return pd.DataFrame({"n_runs": groups.size(), **counts}).astype(int)


def mean_and_sd(groups: Any, columns: Sequence[str]) -> pd.DataFrame:
    summary = groups[list(columns)].agg(["mean", "std"])
    summary.columns = [f"{name}_{'sd' if how == 'std' else how}" for name, how in summary.columns]
    return summary


def solved_share(runs: pd.DataFrame) -> pd.Series:
    """1 or 0; NaN only where there was nothing to solve, or the job has not run. A failure is unsolved."""
    return runs.best_score.notna().astype(float).where(~runs.status.isin(UNCOUNTED))


def score_or_zero(runs: pd.DataFrame) -> pd.Series:
    """Each search's merit: its best F, or 1 / (1 + cost) under a user's cost. Without an answer it is 0."""
    return runs.merit.fillna(0).where(~runs.status.isin(UNCOUNTED))


def least_cost(runs: pd.DataFrame, among: Any = None, data: str = "dataset") -> pd.Series:
    """For each search, the least cost that any search reached in its case, or any that `among` marks."""
    costs = runs.best_cost if among is None else runs.best_cost.where(among)
    return costs.groupby([runs[key] for key in (data, "model", "seed", "row", "target")]).transform("min")


def proven_optimum(runs: pd.DataFrame, data: str = "dataset") -> pd.Series:
    return least_cost(runs, runs.proof == "optimal", data)


def cost_ratio(costs: pd.Series, least: pd.Series) -> pd.Series:
    """It is 1 where both are 0."""
    return (costs / least).mask(costs == least, 1)


def solved_by_all(runs: pd.DataFrame, data: str = "dataset") -> pd.Series:
    """Whether every method solved the search's case and repeat. A method that solved none has no say.

    Nor has one that does not apply to the case.
    """
    solved = runs.best_score.notna()
    setting = [runs[data], runs.model]
    has_a_say = solved.groupby([*setting, runs.method]).transform("any") & (runs.status != "not_applicable")
    same_case = [*setting, runs.seed, runs.row, runs.target, runs.repeat]
    return solved & (solved | ~has_a_say).groupby(same_case).transform("all")
