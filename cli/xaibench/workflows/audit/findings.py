"""What an audit found, in a few sentences."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from xaibench.io.formatting import NOTHING
from xaibench.registry.survival import N_FUTURE_MODELS
from xaibench.workflows.audit.plan import Audit

_MAX_GAPS = 4
SMALL_GROUP = 30
"""Groups with fewer rows are not compared."""


def amount(value: Any, sign: str = "") -> str:
    """In a column's own units."""
    return (
        NOTHING if pd.isna(value) else f"{value:{sign},.0f}" if abs(value) >= 1000 else f"{value:{sign}z.3g}"
    )


def share(value: Any) -> str:
    """Only all is 100%, and only none 0%."""
    if pd.isna(value):
        return NOTHING
    return "over 99%" if 0.995 <= value < 1 else "under 1%" if 0 < value <= 0.005 else f"{value:.0%}"


def changed_features(groups: pd.DataFrame) -> pd.Series:
    """How many answers change each feature, the commonest first."""
    counts = groups.filter(regex="^n_changing:").iloc[0].rename(lambda name: name.partition(":")[2])
    return counts.sort_values(ascending=False, kind="stable")


def findings(audit: Audit) -> list[str]:
    everyone = audit.groups.iloc[0]
    sentences = [
        f"Of {everyone.n_rows:,} rows, {everyone.n_declined:,} ({share(everyone.share_declined)}) do not "
        f"get {audit.target}."
    ]
    if everyone.n_explained:
        sampled = (
            f"Of the {everyone.n_explained:,} that were explained"
            if everyone.n_explained < everyone.n_declined
            else "Of those"
        )
        sentences.append(
            f"{sampled}, {everyone.n_found:,} ({share(everyone.share_with_recourse)}) have a way to get it."
        )
    if everyone.n_infeasible:
        sentences[-1] += (
            f" For {everyone.n_infeasible:,} it is proved that there is none within the constraints."
        )
    if everyone.n_not_found:
        sentences[-1] += (
            f" For {everyone.n_not_found:,} none was found, which does not prove that there is none."
        )
    if everyone.n_failed:
        sentences.append(
            f"{everyone.n_failed:,} rows failed, and count in no share; answers.csv gives the reasons."
        )
    if everyone.n_found:
        feature, count = next(changed_features(audit.groups).items())
        median = everyone.get(f"median_change:{feature}")
        size = "" if pd.isna(median) else f", by a median of {amount(median, '+')}"
        sentences.append(
            f"The commonest advice changes {feature}: in {share(count / everyone.n_found)} of the "
            f"answers{size}."
        )
    if everyone.n_explained and len(audit.groups) > 1:
        comparable = (~audit.groups[1:].small.astype(bool)).groupby(audit.groups.by).sum().max() > 1
        sentences += list(_gaps(audit.groups))[:_MAX_GAPS] or [
            f"No two groups of {SMALL_GROUP} or more differ beyond their intervals."
            if comparable
            else f"The groups are too small to compare: that takes two with {SMALL_GROUP} explained rows."
        ]
    if "survival" in audit.answers:
        survival = share(audit.answers.survival.astype(float).mean())
        sentences.append(
            f"On average, {survival} of the answers hold under each of {N_FUTURE_MODELS} retrained models "
            "that the search did not see."
        )
    return sentences


def _gaps(groups: pd.DataFrame) -> Iterator[str]:
    """Between the two groups of a column whose intervals lie furthest apart, if they do not overlap."""
    measures: dict[str, tuple[str, Any, str]] = {
        "share_with_recourse": ("The share with recourse", share, "n_explained")
    }
    for feature in changed_features(groups).index[:2]:
        measures[f"median_change:{feature}"] = (
            f"The median change asked in {feature}",
            lambda value: amount(value, "+"),
            f"n_changing:{feature}",
        )
    measures["median_cost"] = "The median cost", amount, "n_found"
    for name, (words, written, count) in measures.items():
        for column, lines in groups[1:].groupby("by", sort=False):
            if (
                name in lines
                and len(
                    large := lines[lines[count] >= SMALL_GROUP].dropna(subset=[f"{name}_low", f"{name}_high"])
                )
                > 1
            ):
                low, high = (
                    large.loc[large[f"{name}_high"].idxmin()],
                    large.loc[large[f"{name}_low"].idxmax()],
                )
                if high[f"{name}_low"] > low[f"{name}_high"]:
                    yield (
                        f"{words} is {written(high[name])} where {column} is {high.group}, and "
                        f"{written(low[name])} where it is {low.group}."
                    )
