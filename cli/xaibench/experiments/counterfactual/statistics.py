"""Two-sided rank tests: (statistic, p, rank-biserial effect size). Above 0, the first sample is larger."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import stats

FEWEST_FOR_A_TEST = 10
"""The paper gives no Mann-Whitney test for its sample of 6, and gives one for 20."""


def mann_whitney(first: Any, second: Any) -> tuple[float, float, float]:
    if len(first) < FEWEST_FOR_A_TEST:
        return np.nan, np.nan, np.nan
    pairs = len(first) * len(second)
    if np.ptp(np.concatenate([first, second])) == 0:
        return pairs / 2, 1.0, 0.0
    u, p = stats.mannwhitneyu(first, second)
    return float(u), float(p), float(2 * u / pairs - 1)


def paired_test(differences: Any) -> tuple[float, float, float]:
    """Wilcoxon's signed-rank test; the statistic is the rank sum of the positive differences."""
    if not len(differences):
        return np.nan, np.nan, np.nan
    differences = np.round(np.asarray(differences, float), 9)
    differences = differences[differences != 0]
    if not len(differences):
        return 0.0, 1.0, 0.0
    ranks = stats.rankdata(np.abs(differences))
    positive = ranks[differences > 0].sum()
    # With ties scipy would fall back on a slow permutation test; its exact table is conservative there.
    p = stats.wilcoxon(differences, method="exact" if len(ranks) <= 50 else "approx").pvalue
    return float(positive), float(p), float(2 * positive / ranks.sum() - 1)


def holm(p_values: Any) -> Any:
    """Holm's step-down correction. NaN stands for a test that was not made."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
