"""The leaderboard's order and tests, on runs whose costs are given."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from xaibench.report.counterfactuals.cases import compared_runs
from xaibench.report.counterfactuals.standings import Standings
from xaibench.report.results import Results


def standings(costs, track="asking", models=("linear",), proved=None, survival=None):
    """Each method has a cost a row. None is a failure, and a shorter list does not apply to the last rows."""
    lines = [
        {"run": "t", "dataset": "t", "model": model, "method": method, "row": row, "target": "x"}
        | {"seed": 0, "repeat": 0, "status": "found", "best_cost": cost, "best_score": cost, "merit": 0}
        | {
            "proof": "optimal" if method == proved else None,
            "survival": cost and (survival or {}).get(method),
        }
        for model in models
        for method, own in costs.items()
        for row, cost in enumerate(own)
    ]
    runs = pd.DataFrame(lines).astype({"best_cost": float, "survival": float})
    return Standings(compared_runs(Results({}, tables={"runs.csv": runs})), track)


def test_solving_only_the_easy_rows_does_not_pay():
    board = standings(
        {"easy": [1, None, None, None], "steady": [1.25, 2.5, 5, None], "best": [1, 2, 4, None]}
    )
    assert board.methods == ["best", "steady", "easy"]
    assert [board.interval(method, "efficiency")[0] for method in board.methods] == pytest.approx(
        [100, 80, 100 / 3]
    )


def test_undercutting_a_proof_earns_nothing_and_costs_the_others_nothing():
    board = standings({"exact": [2, 2], "unrounded": [1, 4]}, proved="exact")
    assert [board.interval(method, "efficiency")[0] for method in board.methods] == [100, 75]


def test_a_method_that_lacks_some_cases_is_not_ranked_and_is_tested_on_its_own():
    board = standings({"some": [1, 1], "all": [2, 4, 1]})
    assert (board.methods, board.ranked) == (["all", "some"], ["all"])
    (test,) = board.paired_tests([]).itertuples()
    assert (test.rows, test.ahead, test.behind, test.mean_first, test.mean_second) == (2, 0, 2, 0.375, 1)


def test_the_lasting_track_ranks_by_survival_and_a_failure_does_not_survive():
    costs = {"cheap": [1, 1], "safe": [3, 3], "rare": [1, None]}
    board = standings(costs, "lasting", survival={"cheap": 0.4, "safe": 0.9, "rare": 1})
    assert board.methods == ["safe", "rare", "cheap"]


def test_a_row_is_one_pair_and_holm_covers_only_the_tests_shown():
    rng = np.random.default_rng(0)
    costs = {
        name: list(rng.uniform(1, worst, 12)) for name, worst in (("a", 1.1), ("b", 2), ("c", 3), ("d", 9))
    }
    board = standings(costs, models=["linear", "mlp", "svm"])
    tests = board.paired_tests([])
    least = np.min(list(costs.values()), axis=0)
    expected = [stats.wilcoxon(least / costs["a"] - least / costs[other]).pvalue for other in tests.second]
    assert tests.rows.tolist() == [12] * 3
    assert tests.p.tolist() == pytest.approx(expected)
    assert tests.p_holm.min() == pytest.approx(3 * min(expected))
    assert len(board.paired_tests(["c"])) == 5


def test_rows_of_two_data_sets_are_apart_though_they_share_their_numbers():
    one = standings({"a": [1, 1, 1], "b": [2, 3, 4]}).runs
    both = Standings(pd.concat([one, one.assign(dataset="u", run="u")], ignore_index=True), "asking")
    assert both.paired_tests([]).rows.tolist() == [6]


@pytest.mark.parametrize(
    ("track", "measured", "expected"),
    [
        ("lasting", {"a": 0.8}, [0.8, 0, np.nan]),
        ("lasting", {}, [0, 0, np.nan]),
        (None, {"a": 0.8}, [0.8, 0, np.nan]),
        (None, {}, [np.nan] * 3),
        ("asking", {"a": 0.8}, [np.nan] * 3),
    ],
)
def test_survival_counts_where_it_is_measured_and_some_method_has_an_answer(track, measured, expected):
    board = standings({"a": [1, None, None], "b": [1, 1, None]}, track, survival=measured)
    assert board.of("a").survival_share.tolist() == pytest.approx(expected, nan_ok=True)


def test_a_run_that_did_not_measure_survival_does_not_lower_anothers():
    measured = standings({"a": [1]}, None, survival={"a": 0.8}).runs
    runs = pd.concat([measured, measured.assign(run="u", survival=np.nan)], ignore_index=True)
    assert Standings(runs, None).interval("a", "survival_share")[0] == pytest.approx(80)


def test_rounding_noise_decides_neither_the_order_nor_a_pair():
    board = standings({"first": [1 + 1e-11, 1], "second": [1, 1]})
    assert board.methods == ["first", "second"]
    (test,) = board.paired_tests([]).itertuples()
    assert (test.ahead, test.behind) == (0, 0)
    assert standings({"first": [1, 1], "second": [1.0001, 1]}).paired_tests([]).ahead.tolist() == [1]


def test_repeats_do_not_make_up_for_a_missing_case():
    runs = standings({"repeated": [1], "all": [2, 2]}).runs
    repeated = pd.concat([runs, runs[:1].assign(repeat=1)], ignore_index=True)
    assert Standings(repeated, "asking").ranked == ["all"]


def test_methods_without_a_case_in_common_are_not_tested():
    runs = standings({"a": [1, 1], "b": [2, 2]}).runs
    apart = runs.assign(model=runs.method)
    assert Standings(apart, "asking").paired_tests([]).empty


def test_the_leader_is_tested_once_against_each_though_it_is_the_users_own():
    tests = standings({"a": [1], "b": [2], "c": [3]}).paired_tests(["a", "b"])
    assert (tests["first"] + tests.second).tolist() == ["ab", "ac", "bc"]


def test_an_interval_resamples_rows_within_their_data_sets():
    one = standings({"a": [1] * 20, "b": [1] * 20}).runs
    other = standings({"a": [1] * 20, "b": [None] * 20}).runs.assign(run="u", dataset="u")
    other["row"] += 20
    board = Standings(pd.concat([one, other], ignore_index=True), "asking")
    _, low, high = board.interval("b", "solved_share")
    assert 44 < low < 50 < high < 56
