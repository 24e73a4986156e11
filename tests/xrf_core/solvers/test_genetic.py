"""The paper's solver, against its published run and its formulas."""

import random

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score, f1_score, r2_score
from sklearn.model_selection import train_test_split

from samples import bundled
from xrf_core import XRFClassifier, explainability_score
from xrf_core._solvers.election import Election
from xrf_core._solvers.genetic import normalize
from xrf_core._training import performance

PUBLISHED = {"n_estimators": 40, "max_depth": 5, "max_samples": 416, "random_state": 42}
PREFERENCES = [0, 0, -1, -1, 1, 1, 0, 0]


def yeast():
    X, y = bundled("yeast")
    keep = y.isin(["CYT", "NUC", "MIT", "ME3"])
    return train_test_split(X[keep], y[keep], test_size=0.2, stratify=y[keep], random_state=42)


def figures(forest, X, y):
    xs = explainability_score(PREFERENCES, forest.feature_importances_, "unit_cosine")
    return forest.score(X, y), f1_score(y, forest.predict(X), average="macro"), xs


def test_the_published_yeast_run():
    X, X_test, y, y_test = yeast()
    plain = XRFClassifier(**PUBLISHED).fit(X, y)
    assert figures(plain, X_test, y_test) == pytest.approx((0.611538, 0.646408, 0.192312), abs=1e-6)
    steered = XRFClassifier(
        **PUBLISHED,
        solver="genetic",
        preferences=PREFERENCES,
        similarity="unit_cosine",
        alpha=3.5,
        n_generations=20,
        mating_probability=0.5,
        mutation_probability=0.7,
    ).fit(X, y)
    # The published row depends on the genetic algorithm's draws.
    accuracy, f1, xs = figures(steered, X_test, y_test)
    assert (accuracy, f1) == pytest.approx((0.626923, 0.670479), abs=0.025)
    assert xs == pytest.approx(0.215649, abs=0.012)


@pytest.mark.parametrize("normalization", ["softmax", "absolute"])
def test_it_reweights_an_ordinary_forest_by_the_papers_formulas(normalization):
    X, X_test, y, _ = yeast()
    state = random.getstate()
    forest = XRFClassifier(
        **PUBLISHED,
        solver="genetic",
        alpha=1,
        preferences=PREFERENCES,
        normalization=normalization,
        n_generations=15,
    ).fit(X, y)
    assert random.getstate() == state
    trees = RandomForestClassifier(**PUBLISHED).fit(X, y).estimators_

    def votes(weights, rows):
        return np.tensordot(weights, [tree.predict_proba(rows.to_numpy()) for tree in trees], 1)

    def objective(weights):
        importances = weights @ [tree.feature_importances_ for tree in trees]
        accuracy = (forest.classes_[votes(weights, X).argmax(axis=1)] == y).mean()
        return accuracy + explainability_score(PREFERENCES, importances)

    np.testing.assert_allclose(forest.predict_proba(X_test), votes(forest.tree_weights_, X_test))
    np.testing.assert_allclose(
        forest.feature_importances_, forest.tree_weights_ @ [tree.feature_importances_ for tree in trees]
    )
    history = [objective(weights) for weights in forest.weights_history_]
    assert np.diff(history).min() >= -1e-9
    assert history[-1] > max(history[0], objective(np.full(40, 1 / 40)))


def test_a_longer_run_contains_the_shorter_one():
    X, y = bundled("iris")
    short, long = (
        XRFClassifier(10, solver="genetic", preferences={2: -1}, n_generations=n, random_state=0).fit(X, y)
        for n in (4, 9)
    )
    np.testing.assert_array_equal(long.weights_history_[4], short.tree_weights_)


def test_normalizations():
    assert normalize(np.array([1.0, -3.0]), "absolute") == pytest.approx([0.25, 0.75])
    assert normalize(np.log([1.0, 3.0]), "softmax") == pytest.approx([0.25, 0.75])


def test_performance_equals_scikit_learns_metrics():
    rng = np.random.default_rng(0)
    outputs, y, weights = rng.random((1, 3, 90)), rng.integers(3, size=90), rng.dirichlet(np.ones(90))
    called = outputs[0].argmax(axis=0)
    assert [performance(outputs, y, weights, name)[0] for name in ("accuracy", "f1", "r2")] == pytest.approx(
        [
            accuracy_score(y, called, sample_weight=weights),
            f1_score(y, called, average="macro", sample_weight=weights),
            r2_score(y, outputs[0, 0], sample_weight=weights),
        ]
    )


def test_counting_only_the_open_rows_gives_the_whole_vote():
    rng = np.random.default_rng(0)
    leanings = rng.dirichlet([0.5] * 3, 2000).T
    outputs = (0.5 * leanings + 0.5 * rng.dirichlet([1] * 3, (12, 2000)).transpose(0, 2, 1)).astype(
        np.float32
    )
    election = Election(outputs)
    for concentration in (100, 5, 0.3):
        weights = rng.dirichlet([concentration] * 12, 30)
        np.testing.assert_array_equal(
            election.winners(weights), np.tensordot(weights, outputs, 1).argmax(axis=1)
        )
