"""Each group beside its column's largest: in the share declined, the share with recourse, and the cost.

The chance of any false finding in an audit is at most 5%. Each test and interval gets an equal part of that,
which is Bonferroni's rule.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

GAP, NO_CLEAR_GAP, TOO_FEW = "gap", "no clear gap", "too few to tell"
EXPLAINED = ["found", "not_found", "infeasible"]
COLUMNS = [
    "by",
    "group",
    "reference",
    "measure",
    "n",
    "n_reference",
    "value",
    "value_reference",
    "difference",
    "low",
    "high",
    "approval_ratio",
    "p",
    "verdict",
]
_FALSE_FINDINGS = 0.05
_TELLING_SHARES = 0.1
_TELLING_COSTS = 0.25
"""An interval that reaches further from 0, in points or as a share of the usual cost, rules out too little.
"""
_MOST_COSTS = 1500
"""All pairs of costs are compared, so a larger group is stood in for by so many of its quantiles."""


def compare_groups(answers: pd.DataFrame, by: pd.DataFrame) -> pd.DataFrame:
    pairs = list(_pairs(answers, by))
    level = _FALSE_FINDINGS / max(len(pairs), 1)
    lines = []
    for about, values, reference in pairs:
        compare = _costs if about["measure"] == "cost" else _shares
        line = about | {"n": len(values), "n_reference": len(reference)} | compare(values, reference, level)
        if about["measure"] == "share_declined" and line["value_reference"] < 1:
            line["approval_ratio"] = (1 - line["value"]) / (1 - line["value_reference"])
        verdict = _verdict(line, level)
        lines.append(line | {"p": min(line["p"] * len(pairs), 1), "verdict": verdict})
    return pd.DataFrame(lines, columns=COLUMNS)


def _verdict(line: dict[str, Any], level: float) -> str:
    if line["p"] <= level and (line["low"] > 0 or line["high"] < 0):
        return GAP
    telling = _TELLING_COSTS * line["value_reference"] if line["measure"] == "cost" else _TELLING_SHARES
    is_narrow = max(-line["low"], line["high"]) <= telling
    return NO_CLEAR_GAP if is_narrow else TOO_FEW


def _pairs(answers: pd.DataFrame, by: pd.DataFrame) -> Iterator[tuple[dict[str, Any], Any, Any]]:
    decided, explained = answers.status != "failed", answers.status.isin(EXPLAINED)
    measured = {
        "share_declined": (answers.status != "already_met")[decided],
        "share_with_recourse": (answers.status == "found")[explained],
        "cost": answers.cost.dropna(),
    }
    for measure, values in measured.items():
        for name, column in by.items():
            groups = column.astype(object).where(column.notna(), "(missing)")
            reference, *others = groups.value_counts().index
            of_rows = groups[values.index]
            for group in others:
                own, theirs = (values[of_rows == one].to_numpy(float) for one in (group, reference))
                if len(own) and len(theirs):
                    yield (
                        {"by": name, "group": group, "reference": reference, "measure": measure},
                        own,
                        theirs,
                    )


def _shares(values: Any, reference: Any, level: float) -> dict[str, float]:
    """Fisher's exact test, and Newcombe's interval, which joins the two groups' Wilson intervals."""
    counts = [(int(one.sum()), len(one)) for one in (values, reference)]
    (low, high), (their_low, their_high) = (
        stats.binomtest(*one).proportion_ci(1 - level, "wilson") for one in counts
    )
    share = values.mean()
    theirs = reference.mean()
    return {
        "value": share,
        "value_reference": theirs,
        "difference": share - theirs,
        "low": share - theirs - np.hypot(share - low, their_high - theirs),
        "high": share - theirs + np.hypot(high - share, theirs - their_low),
        "p": stats.fisher_exact([[n_yes, n - n_yes] for n_yes, n in counts]).pvalue,
    }


def _costs(values: Any, reference: Any, level: float) -> dict[str, float]:
    """The Mann–Whitney test. The difference is Hodges and Lehmann's: the median over all pairs of rows."""
    own, theirs = (
        np.quantile(one, np.linspace(0, 1, min(len(one), _MOST_COSTS)), method="nearest")
        for one in (values, reference)
    )
    differences = (own[:, None] - theirs).ravel()
    n = len(values)
    m = len(reference)
    tail = 0.5 - stats.norm.isf(level / 2) * np.sqrt((n + m + 1) / (12 * n * m))
    low, high = np.quantile(differences, [tail, 1 - tail]) if tail > 0 else (-np.inf, np.inf)
    return {
        "value": np.median(values),
        "value_reference": np.median(reference),
        "difference": np.median(differences),
        "low": low,
        "high": high,
        "p": np.nan_to_num(stats.mannwhitneyu(values, reference).pvalue, nan=1),
    }
