"""One rule for every library: we predict what the library predicts, or we refuse.

The objectives and losses are the libraries' own lists. Each model is saved in every way that its library has,
loaded as `bench` loads it, and asked about a table as a file gives it, with its columns in another order.
"""

import inspect
import pickle
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from sklearn import ensemble, linear_model, multiclass, multioutput, naive_bayes, neural_network, svm, tree
from sklearn.base import is_classifier
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators
from statsmodels.miscmodels.ordinal_model import OrderedModel

from baycon_core import BayCon, Exact, InputError, InputWarning, StatedModel, Target, adapt_model
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle
from baycon_core._search.setup import Setup
from optional import optional
from xaibench.workflows.model_files import load_model

catboost, onnxruntime = optional("catboost"), optional("onnxruntime")
skl2onnx = optional("skl2onnx")
pytestmark = pytest.mark.filterwarnings("ignore")

N = 240
RNG = np.random.default_rng(0)
NUMBERS = pd.DataFrame({"income": RNG.integers(0, 100, N), "debt": RNG.uniform(-2, 9, N).round()})
SIGNAL = NUMBERS.income / 50 - NUMBERS.debt / 8 + RNG.normal(0, 0.3, N)
PLACE = RNG.integers(4, size=N)
TARGETS = {
    "two": (SIGNAL > 0.5).astype(int),
    "three": pd.qcut(SIGNAL, 3, labels=False),
    "amount": np.exp(SIGNAL),
    "count": np.exp(SIGNAL).round(),
    "share": 1 / (1 + np.exp(-SIGNAL)),
}
LEVELS = {
    "words": ["rent", "own", "free", "boat"],
    "numbers": [40, 10, 30, 20],
    "accents": ["Zürich", "Genève", "Bern", "Basel"],
    "cyrillic": ["Омск", "Казань", "Уфа", "Владимир"],
}
QUIET = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}


def with_levels(name, gaps=False):
    """The training table, and a target that depends on the levels and on the gaps."""
    X = NUMBERS.assign(place=pd.Categorical.from_codes(PLACE, LEVELS[name]))
    is_gap = gaps & (np.arange(N) % 7 == 0)
    return X.assign(debt=X.debt.mask(is_gap)), ((SIGNAL + PLACE % 2 - is_gap) > 1).astype(int)


def as_read(X):
    """As a file gives it: no category dtype, and the columns in another order."""
    plain = {
        name: column.astype(column.cat.categories.dtype)
        for name, column in X.select_dtypes("category").items()
    }
    return X.assign(**plain)[X.columns[::-1]]


def check(model, X, expected, probabilities=None):
    """A worker's copy of the adapter, and the search's way to the model, give the library's answer."""
    adapter = pickle.loads(pickle.dumps(adapt_model(model, X)))
    expected = np.ravel(expected)
    setup = Setup(adapter, X, [name for name in X if name in adapter.alignment.levels], None, None)
    target = Target.at_least(0) if adapter.classes is None else Target.other_class()
    searched = Oracle(Case.of(setup, X[:1], target)).ask(setup.sample).predictions
    for predicted in (np.ravel(adapter.predict(X)), searched):
        if adapter.classes is None:
            np.testing.assert_allclose(predicted, expected, rtol=1e-4, atol=1e-5)
        else:
            assert predicted.tolist() == expected.tolist()
    if probabilities is not None:
        np.testing.assert_allclose(adapter.scores(X), probabilities, atol=1e-5)
    assert len(set(expected.tolist())) > 1, "a constant model shows nothing"


def saved(model, name):
    """The model after a round trip through a file."""
    if name.endswith("joblib"):
        joblib.dump(model, name)
    else:
        model.save_model(name)
    return load_model(Path(name), trust=False)


def check_xgboost(model, X, table):
    for name in ("m.joblib", "m.json", "m.ubj"):
        loaded = saved(model, name)
        own = model
        if not name.endswith("joblib"):  # a file forgets settings such as `missing`, for the library too
            own = type(model)(enable_categorical=True)
            own.load_model(name)
        check(loaded, table, own.predict(X))


@pytest.mark.parametrize(
    ("objective", "target"),
    [
        *((f"reg:{name}", "amount") for name in ("squarederror", "squaredlogerror", "pseudohubererror")),
        *((f"reg:{name}", "amount") for name in ("absoluteerror", "quantileerror", "gamma", "tweedie")),
        ("reg:logistic", "share"),
        ("count:poisson", "count"),
        ("survival:cox", "amount"),
        *((f"binary:{name}", "two") for name in ("logistic", "logitraw", "hinge")),
        *((f"multi:{name}", "three") for name in ("softmax", "softprob")),
    ],
)
def test_xgboost_objectives(objective, target):
    kind = xgboost.XGBClassifier if target in ("two", "three") else xgboost.XGBRegressor
    settings = {"quantile_alpha": 0.3} if "quantile" in objective else {}
    model = kind(n_estimators=8, objective=objective, **settings).fit(NUMBERS, TARGETS[target])
    check_xgboost(model, NUMBERS, as_read(NUMBERS))


@pytest.mark.parametrize("objective", ["rank:ndcg", "rank:map", "rank:pairwise", "survival:aft"])
def test_xgboost_boosters_for_ranks_and_survival(objective):
    times = TARGETS["amount"]
    data = xgboost.DMatrix(NUMBERS, TARGETS["two"], label_lower_bound=times, label_upper_bound=times)
    model = xgboost.train({"objective": objective}, data, 5)
    check(saved(model, "m.json"), as_read(NUMBERS), model.predict(data))


@pytest.mark.parametrize("levels", ["words", "numbers", "accents"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"early_stopping_rounds": 1, "learning_rate": 1},
        {"max_cat_to_onehot": 9},
        {"missing": 0},
        {"missing": -2},
        {"booster": "dart", "rate_drop": 0.3},
        {"num_parallel_tree": 2},
    ],
    ids=str,
)
def test_xgboost_categories_and_gaps(levels, settings):
    X, y = with_levels(levels, gaps=True)
    model = xgboost.XGBClassifier(n_estimators=12, enable_categorical=True, **settings)
    model.fit(X[:180], y[:180], eval_set=[(X[180:], y[180:])], verbose=False)
    check_xgboost(model, X, as_read(X))
    check(model, X, model.predict(X), model.predict_proba(X))


def test_xgboost_linear_booster_that_stopped_early():
    model = xgboost.XGBRegressor(booster="gblinear", early_stopping_rounds=1, n_jobs=1)
    model.fit(NUMBERS, SIGNAL, eval_set=[(NUMBERS, -SIGNAL)], verbose=False)
    check_xgboost(model, NUMBERS, as_read(NUMBERS))


@pytest.mark.parametrize(
    "levels",
    [
        LEVELS["cyrillic"],
        ["北京", "上海", "广州", "深圳"],
        ["ääääää", "b", "Basel", "Basle"],
        ["é", "è", "ê", "e"],
    ],
    ids=str,
)
def test_xgboost_levels_that_its_record_may_cut_short_are_right_or_refused(levels):
    X = NUMBERS.assign(place=pd.Categorical.from_codes(PLACE, levels))
    y = PLACE % 2
    model = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True).fit(X, y)
    assert adapt_model(model, X).predict(X).tolist() == y.tolist()
    try:
        predicted = adapt_model(model, as_read(X)).predict(as_read(X))
    except InputError as error:
        assert "levels of 'place' is damaged" in str(error)
    else:
        assert predicted.tolist() == y.tolist()


def check_lightgbm(model, X, table):
    check(saved(model, "m.joblib"), table, model.predict(X))
    output = model.booster_.predict(X)
    loaded = saved(model.booster_, "m.txt")
    if adapt_model(loaded, table).classes is not None:
        output = output > 0.5 if output.ndim == 1 else output.argmax(axis=1)
    check(loaded, table, output)


@pytest.mark.parametrize(
    ("objective", "target"),
    [
        *((name, "amount") for name in ("regression", "regression_l1", "huber", "fair", "quantile", "mape")),
        *((name, "amount") for name in ("poisson", "gamma", "tweedie")),
        *((name, "share") for name in ("cross_entropy", "cross_entropy_lambda")),
        *((name, "two") for name in ("binary", "cross_entropy")),
        *((name, "three") for name in ("multiclass", "multiclassova")),
    ],
)
def test_lightgbm_objectives(objective, target):
    kind = lightgbm.LGBMClassifier if target in ("two", "three") else lightgbm.LGBMRegressor
    model = kind(n_estimators=8, objective=objective, verbose=-1).fit(NUMBERS, TARGETS[target])
    check_lightgbm(model, NUMBERS, as_read(NUMBERS))


@pytest.mark.parametrize("objective", ["lambdarank", "rank_xendcg"])
def test_lightgbm_rankers(objective):
    model = lightgbm.LGBMRanker(n_estimators=5, objective=objective, verbose=-1)
    check_lightgbm(model.fit(NUMBERS, TARGETS["three"], group=[N]), NUMBERS, as_read(NUMBERS))


@pytest.mark.parametrize("levels", list(LEVELS))
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"early_stopping_round": 1, "learning_rate": 1},
        {"zero_as_missing": True},
        {"use_missing": False},
        {"boosting_type": "dart"},
        {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1},
        {"linear_tree": True},
        {"sigmoid": 0.4},
        {"pred_early_stop": True, "pred_early_stop_freq": 1, "pred_early_stop_margin": 0.2},
    ],
    ids=str,
)
def test_lightgbm_categories_and_gaps(levels, settings):
    X, y = with_levels(levels, gaps=True)
    model = lightgbm.LGBMClassifier(n_estimators=12, min_data_per_group=5, verbose=-1, **settings)
    model.fit(X[:180], y[:180], eval_set=[(X[180:], y[180:])])
    check_lightgbm(model, X, as_read(X))
    check(model, X, model.predict(X), model.predict_proba(X))


@pytest.mark.parametrize(
    ("loss", "target"),
    [
        *((name, "amount") for name in ("RMSE", "MAE", "MAPE", "Quantile", "LogLinQuantile", "LogCosh")),
        *((name, "amount") for name in ("Lq:q=3", "Huber:delta=1", "Expectile:alpha=0.3", "Cox")),
        *((name, "count") for name in ("Poisson", "Tweedie:variance_power=1.4")),
        *((name, "two") for name in ("Logloss", "CrossEntropy", "Focal:focal_alpha=0.5;focal_gamma=2")),
        *((name, "three") for name in ("MultiClass", "MultiClassOneVsAll")),
    ],
)
def test_catboost_losses(loss, target):
    kind = catboost.CatBoostClassifier if target in ("two", "three") else catboost.CatBoostRegressor
    model = kind(8, loss_function=loss, learning_rate=0.2, **QUIET).fit(NUMBERS, TARGETS[target])
    for name in ("m.joblib", "m.cbm"):
        check(saved(model, name), as_read(NUMBERS), model.predict(NUMBERS))
    if target not in ("two", "three"):
        general = catboost.CatBoost({"iterations": 8, "loss_function": loss, **QUIET}).fit(
            NUMBERS, TARGETS[target]
        )
        check(general, as_read(NUMBERS), general.predict(NUMBERS))


@pytest.mark.parametrize("levels", list(LEVELS))
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"nan_mode": "Max"},
        {"one_hot_max_size": 9},
        {"grow_policy": "Lossguide"},
        {"early_stopping_rounds": 1},
    ],
    ids=str,
)
def test_catboost_categories_gaps_and_cut_off(levels, settings):
    X, y = with_levels(levels, gaps=True)
    y = y.map({0: "no", 1: "yes"})
    model = catboost.CatBoostClassifier(12, cat_features=["place"], learning_rate=0.5, **QUIET, **settings)
    model.fit(X[:180], y[:180], eval_set=(X[180:], y[180:]))
    for cut_off in (None, 0.3):
        model.set_probability_threshold(cut_off)
        check(saved(model, "m.cbm"), as_read(X), model.predict(X), model.predict_proba(X))
    check(make_pipeline(model), X, model.predict(X))


@pytest.mark.parametrize("labels", [[1, 2], ["no", "yes"], [7, 3, 5]], ids=str)
@pytest.mark.parametrize(
    "options", [{}, {"zipmap": False}, {"zipmap": False, "output_class_labels": True}], ids=str
)
@pytest.mark.parametrize(
    "model",
    [
        ensemble.BaggingClassifier(n_estimators=9, random_state=0),
        ensemble.AdaBoostClassifier(n_estimators=9, random_state=0),
        ensemble.RandomForestClassifier(9, random_state=0),
        ensemble.GradientBoostingClassifier(n_estimators=9),
        ensemble.VotingClassifier(
            [("a", naive_bayes.GaussianNB()), ("b", linear_model.LogisticRegression())],
            voting="soft",
            flatten_transform=False,
        ),
        ensemble.StackingClassifier([("a", tree.DecisionTreeClassifier(max_depth=3, random_state=0))], cv=2),
        multiclass.OneVsRestClassifier(linear_model.LogisticRegression()),
        make_pipeline(StandardScaler(), linear_model.LogisticRegression()),
        naive_bayes.GaussianNB(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_onnx_classifiers(model, options, labels):
    rows = NUMBERS.to_numpy("float32")
    model.fit(rows, np.array(labels)[TARGETS["two" if len(labels) == 2 else "three"]])
    graph = skl2onnx.to_onnx(model, rows, options={id(model): options} if options else None)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    assert adapt_model(session, NUMBERS).classes.tolist() == sorted(labels)
    check(session, NUMBERS, session.run(None, {"X": rows})[0], model.predict_proba(rows))


def check_statsmodels(result, X, expected, classes=None):
    joblib.dump(result, "m.joblib")
    loaded = load_model(Path("m.joblib"), trust=False)
    expected = np.asarray(expected)
    if classes is None:
        check(loaded, X, expected)
    else:
        probabilities = np.column_stack([1 - expected, expected]) if expected.ndim == 1 else expected
        check(loaded, X, np.array(classes)[probabilities.argmax(axis=1)], probabilities)


def glm(family):
    return lambda y, X: sm.GLM(y, X, family=family)


@pytest.mark.parametrize("constant", ["first", "last", "none", "without data"])
@pytest.mark.parametrize(
    ("kind", "target", "classes"),
    [
        *((kind, "amount", None) for kind in (sm.OLS, sm.WLS, sm.GLS, sm.RLM, sm.QuantReg)),
        *((kind, "count", None) for kind in (sm.Poisson, sm.NegativeBinomial, sm.GeneralizedPoisson)),
        (glm(sm.families.Gamma(sm.families.links.Log())), "amount", None),
        (glm(sm.families.Tweedie(var_power=1.5)), "amount", None),
        *((kind, "two", [0, 1]) for kind in (sm.Logit, sm.Probit, glm(sm.families.Binomial()))),
        (glm(sm.families.Binomial(sm.families.links.CLogLog())), "two", [0, 1]),
        (lambda y, X: sm.MNLogit(y + 1, X), "three", [1, 2, 3]),
    ],
)
def test_statsmodels_gets_its_names_and_its_constant(kind, target, classes, constant):
    design = NUMBERS if constant == "none" else sm.add_constant(NUMBERS, prepend=constant != "last")
    result = kind(TARGETS[target], design).fit()
    expected = result.predict(design)
    if constant == "without data":
        assert result.model.exog_names  # once they were asked for, the names outlast the data
        result.remove_data()
    check_statsmodels(result, as_read(NUMBERS).assign(other="text"), expected, classes)


def test_statsmodels_without_its_data_and_names_goes_by_position():
    design = sm.add_constant(NUMBERS)
    result = sm.Logit(TARGETS["two"], design).fit(disp=0)
    expected = result.predict(design)
    result.remove_data()
    check_statsmodels(result, NUMBERS, expected, [0, 1])
    assert adapt_model(result, NUMBERS).by_position


def test_statsmodels_ordered_classes():
    y = TARGETS["three"].astype(pd.CategoricalDtype([0, 1, 2], True)).cat.rename_categories(["c", "b", "a"])
    result = OrderedModel(y, NUMBERS).fit(disp=0)
    check_statsmodels(result, as_read(NUMBERS), result.predict(NUMBERS), ["c", "b", "a"])


@pytest.mark.parametrize("levels", ["words", "numbers"])
@pytest.mark.parametrize(
    "terms",
    [
        "income + debt + C(place)",
        "np.sqrt(income) * debt + C(place, Sum) - 1",
        "I(income ** 2) + Q('net debt') + C(Q('place'))",
        "center(income) + place",
    ],
)
def test_statsmodels_gets_its_formula(terms, levels):
    X, y = with_levels(levels)
    X["net debt"] = X.debt - 1
    result = smf.logit(f"y ~ {terms}", X.assign(y=y, center=0)).fit(disp=0)
    joblib.dump(result, "m.joblib")
    adapter = pickle.loads(pickle.dumps(adapt_model(load_model(Path("m.joblib"), False), as_read(X))))
    assert "place" in adapter.alignment.levels
    np.testing.assert_allclose(adapter.scores(as_read(X))[:, 1], result.predict(X))
    with pytest.raises(InputError, match="lacks a column"):
        adapt_model(result, X.drop(columns="income"))


def test_statsmodels_probability_is_also_a_number_and_may_be_stated():
    result = sm.Logit(TARGETS["two"], sm.add_constant(NUMBERS)).fit(disp=0)
    row = NUMBERS[result.predict() < 0.2][:1]
    for model, target, least in [
        (result, Target.label(1), 0.5),
        (result, Target.between(0.7, 0.8), 0.7),
        (StatedModel(result, "number"), Target.at_least(0.7), 0.7),
        (StatedModel(result, "probability", threshold=0.7), Target.label(1), 0.7),
    ]:
        best = (
            BayCon(model, NUMBERS, plausibility=None, random_state=0).explain(row, target).counterfactuals[:1]
        )
        assert least <= result.predict(sm.add_constant(best, has_constant="add")).item() < least + 0.05


def single_estimators():
    """All of scikit-learn's that need no argument, but for those made for other shapes of data."""
    other_shapes = ("MultiTask", "Dummy", "Isotonic", "CCA", "PLSCanonical", "Categorical", "Radius", "Label")
    for name, kind in all_estimators(["classifier", "regressor"]):
        parameters = inspect.signature(kind).parameters
        needs_nothing = all(one.default is not one.empty for one in parameters.values())
        if needs_nothing and "estimator" not in parameters and not name.startswith(other_shapes):
            quick = {"n_estimators": 9, "random_state": 0, "max_subpopulation": 50}
            quick |= {"alpha": 0.01} if name == "QuantileRegressor" else {}
            yield pytest.param(kind(**{key: quick[key] for key in quick.keys() & parameters}), id=name)


@pytest.mark.parametrize("model", list(single_estimators()))
def test_every_scikit_learn_estimator(model):
    X = ((NUMBERS + 2) / [100, 10]).assign(flag=(NUMBERS.income > 50) * 1.0)
    for y in [TARGETS["two"], TARGETS["three"]] if is_classifier(model) else [100 * TARGETS["amount"]]:
        check(model.fit(X, y), as_read(X), model.predict(X))


def reason_for_a_bound(model, X):
    """Two model rows are too few for a proof by asking."""
    proof = Exact(model, X).explain(X[1:2], Target.other_class(), max_model_rows=2).proof
    assert proof.kind == "bound"
    return proof.reason


@pytest.mark.parametrize(
    "kind",
    [
        tree.DecisionTreeClassifier,
        ensemble.RandomForestClassifier,
        ensemble.ExtraTreesClassifier,
        ensemble.HistGradientBoostingClassifier,
    ],
)
@pytest.mark.parametrize("levels", ["words", "numbers"])
def test_scikit_learn_native_categories(kind, levels):
    if "categorical_features" not in inspect.signature(kind).parameters:
        pytest.skip("this scikit-learn has no categories in such trees")
    X, y = with_levels(levels, gaps=True)
    model = kind(categorical_features="from_dtype", max_depth=4, random_state=0).fit(X, y)
    check(model, as_read(X), model.predict(X), model.predict_proba(X))
    if kind is ensemble.ExtraTreesClassifier:
        assert "random splits of extra trees" in reason_for_a_bound(model, X)
    else:
        found = Exact(model, X).explain(X[1:2], Target.other_class())
        assert found.proof.kind == "optimal"
        assert model.predict(found.counterfactuals[:1]) != model.predict(X[1:2])


def test_a_layout_of_scikit_learn_that_is_not_known_is_asked_and_not_read(monkeypatch):
    from baycon_core._models import sklearn_private

    monkeypatch.setattr(sklearn_private, "_NODE_FIELDS", set())
    monkeypatch.setattr(sklearn_private, "_BOOSTING_NODE_FIELDS", set())
    for model in (
        ensemble.GradientBoostingClassifier(n_estimators=5),
        ensemble.HistGradientBoostingClassifier(),
    ):
        check(model.fit(NUMBERS, TARGETS["two"]), NUMBERS, model.predict(NUMBERS))
        assert "not known here" in reason_for_a_bound(model, NUMBERS)


class OwnCutOff(linear_model.LogisticRegression):
    def predict(self, X):
        return (self.predict_proba(X)[:, 1] >= 0.47).astype(int)


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(linear_model.LogisticRegression(), threshold=0.47),
        FixedThresholdClassifier(ensemble.RandomForestClassifier(50, max_depth=3), threshold=0.53),
        TunedThresholdClassifierCV(linear_model.LogisticRegression(), scoring="f1", cv=2),
        make_pipeline(StandardScaler(), OwnCutOff()),
        svm.SVC(probability=True, random_state=0),
    ],
)
def test_a_cut_off_that_no_training_row_shows_still_decides(model):
    model.fit(NUMBERS, TARGETS["two"])
    clear = NUMBERS[model.predict(NUMBERS) == model.predict_proba(NUMBERS).argmax(axis=1)]
    clear = clear[np.abs(model.predict_proba(clear)[:, 1] - 0.5) > 0.15]
    line = pd.DataFrame({"income": np.arange(100), "debt": 4.0})
    setup = Setup(model, clear, None, None, None)
    evaluation = Oracle(Case.of(setup, line[:1], Target.label(1))).ask(line.to_numpy(float))
    assert evaluation.met.tolist() == (model.predict(line) == 1).tolist()


TWO_LABELS = np.column_stack([TARGETS["two"], NUMBERS.debt > 3]).astype(int)


@pytest.mark.parametrize(
    ("make", "y"),
    [
        (lambda: ensemble.RandomForestClassifier(3), TWO_LABELS),
        (lambda: ensemble.RandomForestClassifier(3), np.column_stack([TARGETS["two"], TARGETS["three"]])),
        (
            lambda: ensemble.RandomForestRegressor(3),
            np.column_stack([TARGETS["share"], 1 - TARGETS["share"]]),
        ),
        (lambda: make_pipeline(StandardScaler(), linear_model.Ridge()), TWO_LABELS),
        (linear_model.RidgeClassifier, TWO_LABELS),
        (lambda: neural_network.MLPClassifier(2, max_iter=2), TWO_LABELS),
        (lambda: multioutput.MultiOutputClassifier(linear_model.LogisticRegression()), TWO_LABELS),
        (lambda: multioutput.ClassifierChain(linear_model.LogisticRegression()), TWO_LABELS),
        (lambda: multiclass.OneVsRestClassifier(linear_model.LogisticRegression()), TWO_LABELS),
        (lambda: xgboost.XGBClassifier(n_estimators=2), TWO_LABELS),
        (lambda: xgboost.XGBRegressor(n_estimators=2, multi_strategy="multi_output_tree"), TWO_LABELS),
        (lambda: xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=[0.1, 0.9]), SIGNAL),
        (lambda: catboost.CatBoostClassifier(2, loss_function="MultiLogloss", **QUIET), TWO_LABELS),
        (lambda: catboost.CatBoostRegressor(2, loss_function="MultiRMSE", **QUIET), TWO_LABELS),
        (lambda: catboost.CatBoostRegressor(2, loss_function="RMSEWithUncertainty", **QUIET), SIGNAL),
        (lambda: catboost.CatBoostRegressor(2, loss_function="MultiQuantile:alpha=0.1,0.9", **QUIET), SIGNAL),
    ],
)
def test_several_outputs_are_refused(make, y):
    with pytest.raises(InputError, match="outputs for each row"):
        adapt_model(make().fit(NUMBERS, y), NUMBERS)


@pytest.mark.parametrize(
    "fit",
    [
        lambda X, y: linear_model.LogisticRegression().fit(X, y),
        lambda X, y: xgboost.XGBClassifier(n_estimators=2).fit(X, y),
        lambda X, y: lightgbm.LGBMClassifier(n_estimators=2, verbose=-1).fit(X, y),
        lambda X, y: catboost.CatBoostClassifier(2, **QUIET).fit(X, y),
        lambda X, y: sm.Logit(y.to_numpy(), sm.add_constant(X)).fit(disp=0),
    ],
)
def test_columns_that_go_by_position_are_pointed_out(fit, recwarn):
    array = NUMBERS.to_numpy()
    for training, given in ((array, NUMBERS), (NUMBERS, array)):
        with pytest.warns(InputWarning, match="in the table's order"):
            assert adapt_model(fit(training, TARGETS["two"]), given).by_position
    for both in (array, NUMBERS):
        recwarn.clear()
        adapt_model(fit(both, TARGETS["two"]), both)
        assert not [one for one in recwarn if one.category is InputWarning]
