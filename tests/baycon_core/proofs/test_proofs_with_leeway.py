"""Each way to a proof keeps to a leeway by itself. No search is there to hand it the answer."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from baycon_core import Constraints, Cost, Exact, Target
from baycon_core._proofs import engine, integer_search
from baycon_core._proofs.incumbent import Countdown, Incumbent
from baycon_core._proofs.outcome import Limits
from baycon_core._search.case import Case
from baycon_core._search.leeway import Leeway
from baycon_core._search.oracle import Oracle

YES = Target.label(True)
AMPLE = Limits(600, 1e9, max_steps=2000)
SAVINGS = pd.DataFrame({"savings": range(100)})
POCKET = SAVINGS.savings.between(50, 54) | (SAVINGS.savings >= 70)


def case_of(model, X, row, leeway, target=YES, categorical=None, **constraints):
    limits = Constraints(infer=False, **constraints)
    explainer = Exact(model, X, cost=Cost(), constraints=limits, categorical=categorical, leeway=leeway)
    return Case.of(explainer._setup, row, target)


def proved(case, cost_to_beat=np.inf, asks=False):
    return engine.prove(case, Oracle(case), cost_to_beat, AMPLE, asks)


@pytest.fixture(params=["trees", "integer program", "asking"])
def by_one_way(request, monkeypatch):
    """A function that proves a row of a table in which the rows that work are marked."""
    is_asked = request.param == "asking"
    if request.param == "integer program":
        monkeypatch.setattr(engine, "_enumerate", lambda *_: (0, 1))

    def outcome(X, works, row, leeway, **settings):
        tree = DecisionTreeClassifier(random_state=0).fit(X, works)
        model = (lambda rows: tree.predict(rows)) if is_asked else tree
        return proved(case_of(model, X, row, leeway, **settings), asks=is_asked)

    return outcome


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("leeway", "answer"), [(0.1, 50), (0.125, 70)])
def test_a_pocket_is_passed_over_only_if_the_overshoot_leaves_it(leeway, answer, sign, by_one_way):
    outcome = by_one_way(sign * SAVINGS, POCKET, [sign * 10], leeway)
    assert (outcome.row.tolist(), outcome.reason) == ([sign * answer], None)
    assert outcome.lower_bound == pytest.approx((answer - 10) / 99)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_very_next_step_after_a_failure_may_be_the_answer(sign, by_one_way):
    works = (SAVINGS.savings >= 50) & (SAVINGS.savings != 55)
    assert by_one_way(sign * SAVINGS, works, [sign * 10], 0.25).row.tolist() == [sign * 56]


def test_there_is_no_way_if_every_overshoot_fails(by_one_way):
    outcome = by_one_way(SAVINGS, SAVINGS.savings.between(50, 54), [10], 0.25)
    assert (outcome.row, outcome.lower_bound, outcome.reason) == (None, np.inf, None)


@pytest.mark.parametrize("categorical", [None, ["b"]])
def test_a_change_of_another_feature_may_avoid_the_failure(categorical, by_one_way):
    X = pd.DataFrame(itertools.product(range(100), range(2)), columns=["a", "b"])
    works = (X.a >= 50) & ((X.a <= 54) | (X.b > 0))
    assert by_one_way(X, works, [10, 0], 0.25, categorical=categorical).row.tolist() == [50, 1]


def test_a_failure_under_one_level_says_nothing_of_the_next_level(by_one_way):
    X = pd.DataFrame(itertools.product(range(20), range(3)), columns=["a", "kind"])
    works = ((X.kind == 1) & X.a.between(8, 10)) | ((X.kind == 2) & (X.a >= 9))
    assert by_one_way(X, works, [0, 0], 0.5, categorical=["kind"]).row.tolist() == [9, 2]


@pytest.mark.parametrize("seed", range(4))
def test_scattered_failures_agree_with_brute_force(seed, by_one_way):
    X = pd.DataFrame(itertools.product(range(7), range(7)), columns=["a", "b"])
    x = np.array([1, 5])
    moves = X.to_numpy() - x
    costs = np.abs(moves).sum(axis=1) / 6
    works = (costs > 0.4) & (np.random.default_rng(seed).random(49) < 0.6)
    ends = X.to_numpy() + moves
    holds = [
        works[((np.minimum(row, end) <= X) & (np.maximum(row, end) >= X)).all(axis=1)].all()
        for row, end in zip(X.to_numpy(), ends, strict=True)
    ]
    outcome = by_one_way(X, works, x, 1)
    assert (outcome.reason, outcome.lower_bound) == (None, pytest.approx(costs[holds].min()))


def test_a_leaf_that_is_too_dear_for_an_answer_still_tells_the_cheap_rows_apart():
    X = pd.DataFrame(itertools.product(range(20), range(20)), columns=["a", "b"])
    y = np.where(X.b >= 14, 1000 * (X.a >= 4), 10 * ((X.a >= 2) & (X.b >= 10)))
    case = case_of(DecisionTreeRegressor().fit(X, y), X, [0, 0], 0.5, Target.at_least(5))
    # From (2, 10) the overshoot reaches (2, 14), which fails.
    assert proved(case, cost_to_beat=14.5 / 19).row.tolist() == [4, 10]


@pytest.mark.parametrize("n_failing", [0, 1, 255, 256, 600])
def test_the_first_row_with_the_leeway_is_taken_however_many_come_before_it(n_failing):
    X = pd.DataFrame({"a": range(2000)})
    case = case_of(DecisionTreeClassifier().fit(X, X.a >= 1000), X, [0], 0.01)
    leeway = Leeway(case.domain, Oracle(case))
    incumbent = Incumbent(case.prices, np.inf, None, Countdown(AMPLE, lambda: 0), leeway)
    failing = np.full((n_failing, 1), 999.0)
    incumbent.take_first_with_leeway(np.vstack([failing, np.arange(1000.0, 1300)[:, None]]))
    assert incumbent.row.tolist() == [1000]


def test_failed_overshoots_do_not_use_up_the_retries_for_rows_on_the_edge(monkeypatch):
    monkeypatch.setattr(engine, "_enumerate", lambda *_: (0, 1))
    monkeypatch.setattr(integer_search, "_MAX_RETRIES", 1)
    case = case_of(DecisionTreeClassifier().fit(SAVINGS, POCKET), SAVINGS, [10], 0.25)
    assert proved(case).row.tolist() == [70]


@pytest.mark.parametrize("divisor", [1, 3])
def test_the_leeway_is_proved_for_a_model_on_a_derived_column_whether_that_is_rounded_or_not(divisor):
    X = SAVINGS.assign(share=SAVINGS.savings / divisor)
    model = DecisionTreeClassifier().fit(X.assign(savings=0), POCKET)
    case = case_of(model, X, [10, 10 / divisor], 0.25, derived={"share": f"savings / {divisor}"})
    outcome = proved(case)
    assert (outcome.row[0], outcome.reason) == (70, None)


def test_a_failed_overshoot_ends_in_a_bound_where_an_equality_needs_values_between_the_steps():
    X = SAVINGS.assign(third=SAVINGS.savings / 3)
    model = DecisionTreeClassifier().fit(X.assign(third=0), POCKET)
    outcome = proved(case_of(model, X, [9, 3.0], 0.25, rules=["3 * third == savings"]))
    assert "the leeway cannot be written down" in outcome.reason
    assert outcome.row is None
    assert outcome.lower_bound <= 2 * 61 / 99


def test_without_leave_to_ask_a_model_that_is_not_read_gets_only_a_bound():
    case = case_of(lambda rows: rows.savings >= 50, SAVINGS, [10], 0.25)
    outcome = proved(case, asks=False)
    assert outcome.row is None
    assert "not read" in outcome.reason
