"""What a forest needs before it is put to use: a warning, monotonic outputs, ROC AUC, and an export."""

import warnings

import numpy as np
import pandas as pd
import pytest
import shap
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import f1_score, roc_auc_score

from optional import optional
from samples import bundled
from xrf_core import CollapseWarning, ForestInputError, XRFClassifier, XRFRegressor, plots
from xrf_core._training import roc_auc

onnxruntime = optional("onnxruntime")
skl2onnx = optional("skl2onnx")

USELESS = {"signal": -1, "noise": 1}


def table(n_classes, n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=["signal", "wave", "other", "noise"]).astype("f4")
    y = 2 * X.signal + np.sin(3 * X.wave) + 0.5 * rng.normal(size=n_rows)
    return X, np.digitize(y, [1.5, -1][: n_classes - 1]) if n_classes else y


def forest_for(n_classes, **params):
    return (XRFClassifier if n_classes else XRFRegressor)(15, max_depth=5, random_state=0, **params)


def outputs(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_a_collapse_warns_and_names_auto(n_classes):
    X, y = table(n_classes)
    with pytest.warns(CollapseWarning, match='alpha="auto"'):
        forest_for(n_classes, preferences=USELESS, alpha=5).fit(X, y)
    with warnings.catch_warnings(action="error", category=CollapseWarning):
        for alpha in (0.02, "auto"):
            assert forest_for(n_classes, preferences=USELESS, alpha=alpha).fit(X, y).score(X, y) > 0.8


def test_auto_does_not_collapse_where_the_allowance_would_let_it():
    (X, y), (X_test, y_test) = table(2), table(2, seed=1)
    forest = forest_for(2, preferences=USELESS, alpha="auto", max_loss=0.5).fit(X, y)
    assert f1_score(y_test, forest.predict(X_test), average="macro") > 0.5


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("solver", ["gradient", "genetic"])
def test_monotonic_outputs(n_classes, solver):
    X, y = table(n_classes)
    for given in ({"signal": 1, "wave": -1}, None):
        forest = forest_for(
            n_classes, preferences={"wave": 1}, alpha=0.1, solver=solver, n_generations=2, monotonic_cst=given
        ).fit(X, y)
        grid, slopes = np.linspace(-3, 3, 60), []
        for column, direction in (("signal", 1), ("wave", -1)):
            rows = X.iloc[:40].loc[np.repeat(range(40), len(grid))].assign(**{column: np.tile(grid, 40)})
            values = np.reshape(outputs(forest, rows), (40, len(grid), -1))[..., -1]
            slopes.append((direction * np.diff(values)).min())
        assert (min(slopes) > -1e-12) == (given is not None)
        assert abs(forest.score(X, y)) > 0.7


@pytest.mark.parametrize(
    ("n_classes", "given", "message"),
    [(3, [1, 0, 0, 0], "two classes"), (2, [2, 0, 0, 0], "-1, 0 or 1"), (0, {"sign": 1}, "mean 'signal'")],
)
def test_bad_monotonic_constraints(n_classes, given, message):
    with pytest.raises(ForestInputError, match=f"monotonic_cst.*{message}"):
        forest_for(n_classes, monotonic_cst=given).fit(*table(n_classes))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_roc_auc_equals_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    y, weights = rng.integers(n_classes, size=200), rng.random(200)
    scores = rng.multinomial(8, [1 / n_classes] * n_classes, 200) / 8
    expected = roc_auc_score(
        y, scores if n_classes > 2 else scores[:, 1], sample_weight=weights, multi_class="ovr"
    )
    assert roc_auc(scores.T, y, weights) == pytest.approx(expected)


@pytest.mark.parametrize(
    "params", [{"alpha": "auto"}, {"solver": "genetic", "alpha": 0.1, "n_generations": 3}]
)
def test_roc_auc_protects_a_rare_class(params):
    (X, y), (X_test, y_test) = table(0, 1500), table(0, 3000, 1)
    forest = XRFClassifier(
        40, max_depth=4, preferences=USELESS, performance="roc_auc", random_state=0, **params
    )
    assert roc_auc_score(y_test > 4, forest.fit(X, y > 4).predict_proba(X_test)[:, 1]) > 0.93


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("solver", ["gradient", "genetic"])
def test_the_export_predicts_the_same_in_scikit_learn_shap_and_onnx(n_classes, solver):
    (X, y), (rows, _) = table(n_classes), table(n_classes, 100, 1)
    forest = forest_for(n_classes, preferences=USELESS, alpha=0.2, solver=solver, n_generations=3).fit(X, y)
    assert np.ptp(forest.tree_weights_) > 0.01
    expected, exported = outputs(forest, rows), forest.to_sklearn()
    assert type(exported) is (RandomForestClassifier if n_classes else RandomForestRegressor)
    np.testing.assert_allclose(outputs(exported, rows), expected, atol=1e-9)
    np.testing.assert_array_equal(outputs(forest, rows), expected)

    explainer = shap.TreeExplainer(exported)
    np.testing.assert_allclose(
        explainer.shap_values(rows).sum(axis=1) + explainer.expected_value, expected, atol=1e-6
    )

    graph = skl2onnx.to_onnx(exported, X.to_numpy(), options={"zipmap": False} if n_classes else None)
    results = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"X": rows.to_numpy()})
    np.testing.assert_allclose(results[-1].reshape(expected.shape), expected, atol=1e-5)
    if n_classes:
        np.testing.assert_array_equal(results[0], forest.predict(rows))


def test_the_export_takes_encoded_text_and_gaps():
    X, y = bundled("german_credit")
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    forest = XRFClassifier(15, preferences={"age": -1}, alpha=0.1, random_state=0).fit(X[:800], y[:800])
    exported, rows, expected = forest.to_sklearn(), forest.encode(X[800:]), forest.predict_proba(X[800:])
    np.testing.assert_allclose(exported.predict_proba(rows), expected, atol=1e-9)
    assert exported.predict_proba(rows).min() >= 0
    explainer = shap.TreeExplainer(exported)
    total = explainer.shap_values(rows[:10]).sum(axis=1) + explainer.expected_value
    np.testing.assert_allclose(total, expected[:10], atol=1e-6)


def test_the_trade_off_has_intervals_and_labels_that_stay_apart():
    (X, y), (X_test, y_test) = table(2), table(2, 400, 1)
    path = forest_for(2, preferences=USELESS).alpha_path(X, y)
    measured = path.evaluate(X_test, y_test, intervals=True)
    binomial = 2 * 1.96 * np.sqrt(measured.performance * (1 - measured.performance) / 400)
    np.testing.assert_allclose(measured.high - measured.low, binomial, rtol=0.25)
    expected = [f1_score(y_test, forest.predict(X_test), average="macro") for forest in path.forests]
    np.testing.assert_allclose(path.evaluate(X_test, y_test, metric="f1").performance, expected)
    figure = plots.plot_trade_off(measured, measured.iloc[0], max_loss=0.02)
    figure.draw_without_rendering()
    for axes in figure.axes:
        extents = [label.get_window_extent() for label in axes.texts]
        assert [extent.count_overlaps(extents) for extent in extents] == [1] * max(len(extents), 2)


def test_the_onnx_export_follows_missing_values():
    X, y = table(2)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
    forest = forest_for(2, preferences=USELESS, alpha=0.05).fit(X, y)
    session = onnxruntime.InferenceSession(forest.to_onnx().SerializeToString())
    results = session.run(None, {session.get_inputs()[0].name: X.to_numpy()})
    np.testing.assert_allclose(pd.DataFrame(results[1]), forest.predict_proba(X), atol=1e-5)


def test_a_huge_target_does_not_stop_the_trees_from_splitting():
    X, y = table(0)
    weights = X.index >= 10
    forest = forest_for(0, preferences=USELESS, alpha=0.02).fit(X, y.where(weights, 999_999_999), weights)
    assert forest.score(X[10:], y[10:]) > 0.8


def test_a_constant_target_is_not_split_on_rounding():
    X, _ = table(0)
    forest = forest_for(0, preferences=USELESS, alpha="auto").fit(X, np.full(len(X), 0.1))
    assert (forest.oob_loss_, forest.predict(X)) == (0, pytest.approx(0.1))


@pytest.mark.parametrize("weight", [-1, np.nan, 0])
def test_bad_class_weights(weight):
    with pytest.raises(ForestInputError, match="class weights"):
        forest_for(2, preferences=USELESS, class_weight={0: weight, 1: abs(weight)}).fit(*table(2))


def test_a_collapse_in_roc_auc_warns():
    X, _ = table(2, 200)
    with pytest.warns(CollapseWarning, match="ROC AUC"):
        XRFClassifier(preferences=USELESS, alpha=1, performance="roc_auc", random_state=0).fit(
            X, X.signal > 0
        )


@pytest.mark.parametrize(
    "settings", [{}, {"solver": "genetic", "n_generations": 1}, {"alpha": "auto"}, {"preferences": None}]
)
def test_no_tree_splits_on_a_barred_column(settings):
    X, y = table(2)
    forest = forest_for(2, **{"preferences": USELESS, "alpha": 0.05, "never": [X.columns[0]]} | settings).fit(
        X, y
    )
    assert not any(0 in tree.tree_.feature for tree in forest.estimators_)
    assert any(0 in tree.tree_.feature for tree in forest_for(2).fit(X, y).estimators_)
