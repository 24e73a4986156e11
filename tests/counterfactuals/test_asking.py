"""Proofs for any model, by asking; and what is read of steps that treat columns apart."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, SplineTransformer, StandardScaler

from baycon_core import Constraints, Cost, Exact, Judge, StatedModel, Target

YES = Target.label(True)
CUBE = pd.DataFrame(itertools.product(range(40), repeat=3), columns=list("abc"))
ORIGIN = [0, 0, 0]


def needle(*place):
    return lambda rows: (rows.to_numpy() == place).all(axis=1)


@pytest.mark.parametrize("cost", [None, Cost(per_change=0.1)])
def test_a_single_working_row_among_64_000_is_found_and_proved(cost):
    result = Exact(needle(31, 17, 38), CUBE, cost=cost).explain(ORIGIN, YES)
    assert (result.proof.kind, result.counterfactuals.iloc[0].tolist()) == ("optimal", [31, 17, 38])
    assert "asking" in result.proof.scope


def test_no_way_is_proved_for_a_function_and_an_opening_is_named():
    result = Exact(needle(3, 0, 1), CUBE, constraints=Constraints(immutable=["c"]), cost=Cost()).explain(
        ORIGIN, YES
    )
    assert (result.proof.kind, result.proof.opening.feature) == ("infeasible", "c")


@pytest.mark.parametrize("budget", [50, 3000, 30_000])
def test_under_a_budget_every_row_below_the_bound_was_asked_about(budget):
    asked = set()

    def model(rows):
        asked.update(map(tuple, rows.to_numpy().tolist()))
        return np.zeros(len(rows), bool)

    result = Exact(model, CUBE, cost=Cost(), random_state=0).explain(ORIGIN, YES, max_model_rows=budget)
    cheaper = CUBE[CUBE.sum(axis=1) / 39 < result.proof.lower_bound - 1e-9]
    assert result.stats.model_rows <= budget
    assert set(map(tuple, cheaper.to_numpy().tolist())) <= asked
    assert budget == 50 or len(cheaper) > budget / 10
    assert f"{budget} model rows" in result.proof.reason


def test_a_budget_that_covers_all_rows_goes_to_the_proof():
    explainer = Exact(needle(39, 39, 0), CUBE, constraints=Constraints(only=["a", "b"]), cost=Cost())
    assert explainer.explain(ORIGIN, YES, max_model_rows=1900).proof.kind == "optimal"


def test_too_many_rows_give_a_true_bound_and_say_what_would_help():
    X = CUBE * 10**6
    proof = Exact(needle(0, 0, 30_001), X, cost=Cost(), random_state=0).explain(ORIGIN, YES).proof
    assert proof.kind == "bound"
    assert 0 < proof.lower_bound <= 30_001 / 39e6
    assert "coarser steps" in proof.reason


def test_a_number_with_more_values_than_are_listed_is_not_called_hopeless():
    X = pd.DataFrame({"a": [0, 10**8]})
    proof = Exact(needle(7_654_321), X, cost=Cost(), random_state=0).explain([0], YES).proof
    assert proof.lower_bound <= 7_654_321 / 10**8


def test_with_an_outlier_filter_the_cheapest_plausible_row_is_proved():
    X = pd.DataFrame(np.random.default_rng(0).normal([[10, 10]] * 100 + [[30, 25]] * 100, 2).round()).astype(
        int
    )
    grid = pd.DataFrame(itertools.product(*(range(X[i].min(), X[i].max() + 1) for i in X)))

    def model(rows):
        return rows[0] >= 20

    plausible = grid[model(grid) & ~Judge(model, X).outliers([10, 10], grid)]
    proof = Exact(model, X, cost=Cost(), plausibility="lof").explain([10, 10], YES).proof
    assert (proof.kind, proof.lower_bound) == (
        "optimal",
        pytest.approx(((plausible - 10).abs() / np.ptp(X, axis=0)).sum(axis=1).min()),
    )


class Squares(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X**2


def test_a_step_of_ones_own_is_read_only_on_ones_word():
    model = make_pipeline(Squares(), LinearRegression()).fit(CUBE, (CUBE**2).sum(axis=1))
    guessed, stated = (
        Exact(one, CUBE, cost=Cost()).explain(ORIGIN, Target.at_least(1600.5), max_model_rows=2).proof
        for one in (model, StatedModel(model, columns_apart=True))
    )
    assert "Squares is not known to treat each column by itself" in guessed.reason
    assert (stated.kind, stated.lower_bound) == ("optimal", pytest.approx(48 / 39))  # 39 and 9


WIDE = pd.DataFrame(np.random.default_rng(0).integers(0, 1500, (500, 2)), columns=["a", "b"])
WIDE[:2] = [[0, 0], [1499, 1499]]


@pytest.mark.parametrize(
    "step", [FunctionTransformer(np.log1p), SplineTransformer(6)], ids=["log", "splines"]
)
@pytest.mark.parametrize("row", [[20, 30], [20.5, 30], [1700, 0]], ids=str)
def test_curves_agree_with_brute_force(step, row):
    model = make_pipeline(step, LinearRegression()).fit(
        WIDE, np.sqrt(WIDE.a) + np.sqrt(WIDE.b) + 3 * np.sin(WIDE.b / 150)
    )
    lines = [np.append(np.arange(1500), value) for value in row]
    effects = [
        model.predict(pd.DataFrame([row] * 1501, columns=["a", "b"]).assign(**{name: line}))
        for name, line in zip("ab", lines, strict=True)
    ]
    start = effects[0][-1]
    works = effects[0][:, None] + effects[1] - start >= start + 25
    costs = (np.abs(lines[0] - row[0])[:, None] + np.abs(lines[1] - row[1])) / 1499
    explainer = Exact(model, WIDE, cost=Cost(), tree_search=False)
    proof = explainer.explain(row, Target.at_least(start + 25), max_model_rows=2).proof
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(costs[works].min(), abs=1e-6))


def test_a_curve_with_too_many_values_is_not_proved_from_its_table_until_steps_are_stated():
    X = WIDE * 10**5
    model = make_pipeline(SplineTransformer(), LinearRegression()).fit(X, np.sqrt(WIDE.a) + WIDE.b / 100)
    loose, stepped = (
        Exact(model, X, constraints=Constraints(steps=steps), cost=Cost())
        .explain([0, 0], Target.at_least(30), max_model_rows=2)
        .proof
        for steps in ({}, {"a": 10**5, "b": 10**5})
    )
    assert "state coarser steps" in loose.reason
    assert stepped.kind == "optimal"


@pytest.mark.parametrize("scaled", [False, True])
def test_a_narrow_bin_in_a_column_of_very_many_values(scaled):
    X = pd.DataFrame({"a": [*range(0, 10**9, 10**7), *range(500_000_001, 500_000_101)]})
    steps = [StandardScaler()] * scaled + [
        KBinsDiscretizer(10, quantile_method="linear")
        if "quantile_method" in KBinsDiscretizer().get_params()
        else KBinsDiscretizer(10)
    ]
    model = make_pipeline(*steps, LogisticRegression(C=100)).fit(X, X.a.between(500_000_030, 500_000_048))
    first = X.a[model.predict(X)].min()
    proof = Exact(model, X[:100], cost=Cost(), tree_search=False).explain([0], YES, max_model_rows=2).proof
    assert proof.lower_bound <= first / 99e7 + 1e-6
    assert scaled or proof.kind == "optimal"  # behind a scaler, the edges are not known
