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
