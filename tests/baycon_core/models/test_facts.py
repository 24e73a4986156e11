"""What a model says of its columns is fact, and a model that cannot be relied on is not."""

import warnings

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.base import is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder
from sklearn.utils import all_estimators

from baycon_core import (
    BayCon,
    Constraints,
    Exact,
    Explainer,
    InputError,
    InputWarning,
    Target,
    adapt_model,
    retrained,
)
from optional import optional

RNG = np.random.default_rng(0)
X = pd.DataFrame({"amount": RNG.integers(1, 100, 400), "region": RNG.choice([10, 20, 30, 40, 50], 400)})
Y = ((X.amount < 20) | (X.region >= 30)).astype(int)
YES = Target.label(1)


def encoding(encoder, columns=("region",)):
    columns = list(columns) if isinstance(columns, tuple) else columns
    return make_pipeline(
        make_column_transformer((encoder, columns), remainder=StandardScaler()), LogisticRegression()
    )


TAKING_LEVELS = {
    "one-hot": lambda: encoding(OneHotEncoder(handle_unknown="ignore")),
    "by position": lambda: encoding(OneHotEncoder(), [1]),
    "by mask": lambda: encoding(OrdinalEncoder(), [False, True]),
    "by pattern": lambda: encoding(TargetEncoder(), make_column_selector("^reg")),
    "after an imputer": lambda: make_pipeline(SimpleImputer(), encoding(OneHotEncoder(), [1])),
    "calibrated": lambda: CalibratedClassifierCV(encoding(OneHotEncoder())),
    "voting": lambda: VotingClassifier([("one", encoding(OneHotEncoder()))]),
    "histogram": lambda: HistGradientBoostingClassifier(max_iter=5, categorical_features=[1]),
    "lightgbm": lambda: lightgbm.LGBMClassifier(n_estimators=5, categorical_column=[1], verbose=-1),
    "xgboost": lambda: xgboost.XGBClassifier(
        n_estimators=5, feature_types=["q", "c"], enable_categorical=True
    ),
    "catboost": lambda: optional("catboost").CatBoostClassifier(
        iterations=5, cat_features=["region"], verbose=0, allow_writing_files=False
    ),
    "category_encoders": lambda: make_pipeline(
        optional("category_encoders").WOEEncoder(cols=["region"]), LogisticRegression()
    ),
    "explainable": lambda: optional("interpret.glassbox").ExplainableBoostingClassifier(
        feature_types=["continuous", "nominal"], interactions=0, outer_bags=1, max_rounds=200, n_jobs=1
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", TAKING_LEVELS)
def test_numbers_that_the_model_takes_as_levels_keep_to_those(kind):
    model = TAKING_LEVELS[kind]().fit(X, Y)
    assert set(adapt_model(model, X).facts.categorical) == {"region"}
    limits = Constraints(only=["region"], ranges={"region": (0, 45)}, infer=False)
    answers = Exact(model, X, constraints=limits).explain([60, 10], YES).counterfactuals
    assert len(answers) and set(answers.region) <= {30, 40}


def test_advice_keeps_off_a_level_that_the_model_has_not_seen():
    seen = X.region != 20
    model = encoding(OneHotEncoder(handle_unknown="ignore")).fit(X[seen], Y[seen])
    assert model.predict(pd.DataFrame({"amount": [40], "region": [20]})) == 1
    with pytest.warns(InputWarning):
        explainer = BayCon(model, X, constraints=Constraints(only=["region"]), plausibility=None)
    assert set(explainer.explain([40, 10], YES).counterfactuals.region) == {30, 40, 50}


def test_a_scorecards_codes_are_codes_even_within_the_range():
    optbinning = optional("optbinning")
    y = ((X.amount == 50) | (X.amount > 80) | (X.index % 9 == 0)).astype(int)
    bins = optbinning.BinningProcess(["amount"], special_codes={"none": [50]})
    model = optbinning.Scorecard(bins, LogisticRegression()).fit(X, y, metric_special="empirical")
    assert adapt_model(model, X).facts.special == {"amount": [50]}
    assert Exact(model, X).explain([45, 10], YES).counterfactuals.amount.min() > 70


@pytest.mark.parametrize("outcome", [Y == 1, Y.map({0: "bad", 1: "good"}), Y])
def test_a_binomial_formula_predicts_the_classes_of_its_table(outcome):
    sm = optional("statsmodels.api")
    result = sm.GLM.from_formula(
        "y ~ amount + region", X.assign(y=outcome), family=sm.families.Binomial()
    ).fit()
    assert (adapt_model(result, X).predict(X) == outcome).mean() > 0.8


@pytest.mark.parametrize(
    "keyword, values", [("exposure", X.region), ("offset", np.log(X.region)), ("exposure", 0 * Y + 3)]
)
@pytest.mark.parametrize("has_formula", [True, False])
def test_an_exposure_or_offset_is_used_and_not_advised_on(keyword, values, has_formula):
    sm = optional("statsmodels.api")
    table = X.assign(y=np.random.default_rng(1).poisson(X.region * X.amount / 200))
    settings = {"family": sm.families.Poisson(), keyword: values}
    unfitted = (
        sm.GLM.from_formula("y ~ amount", table, **settings)
        if has_formula
        else sm.GLM(table.y, sm.add_constant(X.amount), **settings)
    )
    result = unfitted.fit()
    np.testing.assert_allclose(adapt_model(result, X).predict(X), result.fittedvalues)
    answers = BayCon(result, X, random_state=0).explain([90, 30], Target.at_most(4)).counterfactuals
    assert set(answers.region) == {30} or not np.ptp(values)


def test_an_exposure_that_no_column_holds_is_refused():
    sm = optional("statsmodels.api")
    result = sm.GLM.from_formula(
        "y ~ amount", X.assign(y=Y), family=sm.families.Poisson(), exposure=X.index + 1
    ).fit()
    with pytest.raises(InputError, match="fitted with an exposure"):
        adapt_model(result, X)


def with_predict():
    return [pytest.param(kind, id=name) for name, kind in all_estimators() if hasattr(kind, "predict")]


def fitted_or_skipped(kind, table):
    """Small and quick, with the arguments that some kinds cannot do without."""
    for inner in (None, LogisticRegression(), Ridge(), [("one", LogisticRegression())], [("one", Ridge())]):
        for y in (Y[:80], table.amount / 9 + 1, np.column_stack([Y[:80], 1 - Y[:80]])):
            try:
                model = kind() if inner is None else kind(inner)
                small = {"n_estimators": 3, "max_iter": 20, "novelty": True, "random_state": 0}
                model.set_params(
                    **{name: one for name, one in small.items() if name in model.get_params(False)}
                )
                model.fit(table, y + 1.5 if is_regressor(model) else y).predict(table)
            except Exception:
                continue
            return model
    pytest.skip("it cannot be fitted on a table without settings of its own")


@pytest.mark.parametrize("kind", with_predict())
def test_every_scikit_learn_estimator_is_explained_or_refused_with_the_cause(kind):
    table = X[:80]
    with warnings.catch_warnings(action="ignore"):
        model = fitted_or_skipped(kind, table)
        predicted = model.predict(table)
        if np.size(predicted) > len(table):
            with pytest.raises(InputError, match="outputs"):
                BayCon(model, table)
            return
        predicted = np.ravel(predicted)
        is_number = predicted.dtype.kind == "f" and not is_classifier(model)
        target = Target.at_least(np.median(predicted)) if is_number else Target.other_class()
        explainer = BayCon(model, table, plausibility=None, max_results=3, random_state=0)
        try:
            explanation = explainer.explain(table.iloc[predicted.argmin()], target, max_model_rows=300)
        except InputError as error:
            assert "The model's predict" in str(error)  # such as a radius without neighbours
            return
        after = (
            np.ravel(model.predict(explanation.counterfactuals)) if len(explanation.scores) else predicted[:0]
        )
    assert (after > predicted.min()).all()
    assert len(after) or np.median(predicted) == predicted.min()


def test_a_frozen_model_is_not_retrained_but_a_frozen_step_may_stay():
    frozen = CalibratedClassifierCV(FrozenEstimator(LogisticRegression().fit(X, Y))).fit(X, Y)
    with pytest.raises(InputError, match="FrozenEstimator"):
        retrained(frozen, X, Y, 2)
    model = make_pipeline(FrozenEstimator(StandardScaler().fit(X)), LogisticRegression()).fit(X, Y)
    assert (retrained(model, X, Y, 1, 0)[0][-1].coef_ != model[-1].coef_).all()


def test_limits_on_retraining_and_on_an_action():
    with pytest.raises(InputError, match="past the limit of 1,000;"):
        retrained(LogisticRegression().fit(X, Y), X, Y, 1001)
    with pytest.raises(InputError, match="past the limit of 1,000,000"):
        Constraints(actions={"save": {"effects": {"amount": 1}, "up_to": 10**9}})


@pytest.mark.filterwarnings("ignore::baycon_core.InputWarning")
@pytest.mark.parametrize("share", [0.005, 0.3])
def test_a_model_that_draws_lots_gets_no_proof(share):
    lots = np.random.default_rng(1)
    explainer = Exact(lambda rows: (rows.amount > 90) | (lots.random(len(rows)) < share), X)
    proof = explainer.explain([5, 10], YES).proof
    assert (proof.kind, proof.lower_bound) == ("bound", 0) and "asked twice" in proof.reason


@pytest.mark.parametrize("kind", [BayCon, Exact])
@pytest.mark.parametrize(
    "model", [lambda rows: rows.amount > rows.amount.mean(), lambda rows: rows.amount.rank(pct=True)]
)
def test_a_model_that_looks_at_the_other_rows_is_refused(kind, model):
    with pytest.raises(InputError, match="depends on the other rows"):
        kind(model, X)


@pytest.mark.parametrize("table", [X.astype(float), X.to_numpy(float)], ids=type)
def test_the_callers_table_is_never_written_to(table):
    table, before = table.copy(), np.array(table)
    model = make_pipeline(StandardScaler(copy=False), LogisticRegression()).fit(table.copy(), Y)
    explainer = Exact(model, table, must_hold=retrained(model, table, Y, 1, 0))
    assert explainer.explain(before[Y.argmin()], YES).proof.kind == "optimal"
    adapt_model(model, table).predict(table)
    np.testing.assert_array_equal(table, before)


@pytest.mark.parametrize("parent", [Explainer, BayCon])
def test_a_method_of_ones_own_returns_the_row_that_it_proposed(parent):
    class WithMargin(parent):
        def search(self, search, rng):
            search.ask(np.array([[2.0, 50.0]]))

    explainer = WithMargin(LogisticRegression().fit(X, Y), X, plausibility=None)
    assert explainer.explain([90, 10], YES).counterfactuals.to_numpy().tolist() == [[2, 50]]


def test_names_match_in_either_unicode_form():
    composed, decomposed = "dur\u00e9e", "dure\u0301e"
    model = LogisticRegression().fit(X.rename(columns={"amount": decomposed}), Y)
    limits = Constraints(only=[decomposed], rules=[f"{decomposed} <= 3"])
    explainer = Exact(model, X.rename(columns={"amount": composed}), constraints=limits)
    assert explainer.explain({decomposed: 90, "region": 20}, YES).counterfactuals[composed][0] == 3


def test_the_set_up_asks_a_hidden_model_about_at_most_100_rows():
    model, sizes = LogisticRegression().fit(X, Y), []

    class Counting:
        classes_ = model.classes_

        def predict(self, rows):
            return self.predict_proba(rows).argmax(axis=1)

        def predict_proba(self, rows):
            sizes.append(len(rows))
            return model.predict_proba(rows)

    BayCon(Counting(), X)
    assert 48 < sum(sizes) <= 100
