"""Aggregates that both experiments' tables use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd


def count_statuses(groups: Any, statuses: Sequence[str]) -> pd.DataFrame:
    """How many runs stand behind each row of means, and how each ended."""
    counts = {
        f"n_{status}": groups.status.agg(lambda own, s=status: int((own == s).sum())) for status in statuses
    }
    return pd.DataFrame({"n_runs": groups.size(), **counts}).astype(int)


def mean_and_sd(groups: Any, columns: Sequence[str]) -> pd.DataFrame:
    summary = groups[list(columns)].agg(["mean", "std"])
    summary.columns = [f"{name}_{'sd' if how == 'std' else how}" for name, how in summary.columns]
    return summary
