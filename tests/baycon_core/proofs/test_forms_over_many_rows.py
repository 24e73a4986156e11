"""What a form says of many rows at once: its extremes in a box, and its gains over mixes of two rows."""

import itertools
import math

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer, FunctionTransformer, OneHotEncoder

from baycon_core import Constraints, Exact, Target
from baycon_core._models.plain.network import ACTIVATIONS, Network
from baycon_core._models.plain.shapley import MOST_REFERENCES, add_gains, going_above
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

GRID = pd.DataFrame(itertools.product(range(6), range(6)), columns=["a", "b"])


def oracle_of(X, model, *further, target=None, **settings):
    explainer = Exact(model, X, must_hold=further, constraints=Constraints(infer=False), **settings)
    return Oracle(Case.of(explainer._setup, X[:1], target or Target.at_least(2)))


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_the_bounds_of_one_layer_are_its_outputs_at_the_worst_and_the_best_corner(activation):
    rng = np.random.default_rng(0)
    network = Network(((rng.normal(size=(3, 2)), rng.normal(size=2)),), activation)
    low, high = np.array([-2.0, -1, 0.5]), np.array([-0.5, 2, 1])
    outputs = network(np.array(list(itertools.product(*zip(low, high, strict=True)))))
    np.testing.assert_allclose(network.between(low, high), [outputs.min(axis=0), outputs.max(axis=0)])


def behind(step):
    return make_pipeline(step, LinearRegression()).fit(GRID, GRID.a + GRID.b)


def test_the_bends_of_several_models_are_both_sides_of_each_jump():
    oracle = oracle_of(GRID, behind(Binarizer(threshold=3)), behind(Binarizer(threshold=1)), behind(None))
    assert oracle.margins().form.bends_of(0).tolist() == [1, np.nextafter(1, 9), 3, np.nextafter(3, 9)]


def test_the_bends_of_a_curve_are_its_knots_and_a_straight_line_has_none():
    curved = oracle_of(GRID / 10, behind(None), behind(FunctionTransformer(np.cos)))
    assert curved.margins().form.bends_of(0).tolist() == [0, 0.1, 0.2, 0.3, 0.4, 0.5]
    assert oracle_of(GRID, behind(None)).margins().form.bends_of(0).size == 0


def test_each_level_is_a_bend_although_one_model_ignores_the_column():
    ignoring = behind(OneHotEncoder())
    ignoring[-1].coef_[:6] = 0
    oracle = oracle_of(GRID, ignoring, behind(OneHotEncoder()), categorical=["a", "b"])
    assert oracle.margins().form.bends_of(0).tolist() == [0, 1, 2, 3, 4, 5]


def test_the_margins_of_rows_are_their_distances_from_each_end_of_the_target_under_each_model():
    models = [LinearRegression().fit(GRID, GRID[name]) for name in "ab"]
    margins = oracle_of(GRID, *models, target=Target.between(2, 3)).margins()
    np.testing.assert_allclose(margins.of(np.array([[1.0, 5.0]]))[:, 0], [2, -1, -2, 3], atol=1e-6)


def shapley_values(score, x, references, player_of):
    """The mean, over all orders of the players, of what each adds when it takes the references' values."""
    n_players = player_of.max() + 1
    values = np.zeros(n_players)
    for order in itertools.permutations(range(n_players)):
        scores = [
            score(np.where(np.isin(player_of, order[:n]), references, x)).sum() for n in range(n_players + 1)
        ]
        values[list(order)] += np.diff(scores)
    return values / math.factorial(n_players)


@pytest.mark.parametrize("player_of", [[0, 1, 2, 3], [0, 1, 0, 2]], ids=["apart", "grouped"])
@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(3, random_state=0),
        lightgbm.LGBMClassifier(n_estimators=3, min_child_samples=3, verbose=-1),
    ],
    ids=["forest", "a tree a class"],
)
def test_the_gains_of_trees_are_the_shapley_values_by_their_definition(model, player_of):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 5, (150, 4)), columns=list("abcd")).astype(float)
    y = (X.a * X.b + X.c + X.d) % 3
    X.loc[::7, "a"] = np.nan
    oracle = oracle_of(X, model.fit(X, y.astype(int)), target=Target.label(1), categorical=["d"])
    form, rows, player_of = oracle.form, X.to_numpy(), np.array(player_of)
    weights, references = np.array([1.0, -2, 0.5]), np.array(rows[-MOST_REFERENCES:], order="C")
    above = going_above(form.trees, references)
    for x in rows[:2]:
        gains = np.zeros(player_of.max() + 1)
        add_gains(form.trees, weights, x.copy(), above, len(references), player_of, gains)
        expected = shapley_values(lambda mixes: form.raw(mixes) @ weights, x, references, player_of)
        np.testing.assert_allclose(gains / form.divisor, expected, atol=1e-9)
