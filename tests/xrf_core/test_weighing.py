"""A forest whose trees are weighed by a solver of one's own, or weighed again, and what it says of that."""

import pickle
import warnings

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import accuracy_score, f1_score, r2_score, roc_auc_score

from optional import optional
from xrf_core import (
    AllowanceWarning,
    ForestInputError,
    XRFClassifier,
    XRFRegressor,
    explainability_score,
    plots,
)
from xrf_core._solvers.allowance import Choice
from xrf_core._training import Solution

RNG = np.random.default_rng(0)
X = RNG.normal(size=(80, 3))
NUMBERS = X[:, 0] + X[:, 1] + RNG.normal(size=80)
Y = NUMBERS > 0.7
SMALL = {"n_estimators": 3, "max_depth": 2, "random_state": 0}
STEERED = SMALL | {"preferences": [-1, 0, 1]}


def rising(objective, n_trees, rng):
    return np.arange(1, n_trees + 1)


@pytest.mark.parametrize(
    "weights", [[1, 1], [[1, 1, 1]], [2, -1, 1], [0, 0, 0], [1, np.inf, 1], [1, np.nan, 1]], ids=str
)
def test_weights_that_cannot_be_shares_are_refused(weights):
    forest = XRFClassifier(**SMALL).fit(X, Y)
    with pytest.raises(ForestInputError, match="tree_weights needs 3 numbers"):
        forest.reweighted(weights)


def test_a_reweighted_copy_has_shares_and_no_idle_tree_and_leaves_the_original_alone():
    forest = XRFRegressor(**STEERED, solver=rising, alpha=0.5).fit(X, NUMBERS)
    first, _, last = forest.estimators_
    again = forest.reweighted([1, 0, 3])
    assert again.estimators_ == [first, last]
    assert (again.tree_weights_.tolist(), again.alpha_) == ([0.25, 0.75], 0.5)
    np.testing.assert_allclose(again.predict(X), 0.25 * first.predict(X) + 0.75 * last.predict(X))
    assert forest.tree_weights_ == pytest.approx([1 / 6, 2 / 6, 3 / 6])


def test_a_new_weighing_keeps_no_account_of_the_old_one():
    account = {"oob_loss_", "steering_", "weights_history_"}
    genetic = {"solver": "genetic", "n_generations": 1, "population_size": 6}
    forest = XRFRegressor(**STEERED, **genetic, max_loss=5).fit(X, NUMBERS)
    assert not account & vars(forest.reweighted([1, 1, 1])).keys()
    assert account <= vars(forest).keys()
    forest.set_params(solver=rising, alpha=1).fit(X, NUMBERS)
    assert not account & vars(forest).keys()


@pytest.mark.parametrize(
    ("preferences", "y", "weights"),
    [(None, Y, None), ([-1, 0, 1], np.ones(80), None), ([-1, 0, 1], Y, 1.0 * Y)],
    ids=["no wish", "one class", "one class with weight"],
)
def test_with_nothing_to_steer_by_the_forest_says_so_without_a_warning(preferences, y, weights):
    with warnings.catch_warnings(action="error", category=AllowanceWarning):
        forest = XRFClassifier(**SMALL, preferences=preferences).fit(X, y, weights)
    assert (forest.alpha_, forest.oob_loss_) == (0, 0)
    assert forest.steering_.startswith("There is nothing to steer by")


@pytest.mark.parametrize(("progress", "n_warnings"), [(0.24, 1), (0.25, 0)])
def test_a_forest_warns_below_a_quarter_of_the_way(monkeypatch, progress, n_warnings):
    trees = RandomForestClassifier(**SMALL).fit(X, Y).estimators_

    def choose(solver_of, training, max_loss):
        return Choice(Solution(trees, np.ones(3) / 3), 0.5, max_loss / 2, progress, "So far.")

    monkeypatch.setattr("xrf_core._forest.choose_on_held_out_rows", choose)
    with warnings.catch_warnings(record=True, action="always", category=AllowanceWarning) as caught:
        forest = XRFClassifier(**STEERED, solver=rising, max_loss=0.2).fit(X, Y)
    assert [str(one.message) for one in caught] == ["So far."] * n_warnings
    assert (forest.alpha_, forest.oob_loss_, forest.steering_) == (0.5, 0.1, "So far.")


def objective_and_forest(kind, y, row_weights=None, **settings):
    """What the objective gives for the weights that the solver then returns."""
    seen = []

    def solver(objective, n_trees, rng):
        seen.extend(objective(np.array([[0.1, 0.3, 0.6]])))
        return [0.1, 0.3, 0.6]

    forest = kind(**STEERED, solver=solver, alpha=0.5, **settings).fit(X, y, row_weights)
    return seen[0], forest


@pytest.mark.parametrize("performance", [None, "accuracy", "f1", "roc_auc"])
def test_the_objective_is_the_weighted_performance_and_the_stated_similarity(performance):
    weights = np.linspace(1, 4, 80)
    value, forest = objective_and_forest(
        XRFClassifier, Y, weights, performance=performance, similarity="unit_cosine"
    )
    scores = {
        "accuracy": accuracy_score(Y, forest.predict(X), sample_weight=weights),
        "f1": f1_score(Y, forest.predict(X), average="macro", sample_weight=weights),
        "roc_auc": roc_auc_score(Y, forest.predict_proba(X)[:, 1], sample_weight=weights),
    }
    importances = forest.tree_weights_ @ [tree.feature_importances_ for tree in forest.estimators_]
    xs = explainability_score([-1, 0, 1], importances, "unit_cosine")
    assert value == pytest.approx(scores[performance or "accuracy"] + 0.5 * xs)
    assert forest.explainability_score_ == pytest.approx(xs)


def test_the_objective_of_a_regressor_has_r2_also_for_a_target_far_from_0():
    y = NUMBERS + 1000
    value, forest = objective_and_forest(XRFRegressor, y)
    expected = r2_score(y, forest.predict(X)) + 0.5 * forest.explainability_score_
    assert value == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("n_cells", [1, 160])
def test_forests_are_scored_the_same_a_few_at_a_time(monkeypatch, n_cells):
    monkeypatch.setattr("xrf_core._solvers.objective._BLOCK_CELLS", n_cells)
    seen = []

    def solver(objective, n_trees, rng):
        seen.extend(objective(np.eye(n_trees)))
        return np.ones(n_trees)

    forest = XRFRegressor(**STEERED, solver=solver, alpha=0).fit(X, NUMBERS)
    assert seen == pytest.approx([tree.score(X, NUMBERS) for tree in forest.estimators_], abs=1e-5)


def test_a_solver_of_ones_own_draws_by_the_forests_seed():
    def weights(seed):
        forest = XRFClassifier(**STEERED, alpha=1, solver=lambda objective, n_trees, rng: rng.random(n_trees))
        return forest.set_params(random_state=seed).fit(X, Y).tree_weights_.tolist()

    assert weights(1) == weights(1) != weights(2)


def test_the_plot_shows_the_importances_that_a_solver_of_ones_own_was_judged_by():
    before = RandomForestRegressor(**SMALL).fit(X, NUMBERS)
    after = XRFRegressor(**STEERED, solver=rising, alpha=1).fit(X, NUMBERS)
    widths = [bar.get_width() for bar in plots.plot_importances(before, after).axes[0].patches]
    assert sorted(widths) == pytest.approx(
        sorted([*before.feature_importances_, *after.feature_importances_])
    )


def test_a_similarity_of_ones_own_gets_each_forests_shares_and_must_be_finite_for_all():
    def first_share(preferences, shares):
        return shares[0] or np.inf

    assert explainability_score([1, 0], [[1, 3], [4, 4]], first_share) == pytest.approx([0.25, 0.5])
    with pytest.raises(ForestInputError, match="finite number"):
        explainability_score([1, 0], [[1, 3], [0, 0]], first_share)
    with pytest.raises(ForestInputError, match="similarity must be one of"):
        explainability_score([1, 0], [1, 3], "sine")


def test_loading_keeps_the_directions_and_gives_none_to_a_forest_from_before_them():
    forest = XRFRegressor(**SMALL, monotonic_cst=[1, 0, 0])
    assert vars(pickle.loads(pickle.dumps(forest))) == vars(forest)
    forest.fit(X, NUMBERS)
    assert pickle.loads(pickle.dumps(forest)).to_sklearn().monotonic_cst.tolist() == [1, 0, 0]
    del forest.monotonic_cst_
    assert pickle.loads(pickle.dumps(forest)).to_sklearn().monotonic_cst is None


def test_onnx_follows_uneven_weights_and_rows_on_and_beside_a_threshold():
    """Two steps of single precision apart or three, the threshold between two values is one or is none."""
    values = 1 + np.finfo("float32").eps * np.arange(12)
    rows = np.float32(1024 * values[:, None])
    forest = (
        XRFRegressor(3, random_state=0).fit(rows[[0, 2, 5, 8, 11]], [0, 1, 2, 3, 4]).reweighted([1, 2, 5])
    )
    session = optional("onnxruntime").InferenceSession(forest.to_onnx().SerializeToString())
    (predicted,) = session.run(["prediction"], {"X": rows})
    assert predicted.ravel() == pytest.approx(forest.predict(rows), abs=1e-5)
