"""`Exact` against brute force, and the plain form against the models themselves."""

import copy
import os

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, linear_model, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, PolynomialFeatures, RobustScaler
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Constraints, Cost, Exact, StatedModel, Target
from baycon_core._proofs import engine
from samples import bundled
from small_problems import MODELS, TWO_CLASSES_ONLY, SmallProblem, fitted, training_data

QUICK_SEEDS = 2
SEEDS = int(os.environ.get("PROOF_SEEDS", 5))
"""Times each kind of model, and 7 questions."""


def check_against_brute_force(problem, n_questions):
    # With two model rows the search finds nothing and no row can be asked about, so reading does it all.
    budget = None if problem.kind == "hidden" else 2 if problem.seed % 4 else 300
    explainer = Exact(problem.model, problem.X, openings=False, tree_search=budget != 2, **problem.settings)
    for _ in range(n_questions):
        row, target = problem.question()
        result = explainer.explain(row, target, max_model_rows=budget)
        if result.status == "already_met":
            continue
        least, found, case = (
            problem.least_cost(row, target),
            result.counterfactuals,
            (problem.seed, row.iloc[0].tolist(), target),
        )
        reason = result.proof.reason or ""
        # Many rows on the very edge need asking.
        if (problem.can_tie and "rounding decides" in reason) or "folds fits no integer program" in reason:
            assert result.proof.lower_bound <= least + 1e-9, case
            continue
        assert result.proof.kind == ("infeasible" if least == np.inf else "optimal"), (
            case,
            result.proof.reason,
        )
        assert result.proof.lower_bound == pytest.approx(least, abs=1e-6), case
        if len(found):
            assert (problem.allowed(row, found) & problem.meets(row, target, found)).all(), case
            np.testing.assert_allclose(result.scores.cost, problem.costs(row, found), atol=1e-9)


def seeds(n_quick, n_all):
    return [pytest.param(seed, marks=[] if seed < n_quick else pytest.mark.long) for seed in range(n_all)]


@pytest.mark.parametrize("seed", seeds(QUICK_SEEDS, SEEDS))
@pytest.mark.parametrize("kind", MODELS)
def test_proofs_agree_with_brute_force(kind, seed):
    check_against_brute_force(SmallProblem(seed, kind), 7)


@pytest.mark.parametrize("seed", seeds(1, 1 + SEEDS // 10))
@pytest.mark.parametrize("way", ["integer program", "small boxes"])
def test_each_way_to_a_proof_does_by_itself(way, seed, monkeypatch):
    if way == "integer program":
        monkeypatch.setattr(engine, "_enumerate", lambda *_: (0, 1))
    else:
        monkeypatch.setattr("baycon_core._proofs.boxes._DENSE_CELLS", 3)
    for position, kind in enumerate(MODELS):
        check_against_brute_force(SmallProblem(1000 + seed * len(MODELS) + position, kind), 3)


@pytest.mark.parametrize(("method", "wanted"), [("sigmoid", True), ("isotonic", False)])
def test_the_mean_of_five_calibrated_folds_is_proved_by_reading(method, wanted):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 25, (600, 3)), columns=list("abc"))
    y = X.a * X.b / 12 + X.c + rng.normal(0, 4, 600) > 24
    trees = make_pipeline(
        RobustScaler(), ensemble.GradientBoostingClassifier(n_estimators=15, random_state=0)
    )
    model = CalibratedClassifierCV(trees, method=method).fit(X, y)
    grid = pd.DataFrame(np.indices((25, 25, 25)).reshape(3, -1).T, columns=X.columns)
    working = grid[model.predict_proba(grid)[:, int(wanted)] >= 0.8]
    explainer = Exact(model, X, cost=Cost(), max_results=1)
    for _, row in X[model.predict(X) != wanted][:4].iterrows():
        proof = explainer.explain(row, Target.probability(wanted, 0.8), max_model_rows=2).proof
        assert proof.kind == "optimal"
        assert proof.lower_bound == pytest.approx((working - row).abs().sum(axis=1).min() / 24)


def test_the_steps_before_a_calibration_count_for_the_bins_within_its_folds():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": [0, 30_000, *rng.integers(20_001, 20_011, 598)]})
    y = X.a.isin([20_004, 20_005])
    bins = KBinsDiscretizer(10, encode="ordinal", strategy="kmeans")
    model = make_pipeline(
        RobustScaler(), CalibratedClassifierCV(make_pipeline(bins, DecisionTreeClassifier()))
    )
    grid = pd.DataFrame({"a": range(30_001)})
    nearest = grid.a[model.fit(X, y).predict(grid)].min()
    explainer = Exact(model, X, cost=Cost(), max_results=1, constraints=Constraints(infer=False))
    proof = explainer.explain({"a": 0}, Target.label(True), max_model_rows=2).proof
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(nearest / 30_000))


def test_the_word_that_columns_stay_apart_holds_within_calibrated_folds():
    X = pd.DataFrame({"a": np.arange(200) % 50})
    trees = make_pipeline(FunctionTransformer(lambda rows: rows * 2), DecisionTreeClassifier())
    model = StatedModel(CalibratedClassifierCV(trees).fit(X, X.a >= 30), columns_apart=True)
    explanation = Exact(model, X, cost=Cost()).explain({"a": 0}, Target.label(True), max_model_rows=2)
    assert (explanation.proof.kind, explanation.describe()) == ("optimal", "raise `a` from 0 to 30")


def assert_plain_form_equals(model, X):
    setup = BayCon(model, X, plausibility=None)._setup
    space, rng = setup.space, np.random.default_rng(0)
    form, rows = setup.black_box.form(space, setup.sample[0]), [setup.sample[:200]]
    assert not isinstance(form, str), form
    for i in np.flatnonzero(~space.categorical):
        cuts = form.trees.cuts_of(i)[:0] if i in form.spans else form.trees.cuts_of(i)
        cuts = cuts[np.abs(cuts) < 1e9]
        values = np.concatenate(
            [np.floor(cuts), np.ceil(cuts)] if space.whole[i] else [cuts, np.nextafter(cuts, np.inf)]
        )
        rows.append(setup.sample[rng.integers(len(X), size=len(values))])
        rows[-1][:, i] = space.features[i].stored(values)
    rows, method = (
        np.vstack(rows),
        next(name for name in ("predict_proba", "decision_function", "predict") if hasattr(model, name)),
    )
    method = "predict" if setup.black_box.classes is None else method
    expected = getattr(model, method)(space.decode(rows))
    np.testing.assert_allclose(form.output(form.raw(rows)), expected, rtol=2e-5, atol=2e-5)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("kind", [kind for kind in MODELS if kind != "hidden"])
def test_the_plain_form_equals_the_model_on_and_beside_every_threshold(kind, n_classes):
    n_classes = min(n_classes, 2) if kind in TWO_CLASSES_ONLY else n_classes
    assert_plain_form_equals(fitted(kind, n_classes, 0, True), training_data(0)[0])


def test_a_calibration_is_read_though_its_flat_parts_wobble_in_the_last_digit():
    model = copy.deepcopy(fitted("isotonic", 2, 0, True))
    calibrator = model.calibrated_classifiers_[0].calibrators[0]
    knots, heights = calibrator.X_thresholds_, calibrator.y_thresholds_

    def weighted_mean(x):  # as scipy interpolates from version 1.18 on
        high = np.searchsorted(knots, x).clip(1, len(knots) - 1)
        width = knots[high] - knots[high - 1]
        return (x - knots[high - 1]) / width * heights[high] + (knots[high] - x) / width * heights[high - 1]

    calibrator.f_ = weighted_mean
    assert np.diff(calibrator.predict(np.linspace(0, 1, 1000))).min() < 0
    assert_plain_form_equals(model, training_data(0)[0])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(RobustScaler(), ensemble.RandomForestRegressor(3, max_depth=7)),
        ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=5),
        ensemble.GradientBoostingClassifier(loss="exponential", n_estimators=5),
        lightgbm.LGBMRegressor(n_estimators=5, zero_as_missing=True, objective="tweedie", verbose=-1),
        lightgbm.LGBMClassifier(
            boosting_type="rf", n_estimators=5, subsample=0.5, subsample_freq=1, verbose=-1
        ),
        xgboost.XGBClassifier(n_estimators=5, booster="dart", rate_drop=0.5),
        xgboost.XGBRegressor(n_estimators=5, objective="count:poisson", tree_method="exact", gamma=2),
        xgboost.XGBRegressor(n_estimators=5, booster="gblinear"),
        make_pipeline(RobustScaler(), linear_model.PoissonRegressor()),
    ],
)
def test_the_plain_form_of_rarer_settings(model, dtype):
    X, y = bundled("diabetes")
    assert_plain_form_equals(
        model.fit(X.astype(dtype), (y == "tested_positive").astype(int)), X.astype(dtype)
    )


LINE = pd.DataFrame({"a": np.arange(100) % 10, "b": np.arange(100) // 10})
CORNER = DecisionTreeClassifier(random_state=0).fit(LINE, (LINE.a >= 6) & (LINE.b >= 3))
YES = Target.label(True)


def prove(model=CORNER, row=(1, 1), target=YES, **constraints):
    return Exact(model, LINE, cost=Cost(), constraints=Constraints(**constraints), random_state=0).explain(
        row, target
    )


def test_a_proof_in_words():
    result = prove()
    assert (result.describe(), result.proof.lower_bound) == (
        "raise `a` from 1 to 6 and raise `b` from 1 to 3",
        pytest.approx(7 / 9),
    )
    assert result.reason.endswith("Proved: no cheaper change exists.")
    assert "`a` from 0 to 9 in steps of 1" in result.proof.scope
    assert BayCon(CORNER, LINE).explain([1, 1], YES).proof is None


def test_no_way_out_names_the_release_that_opens_one():
    capped, frozen, hopeless = prove(max_changed=1), prove(immutable=["b"]), prove(ranges={"a": (0, 5)})
    assert "Proved: no allowed change reaches the target." in capped.reason
    drawn = " ".join(text.get_text() for part in capped.plot().subfigs for text in part.texts)
    assert "at most 1 of these features: a from 0 to 9" in drawn.replace("\n", " ")
    assert "Allowing more changes would open one" in capped.reason
    assert (frozen.status, frozen.proof.lower_bound, frozen.proof.opening.feature) == (
        "not_found",
        np.inf,
        "b",
    )
    assert (hopeless.proof.kind, hopeless.proof.opening) == ("infeasible", None)


@pytest.mark.parametrize(("rule", "cost"), [(lambda rows: rows.a > 0, 7), (lambda rows: rows.a > 6, 8)])
def test_a_function_as_a_rule_is_proved_by_reading_or_else_by_asking(rule, cost):
    proof = prove(rules=[rule]).proof
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(cost / 9))
    assert ("asking" in proof.scope) == (cost == 8)


@pytest.mark.parametrize(("budget", "kind"), [(2, "bound"), (None, "optimal")])
def test_a_derived_column_that_cannot_be_read_gives_a_true_bound_unless_rows_may_be_asked_about(budget, kind):
    X = LINE.assign(area=LINE.a * LINE.b)
    model = DecisionTreeClassifier(random_state=0).fit(X, X.area >= 20)
    explainer = Exact(model, X, cost=Cost(), constraints=Constraints(derived={"area": "a * b"}))
    result = explainer.explain([1, 1, 1], YES, max_model_rows=budget)
    assert result.proof.kind == kind
    assert result.proof.lower_bound <= 7 / 9 + 1e-12


def test_a_tie_of_a_linear_model_and_a_stated_threshold():
    model = linear_model.LogisticRegression().fit(LINE, LINE.a > 4)
    model.coef_, model.intercept_ = np.array([[2.0, 1.0]]), np.array([-11.0])
    assert prove(model, immutable=["b"]).describe() == "raise `a` from 1 to 6"  # at 5 the classes tie
    stated = prove(StatedModel(model, threshold=0.95), immutable=["b"])
    assert (stated.describe(), stated.proof.kind) == ("raise `a` from 1 to 7", "optimal")


@pytest.mark.parametrize("limit", [{"usual_seconds": 1e-6}, {"max_megabytes": 1e-6}])
def test_a_spent_budget_gives_the_best_answer_and_a_true_bound(limit):
    X, y = bundled("diabetes")
    model = ensemble.RandomForestClassifier(20, random_state=0).fit(X, y)
    settings, target = (
        {"cost": Cost(per_change=0.01), "random_state": 0},
        Target.probability("tested_negative", 0.8),
    )
    short, whole = (Exact(model, X, **settings, **given).explain(X[:1], target) for given in (limit, {}))
    assert (short.proof.kind, whole.proof.kind) == ("bound", "optimal")
    assert short.proof.lower_bound <= whole.scores.cost[0] <= short.scores.cost[0]


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (svm.SVC(), "SVM is no kind of model that is read"),
        (make_pipeline(PolynomialFeatures(), DecisionTreeClassifier()), "PolynomialFeatures"),
    ],
)
def test_a_bound_says_why_the_model_is_not_read(model, reason):
    explainer = Exact(model.fit(LINE, LINE.a > 4), LINE)
    assert reason in explainer.explain([1, 1], YES, max_model_rows=2).proof.reason
    assert explainer.explain([1, 1], YES).proof.kind == "optimal"


def weighted_sum(X, **weights):
    model = linear_model.LinearRegression().fit(X, X.a)
    model.coef_, model.intercept_ = np.array([weights.get(name, 0.0) for name in X], float), 0.0
    return model


def money_table():
    rng, n = np.random.default_rng(0), 200
    X = pd.DataFrame(rng.integers(0, 101, (n, 3)), columns=list("abc"))
    X[:2] = [[0] * 3, [100] * 3]
    X["salary"], X["bonus"] = rng.integers(10**5, 10**7, (2, n)) / 100
    return X.assign(total=(X.salary + X.bonus).round(2), wealth=np.linspace(0, 1e8, n).round())


@pytest.mark.parametrize(
    ("rule", "free"),
    [
        ("salary >= 90000 or a <= 100", []),
        ("total == salary + bonus", []),
        ("total <= salary + bonus", []),
        ("total >= salary + bonus", []),
        ("total == salary + bonus", ["total", "bonus"]),
        ("wealth > 0", ["wealth"]),
        ("wealth != 0", ["wealth"]),
    ],
)
def test_a_rule_about_large_sums_that_the_row_meets_changes_no_proof(rule, free):
    X = money_table()
    model = weighted_sum(X, a=1, b=2, c=3)
    row = {"a": 10, "b": 10, "c": 10, "salary": 46048.69, "bonus": 2811.56, "total": 48860.25, "wealth": 1}
    constraints = Constraints(only=[*"abc", *free], rules=[rule], max_changed=2)
    explainer = Exact(model, X, constraints=constraints, cost=Cost(per_change=0.1))
    proof = explainer.explain(row, Target.at_least(400.5), max_model_rows=2).proof
    # c gives 270 of the missing 340.5 in 90 steps, and b the rest in 36.
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(0.9 + 0.36 + 0.2))


@pytest.mark.parametrize("top", [1e4, 1e5, 1e6, 1e8, 1e10, 1e12])
def test_a_column_of_very_many_steps_is_proved_truly(top):
    X = money_table()[["a", "b"]].assign(v=np.linspace(0, top, 200).round(2))
    model = weighted_sum(X, a=1, b=1, v=1000 / top)
    result = Exact(model, X, cost=Cost()).explain(
        {"a": 10, "b": 10, "v": top / 10}, Target.at_least(600), max_model_rows=2
    )
    assert (result.proof.kind, result.proof.lower_bound) == ("optimal", pytest.approx(0.48, abs=2e-6))
