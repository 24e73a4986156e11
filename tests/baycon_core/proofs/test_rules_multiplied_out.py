"""Which rules with products and ratios a proof can write down, and that it then keeps to their meaning."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from baycon_core import Constraints, Cost, Exact, Target
from baycon_core._proofs.engine import prove
from baycon_core._proofs.linear_rules import as_linear
from baycon_core._proofs.outcome import Limits
from baycon_core._proofs.relaxation import Relaxation
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

GRID = pd.DataFrame(itertools.product(range(1, 11), range(1, 11), [2, 3]), columns=list("abc"))
ROW = {"a": 2, "b": 4, "c": 3}


def case_of(rule, X=GRID, row=ROW, categorical=None, **constraints):
    """The model asks for an `a` of 6 or more, and knows no other column."""
    model = LinearRegression().fit(X, X.a)
    model.coef_, model.intercept_ = np.eye(X.shape[1])[0], 0.0
    limits = Constraints(rules=[rule], infer=False, **constraints)
    explainer = Exact(model, X, constraints=limits, categorical=categorical, cost=Cost())
    return Case.of(explainer._setup, row, Target.at_least(5.5))


def written_down(*given, **named):
    case = case_of(*given, **named)
    return Relaxation(case.domain, Oracle(case).margins()).rules


@pytest.mark.parametrize(
    ("rule", "meaning"),
    [
        ("a / b <= 2", "a <= 2 * b"),
        ("a / b < 2", "a < 2 * b"),
        ("a / b == 2", "a == 2 * b"),
        ("+a / b >= 2", "a >= 2 * b"),
        ("-(a / b) <= -2", "a >= 2 * b"),
        ("a / (b - 11) <= -1", "a >= 11 - b"),
        ("a / (11 - b) <= 1", "a <= 11 - b"),
        ("a / (b - a + 10) <= 1", "2 * a <= b + 10"),
        ("a / b + 3 / b <= 1", "a + 3 <= b"),
        ("a / b - 3 / b <= 1", "a - 3 <= b"),
        ("3 - a / b <= 1", "a >= 2 * b"),
        ("(a / b) * (3 / 2) <= 3", "a <= 2 * b"),
        ("3 * (a / b) <= 6", "a <= 2 * b"),
        ("(a / 4) / (b / 2) <= 1", "a <= 2 * b"),
        ("a / c <= 2", "a <= 6"),
        ("a * c <= b + 10", "3 * a <= b + 10"),
        ("c * a <= b + 10", "3 * a <= b + 10"),
        ("c * c <= 9", "c == 3"),
        ("c * c < 9", "c != 3"),
        ("a / b <= 2 or a >= 9", "a <= 2 * b or a >= 9"),
        ("a / b <= 2 and a >= 3", "a <= 2 * b and a >= 3"),
        ("a * b <= 20 and a >= 3", "a >= 3"),
        ("(a * b <= 20 and a >= 3) or b == 1", "a >= 3 or b == 1"),
        ("(a * b <= 20 or a >= 3) and b >= 2", "b >= 2"),
    ],
)
def test_a_rule_comes_to_the_linear_one_that_is_worked_out_by_hand(rule, meaning):
    rows = GRID[GRID.c == 3]
    (linear,) = written_down(rule, immutable=["c"])
    assert linear(rows).tolist() == rows.eval(meaning).tolist()


@pytest.mark.parametrize(
    "rule",
    [
        "a * b <= 20",
        "(a + 1) * (b + 1) <= 20",
        "a ** 2 <= 50",
        "a / b <= c",
        "a / (b - 1) <= 2",
        "a / (b - 10) <= 2",
        "a / (b - 3) <= 2",
        "a / (b - a + 3) <= 2",
        "a * b <= 20 or a <= 3",
        "a * b <= 20 and a * c <= 20",
    ],
)
def test_a_rule_that_comes_to_no_linear_one_is_left_out(rule):
    assert written_down(rule) == []


def test_a_row_may_meet_an_or_by_the_branch_that_cannot_be_written_down():
    case = case_of("a * b <= 24 or a <= 3")
    outcome = prove(case, Oracle(case), np.inf, Limits(60, 1e9), asks=False)
    assert outcome.row.tolist() == [6, 4, 3]
    assert outcome.lower_bound == pytest.approx(4 / 9)


@pytest.mark.parametrize("lacking", ["a", "c"])
def test_a_ratio_of_which_the_row_lacks_a_value_is_left_out(lacking):
    """A row that lacks a value meets the rule, whatever the other columns hold."""
    X = GRID.astype(float)
    limits = Constraints(rules=["a / b <= c"], immutable=["c"], infer=False)
    explainer = Exact(DecisionTreeRegressor().fit(X, X.b), X, constraints=limits)
    case = Case.of(explainer._setup, ROW | {lacking: np.nan}, Target.at_least(9))
    assert Relaxation(case.domain, Oracle(case).margins()).rules == []


def test_the_sign_of_a_divisor_must_hold_for_the_rows_own_value_too():
    assert written_down("a / b <= 2", row=ROW | {"b": -2}) == []


def test_the_sign_of_a_divisor_follows_from_the_stated_range():
    assert written_down("a / b <= 2", ranges={"b": (-1, 10)}) == []
    assert len(written_down("a / (b - 3) <= 2", ranges={"b": (4, 10)})) == 1


def test_the_sign_of_a_level_is_not_taken_from_its_position():
    X = GRID.assign(c=GRID.c.replace(2, -5))
    assert written_down("a / (c + 1) <= 2", X, categorical=["c"]) == []


def test_a_derived_column_is_no_fixed_factor():
    X = GRID.assign(total=GRID.b + GRID.c)
    assert written_down("a * total <= 40", X, ROW | {"total": 7}, derived={"total": "b + c"}) == []


def test_a_derived_sum_may_be_a_divisor():
    X = GRID.assign(total=GRID.b + GRID.c)
    (linear,) = written_down("a / total <= 1", X, ROW | {"total": 7}, derived={"total": "b + c"})
    assert linear(X).tolist() == (X.a <= X.total).tolist()


def test_a_derived_divisor_may_change_its_sign_although_it_never_does_in_training():
    X = GRID[GRID.b > GRID.a].eval("gap = b - a")
    assert written_down("a / gap <= 1", X, ROW | {"gap": 2}, derived={"gap": "b - a"}) == []


def test_a_derived_product_has_no_known_sign():
    X = GRID.eval("area = a * b - 12").query("area > 0").eval("total = b + c")
    derived = {"area": "a * b - 12", "total": "b + c"}
    case = case_of("a / area <= 1", X, {"a": 4, "b": 4, "c": 3, "area": 4, "total": 7}, derived=derived)
    reach = case.domain.constraints.reach(case.space, case.domain.constraints.usual_box)
    assert as_linear(case.domain.rules[0], case.domain, reach) is None
