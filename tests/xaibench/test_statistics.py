"""Rank tests and tables, from records whose results are known."""

import numpy as np
import pytest
from scipy import stats

from xaibench.experiments.counterfactual.columns import ExtraColumns
from xaibench.experiments.counterfactual.tables import counterfactual_tables
from xaibench.report.counterfactuals.comparison import indistinguishable
from xaibench.running.jobs import Record
from xaibench.statistics import friedman, holm, mann_whitney, paired_test, resampled_share


def test_mann_whitney_counts_the_pairs_won():
    first, second = np.random.default_rng(0).integers(0, 6, (2, 30)) + np.array([[1], [0]])
    won = (first[:, None] > second).sum() + (first[:, None] == second).sum() / 2
    assert mann_whitney(first, second) == pytest.approx(
        (won, stats.mannwhitneyu(first, second).pvalue, won / 450 - 1)
    )
    assert mann_whitney(np.ones(20), np.ones(20)) == (200, 1, 0)
    assert np.isnan(mann_whitney(first[:6], second[:6])).all()


def test_the_paired_test_on_hand_worked_ranks():
    # Of the 32 ways to sign five ranks, 3 leave a negative sum of at most 2.
    assert paired_test([1, -2, 3, 4, 5, 0]) == pytest.approx((13, 6 / 32, 11 / 15))


@pytest.mark.parametrize("seed", range(5))
def test_the_paired_test_with_ties_equals_scipys_permutation_method(seed):
    differences = np.random.default_rng(seed).choice([-2, -1, 1, 1, 2, 3], 10)
    expected = stats.wilcoxon(differences, method=stats.PermutationMethod(n_resamples=np.inf))
    assert paired_test(differences)[1] == pytest.approx(expected.pvalue)


def test_friedman_equals_scipy_and_demsars_table():
    scores = np.random.default_rng(0).integers(0, 5, (14, 4)) + np.arange(4)
    ranks, p, difference = friedman(scores)
    assert p == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)
    assert (ranks.argmin(), ranks.sum()) == (3, pytest.approx(10))
    assert difference == pytest.approx(1.25, abs=0.005)  # Demšar (2006), for 4 methods on 14 data sets


def test_the_bars_of_a_critical_difference_diagram():
    assert indistinguishable([1.0, 1.5, 2.4, 4.0], 1) == [(0, 1), (1, 2)]


def test_holm():
    assert holm([0.01, 0.04, np.nan, 0.03, 0.005]) == pytest.approx(
        [0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True
    )


def record(method, row, s_x, status="done"):
    labels = {"dataset": "d", "model": "m", "method": method, "row": row, "target": "t", "repeat": 0}
    labels["seed"] = 0
    result = {
        "status": "found",
        "seconds": row + 1.0,
        "n_counterfactuals": len(s_x),
        "best_score": max(s_x, default=0),
    }
    result |= {"best_cost": 1 - result["best_score"], "merit": result["best_score"]}
    result["strict"] = {"s_x": s_x, "s_y": [1] * len(s_x), "s_f": [1] * len(s_x)}
    return Record("", "search", labels, status, 1, result if s_x else {})


def test_tables_pool_the_top_n_of_each_run_and_count_failures():
    a = [np.linspace(0.9, 0.8, 9).tolist(), np.linspace(0.7, 0.6, 4).tolist(), [0.5]]
    b = [np.linspace(0.85, 0.5, 7).tolist(), np.linspace(0.65, 0.1, 12).tolist(), []]
    records = [record("a", row, s_x) for row, s_x in enumerate(a)]
    records += [record("b", row, s_x, "done" if s_x else "failed") for row, s_x in enumerate(b)]
    tables = counterfactual_tables(records, ExtraColumns())
    test = tables["mann_whitney.csv"].set_index("score").loc["s_x"]
    expected = stats.mannwhitneyu(a[0][:7] + a[1], b[0] + b[1][:4])
    assert (test.n, test.u, test.p) == pytest.approx((11, *expected))
    times = tables["runtimes.csv"].set_index("method").loc["b"]
    assert (times.n_runs, times.n_failed, times.seconds_mean) == (3, 1, 1.5)
    assert tables["scores.csv"].solved_share.tolist() == pytest.approx([1, 2 / 3])
    paired = tables["paired_tests.csv"].iloc[0]
    assert (paired.n, paired.mean_a, paired.mean_b, paired.effect_size) == pytest.approx((3, 0.7, 0.5, 1))


@pytest.mark.parametrize("n_solved", [0, 37, 40])
def test_a_resampled_share_is_near_clopper_and_pearsons(n_solved):
    exact = stats.binomtest(n_solved, 40).proportion_ci()
    solved = np.arange(40) < n_solved
    interval = resampled_share(solved * 1.0, ["one"] * 40, range(40))
    assert interval == pytest.approx((n_solved / 40, *exact), abs=0.02)


def test_a_row_that_is_explained_again_does_not_narrow_the_interval():
    shares, rows = np.random.default_rng(0).random(30), np.arange(30)
    again = resampled_share(np.tile(shares, 5), "one", np.tile(rows, 5))
    assert again == pytest.approx(resampled_share(shares, "one", rows))


def test_the_difference_between_data_sets_does_not_widen_the_interval():
    shares = np.repeat([0.0, 1.0], 100)
    _, low, high = resampled_share(shares, shares, range(200))
    assert 0.48 < low < 0.5 < high < 0.52


@pytest.mark.parametrize(
    ("draw", "truth", "n_rows"),
    [
        (lambda rng, level: rng.random(level.shape) < level, 0.5, 2),
        (lambda rng, level: rng.random(level.shape) < level, 0.5, 30),
        (lambda rng, level: rng.random(level.shape) < 0.98, 0.98, 8),
        (lambda rng, level: rng.beta(3 * level, 3 - 3 * level), 0.5, 8),
        (lambda rng, level: 1 - (rng.random(level.shape) < 0.03) * rng.random(level.shape), 0.985, 30),
    ],
)
def test_the_intervals_cover_the_truth(draw, truth, n_rows, monkeypatch):
    """Four data sets of unequal difficulty. Each row is explained by two models, with the same outcome."""
    monkeypatch.setattr("xaibench.statistics._N_RESAMPLES", 400)
    rng = np.random.default_rng(0)
    levels = np.repeat([0.2, 0.4, 0.6, 0.8], n_rows)
    rows = np.tile(np.arange(len(levels)), 2)
    intervals = [resampled_share(1.0 * draw(rng, levels)[rows], levels[rows], rows) for _ in range(300)]
    assert np.mean([low <= truth <= high for _, low, high in intervals]) >= 0.93


def test_a_missing_share_is_left_out_of_the_interval():
    assert resampled_share([1, np.nan, 0, 1], "one", range(4)) == resampled_share([1, 0, 1], "one", [0, 2, 3])
    assert np.isnan(resampled_share([np.nan], "one", [0])).all()


def test_data_sets_of_one_row_each_are_resampled_as_one():
    shares = np.arange(20) % 2.0
    assert resampled_share(shares, range(20), 0) == resampled_share(shares, "one", range(20))


@pytest.mark.parametrize("n_rows", [1, 5, 10])
def test_a_few_rows_that_are_all_solved_have_clopper_and_pearsons_interval(n_rows):
    exact = stats.binomtest(n_rows, n_rows).proportion_ci()
    assert resampled_share(np.ones(n_rows), "one", range(n_rows)) == pytest.approx((1, *exact), abs=0.025)


def test_a_row_weighs_in_the_mean_by_its_number_of_values():
    assert resampled_share([1, 1, 1, 0], "one", [0, 0, 0, 1])[0] == 0.75


def test_data_sets_of_two_rows_show_their_whole_scatter():
    # Each of the 50 means has a standard error of 0.5, so theirs has one of 0.5 / √50.
    _, low, high = resampled_share(np.arange(100) % 2.0, np.arange(100) // 2, np.arange(100) % 2)
    assert (high - low) / 2 == pytest.approx(1.96 * 0.5 / np.sqrt(50), abs=0.015)
