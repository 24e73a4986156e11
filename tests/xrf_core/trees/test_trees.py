"""The steered tree grower, against scikit-learn's trees and against brute force."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from xrf_core._trees.bins import Bins
from xrf_core._trees.settings import TreeSettings
from xrf_core._trees.tree import Bag, grow_tree


def table(seed, n_classes, n_rows=400, gaps=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4)).astype(np.float32)
    X[:, 3] = X[:, 3].round()
    y = X @ [1, -0.7, 0.5, 0.6] + rng.normal(size=n_rows)
    if n_classes:
        y = np.argsort(np.argsort(y)) * n_classes // n_rows
    X[rng.random(X.shape) < gaps] = np.nan
    return X, y, rng.integers(1, 30, size=(3, n_rows)) * (rng.random((3, n_rows)) < 0.8)


def grown(X, y, bag_counts, n_classes, factors=(1, 1, 1, 1), max_features=4, **limits):
    bags = [Bag(np.flatnonzero(counts), counts[counts > 0], np.array(factors)) for counts in bag_counts]
    settings = TreeSettings(n_classes, max_features, **limits)
    trees = [grow_tree(Bins(X), y, bag, settings, np.random.default_rng(0)) for bag in bags]
    return [tree.estimator(max_features, {}) for tree in trees]


@pytest.mark.parametrize("n_classes", [0, 2, 3, 20])
@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize(
    "limits",
    [
        {"max_depth": 3},
        {"min_samples_leaf": 25, "min_samples_split": 50},
        {"min_samples_split": 90},
        {"max_leaf_nodes": 7},
    ],
    ids=str,
)
def test_without_steering_it_grows_scikit_learns_trees(n_classes, gaps, limits):
    X, y, bags = table(1, n_classes, gaps=gaps)
    kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    for tree, counts in zip(grown(X, y, bags, n_classes, **limits), bags, strict=True):
        reference, rows = kind(**limits, random_state=0).fit(X, y, counts), X[counts > 0]
        np.testing.assert_allclose(tree.tree_.predict(rows), reference.tree_.predict(rows), atol=1e-9)
        assert (tree.get_depth(), tree.get_n_leaves()) == (reference.get_depth(), reference.get_n_leaves())
        np.testing.assert_allclose(np.sort(tree.tree_.impurity), np.sort(reference.tree_.impurity), atol=1e-9)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize("seed", range(6))
def test_a_split_has_the_highest_gain_times_its_factor(n_classes, seed):
    X, y, bags = table(seed, n_classes)
    factors = np.random.default_rng(seed).permutation([0, 0.1, 0.4, 1])
    kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    stumps = [kind(max_depth=1).fit(X[:, [feature]], y, bags[0]).tree_ for feature in range(4)]
    best = np.argmax(factors * [stump.compute_feature_importances(False)[0] for stump in stumps])
    tree = grown(X, y, bags[:1], n_classes, factors, max_depth=1)[0].tree_
    assert (tree.feature[0], tree.threshold[0]) == (best, pytest.approx(stumps[best].threshold[0]))


@pytest.mark.parametrize("n_rows", [300, 5000])
def test_a_full_tree_fits_its_bag_and_never_uses_a_hidden_feature(n_rows):
    X, y, bags = table(0, 3, n_rows, gaps=0.01)
    X[:, 2] = 7  # a node that draws only this must go on to the others
    for tree, counts in zip(grown(X, y, bags, 3, (1, 0.001, 1, 0), max_features=1), bags, strict=True):
        assert set(tree.tree_.feature) == {-2, 0, 1}
        assert tree.score(X[counts > 0], y[counts > 0]) > 0.99


def test_a_common_value_is_told_from_its_neighbours_among_thousands():
    X = np.random.default_rng(0).normal(size=(6000, 1)).astype(np.float32)
    X[:500] = 0
    y = (X[:, 0] == 0).astype(int)
    assert grown(X, y, np.ones((1, 6000), int), 2, (1,), 1, max_depth=2)[0].score(X, y) == 1
