"""Networks over amounts in cents, which have too many steps for a brute force. Linear programs stand in."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from baycon_core import Constraints, Cost, Exact, Target


def least_cost(model, X, x, at_most):
    """Where the same units are on, the network is linear. The variables are shares up and down."""
    scaler, network = model[0], model[1]
    spans = np.ptp(X.to_numpy(), axis=0)
    start = (x - scaler.mean_) / scaler.scale_ @ network.coefs_[0] + network.intercepts_[0]
    slopes = network.coefs_[0].T * spans / scaler.scale_
    slopes = np.hstack([slopes, -slopes])
    room = np.append((X.max() - x) / spans, (x - X.min()) / spans)
    costs = []
    for is_on in map(np.array, itertools.product([False, True], repeat=len(start))):
        signs, weights = np.where(is_on, -1, 1), is_on * network.coefs_[1][:, 0]
        left = np.vstack([signs[:, None] * slopes, weights @ slopes])
        right = np.append(-signs * start, at_most - weights @ start - network.intercepts_[1][0])
        solved = linprog(np.ones(len(room)), left, right, bounds=[(0, most) for most in room])
        costs += [solved.fun] if solved.success else []
    return min(costs)


@pytest.mark.parametrize("seed", [6, 11, 19, 21])
def test_the_optimum_is_that_of_the_linear_programs(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.lognormal([2, 3, 5, 6, 8, 9, 10, 11], 1.2, (300, 8)).round(2))
    y = np.tanh(StandardScaler().fit_transform(X) @ rng.normal(size=(8, 3))).sum(axis=1)
    with warnings.catch_warnings(action="ignore"):
        network = MLPRegressor(hidden_layer_sizes=[6], solver="lbfgs", max_iter=20, random_state=seed)
        model = make_pipeline(StandardScaler(), network).fit(X, y)
    x, at_most = X.to_numpy()[model.predict(X).argmax()], np.quantile(model.predict(X), 0.1)
    explainer = Exact(model, X, cost=Cost(), constraints=Constraints(infer=False), random_state=0)
    proof = explainer.explain(x, Target.at_most(at_most)).proof
    assert proof.kind == "optimal"
    assert proof.lower_bound == pytest.approx(least_cost(model, X, x, at_most), abs=1e-4)


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        ("a <= 3 * b", {"a": 2_700_003, "b": 900_001}),
        ("a < 3 * b", {"a": 2_700_003, "b": 900_002}),
        ("a == 4 * b", {"a": 2_700_004, "b": 675_001}),
    ],
)
def test_a_rule_holds_to_the_unit_among_millions(rule, advice):
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 4_000_000, (50, 2)), columns=["a", "b"])
    model = LinearRegression().fit(X, X.a)
    explainer = Exact(model, X, cost=Cost(), constraints=Constraints(rules=[rule], infer=False))
    explanation = explainer.explain({"a": 0, "b": 0}, Target.at_least(2_700_002.5))
    assert (explanation.proof.kind, explanation.counterfactuals.iloc[0].to_dict()) == ("optimal", advice)
