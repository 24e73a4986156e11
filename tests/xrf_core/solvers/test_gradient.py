"""The default solver, on tables whose truth is known."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, softmax
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import permutation_importance

from samples import bundled
from xrf_core import XRFClassifier, XRFRegressor, as_distribution, plots
from xrf_core._solvers.out_of_bag import _AUC_TEMPERATURE, _TEMPERATURE, OutOfBag

SWAP = {"signal": -1, "twin": 1}


def twins(n, seed, noise=0.25):
    """`twin` is a noisy copy of `signal`, so steering towards it has a known, small price."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 4)), columns=["signal", "twin", "other", "noise"])
    X["twin"] = X.signal + noise * X.twin
    return X, X.signal + 0.3 * X.other


@pytest.mark.parametrize("kind", [XRFClassifier, XRFRegressor])
def test_it_moves_what_the_predictions_hang_on(kind):
    (X, y), (X_test, y_test) = twins(800, 0), twins(800, 1)
    y, y_test = (y, y_test) if kind is XRFRegressor else (y > 0, y_test > 0)
    plain, steered = (kind(30, preferences=own, alpha=1, random_state=0).fit(X, y) for own in (None, SWAP))
    before, after = (
        permutation_importance(model, X_test, y_test, n_repeats=2, random_state=0).importances_mean
        for model in (plain, steered)
    )
    assert before[0] > before[1]
    assert after[0] < 0.1 * after[1]
    assert steered.score(X_test, y_test) > plain.score(X_test, y_test) - 0.1
    assert len(steered.estimators_) == len(steered.tree_weights_) <= 30
    assert steered.tree_weights_.sum() == pytest.approx(1)
    used = steered.tree_weights_ @ [t.tree_.compute_feature_importances(False) for t in steered.estimators_]
    np.testing.assert_allclose(steered.feature_importances_, used / used.sum())


@pytest.mark.parametrize("metric", ["accuracy", "f1", "r2", "roc_auc"])
def test_the_out_of_bag_gradient_equals_finite_differences(metric):
    rng = np.random.default_rng(0)
    outputs = rng.dirichlet([9, 9, 9], (12, 60)).transpose(0, 2, 1)[:, : 1 if metric == "r2" else 3]
    out_of_bag, y = rng.random((12, 60)) < 0.7, rng.integers(3, size=60)
    weights, truth = np.full(12, 1 / 12), np.eye(3, dtype=bool)[y].T

    def voted(weights):
        return np.einsum("t,tr,tcr->cr", weights, out_of_bag, outputs) / (weights @ out_of_bag)

    def smooth(moved):
        votes = voted(moved)
        if metric == "r2":
            return 1 - ((votes[0] - y) ** 2).mean()
        if metric == "roc_auc":
            scores = votes / np.ptp(voted(weights), axis=1, keepdims=True) / _AUC_TEMPERATURE
            return np.mean([expit(s[t][:, None] - s[~t]).mean() for s, t in zip(scores, truth, strict=True)])
        called = softmax(votes / (_TEMPERATURE * np.sqrt(((votes - 1 / 3) ** 2).sum() / 60)), axis=0)
        hits = (called * truth).sum(axis=1)
        return hits.sum() / 60 if metric == "accuracy" else (2 * hits / (called + truth).sum(axis=1)).mean()

    judge, expected = (
        OutOfBag(outputs * out_of_bag[:, None], out_of_bag * 1.0, y, metric),
        approx_fprime(weights, smooth),
    )
    gradient = judge.gradient(judge.predict(weights[None]), np.full((1, 60), 1 / 60))[0]
    assert gradient == pytest.approx(
        expected, abs=np.abs(expected).max() * (0.1 if metric == "roc_auc" else 0.001)
    )


def test_auto_spends_the_allowance_and_no_more():
    (X, y), (X_test, y_test) = twins(1500, 0, noise=1), twins(4000, 1, noise=1)
    plain = RandomForestRegressor(40, max_depth=6, random_state=0).fit(X, y).score(X_test, y_test)
    forests = [
        XRFRegressor(40, max_depth=6, preferences=SWAP, alpha="auto", max_loss=loss, random_state=0).fit(X, y)
        for loss in (0.02, 0.15)
    ]
    assert forests[0].alpha_ < forests[1].alpha_
    assert forests[0].explainability_score_ < forests[1].explainability_score_
    for forest in forests:
        assert 0.3 * forest.max_loss < forest.oob_loss_ <= forest.max_loss
        assert plain - forest.score(X_test, y_test) < forest.max_loss + 0.02


@pytest.mark.parametrize("solver", ["gradient", "genetic"])
def test_the_path_equals_separate_fits(solver):
    X, y = twins(300, 0)
    forest = XRFRegressor(12, preferences=SWAP, solver=solver, n_generations=5, random_state=0)
    path = forest.alpha_path(X, y, [0, 0.1, 2])
    assert not hasattr(forest, "estimators_")
    for alpha, fitted in zip(path.alphas, path.forests, strict=True):
        np.testing.assert_array_equal(fitted.predict(X), forest.set_params(alpha=alpha).fit(X, y).predict(X))
    table = path.evaluate(X, y)
    assert table["xs"].is_monotonic_increasing
    assert path.plot(X, y).axes[1].lines[0].get_xdata().tolist() == table.reliance.tolist()


@pytest.mark.parametrize("preferences", [None, [0, 0, 0, 0]])
@pytest.mark.parametrize("solver", ["gradient", "genetic"])
def test_no_preferences_give_scikit_learns_forest(preferences, solver):
    X, y = bundled("iris")
    forest = XRFClassifier(10, preferences=preferences, solver=solver, random_state=1).fit(X, y)
    reference = RandomForestClassifier(10, random_state=1).fit(X, y)
    np.testing.assert_array_equal(forest.predict_proba(X), reference.predict_proba(X))
    np.testing.assert_allclose(forest.feature_importances_, reference.feature_importances_)


@pytest.mark.parametrize("solver", ["gradient", "genetic"])
def test_text_categories_gaps_and_unseen_levels(solver):
    X, y = bundled("german_credit")
    X = X.astype({"purpose": "category"}).mask(np.random.default_rng(0).random(X.shape) < 0.05)
    forest = XRFClassifier(30, preferences={"checking_status": -1}, alpha=0.2, solver=solver, random_state=0)
    forest.fit(X[:800], y[:800])
    assert len(forest.feature_importances_) == X.shape[1]
    assert forest.score(X[800:].assign(job="astronaut"), y[800:]) > 0.65


def test_cross_entropy_steers_too():
    X, y = twins(400, 0)
    wanted = as_distribution([-1, 1, 0, 0])
    weak, strong = (
        XRFRegressor(20, preferences=wanted, similarity="cross_entropy", random_state=0)
        .alpha_path(X, y, [0, 5])
        .forests
    )
    assert strong.explainability_score_ > weak.explainability_score_ + 0.1


@pytest.mark.parametrize("solver", ["gradient", "genetic"])
def test_row_and_class_weights_count(solver):
    X, y = twins(600, 0)
    forest = XRFClassifier(20, max_depth=3, preferences=SWAP, solver=solver, n_generations=3, random_state=0)
    corrupt = X.index >= 200
    assert forest.fit(X, (y > 0) ^ corrupt, sample_weight=~corrupt).score(X, y > 0) > 0.85
    called = [
        forest.set_params(class_weight=own).fit(X, y > 1).predict(X).mean() for own in (None, {0: 1, 1: 30})
    ]
    assert called[1] > called[0] + 0.05


def test_threads_do_not_change_the_forest():
    X, y = twins(300, 0)
    one, two = (XRFRegressor(10, preferences=SWAP, n_jobs=n, random_state=0).fit(X, y) for n in (1, 2))
    np.testing.assert_array_equal(one.predict(X), two.predict(X))


def test_the_importance_plot_shows_both_forests():
    X, y = twins(200, 0)
    X = X.rename(columns={"noise": r"$\nonsense$"})
    before, after = RandomForestRegressor(5).fit(X, y), XRFRegressor(5, preferences=SWAP).fit(X, y)
    figure = plots.plot_importances(before, after)
    figure.savefig(io.BytesIO())
    assert sorted(bar.get_width() for bar in figure.axes[0].patches[4:]) == sorted(after.feature_importances_)
