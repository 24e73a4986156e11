"""Aggregates that both experiments' tables use."""

from __future__ import annotations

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


def best_costs(runs: pd.DataFrame) -> pd.Series:
    """Each search's least cost. Result format 1 has only the paper's."""
    return runs.reindex(columns=["best_cost"]).best_cost.fillna(1 - runs.best_score)


def score_or_zero(runs: pd.DataFrame) -> pd.Series:
    """Each search's merit: its best F, or 1 / (1 + cost) under a user's cost. Without an answer it is 0."""
    merit = runs.reindex(columns=["merit"]).merit.fillna(runs.best_score)
    return merit.fillna(0).where(~runs.status.isin(UNCOUNTED))


def solved_by_all(runs: pd.DataFrame, data: str = "dataset") -> pd.Series:
    """Whether every method solved the search's case and repeat. A method that solved none has no say.

    Nor has one that does not apply to the case.
    """
    solved = runs.best_score.notna()
    setting = [runs[data], runs.model]
    has_a_say = solved.groupby([*setting, runs.method]).transform("any") & (runs.status != "not_applicable")
    same_case = [*setting, runs.seed, runs.row, runs.target, runs.repeat]
    return solved & (solved | ~has_a_say).groupby(same_case).transform("all")
