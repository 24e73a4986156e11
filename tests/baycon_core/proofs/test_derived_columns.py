"""Proofs by reading, for models on derived columns: their rounding, their codes and how far they reach."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Constraints, Cost, Exact, Target
from baycon_core._proofs.engine import prove
from baycon_core._proofs.outcome import Limits
from baycon_core._proofs.relaxation import _whole_cells
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

YES = Target.label(True)
GRID = pd.DataFrame(itertools.product(range(10), range(10)), columns=["a", "b"])


def case_of(model, X, row, target=YES, cost=None, **constraints):
    limits = Constraints(infer=False, **constraints)
    return Case.of(Exact(model, X, cost=cost or Cost(), constraints=limits)._setup, row, target)


def proved(case):
    return prove(case, Oracle(case), np.inf, Limits(600, 1e9, max_steps=100), asks=False)


def tree_on_the_last_column(X, works):
    blanked = X.copy()
    blanked.iloc[:, :-1] = 0
    return DecisionTreeClassifier().fit(blanked, works)


def linear_in_the_last_column(step, X):
    model = make_pipeline(FunctionTransformer(step), LinearRegression()).fit(X, X.a)
    model[-1].coef_, model[-1].intercept_ = np.eye(X.shape[1])[-1], 0.0
    return model


@pytest.mark.parametrize(
    ("start", "condition", "answer"),
    [(0, "half >= 3", 6), (0, "half >= 4", 7), (20, "half <= 3", 6), (20, "half <= 2", 5)],
)
def test_a_half_goes_to_the_even_number_as_its_formula_rounds_it(start, condition, answer):
    X = pd.DataFrame({"a": range(21)})
    X["half"] = (X.a / 2).round().astype(int)
    model = tree_on_the_last_column(X, X.eval(condition))
    outcome = proved(case_of(model, X, [start, start // 2], derived={"half": "a / 2"}))
    assert (outcome.row[0], outcome.reason) == (answer, None)


@pytest.mark.parametrize(("start", "condition", "answer"), [(2, "mean >= 3", 4), (4, "mean <= 3", 2)])
@pytest.mark.parametrize("cheap", ["a", "b"])
def test_a_tie_that_rounds_the_wrong_way_rules_out_no_neighbour(start, condition, answer, cheap):
    X = GRID.assign(mean=((GRID.a + GRID.b) / 2).round().astype(int))
    model = tree_on_the_last_column(X, X.eval(condition))
    case = case_of(model, X, [start] * 3, cost=Cost({cheap: 0.3}), derived={"mean": "(a + b) / 2"})
    outcome = proved(case)
    expected = {"a": start, "b": start} | {cheap: answer}
    assert (outcome.row[:2].tolist(), outcome.reason) == (list(expected.values()), None)


@pytest.mark.parametrize("least", [2, 3, 4, 5])
def test_a_tie_that_the_noise_of_a_float32_decides_is_not_ruled_out(least):
    X = pd.DataFrame({"a": np.float32(20_000 + np.arange(21) / 100)})
    X["half"] = ((X.a.astype(float) - 20_000) / 2).round(2)
    works = X.half >= least / 100
    model = tree_on_the_last_column(X, works)
    outcome = proved(case_of(model, X, X[:1], derived={"half": "(a - 20000) / 2"}))
    assert outcome.lower_bound <= (works.argmax() + 0.3) / 20


@pytest.mark.parametrize("sign", [1, -1])
def test_a_curve_of_a_derived_sum_is_followed_beyond_its_training_values(sign):
    X = pd.DataFrame({"a": np.arange(1000), "b": np.arange(1000), "gap": 0})
    model = linear_in_the_last_column(np.cbrt, X)
    target = Target.between(*sorted(sign * np.cbrt([400.5, 401.5])))
    outcome = proved(case_of(model, X, [500, 500, 0], target, derived={"gap": "a - b"}, only=["a"]))
    assert (outcome.row[0], outcome.reason) == (500 + sign * 401, None)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_row_beyond_the_training_range_takes_its_derived_column_along(sign):
    X = GRID.eval("total = a + b")
    model = linear_in_the_last_column(np.cbrt, X)
    target = Target.between(*sorted(np.cbrt([sign * 100 + 6.5, sign * 100 + 7.5])))
    row = [sign * 100, 0, sign * 100]
    outcome = proved(case_of(model, X, row, target, derived={"total": "a + b"}, only=["b"]))
    assert (outcome.row[1], outcome.reason) == (7, None)


@pytest.mark.parametrize(("dtype", "step"), [("uint8", 1), ("int8", 1), ("float32", 0.1)])
def test_a_derived_column_reaches_only_what_its_type_can_hold(dtype, step):
    X = pd.DataFrame({"a": np.arange(101) * step, "b": np.arange(101)[::-1] * step}).round(1)
    X.loc[0, "b"] = 99 * step  # so that the total has the precision of its parts
    X = X.assign(total=X.a + X.b).round(1).astype(dtype)
    as_floats = StandardScaler(with_mean=False, with_std=False).set_output(transform="pandas").fit(X)
    model = make_pipeline(as_floats, linear_in_the_last_column(np.cbrt, X))
    target = Target.at_least(np.cbrt(119.5 * step))
    outcome = proved(case_of(model, X, X[50:51], target, derived={"total": "a + b"}, only=["a"]))
    assert (outcome.row[0], outcome.reason) == (pytest.approx(70 * step), None)


@pytest.mark.parametrize("shortened", [(1, 0), (0, -1)])
def test_nothing_is_read_from_a_table_that_ends_before_a_derived_column_does(shortened):
    X = GRID.eval("total = a + b")
    model = linear_in_the_last_column(np.cbrt, X)
    case = case_of(model, X, [0, 0, 0], Target.at_least(2.1), derived={"total": "a + b"})
    spans = Oracle(case).form.spans
    spans[2] = np.add(spans[2], shortened)
    assert "'total' beyond its table" in proved(case).reason


def test_a_curve_of_an_unrounded_derived_column_proves_nothing():
    X = pd.DataFrame({"a": np.arange(30)}).eval("third = a / 3")
    model = linear_in_the_last_column(np.cbrt, X)
    outcome = proved(case_of(model, X, [0, 0], Target.at_least(2.01), derived={"third": "a / 3"}))
    assert "a step bends the derived column 'third'" in outcome.reason


def test_an_unrounded_derived_column_may_leave_its_training_range_at_either_end():
    X = pd.DataFrame({"a": np.arange(30), "b": np.arange(30) // 2 * 2}).eval("third = (a - b) / 3")
    model = LinearRegression().fit(X, X.a)
    model.coef_, model.intercept_ = np.array([0, 0, 1.0]), 0.0
    for target, answer in [(Target.at_least(4.9), 29), (Target.at_most(-4.5), 0)]:
        case = case_of(model, X, [14, 14, 0], target, derived={"third": "(a - b) / 3"}, only=["a"])
        assert proved(case).row[0] == answer


def test_the_cells_of_an_unrounded_number_fill_its_reach_and_a_cut_belongs_to_the_cell_below():
    cells = _whole_cells(0, low=2.0, high=8.0, cuts=np.array([5.0, 1, 2, 5, 8, 9]), step=0.1)
    assert cells.values.tolist() == [2, np.nextafter(2, 9), np.nextafter(5, 9)]
    assert cells.far_ends.tolist() == [2, 5, 8]


def test_a_derived_column_may_come_to_a_value_that_is_also_its_special_code():
    X = GRID.eval("gap = a - b")
    model = tree_on_the_last_column(X, X.gap == -3)
    case = case_of(model, X, [5, 5, 0], derived={"gap": "a - b"}, special={"gap": [-3]}, only=["b"])
    outcome = proved(case)
    assert outcome.lower_bound <= 3 / 9 + 1e-9
    assert "the derived column 'gap'" in outcome.reason


def test_an_action_on_a_column_with_a_special_code_is_still_read():
    X = pd.DataFrame({"months": [-9, *range(40)]})
    model = DecisionTreeClassifier().fit(X, X.months >= 20)
    actions = {"wait": {"effects": {"months": 1}, "up_to": 24}}
    outcome = proved(case_of(model, X, [5], special={"months": [-9]}, actions=actions))
    assert (outcome.lower_bound, outcome.reason) == (pytest.approx(15 / 24), None)
