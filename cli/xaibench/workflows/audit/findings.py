"""What an audit found, in a few sentences."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from xaibench.io.formatting import NOTHING
from xaibench.registry.survival import N_FUTURE_MODELS
from xaibench.workflows.audit.comparisons import EXPLAINED, GAP, TOO_FEW
from xaibench.workflows.audit.plan import Audit

_MAX_GAPS = 2
MEASURE_WORDS = {
    "share_declined": "the share declined",
    "share_with_recourse": "the share with recourse",
    "cost": "the median cost",
}


def amount(value: Any, sign: str = "") -> str:
    """A number as text, in its column's own units."""
    return (
        NOTHING if pd.isna(value) else f"{value:{sign},.0f}" if abs(value) >= 999.5 else f"{value:{sign}z.3g}"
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
    sentences += _on_groups(audit, "share_declined")
    if everyone.n_explained:
        sampled = (
            f"Of the {everyone.n_explained:,} that were explained"
            if everyone.n_explained < everyone.n_declined
            else f"Of the {everyone.n_declined:,} that do not"
        )
        way = "a way to get it"
        if n_further := len(audit.project.folds[0].settings["must_hold"]):
            way += f" that also holds under {n_further} further model{'s' * (n_further > 1)}"
        sentences.append(
            f"{sampled}, {everyone.n_found:,} ({share(everyone.share_with_recourse)}) have {way}."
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
    sentences += [*_on_groups(audit, "share_with_recourse"), *_on_groups(audit, "cost"), *_on_reasons(audit)]
    if everyone.n_found:
        feature, count = next(changed_features(audit.groups).items())
        median = everyone.get(f"median_change:{feature}")
        size = "" if pd.isna(median) else f", by a median of {amount(median, '+')}{audit.unit_of(feature)}"
        sentences.append(
            f"The commonest advice changes {audit.name_of(feature)}: in "
            f"{share(count / everyone.n_found)} of the "
            f"answers{size}."
        )
    if "survival" in audit.answers:
        survival = share(audit.answers.survival.astype(float).mean())
        sentences.append(
            f"On average, {survival} of the answers hold under each of {N_FUTURE_MODELS} retrained models "
            "that the search did not see."
        )
    return sentences


def reason_shares(audit: Audit) -> pd.DataFrame:
    """For each feature, the share of the explained rows whose `first` reason it is, and `any` of them."""
    reasons = audit.answers[audit.answers.status.isin(EXPLAINED)].filter(regex=r"^reason_\d$")
    counts = {"first": reasons.iloc[:, :1].stack().value_counts(), "any": reasons.stack().value_counts()}
    return (pd.DataFrame(counts).fillna(0) / max(len(reasons), 1)).sort_values(
        "any", ascending=False, kind="stable"
    )


def _on_reasons(audit: Audit) -> Iterator[str]:
    shares = reason_shares(audit)
    if len(shares):
        commonest = shares["first"].idxmax()
        yield (
            f"The commonest first reason is {audit.name_of(commonest)}, for "
            f"{share(shares['first'][commonest])} of the explained rows."
        )
    for column in audit.project.spec.protected:
        # Columns that change together are one reason, and one-hot columns go by their group's name.
        holding = [
            name
            for name in shares.index
            if column in (*str(name).split(" & "), *audit.project.folds[0].explainer.one_hot.get(name, ()))
        ]
        if holding:
            yield (
                f"The protected column {audit.name_of(column)} is among the main reasons for "
                f"{share(shares['any'][holding[0]])} of the explained rows, and the first for "
                f"{share(shares['first'][holding[0]])}."
            )


def difference(line: pd.Series) -> str:
    """A comparison's difference in words, with its interval."""
    if line.measure == "cost":
        if np.isfinite([line.low, line.high]).all():
            interval = f"{amount(line.low, '+')} to {amount(line.high, '+')}"
        else:
            interval = "too few rows for an interval"
        return f"{amount(line.difference, '+')} ({interval})"
    return "{:+z.0f} points ({:+z.0f} to {:+z.0f})".format(*(100 * line[["difference", "low", "high"]]))


def _on_groups(audit: Audit, measure: str) -> Iterator[str]:
    """For each column, its gaps or else its largest difference, and what cannot be told."""
    written = amount if measure == "cost" else share
    compared = "The median difference between a row of each" if measure == "cost" else "The difference"
    for column, lines in audit.comparisons[audit.comparisons.measure == measure].groupby("by", sort=False):
        lines = lines.loc[lines.difference.abs().sort_values(ascending=False, kind="stable").index]
        gaps, untold = lines[lines.verdict == GAP], lines[lines.verdict == TOO_FEW]
        shown = gaps[:_MAX_GAPS] if len(gaps) else lines[:1]
        for _, line in shown.iterrows():
            ratio = (
                ""
                if pd.isna(line.approval_ratio)
                else f"; the ratio of approval rates is {line.approval_ratio:.2f}"
            )
            yield (
                f"{line.verdict.capitalize()}: {MEASURE_WORDS[measure]} is {written(line.value)} where "
                f"{audit.name_of(column)} is {line.group}, and {written(line.value_reference)} where it is "
                f"{line.reference}. {compared} is {difference(line)}{ratio}."
            )
        if len(further := gaps[_MAX_GAPS:]):
            yield (
                f"There is also a gap in {MEASURE_WORDS[measure]} where {audit.name_of(column)} is "
                f"{', '.join(map(str, further.group))}."
            )
        if len(untold := untold.drop(shown.index, errors="ignore")):
            yield (
                f"Too few to tell for {MEASURE_WORDS[measure]} where {audit.name_of(column)} is "
                f"{', '.join(map(str, untold.group))}."
            )
