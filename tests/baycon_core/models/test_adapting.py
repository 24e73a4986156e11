"""An adapted model gets the table as it was trained on it, and keeps what it says of itself."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDOneClassSVM
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import OneClassSVM

from baycon_core import BayCon, Constraints, InputError, StatedModel, Target, adapt_model, retrained

ONE_LETTER, WITH_ACCENT = "caf\u00e9", "cafe\u0301"
X = pd.DataFrame({"amount": np.arange(40.0), "debt": np.arange(40.0) % 7})
Y = (X.amount > 20).astype(int)


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        (ONE_LETTER, WITH_ACCENT),
        (WITH_ACCENT, ONE_LETTER),
        (f" {WITH_ACCENT}", ONE_LETTER),
        ("_amount_", "amount"),
    ],
)
def test_a_column_is_matched_in_another_spelling(trained, given):
    model = LinearRegression().fit(X.set_axis([trained, "debt"], axis=1), X.amount)
    table = X[["debt", "amount"]].set_axis(["debt", given], axis=1)
    np.testing.assert_allclose(adapt_model(model, table).predict(table), X.amount, atol=1e-9)


@pytest.mark.parametrize("names", [[ONE_LETTER, WITH_ACCENT], [WITH_ACCENT, ONE_LETTER]])
def test_columns_that_differ_only_in_their_unicode_form_stay_apart(names):
    table = X.set_axis(names, axis=1)
    model = LinearRegression().fit(table, X.amount + X.debt)
    np.testing.assert_allclose(adapt_model(model, table).predict(table), X.amount + X.debt, atol=1e-9)


@pytest.mark.parametrize(("trained", "given"), [(ONE_LETTER, WITH_ACCENT), (WITH_ACCENT, ONE_LETTER)])
def test_a_level_is_matched_in_another_unicode_form(trained, given):
    model = make_pipeline(OneHotEncoder(), LinearRegression())
    model.fit(pd.DataFrame({"shop": [trained, "bar"]}), [1, 2])
    table = pd.DataFrame({"shop": ["bar", given]})
    assert adapt_model(model, table).predict(table) == pytest.approx([2, 1])


def test_a_category_column_goes_by_its_levels_and_not_by_their_order():
    model = make_pipeline(OneHotEncoder(), LinearRegression())
    model.fit(pd.DataFrame({"shop": ["bar", "inn", None]}), [1, 2, 3])
    table = pd.DataFrame({"shop": pd.Categorical([" bar", None, "inn"], ["inn", "unused", " bar"])})
    assert adapt_model(model, table).predict(table) == pytest.approx([1, 3, 2])


@pytest.mark.parametrize("table", [X, X.to_numpy()], ids=["frame", "array"])
def test_a_model_that_writes_into_its_rows_gets_a_copy(table):
    def clearing(rows):
        rows[:] = 0
        return np.zeros(len(rows))

    rows = table.copy()
    adapt_model(clearing, table).predict(rows)
    np.testing.assert_array_equal(rows, table)


def test_a_stated_model_is_a_regressor_by_its_own_word_unless_the_output_is_stated():
    model = LinearRegression().fit(X, Y)
    assert adapt_model(StatedModel(model, columns_apart=True), X).is_regressor
    assert not adapt_model(StatedModel(model, "logits"), X).is_regressor
    assert adapt_model(StatedModel(lambda rows: rows.amount, "number"), X).is_regressor
    assert not adapt_model(StatedModel(LogisticRegression().fit(X, Y)), X).is_regressor


@pytest.mark.parametrize("model", [IsolationForest(n_estimators=2), OneClassSVM(), SGDOneClassSVM()])
def test_an_outlier_detectors_own_predict_is_always_asked(model):
    assert not adapt_model(model.fit(X), X).scores_decide


def test_a_function_shows_that_it_gives_numbers_although_its_first_is_whole():
    explainer = BayCon(lambda rows: rows.amount / 4, X, plausibility=None)
    with pytest.raises(InputError, match="predicts numbers, not classes"):
        explainer.explain(X.iloc[0], Target.other_class())


@pytest.mark.parametrize("amount", [-5000, -0.5, 10.5, 20, 500, 999, 5000])
def test_the_plain_form_equals_the_model_for_a_row_off_the_usual_values(amount):
    table = X.assign(amount=X.amount.mask(X.index % 10 == 9, 999))
    waves = make_pipeline(FunctionTransformer(np.sin), LinearRegression())
    model = waves.fit(table, np.sin(table.amount))
    constraints = Constraints(special={"amount": [999]})
    stated = StatedModel(model, columns_apart=True)
    setup = BayCon(stated, table, constraints=constraints, plausibility=None)._setup
    row = np.array([amount, 3.0])
    form = setup.black_box.form(setup.space, row)
    assert form.output(form.raw(row[None])) == pytest.approx(np.sin(amount))


def test_a_retrained_model_keeps_all_that_was_stated_at_each_layer():
    logits = StatedModel(LinearRegression().fit(X, 4 * Y - 2), "logits", columns_apart=True)
    stated = StatedModel(logits, classes=["no", "yes"], threshold=0.8)
    (again,) = retrained(stated, X, 4 * Y - 2, 1, 0)
    regression = again.model.model
    assert regression is not logits.model
    assert again.model.columns_apart
    expected = np.where(regression.predict(X) >= np.log(0.8 / 0.2), "yes", "no")
    assert adapt_model(again, X).predict(X).tolist() == expected.tolist()


def test_a_model_that_is_frozen_as_a_whole_is_not_retrained():
    frozen = FrozenEstimator(LogisticRegression().fit(X, Y))
    for model in (frozen, StatedModel(frozen, threshold=0.7), make_pipeline(make_pipeline(frozen))):
        with pytest.raises(InputError, match="holds a FrozenEstimator"):
            retrained(model, X, Y, 1)
