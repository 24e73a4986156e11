"""Proofs for any model, by asking; and what is read of steps that treat columns apart."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    MinMaxScaler,
    OneHotEncoder,
    QuantileTransformer,
    SplineTransformer,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Constraints, Cost, Exact, Judge, StatedModel, Target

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


def test_the_values_below_those_that_are_listed_are_not_called_hopeless_either():
    X = pd.DataFrame({"a": [0, 10**8]})
    explainer = Exact(needle(10**8 - 7_654_321), X, cost=Cost(), random_state=0)
    assert explainer.explain([10**8], YES).proof.lower_bound <= 7_654_321 / 10**8


def test_the_first_step_above_a_training_range_that_starts_between_steps_is_asked_about():
    X = pd.DataFrame({"a": np.linspace(np.pi / 10, np.e, 50)})
    explainer = Exact(
        needle(0.31416), X, constraints=Constraints(decrease_only=["a"]), cost=Cost(), random_state=0
    )
    proof = explainer.explain([0.4], YES, max_model_rows=10_000).proof  # enough for all rows
    assert "in steps of 1e-05" in proof.scope
    assert (proof.kind, proof.lower_bound) == (
        "optimal",
        pytest.approx((0.4 - 0.31416) / (np.e - np.pi / 10)),
    )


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


def test_a_threshold_on_an_allowed_value_that_the_table_of_a_curve_lacks():
    line = pd.DataFrame({"a": np.arange(35_000, 45_000) / 100})
    for seed in range(6):
        X = pd.DataFrame({"a": np.random.default_rng(seed).uniform(0, 1000, 200).round(2)})
        model = make_pipeline(
            QuantileTransformer(n_quantiles=200), HistGradientBoostingClassifier(max_iter=2, learning_rate=1)
        )
        model.fit(X, X.a < 400)
        result = Exact(model, X, cost=Cost(), max_results=1).explain([900], YES, max_model_rows=2)
        assert (result.proof.kind, result.counterfactuals.a[0]) == (
            "optimal",
            line.a[model.predict(line)].max(),
        )


def bumped(values):
    return np.where(values == 99_999, 5e6, values)


@pytest.mark.parametrize(
    "step", [SimpleImputer(missing_values=99_999), FunctionTransformer(bumped)], ids=["imputer", "own"]
)
def test_a_step_that_differs_from_a_straight_line_at_one_value_among_millions(step):
    X = pd.DataFrame({"a": np.arange(0, 9_000_000, 30_000)})
    model = StatedModel(make_pipeline(step, DecisionTreeClassifier()).fit(X, X.a > 3e6), columns_apart=True)
    explainer = Exact(
        model, X, constraints=Constraints(max_change={"a": 20_000}), cost=Cost(), random_state=0
    )
    assert explainer.explain([90_000], YES).counterfactuals.a[0] == 99_999


def test_a_number_that_an_encoder_takes_is_noticed_although_nearly_all_its_values_are_lumped_together():
    X = pd.DataFrame({"a": [*range(3000), *[777] * 8]})
    encoder = OneHotEncoder(min_frequency=5, handle_unknown="infrequent_if_exist")
    model = make_pipeline(encoder, LogisticRegression(C=1e4)).fit(X, X.a == 777)
    assert Exact(model, X, cost=Cost(), random_state=0).explain([700], YES).counterfactuals.a[0] == 777


def proof_by_reading(model, X, row, target, **constraints):
    explainer = Exact(
        model, X, constraints=Constraints(**constraints), cost=Cost(), tree_search=False, openings=False
    )
    return explainer.explain(row, target, max_model_rows=2).proof


def test_a_wave_before_a_network_is_not_taken_for_straight_pieces():
    X = pd.DataFrame({"a": np.arange(2000)})
    model = make_pipeline(
        FunctionTransformer(np.cos), MLPRegressor(hidden_layer_sizes=1, solver="lbfgs")
    ).fit(X, X.a * 0)
    model[-1].coefs_, model[-1].intercepts_ = [np.ones((1, 1))] * 2, [np.zeros(1)] * 2
    assert (
        "before a network"
        in proof_by_reading(model, X, [2], Target.at_least(0.99999), increase_only=["a"]).reason
    )


def test_a_derived_column_may_leave_the_range_in_which_its_curve_is_straight():
    X = pd.DataFrame({"a": np.arange(50), "b": np.arange(50) // 2}).eval("gap = a - b")
    model = make_pipeline(FunctionTransformer(np.abs), LinearRegression()).fit(X, X.gap)
    model[-1].coef_, model[-1].intercept_ = np.array([0, 0, 1.0]), 0.0
    proof = proof_by_reading(model, X, [2, 1, 1], Target.at_least(9.9), derived={"gap": "a - b"}, only=["b"])
    assert proof.kind == "optimal"
    assert proof.lower_bound == pytest.approx(11 / 24)  # b goes from 1 to 12


@pytest.mark.parametrize(
    "step", [MinMaxScaler(clip=True), FunctionTransformer(np.log)], ids=["clipped", "slightly bent"]
)
def test_a_step_that_is_nearly_a_straight_line_is_still_tabulated(step):
    X = pd.DataFrame({"a": np.arange(10_000, 10_500)})
    model = make_pipeline(step, LinearRegression()).fit(X, X.a)
    around = model.predict(pd.DataFrame({"a": [10_249.5, 10_250.5]}))
    proof = proof_by_reading(model, X, [10_000], Target.between(*around))
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(250 / 499))


@pytest.mark.parametrize("n_values", [4, 11])
def test_no_step_is_lost_to_float_noise(n_values):
    X = pd.DataFrame({"a": np.arange(n_values) / 10})
    assert Exact(needle(0.3), X).explain([0], YES, max_model_rows=50).proof.kind == "optimal"


def test_asking_proves_nothing_where_an_equality_needs_values_between_the_steps():
    X = pd.DataFrame({"c": np.random.default_rng(0).random(50), "b": np.arange(50) % 3})
    explainer = Exact(
        lambda rows: rows.b == 1, X, constraints=Constraints(rules=["3 * c == b"]), random_state=0
    )
    result = explainer.explain([0, 0], YES, max_model_rows=10**7)
    assert (result.status, result.proof.kind) == ("found", "bound")


def test_a_cut_off_on_scores_that_we_do_not_ask_for_is_left_to_the_model():
    X = pd.DataFrame({"a": np.arange(100)})
    model = FixedThresholdClassifier(
        LogisticRegression(), threshold=-20.0, response_method="decision_function"
    ).fit(X, X.a > 50)
    assert proof_by_reading(model, X, [0], YES).lower_bound <= X.a[model.predict(X)].min() / 99


def test_an_unfinished_proof_is_no_dearer_than_the_search_alone():
    rng = np.random.default_rng(0)
    X, weights = rng.random((300, 12)), rng.normal(size=(12, 6))

    def model(rows):
        return np.tanh(2 * (np.asarray(rows) - 0.5) @ weights).sum(axis=1)

    settings = {"cost": Cost(), "plausibility": None, "max_results": 1, "random_state": 0}
    for row in X[:3]:
        proved, searched = (
            kind(model, X, **settings).explain(row, Target.at_least(5)) for kind in (Exact, BayCon)
        )
        assert proved.proof.kind == "bound"
        assert proved.scores.cost[0] <= searched.scores.cost[0]
