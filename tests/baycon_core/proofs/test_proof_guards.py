"""Each guard against a false proof, forced: by a model that disagrees with its form, a rule, or the clock."""

import itertools
import re
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from baycon_core import BayCon, Constraints, Cost, Exact, Judge, Target
from baycon_core._models.plain import matching
from baycon_core._proofs import engine
from baycon_core._proofs.incumbent import Countdown
from small_problems import SmallProblem

GRID = pd.DataFrame(itertools.product(range(10), range(10)), columns=["a", "b"])
YES = Target.label(True)


def corner():
    """The cheapest way from (1, 1) is to (6, 3), at a cost of 7 / 9."""
    return DecisionTreeClassifier(random_state=0).fit(GRID, (GRID.a >= 6) & (GRID.b >= 3))


def exact(model, X=GRID, plausibility=None, **constraints):
    return Exact(
        model,
        X,
        cost=Cost(),
        constraints=Constraints(**constraints),
        plausibility=plausibility,
        random_state=0,
    )


def veto(monkeypatch, where):
    """From now on, trees refuse these rows. Nothing that can be read of them shows it."""
    honest = DecisionTreeClassifier.predict_proba

    def predict_proba(self, X):
        return np.where(where(X).to_numpy()[:, None], [1.0, 0.0], honest(self, X))

    monkeypatch.setattr(DecisionTreeClassifier, "predict_proba", predict_proba)
    monkeypatch.setattr(DecisionTreeClassifier, "predict", lambda self, X: predict_proba(self, X)[:, 1] > 0.5)


def misread(monkeypatch, spoil):
    honest = matching.read_structure
    monkeypatch.setattr(matching, "read_structure", lambda *given: spoil(honest(*given)))


def form_of(model, X):
    setup = BayCon(model, X, plausibility=None)._setup
    return setup.black_box.form(setup.space, setup.sample[0])


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_threshold_that_is_misread_by_one_step_is_caught_and_the_model_is_asked(shift, monkeypatch):
    X = pd.DataFrame({"a": [0, 1000]})
    model = DecisionTreeClassifier().fit(X, [False, True])
    misread(
        monkeypatch,
        lambda read: replace(
            read, trees=[replace(one, threshold=one.threshold + shift) for one in read.trees]
        ),
    )
    assert form_of(model, X) == matching.MISMATCH
    assert BayCon(model, X, plausibility=None, random_state=0).explain([0], YES).counterfactuals.a[0] == 501


def test_a_misread_rare_level_is_caught(monkeypatch):
    X = pd.DataFrame({"level": [0, 1] * 5000 + [2]})
    model = LinearRegression().fit(X, X.level)
    misread(monkeypatch, lambda read: replace(read, inputs=lambda rows: np.minimum(read.inputs(rows), 1)))
    setup = BayCon(model, X, categorical=["level"], plausibility=None)._setup
    assert setup.black_box.form(setup.space, setup.sample[0]) == matching.MISMATCH


def test_a_row_with_a_gap_that_training_lacks_gets_a_form_that_is_matched_anew(monkeypatch):
    X = GRID.astype(float)
    model = DecisionTreeClassifier(random_state=0).fit(X, X.a >= 8)
    misread(
        monkeypatch,
        lambda read: replace(
            read, trees=[replace(one, missing_left=~one.missing_left) for one in read.trees]
        ),
    )
    setup = BayCon(model, X, plausibility=None)._setup
    assert not isinstance(setup.black_box.form(setup.space, np.array([1.0, 1.0])), str)
    assert setup.black_box.form(setup.space, np.array([np.nan, 1.0])) == matching.MISMATCH


class Renamed(DecisionTreeClassifier):
    def fit(self, X, y):
        return super().fit(X, y)

    def summary(self):
        return self.get_depth()


class Rescaled(DecisionTreeClassifier):
    def _validate_X_predict(self, X, check_input):
        return super()._validate_X_predict(X.mask(X == 12345, 0), check_input)


def test_a_subclass_is_read_only_if_it_leaves_prediction_alone():
    assert not isinstance(form_of(Renamed().fit(GRID, GRID.a > 4), GRID), str)
    assert isinstance(form_of(Rescaled().fit(GRID, GRID.a > 4), GRID), str)


def test_a_model_that_refuses_what_its_form_is_certain_of_voids_the_proof(monkeypatch):
    explainer = exact(corner())
    veto(monkeypatch, lambda X: X.a == 6)
    unasked = explainer.explain([1, 1], YES, max_model_rows=2)
    assert (unasked.proof.kind, len(unasked.counterfactuals)) == ("bound", 0)
    assert unasked.proof.lower_bound <= 1 / 9
    assert matching.MISMATCH in unasked.proof.reason
    result = explainer.explain([1, 1], YES)
    assert (result.proof.kind, result.proof.lower_bound) == ("optimal", pytest.approx(8 / 9))
    assert (result.counterfactuals.a > 6).all()


def test_a_model_that_was_fitted_again_is_not_called_infeasible():
    model = DecisionTreeRegressor().fit(GRID, GRID.a)
    explainer = exact(model)
    model.fit(GRID, 100 * GRID.a)
    assert explainer.explain([1, 1], Target.at_least(500)).proof.lower_bound == pytest.approx(4 / 9)


@pytest.mark.parametrize("kind", [BayCon, Exact])
def test_a_target_just_past_a_float32_output_is_not_met(kind):
    X = GRID.assign(c=GRID.a * GRID.b % 7)
    model = xgboost.XGBRegressor(n_estimators=40, max_depth=2).fit(X, 1000 + X.a / 3 + X.b / 7)
    explainer = kind(
        model, X, plausibility=None, constraints=Constraints(only=["a"]), cost=Cost(), random_state=0
    )
    for b in range(10):
        line = pd.DataFrame({"a": range(10), "b": b, "c": 0})
        outputs = model.predict(line).astype(float)
        result = explainer.explain(line[:1], Target.at_least(np.nextafter(outputs[5], np.inf)))
        assert result.counterfactuals.a.min() == line.a[outputs > outputs[5]].min()
        assert kind is BayCon or result.proof.lower_bound == pytest.approx(result.scores.cost[0])


def test_a_row_that_its_form_rounds_to_a_miss_is_still_found():
    X = GRID.assign(c=GRID.a * GRID.b % 7)
    model = xgboost.XGBRegressor(n_estimators=40, max_depth=2).fit(X, 1000 + X.a / 3 + X.b / 7)
    for b in range(10):
        line = pd.DataFrame({"a": range(10), "b": b, "c": 0})
        result = exact(model, X, only=["a"]).explain(line[:1], Target.at_least(model.predict(line)[5]))
        assert (result.proof.kind, result.counterfactuals.a[0]) == ("optimal", 5)


def test_a_row_that_a_function_refuses_is_not_returned():
    result = exact(corner(), rules=[lambda rows: rows.a != 6]).explain([1, 1], YES, max_model_rows=2)
    assert (result.counterfactuals.a != 6).all()
    assert (result.proof.kind, result.proof.lower_bound) == ("bound", pytest.approx(7 / 9))
    assert "rule" in result.proof.reason


def test_an_outlier_is_not_returned_and_is_named_as_the_reason():
    X = pd.concat([GRID / 100, GRID / 100 + 9]).round(2)
    result = exact(DecisionTreeClassifier().fit(X[["a", "b"]], X.a > 5), X, "lof").explain(
        [0.05, 0.05], YES, max_model_rows=2
    )
    assert "outlier" in result.proof.reason
    assert (result.proof.kind, len(result.counterfactuals)) == ("bound", 0)


@pytest.mark.parametrize("rule", ["b <= 2", lambda rows: rows.b <= 2])
def test_an_opening_keeps_to_the_rules(rule):
    proof = exact(corner(), immutable=["b"], rules=[rule]).explain([1, 1], YES).proof
    assert (proof.kind, proof.opening) == ("infeasible", None)


def test_a_linear_model_on_a_product_is_not_called_infeasible():
    X = GRID.assign(area=GRID.a * GRID.b)
    model = LinearRegression().fit(X, X.area)
    proof = (
        exact(model, X, derived={"area": "a * b"})
        .explain([1, 1, 1], Target.at_least(19.5), max_model_rows=2)
        .proof
    )
    assert proof.kind == "bound"
    assert proof.lower_bound <= 7 / 9
    assert "'area'" in proof.reason


@pytest.mark.parametrize(
    ("seed", "kind"), [(seed, kind) for seed in (3, 5, 6) for kind in ("forest", "lightgbm", "linear")]
)
def test_the_bound_is_true_wherever_the_clock_runs_out(seed, kind, monkeypatch):
    problem = SmallProblem(seed, kind)
    problem.settings["constraints"] = problem.constraints = Constraints(derived=problem.constraints.derived)
    explainer = Exact(problem.model, problem.X, openings=False, tree_search=False, **problem.settings)
    row, target = problem.question()
    least = problem.least_cost(row, target)
    for n_readings in itertools.count():
        readings = itertools.count(n_readings, -1)
        monkeypatch.setattr(
            Countdown, "seconds_left", property(lambda _, left=readings: 60 * (next(left) > 0))
        )
        result = explainer.explain(row, target, max_model_rows=2)
        if result.status == "already_met" or result.proof.kind != "bound":
            break
        assert result.proof.lower_bound <= least + 1e-9
        assert "the 60 seconds ran out" in result.proof.reason
    assert result.status == "already_met" or result.proof.lower_bound == pytest.approx(least, abs=1e-6)
    assert result.proof.reason is None


def test_the_bound_in_words_is_rounded_down():
    proof = exact(corner(), rules=[lambda rows: rows.a != 6]).explain([1, 1], YES, max_model_rows=2).proof
    assert re.search(r"less than ([\d.]+):", str(proof))[1] == "0.777"


def test_too_little_memory_is_named_as_the_reason():
    proof = (
        Exact(corner(), GRID, max_megabytes=1e-6, tree_search=False)
        .explain([1, 1], YES, max_model_rows=2)
        .proof
    )
    assert "max_megabytes" in proof.reason


def test_the_judge_computes_derived_columns_itself():
    X = GRID.assign(total=GRID.a + GRID.b)
    judge = Judge(lambda rows: rows.a >= 6, X, constraints=Constraints(derived={"total": "a + b"}))
    assert judge.score([1, 1, 2], YES, [[6, 1, 7], [7, 1, 2]]).valid.to_dict() == {0: True, 1: False}


def test_zero_is_a_level_like_any_other_where_it_is_a_missing_number():
    X = pd.DataFrame(
        {"a": np.arange(3000) % 99 + 1, "level": pd.Categorical(["first"] * 60 + ["p", "q"] * 1470)}
    )
    model = lightgbm.LGBMClassifier(n_estimators=20, zero_as_missing=True, min_data_per_group=10, verbose=-1)
    model.fit(X, (X.level == "first") | (X.a > 80))
    assert exact(model, X, only=["level"]).explain([5, "p"], YES).counterfactuals.level.tolist() == ["first"]


@pytest.mark.parametrize("least", [0.6, 1 - 1e-9, 1.0])
@pytest.mark.parametrize(
    "model", [LogisticRegression(), SGDClassifier(loss="modified_huber", alpha=100, random_state=0)]
)
def test_a_probability_at_or_next_to_one(model, least):
    X = pd.DataFrame({"a": range(-500, 500)})
    model.fit(X, X.a > 0)
    cheapest = X.a[model.predict_proba(X)[:, 1] >= least].min()
    result = exact(model, X).explain([-400], Target.probability(True, least), max_model_rows=2)
    assert result.proof.lower_bound <= (cheapest + 400) / 999 + 1e-6
    assert result.proof.kind == "bound" if not len(result.scores) else result.counterfactuals.a[0] >= cheapest
    assert least == 1 or (result.proof.kind, result.counterfactuals.a[0]) == ("optimal", cheapest)


@pytest.mark.parametrize("limit", [{"steps": {"a": 1e-12}}, {"ranges": {"a": (-1e18, 1e18)}}])
def test_more_steps_than_a_float_can_count(limit):
    X = GRID * 1e5 + 0.5
    model = RandomForestClassifier(3, bootstrap=False, max_features=None).fit(X, X.a > 6e5)
    result = exact(model, X, **limit).explain([0.5, 0.5], YES)
    assert (result.proof.kind, result.counterfactuals.a[0]) == ("optimal", pytest.approx(5.5e5, abs=1))


def test_the_integer_program_takes_over_the_number_of_changes_that_was_left_unfinished(monkeypatch):
    monkeypatch.setattr(engine, "_ENUMERATION_SHARE", 0)
    monkeypatch.setattr(engine, "_MANY_SETS", 0)
    model = DecisionTreeClassifier(random_state=0).fit(GRID, GRID.a >= 6)
    proof = Exact(model, GRID, cost=Cost(), tree_search=False).explain([1, 1], YES, max_model_rows=2).proof
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(5 / 9))
    assert "integer program" in proof.scope


def test_rows_that_clearly_meet_the_target_are_not_skipped_as_ties_where_the_doubt_is_wide():
    X = pd.DataFrame({"a": np.arange(100, dtype="float32")})
    model = LinearRegression().fit(X, X.a)
    model.coef_, model.intercept_ = np.ones(1, "float32"), np.float32(1e6)  # float32 holds each sum exactly
    proof = exact(model, X).explain([0], Target.at_least(1e6 + 49.5), max_model_rows=2).proof
    assert proof.lower_bound <= 50 / 99 + 1e-9


def test_a_sum_with_a_product_in_it_moves_with_that_product():
    X = GRID.assign(area=GRID.a * GRID.b, total=GRID.a * GRID.b + GRID.a)
    model = DecisionTreeClassifier(random_state=0).fit(X, X.total >= 20)
    explainer = exact(model, X, derived={"area": "a * b", "total": "area + a"})
    proof = explainer.explain([1, 1, 1, 2], YES, max_model_rows=2).proof
    assert proof.lower_bound <= 6 / 9 + 1e-9  # to (4, 4)


def test_a_strict_rule_that_the_row_barely_meets_forces_no_change():
    X = GRID.assign(share=np.arange(100) / 99)
    explainer = Exact(
        LinearRegression().fit(X, X.a),
        X,
        constraints=Constraints(rules=["3 * share > 1"]),
        cost=Cost(per_change=0.1),
        tree_search=False,
    )
    proof = explainer.explain([1, 1, 0.333333334], Target.at_least(5.5), max_model_rows=2).proof
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(5 / 9 + 0.1))


def test_a_further_model_that_was_fitted_again_is_not_called_infeasible():
    further = DecisionTreeRegressor().fit(GRID, GRID.a)
    explainer = Exact(DecisionTreeRegressor().fit(GRID, 100 * GRID.a), GRID, cost=Cost(), must_hold=[further])
    further.fit(GRID, 100 * GRID.a)
    assert explainer.explain([1, 1], Target.at_least(500)).proof.lower_bound == pytest.approx(4 / 9)


@pytest.mark.parametrize(("start", "end"), [(0.7, 0.8), (0.8, 0.7)])
def test_a_listed_value_that_lies_just_max_change_away_is_allowed(start, end):
    X = pd.DataFrame({"a": np.arange(11) / 10})
    explainer = exact(lambda rows: rows.a == end, X, allowed={"a": [0.2, 0.7, 0.8]}, max_change={"a": 0.1})
    result = explainer.explain([start], YES)
    assert (result.proof.kind, result.counterfactuals.a.tolist()) == ("optimal", [end])
