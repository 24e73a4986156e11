"""What is read of a model, what is refused, and which misreadings the match catches."""

import itertools
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, impute, linear_model, neighbors, preprocessing, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from baycon_core import Constraints, Exact, StatedModel, Target
from baycon_core._models.adapters.decisions import predicts_its_best_score
from baycon_core._models.plain import matching
from baycon_core._models.plain.bends import bends_of
from baycon_core._models.plain.structure import Bends, Unreadable, before_float32
from baycon_core._models.plain.tabulating import _with_landmarks
from optional import optional

X = pd.DataFrame(itertools.product(range(10), range(10)), columns=["a", "b"])
NUMBER, TWO, THREE = 1.0 + X.a * X.b, (X.a > 4).astype(int), X.a % 3
pytestmark = pytest.mark.filterwarnings("ignore")


def form_of(model, table=X, row=None):
    setup = Exact(model, table)._setup
    return setup.black_box.form(*setup.space.read_row(table.iloc[:1] if row is None else row))


def misread(monkeypatch, spoil):
    honest = matching.read_structure
    monkeypatch.setattr(matching, "read_structure", lambda *given: spoil(honest(*given)))


def boosted(**settings):
    return lightgbm.LGBMRegressor(n_estimators=3, min_child_samples=3, verbose=-1, **settings)


class Doubled(TransformedTargetRegressor):
    def predict(self, X):
        return super().predict(X) * np.where(X.a == 12345, 2, 1)


class Capped(CalibratedClassifierCV):
    def predict_proba(self, X):
        return super().predict_proba(X.clip(upper=12345))


LINEAR, LOGISTIC = linear_model.LinearRegression, linear_model.LogisticRegression


@pytest.mark.parametrize(
    ("model", "y", "reason"),
    [
        (boosted(linear_tree=True), NUMBER, "linear trees"),
        (boosted(reg_sqrt=True), NUMBER, "square-root target"),
        (boosted(pred_early_stop=True), NUMBER, "skips trees"),
        (boosted(objective="cross_entropy_lambda"), TWO, "cross_entropy_lambda"),
        (xgboost.XGBRegressor(n_estimators=2, booster="gblinear", missing=77), NUMBER, "code for missing"),
        (ensemble.GradientBoostingRegressor(n_estimators=2, init=LINEAR()), NUMBER, "from another model"),
        (CalibratedClassifierCV(LOGISTIC(), cv=2), TWO, "calibrated models that are not trees"),
        (CalibratedClassifierCV(LOGISTIC(), cv=2, ensemble=False), THREE, "of two classes"),
        (TransformedTargetRegressor(LINEAR(), func=np.sqrt, inverse_func=np.square), NUMBER, "transformed"),
        (
            TransformedTargetRegressor(
                linear_model.PoissonRegressor(), transformer=preprocessing.MinMaxScaler()
            ),
            NUMBER,
            "transformed",
        ),
        (Doubled(LINEAR()), NUMBER, "Doubled"),
        (Capped(LOGISTIC(), cv=2, ensemble=False), TWO, "Capped"),
        (svm.SVC(kernel="linear"), THREE, "SVC"),
        (linear_model.SGDClassifier(loss="log_loss", random_state=0), THREE, "draw the line"),
        (make_pipeline(impute.KNNImputer(), LINEAR()), NUMBER, "KNNImputer"),
        (make_pipeline(preprocessing.Normalizer(), LINEAR()), NUMBER, "Normalizer"),
    ],
)
def test_a_model_that_only_looks_readable_is_refused_by_name(model, y, reason):
    assert reason in form_of(model.fit(X, y))


@pytest.mark.parametrize(
    ("model", "y", "is_known"),
    [
        (LOGISTIC(), THREE, True),
        (linear_model.RidgeClassifier(), THREE, True),
        (linear_model.SGDClassifier(loss="modified_huber"), TWO, True),
        (linear_model.SGDClassifier(loss="modified_huber"), THREE, False),
        (svm.SVC(), TWO, True),
        (svm.SVC(), THREE, False),
        (neighbors.KNeighborsClassifier(), TWO, False),
        (ensemble.VotingClassifier([("one", LOGISTIC())], voting="soft"), TWO, False),
        (Capped(LOGISTIC(), cv=2), TWO, False),
        (xgboost.XGBClassifier(n_estimators=1), TWO, True),
        (xgboost.XGBClassifier(n_estimators=1, objective="binary:logitraw"), TWO, False),
        (lightgbm.LGBMClassifier(verbose=-1, n_estimators=1), TWO, True),
        (lightgbm.LGBMClassifier(verbose=-1, objective=lambda y, raw: (raw - y, 0 * y + 1)), TWO, False),
    ],
)
def test_scores_stand_in_for_predict_only_where_the_class_is_known_to_follow(model, y, is_known):
    assert predicts_its_best_score(model.fit(X, y)) == is_known


def test_an_svm_with_probabilities_of_its_own_is_asked_for_its_class():
    if "probability" not in svm.SVC().get_params():
        pytest.skip("this scikit-learn has no such SVM")
    assert not predicts_its_best_score(svm.SVC(probability=True).fit(X, TWO))


def test_catboost_is_refused_with_a_cut_off_or_trees_of_another_shape():
    settings = {"iterations": 2, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    make = optional("catboost").CatBoostClassifier
    assert "not symmetric" in form_of(make(grow_policy="Depthwise", **settings).fit(X, TWO))
    model = make(**settings).fit(X, TWO)
    model.set_probability_threshold(0.9)
    assert not predicts_its_best_score(model)


def bins():
    return preprocessing.KBinsDiscretizer(2, strategy="uniform", encode="ordinal")


def kind_of(*steps, is_stated=False):
    bends = bends_of([step for _, step in make_pipeline(*steps).fit(X).steps], Bends(), is_stated)
    return "wavy" if bends.is_wavy else "rising" if bends.is_smooth else set(bends.edges) or "straight"


SCALER = preprocessing.StandardScaler


@pytest.mark.parametrize(
    ("steps", "kind"),
    [
        ([SCALER(), impute.SimpleImputer()], "straight"),
        ([preprocessing.MinMaxScaler(clip=True)], "rising"),
        ([preprocessing.FunctionTransformer(np.log1p), SCALER()], "rising"),
        ([preprocessing.FunctionTransformer(np.abs)], "wavy"),
        ([preprocessing.SplineTransformer()], "wavy"),
        ([bins()], {0, 4.5, 9}),
        ([preprocessing.Binarizer(threshold=3)], {3}),
        # After a step that moves the numbers, edges and codes are in a unit that is not the user's.
        ([SCALER(), bins()], "wavy"),
        ([preprocessing.PowerTransformer(), bins()], "wavy"),
        ([bins(), bins()], "wavy"),
        ([SCALER(), impute.SimpleImputer(missing_values=0)], "wavy"),
        ([make_pipeline(SCALER()), bins()], "wavy"),
        ([SCALER(), make_column_transformer((bins(), [0]))], "wavy"),
        ([make_column_transformer((SCALER(), ["a"]), ("passthrough", ["b"])), bins()], "wavy"),
        ([make_column_transformer((bins(), ["a"]), (SCALER(), ["b"]))], {0, 4.5, 9}),
    ],
)
def test_what_steps_may_do_to_a_number(steps, kind):
    assert kind_of(*steps) == kind


def test_a_step_that_may_mix_columns_is_read_only_on_the_users_word():
    mixing = [
        preprocessing.FunctionTransformer(lambda rows: rows),
        optional("category_encoders").HashingEncoder(),
    ]
    for step in mixing:
        with pytest.raises(Unreadable, match="each column by itself"):
            kind_of(step)
    assert kind_of(mixing[0], is_stated=True) == "wavy"


@pytest.mark.parametrize(
    ("model", "y", "error"),
    [
        (DecisionTreeRegressor(), NUMBER, 1e-6),
        (LINEAR(), NUMBER, -1e-6),
        (LOGISTIC(C=0.01), TWO, 1e-6),
        (LOGISTIC(), THREE, 1e-6),
        (xgboost.XGBRegressor(n_estimators=3), NUMBER, 3e-3),
        (svm.SVR(), NUMBER, 0.01),
    ],
)
def test_an_error_just_beyond_the_noise_is_a_mismatch(model, y, error, monkeypatch):
    assert not isinstance(form_of(model.fit(X, y)), str)
    misread(monkeypatch, lambda read: replace(read, base=read.base + error * np.eye(len(read.base))[0]))
    assert form_of(model) == matching.MISMATCH


def test_a_single_row_or_output_that_differs_is_a_mismatch():
    model = DecisionTreeClassifier().fit(X, THREE)
    form, rows, expected = form_of(model), X.to_numpy(float), model.predict_proba(X)
    assert matching.agrees(form, rows, expected)
    assert not matching.agrees(form, rows, expected[:, :2])
    expected[-1, -1] += 1e-6
    assert not matching.agrees(form, rows, expected)


def rare_gap():
    return pd.DataFrame({"a": [*np.arange(5000.0), np.nan]})


@pytest.mark.parametrize("model", [LINEAR(), DecisionTreeRegressor(max_depth=1)])
def test_a_misread_rare_gap_is_caught(model, monkeypatch):
    table = rare_gap()
    model = make_pipeline(impute.SimpleImputer(strategy="constant"), model).fit(table, table.a.fillna(0))
    misread(monkeypatch, lambda read: replace(read, inputs=lambda rows: read.inputs(rows.fillna(4999))))
    assert form_of(model, table) == matching.MISMATCH


@pytest.mark.parametrize("shift", [-1, 1])
def test_the_edge_of_a_bin_that_is_misread_by_one_step_is_caught(shift, monkeypatch):
    table = pd.DataFrame({"a": [0, 100_001]})
    model = make_pipeline(bins(), LINEAR()).fit(table, [0, 1])
    misread(monkeypatch, lambda read: replace(read, inputs=lambda rows: read.inputs(rows + shift)))
    assert form_of(model, table) == matching.MISMATCH


def test_a_row_with_a_level_that_training_lacks_gets_a_form_that_knows_it():
    table = pd.DataFrame({"level": list("pqr") * 5})
    model = make_pipeline(preprocessing.OneHotEncoder(), LINEAR()).fit(table, [1, 2, 7] * 5)
    proof = (
        Exact(model, table[table.level != "r"]).explain(["r"], Target.at_most(1.5), max_model_rows=2).proof
    )
    assert proof.kind == "optimal"


@pytest.mark.parametrize("value", [-40.0, 50.5, 400.0])
def test_a_row_beyond_a_table_or_between_its_steps_gets_its_own_value(value):
    table = pd.DataFrame({"a": np.arange(100.0)})
    model = make_pipeline(preprocessing.FunctionTransformer(np.cos), LINEAR()).fit(table, np.cos(table.a))
    form = form_of(model, table, [value])
    assert form.raw(np.array([[value]]))[0, 0] == pytest.approx(np.cos(value))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBRegressor(n_estimators=60, max_depth=2),
        make_pipeline(SCALER(), LINEAR()),
        ensemble.GradientBoostingRegressor(n_estimators=30),
    ],
)
def test_the_noise_covers_the_models_own_rounding_and_little_more(model, dtype):
    table = (X + 0.1).astype(dtype)
    form = form_of(model.fit(table, 1e4 + NUMBER.astype(dtype)), table)
    assert np.abs(form.raw(table.to_numpy(float))[:, 0] - model.predict(table)).max() <= form.noise < 0.1


def test_a_cut_is_the_greatest_number_that_float32_rounds_to_the_left():
    rng = np.random.default_rng(0)
    thresholds = rng.normal(size=500) * 10.0 ** rng.integers(-9, 9, 500)
    thresholds = np.append(thresholds, thresholds.astype("float32"))
    cuts = before_float32(thresholds)
    assert (cuts.astype("float32") <= thresholds).all()
    assert (np.nextafter(cuts, np.inf).astype("float32") > thresholds).all()
    assert before_float32([-np.inf, np.inf]).tolist() == [-np.inf, np.inf]


def test_an_estimator_whose_output_is_stated_is_refused_for_that_reason():
    model = StatedModel(DecisionTreeRegressor().fit(X, TWO), "probability")
    assert form_of(model) == "its output is stated to be probability"


@pytest.mark.parametrize(
    ("values", "least_count", "telling"),
    [
        ([0, 1, 5, 5, 7, 7, 9, 9], 2, (5, 7)),
        ([0, 1, 5], None, (0, 1)),
        ([5, np.nan], None, (5,)),
        (["p", "q"], None, ()),
    ],
)
def test_an_encoded_column_is_probed_at_two_of_its_frequent_numbers(values, least_count, telling):
    encoder = preprocessing.OneHotEncoder(min_frequency=least_count).fit(pd.DataFrame({"a": values}))
    assert bends_of([encoder], Bends(), False).levels == telling


def test_the_edges_of_every_branch_are_kept():
    binarizers = [(preprocessing.Binarizer(threshold=edge), [name]) for edge, name in [(3, "a"), (6, "b")]]
    assert kind_of(make_column_transformer(*binarizers)) == {3, 6}


def test_the_users_word_holds_within_branches_and_inner_pipelines():
    own = make_pipeline(preprocessing.FunctionTransformer(lambda rows: rows))
    assert kind_of(make_column_transformer((own, ["a"])), is_stated=True) == "wavy"


@pytest.mark.parametrize("unit", [1e-18, 1e-9, 1e9])
@pytest.mark.parametrize("last", [LINEAR(), DecisionTreeRegressor()], ids=["linear", "tree"])
def test_a_scaled_column_is_read_whatever_its_unit(last, unit):
    table = pd.DataFrame({"a": np.arange(10) * unit})
    model = make_pipeline(SCALER(), last).fit(table, np.arange(10.0))
    between = pd.DataFrame({"a": np.arange(0.25, 9, 0.5) * unit})
    form = form_of(model, table)
    np.testing.assert_allclose(form.raw(between.to_numpy())[:, 0], model.predict(between), atol=1e-9)


def test_a_column_that_is_constant_in_training_still_has_its_slope():
    table = X.assign(b=3.0)
    model = LINEAR().fit(X, X.a + 2 * X.b)
    assert form_of(model, table).raw(np.array([[1.0, 7.0]]))[0, 0] == pytest.approx(15)


@pytest.mark.parametrize(
    ("step", "last", "divisor", "is_derived", "is_rough"),
    [
        (np.cbrt, LINEAR(), 3, True, True),
        (np.abs, LINEAR(), 3, True, True),
        (np.cbrt, LINEAR(), 2, True, False),
        (np.cbrt, LINEAR(), 3, False, False),
        (np.cbrt, DecisionTreeRegressor(), 3, True, False),
    ],
)
def test_no_table_is_certain_of_a_derived_number_that_lies_on_no_steps(
    step, last, divisor, is_derived, is_rough
):
    table = pd.DataFrame({"a": [4, 5]}).eval(f"part = a / {divisor}")
    model = make_pipeline(preprocessing.FunctionTransformer(step), last).fit(table, [0, 1])
    limits = Constraints(derived={"part": f"a / {divisor}"} if is_derived else {}, infer=False)
    setup = Exact(model, table, constraints=limits)._setup
    assert setup.black_box.form(setup.space, setup.sample[0]).rough == ({1} if is_rough else set())


def test_an_unrounded_derived_number_that_the_model_drops_does_not_matter():
    table = pd.DataFrame({"a": [4, 5]}).eval("part = a / 3")
    steps = make_column_transformer((preprocessing.FunctionTransformer(np.cbrt), ["a"]))
    model = make_pipeline(steps, LINEAR()).fit(table, [0, 1])
    setup = Exact(model, table, constraints=Constraints(derived={"part": "a / 3"}, infer=False))._setup
    assert not setup.black_box.form(setup.space, setup.sample[0]).rough


def floats_around(edge, kind):
    return [np.nextafter(kind(edge), kind(-np.inf)), edge, np.nextafter(kind(edge), kind(np.inf))]


@pytest.mark.parametrize(
    ("column", "edge", "added"),
    [
        (np.array([0, 9]), 4, [3, 4, 5]),
        (np.array([0, 9]), 4.25, [4, 5]),
        (np.array([0, 9]), 0, [1]),
        (np.array([0, 9]), 9, [8]),
        (np.array([0, 9]), 20, []),
        (np.array([0.5, 9.5]), 4.5, [4.4, *floats_around(4.5, np.float64), 4.6]),
        (np.array([0.5, 9.5]), 4.25, [4.2, *floats_around(4.25, np.float64), 4.3]),
        (np.float32([0.5, 9.5]), 4.5, np.float32([4.4, *floats_around(4.5, np.float32), 4.6])),
    ],
)
def test_a_table_holds_the_nearest_values_on_both_sides_of_each_edge_in_its_range(column, edge, added):
    table = pd.DataFrame({"a": column})
    coverage = Exact(LINEAR().fit(table, [0, 1]), table)._setup.black_box._coverage
    values = _with_landmarks(coverage, 0, column.astype(float), np.array([edge], float))
    assert values.tolist() == [column[0], *added, column[1]]
