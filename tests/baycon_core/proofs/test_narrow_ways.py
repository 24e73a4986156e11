"""Rows whose one way out is easily overlooked. Expected values come by hand or by brute force."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from baycon_core import ROAR, Constraints, Cost, Exact, Target

GRID = pd.DataFrame(itertools.product(range(10), range(10)), columns=["a", "b"])
YES = Target.label(True)


def proved(model, X, row, target=YES, by_reading=False, **constraints):
    """With two model rows, neither the search nor the asking can make up for a slip in the reading."""
    explainer = Exact(
        model, X, cost=Cost(), constraints=Constraints(**constraints), tree_search=False, random_state=0
    )
    return explainer.explain(row, target, max_model_rows=2 if by_reading else None).proof


@pytest.mark.parametrize("limit", [{"allowed": {"a": [7]}}, {"ranges": {"a": (7, 7)}}], ids=str)
def test_a_single_allowed_value(limit):
    proof = proved(lambda rows: rows.a > 5, GRID, [1, 1], only=["a"], **limit)
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(6 / 9))


def test_a_single_allowed_combination_for_a_row_whose_own_was_never_seen():
    X = pd.DataFrame([("p", "u"), ("q", "v")] * 5, columns=["a", "b"])
    proof = proved(lambda rows: rows.a == "q", X, ["p", "v"], together=[["a", "b"]], allowed={"b": ["v"]})
    assert (proof.kind, proof.lower_bound) == ("optimal", 1)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_end_of_the_range_between_two_steps(sign):
    end = sign * 1.0000061234567891  # the steps are 0.00001
    X = pd.DataFrame({"a": np.linspace(0, end, 50)})
    model = LinearRegression().fit(X, sign * X.a)
    proof = proved(model, X, [0.0], Target.at_least(1 - 1e-6), by_reading=True)
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(1 / abs(end), abs=1e-7))


def test_a_derived_value_that_breaks_its_formula_stays_while_its_inputs_do():
    X = GRID.assign(c=GRID.a * GRID.b % 10, total=GRID.a + GRID.b)
    model = LinearRegression().fit(X, X.c)
    model.coef_, model.intercept_ = np.array([0, 0, 1, 0.1]), 0.0
    proof = proved(model, X, [1, 1, 0, 5], Target.at_least(5.45), by_reading=True, derived={"total": "a + b"})
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(5 / 9))  # c goes to 5


@pytest.mark.parametrize("sign", [1, -1])
def test_a_feature_that_moves_the_output_far_the_wrong_way_hides_no_other(sign):
    X = pd.DataFrame(itertools.product(range(4), repeat=3), columns=list("abc"))
    model = DecisionTreeRegressor(random_state=0).fit(X, sign * (5 * (X.b > 1) - 20 * (X.a > 1)))
    target = Target.between(*sorted([4 * sign, 6 * sign]))
    proof = proved(model, X, [0, 0, 0], target, by_reading=True, max_changed=1)
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(2 / 3))


@pytest.mark.parametrize("seed", range(8))
def test_a_gap_in_a_column_that_a_path_splits_twice(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(10, size=(200, 2)), columns=["a", "b"]).astype(float)
    y = X.a + X.b + rng.normal(0, 1, 200)
    X.loc[rng.random(200) < 0.15, "a"] = np.nan
    model = RandomForestRegressor(3, max_depth=4, random_state=0).fit(X, y)
    reachable = pd.DataFrame({"a": np.nan, "b": np.arange(10.0)})
    outputs = model.predict(reachable)
    edge = outputs.max() - 0.01
    proof = proved(model, X, reachable[:1], Target.at_least(edge), by_reading=True, only=["b"])
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(np.argmax(outputs >= edge) / 9))


def test_a_group_with_one_immutable_member_is_an_opening():
    X = pd.DataFrame(list(itertools.product("pq", "uv")) * 5, columns=["a", "b"])
    proof = proved(lambda rows: rows.a == "q", X, ["p", "u"], together=[["a", "b"]], immutable=["a"])
    assert proof.kind == "infeasible"
    assert [(change.feature, change.new) for change in proof.opening.changes] == [("a", "q")]


@pytest.mark.parametrize("values", [[3, 7], [1, 3, 7]])
def test_the_scope_counts_the_values_other_than_the_rows_own(values):
    proof = proved(lambda rows: rows.a > 5, GRID, [1, 1], only=["a"], allowed={"a": values})
    assert "`a` to 2 other values" in proof.scope


def test_the_outlier_filter_is_not_blamed_for_rows_that_it_lets_pass():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)).round(2), columns=["a", "b"])
    model = RandomForestClassifier(5, random_state=0).fit(X, X.a.abs() < 0.3)
    result = ROAR(model, X, plausibility="lof", random_state=0).explain([1.5, 0], YES)
    assert result.status == "not_found"
    assert "the method takes none of the" in result.reason
