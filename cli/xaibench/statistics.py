"""Rank tests and intervals.

A test of two samples is two-sided, and gives (statistic, p, rank-biserial effect size). Above 0, the first
sample is larger.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

SIGNIFICANT = 0.05
_MAX_PERMUTED = 200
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
    small = len(ranks) <= _MAX_PERMUTED
    p = _permutation_p(ranks, positive) if small else stats.wilcoxon(differences, method="approx").pvalue
    return float(positive), float(p), float(2 * positive / ranks.sum() - 1)


def _permutation_p(ranks: Any, positive: float) -> float:
    """The p value over all ways to sign the ranks, which unlike the usual table is right with ties.

    It equals scipy's `PermutationMethod` with every permutation, which would take minutes for a study's
    hundreds of tests. Each rank adds to the sum or not, so the sum's distribution is a convolution.
    """
    chances = np.ones(1)
    for half_ranks in np.rint(2 * ranks).astype(int):
        chances = (np.pad(chances, (0, half_ranks)) + np.pad(chances, (half_ranks, 0))) / 2
    observed = round(2 * positive)
    return min(2 * float(min(chances[: observed + 1].sum(), chances[observed:].sum())), 1.0)


def friedman(scores: Any) -> tuple[Any, float, float]:
    """Mean ranks, p and Nemenyi's critical difference, from data sets × methods. Higher is better."""
    ranks = stats.rankdata(-np.round(scores, 9), axis=1)
    n, k = ranks.shape
    # This form of the statistic allows for ties, and unlike scipy's function it takes two methods.
    scatter = ((ranks - (k + 1) / 2) ** 2).sum()
    statistic = (k - 1) * ((ranks.sum(axis=0) - n * (k + 1) / 2) ** 2).sum() / scatter if scatter else 0
    q = stats.studentized_range.ppf(1 - SIGNIFICANT, k, np.inf) / np.sqrt(2)
    return (
        ranks.mean(axis=0),
        float(stats.chi2.sf(statistic, k - 1)),
        float(q * np.sqrt(k * (k + 1) / (6 * n))),
    )


def half_interval(deviation: Any, n: Any) -> Any:
    """Half the 95% t interval of a mean; 0 for a single value."""
    return np.nan_to_num(stats.t.ppf(0.975, np.maximum(n, 2) - 1) * deviation / np.sqrt(np.maximum(n, 1)))


def holm(p_values: Any) -> Any:
    """Holm's step-down correction. NaN stands for a test that was not made."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def pooled_mean(values: pd.Series, strata: pd.Series, units: pd.Series) -> tuple[float, float]:
    """The mean of the values that are there, and half its 95% t interval; NaN where that is not known.

    The strata are fixed, such as the data sets. Within each, the units are independent draws, such as seeds,
    and the values of one unit may depend on each other. The variance is the one of survey sampling: that of
    the units' sums of residuals, added up over the strata.
    """
    if not values.notna().any():
        return np.nan, np.nan
    mean = float(values.mean())
    residuals = (values - mean).groupby([strata, units]).sum() / values.count()
    by_stratum = residuals.groupby(level=0)
    freedom = (by_stratum.size() - 1).sum()
    if not freedom or values.count() < 2:
        return mean, np.nan
    variance = (by_stratum.size() * by_stratum.var()).sum()
    return mean, float(stats.t.ppf(0.975, freedom) * np.sqrt(variance))
