"""A forest with preferences and nothing else set; its export; and a similarity or solver of one's own."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from optional import optional
from xrf_core import AllowanceWarning, ForestInputError, XRFClassifier, XRFRegressor, explainability_score
from xrf_core._preferences import explainability_gradient
from xrf_core._solvers.allowance import Step, guarded_scores, most_steered, noise

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(9000, 5)).round(2), columns=["signal", "twin", "weak", "noise", "other"])
X["twin"] = (X.signal + RNG.normal(0, 0.1, len(X))).round(2)
Y = X.signal + 0.5 * X.weak + RNG.normal(0, 0.7, len(X)) > 1.3
TRAIN, TEST = slice(1500), slice(1500, None)


def scores(forest):
    predicted, probability = forest.predict(X[TEST]), forest.predict_proba(X[TEST])[:, 1]
    y = Y[TEST]
    return np.array([accuracy_score(y, predicted), roc_auc_score(y, probability), f1_score(y, predicted)])


def test_the_guarded_measures_are_scikit_learns():
    forest = RandomForestClassifier(9, random_state=0).fit(X[TRAIN], Y[TRAIN])
    outputs = forest.predict_proba(X[TEST]).T
    assert guarded_scores(outputs, Y[TEST].to_numpy(int), np.ones(7500), None) == pytest.approx(
        scores(forest)
    )


@pytest.mark.parametrize(
    ("solver", "avoided"), [("gradient", ["signal", "twin", "weak"]), ("genetic", ["signal", "twin"])]
)
def test_a_ruinous_wish_leaves_a_safe_forest_and_one_sentence(solver, avoided):
    wishes = dict.fromkeys(avoided, -1)
    with pytest.warns(AllowanceWarning, match="Within max_loss=0.02 the forest gets .*0.05") as caught:
        forest = XRFClassifier(60, preferences=wishes, solver=solver, random_state=0).fit(X[TRAIN], Y[TRAIN])
    assert [str(one.message) for one in caught] == [forest.steering_]
    plain = RandomForestClassifier(60, random_state=0).fit(X[TRAIN], Y[TRAIN])
    assert (scores(plain) - scores(forest)).max() < 0.035


def test_a_wish_that_costs_nothing_is_met_without_a_warning():
    with warnings.catch_warnings(action="error"):
        forest = XRFClassifier(60, preferences={"signal": -1}, random_state=0).fit(X[TRAIN], Y[TRAIN])
    assert forest.feature_importances_[0] < 0.05


@pytest.mark.parametrize("kind", ["text", "truth", "number"])
def test_onnx_follows_the_forest_on_gaps_levels_and_ties(kind):
    onnxruntime = optional("onnxruntime")
    rows = X[:600].mask(RNG.random((600, 5)) < 0.2).assign(home=RNG.choice(["own", "rent", None], 600))
    y = {"text": np.where(Y, "yes", "no"), "truth": Y.to_numpy(), "number": X.signal.to_numpy()}[kind]
    wishes = None if kind == "truth" else {"twin": -1}
    forest = (XRFRegressor if kind == "number" else XRFClassifier)(
        6, preferences=wishes, alpha=0.1, random_state=0
    )
    forest.fit(rows[:300], y[:300])
    session = onnxruntime.InferenceSession(forest.to_onnx().SerializeToString())
    first, *probabilities = session.run(None, {"X": np.asarray(forest.encode(rows), np.float32)})
    if kind == "number":
        assert first.ravel() == pytest.approx(forest.predict(rows), abs=1e-5)
    else:
        assert first.tolist() == forest.predict(rows).tolist()
        assert probabilities[0] == pytest.approx(forest.predict_proba(rows), abs=1e-6)


def test_a_similarity_of_ones_own_has_the_value_and_slope_of_its_built_in_twin():
    def cosine(preferences, importances):
        return preferences @ importances / np.linalg.norm(preferences) / np.linalg.norm(importances)

    wishes, importances = np.array([1.0, -1, 0]), np.array([0.2, 0.5, 0.4])
    assert explainability_score(wishes, importances, cosine) == pytest.approx(-0.3 / (2 * 0.45) ** 0.5)
    slopes = [explainability_gradient(wishes, importances, one) for one in (cosine, "cosine")]
    assert slopes[0] == pytest.approx(slopes[1], abs=1e-4)


def test_a_solver_of_ones_own_gets_the_papers_objective():
    seen = []

    def first_tree(objective, n_trees, rng):
        seen.append(objective(np.eye(n_trees)[:1])[0])
        return 3 * np.eye(n_trees)[0]

    settings = {"preferences": {"signal": -1}, "alpha": 2, "random_state": 0}
    forest = XRFClassifier(5, solver=first_tree, **settings).fit(X[TRAIN], Y[TRAIN])
    assert seen == [pytest.approx(forest.score(X[TRAIN], Y[TRAIN]) + 2 * forest.explainability_score_)]
    with pytest.raises(ForestInputError, match="The solver's result needs 5 numbers"):
        XRFClassifier(5, solver=lambda *given: [1], **settings).fit(X[TRAIN], Y[TRAIN])


def test_a_reweighted_copy_does_not_claim_the_originals_estimate():
    X = np.random.default_rng(0).normal(size=(200, 3))
    forest = XRFClassifier(8, preferences=[-1, 0, 0], random_state=0).fit(X, X[:, 0] + X[:, 1] > 0)
    assert not hasattr(forest.reweighted(np.ones(len(forest.estimators_))), "oob_loss_")
    assert forest.oob_loss_ <= 0.02


def test_a_trial_forest_is_not_weighed_on_the_rows_that_judge_it():
    """Grown in full, trees know their own rows. On coin flips they would then seem all but perfect."""
    performances = []

    def even(objective, n_trees, rng):
        return np.ones(n_trees)

    def spying(outputs, y, weights, metric):
        performances.append(guarded_scores(outputs, y, weights, metric))
        return performances[-1]

    coins = np.random.default_rng(1).random(300) < 0.5
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setattr("xrf_core._solvers.choosing.guarded_scores", spying)
        XRFClassifier(20, preferences={"noise": -1}, solver=even, random_state=0).fit(X[:300], coins)
    assert np.max(performances) < 0.75


def test_a_similarity_that_gives_no_number_is_refused():
    with pytest.raises(ForestInputError, match="finite number"):
        XRFClassifier(5, preferences={"signal": -1}, similarity=lambda *given: np.nan).fit(X[:100], Y[:100])


def test_the_most_steered_forest_is_within_the_allowance_and_has_not_collapsed():
    steps = [
        Step(0.1, 0.3, 0.02, False),
        Step(0.2, 0.2, 0.01, False),
        Step(1, 0.6, 0.021, False),
        Step(2, 0.9, 0, True),
    ]
    assert most_steered(steps, 0.1, 0.02).alpha == 0.1
    assert most_steered(steps, 0.1, 0.005).alpha == 0
    assert most_steered(steps, 0.4, 0.02).alpha == 0


def test_the_margin_for_noise_grows_with_the_difference_and_for_few_rows():
    def margin(n_rows, shift):
        unsteered = np.resize([-1.0, 1.0], (1, n_rows))
        return noise(unsteered + shift, unsteered, np.ones(n_rows))

    assert margin(2500, 0) == 0
    assert margin(2500, 0.5) == pytest.approx(0.7 * 0.25 / 50)
    assert margin(500, 0.5) == pytest.approx(0.7 * 0.25 / 500**0.5 * 2)
