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
_N_RESAMPLES = 4000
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


def resampled_share(shares: Any, datasets: Any, rows: Any) -> tuple[float, float, float]:
    """The mean of values between 0 and 1, and the ends of its 95% interval. Missing values are left out.

    Rows are resampled within their data sets, each with all its values. A resample cannot show what the
    sample lacks, such as a rare failure. So each end adds one made-up row of the worst value, with a random
    weight (Gaffke, 2005). Where all values are 0 or all are 1, that gives Clopper and Pearson's interval.
    """
    values = pd.DataFrame({"share": shares, "dataset": datasets, "row": rows}).dropna(subset="share")
    if values.empty:
        return np.nan, np.nan, np.nan
    by_row = values.groupby(["dataset", "row"]).share.agg(["sum", "size"])
    rng = np.random.default_rng(0)
    # A data set with a single row shows no scatter, so all such are resampled as one.
    strata = by_row.index.codes[0]
    strata = np.where(np.bincount(strata)[strata] > 1, strata, -1)
    totals = np.zeros((_N_RESAMPLES, 2))
    for _, stratum in by_row.groupby(strata):
        n = len(stratum)
        n_drawn = max(n - 1, 1)  # n draws would scatter too little (Rao and Wu, 1988)
        totals += rng.multinomial(n_drawn, np.full(n, 1 / n), _N_RESAMPLES) @ stratum.to_numpy() * n / n_drawn
    sums, sizes = totals.T
    # Gaffke gives every row an exponential weight, so the real rows' weights add up to a gamma variable.
    # The made-up row's weight is taken relative to their mean.
    made_up = len(by_row) * rng.exponential(size=_N_RESAMPLES) / rng.gamma(len(by_row), size=_N_RESAMPLES)
    made_up *= by_row["size"].mean()
    low = np.quantile(sums / (sizes + made_up), SIGNIFICANT / 2)
    high = np.quantile((sums + made_up) / (sizes + made_up), 1 - SIGNIFICANT / 2)
    return float(values.share.mean()), float(low), float(high)
