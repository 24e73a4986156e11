"""The paper's surrogate: a random forest that guesses F, and the expected improvement that follows."""

import numpy as np
from scipy.special import ndtr
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._search.search import Search

_SURROGATE_DEPTH = 16  # on mostly zero inputs, unbounded trees grow as long, slow chains


def expected_gains(
    search: Search, candidates: Array, n_trees: int, xi: float, rng: np.random.Generator
) -> Array:
    """Fit the surrogate to all known scores, and give each candidate's expected improvement."""
    score = search.score()
    known = _surrogate_input(search, search.rows)
    unknown = _surrogate_input(search, candidates)
    guesses = _forest_guesses(known, score, unknown, n_trees, seed=int(rng.integers(2**32)))
    return expected_improvement(guesses.mean(axis=0), guesses.std(axis=0), score.max(), xi)


def expected_improvement(mean: Array, deviation: Array, best: float, xi: float) -> Array:
    lead = mean - best - xi
    z = lead / np.maximum(deviation, 1e-12)
    return np.asarray(lead * ndtr(z) + deviation * np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi))


def _forest_guesses(X: Array, y: Array, unknown: Array, n_trees: int, seed: int) -> Array:
    """Trees × unknown rows, from a random forest.

    It is scikit-learn's forest without the checks around each tree, which take longer than growing it.
    """
    tree, guesses = DecisionTreeRegressor(max_features=1 / 3, max_depth=_SURROGATE_DEPTH), []
    X = np.asfortranarray(X)  # a tree reads one feature at a time
    tree.random_state = draws = np.random.RandomState(seed)
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for tree_seed in draws.randint(2**31 - 1, size=n_trees):
            draws.seed(tree_seed)
            bag = np.bincount(draws.randint(len(X), size=len(X)), minlength=len(X))
            draws.seed(tree_seed)
            guesses.append(tree.fit(X, y, bag, check_input=False).tree_.predict(unknown)[:, 0])
    return np.array(guesses)


def _surrogate_input(search: Search, rows: Array) -> Array:
    """Equation 7: the difference in each feature, the number of changes and the Gower distance."""
    distances = search.distance.terms(rows, search.x)
    differences = np.where(
        search.space.categorical, rows - search.x, np.where(rows < search.x, -1, 1) * distances
    )
    n_changed = changed(rows, search.x).sum(axis=1)
    return np.column_stack([differences, n_changed, distances.mean(axis=1)]).astype(np.float32)
