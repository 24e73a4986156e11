"""Bounds of an additive model whose worst value lies inside a box, and not at its ends."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from baycon_core import Constraints, Judge, NearestExample, Target
from baycon_core._search.box_bounds import BoxBounds
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

X = pd.DataFrame(itertools.product(range(0, 1001, 25), range(3)), columns=["a", "b"])
X.loc[0, "a"] = 1  # so that `a` moves in steps of 1
STATED = Constraints(infer=False)


def bent(values, head=None):
    """A model that is straight but for a knot at a = 500."""
    splines = SplineTransformer(n_knots=3, degree=1)
    return make_pipeline(splines, head or LinearRegression()).fit(X, values)


VALLEY = (X.a - 500).abs() + 1000 * X.b


@pytest.mark.parametrize(("sign", "target"), [(1, Target.at_least(2004.5)), (-1, Target.at_most(-2004.5))])
def test_a_region_ends_before_a_single_knot_that_misses_the_target(sign, target):
    model = bent(sign * VALLEY)
    explanation = Judge(model, X, constraints=STATED).explain([0, 0], target, [[100, 2]])
    region = NearestExample(model, X, constraints=STATED).region(explanation)
    assert (region, region.proved) == ({"a": (1, 495), "b": (2, 2)}, True)


def valley_network():
    """Its one unit peaks at the knot, and counts against the output."""
    model = bent(VALLEY / 1000, MLPRegressor(hidden_layer_sizes=1, solver="lbfgs", tol=1e9))
    model[-1].coefs_ = [np.eye(6)[:, [1]], -np.ones((1, 1))]
    model[-1].intercepts_ = [np.ones(1), np.zeros(1)]
    return model


@pytest.mark.parametrize("target", [Target.at_least(5), Target.at_most(-5)])
@pytest.mark.parametrize("has_network", [False, True])
def test_the_bound_of_a_box_by_itself_holds_at_its_knot(has_network, target):
    model = valley_network() if has_network else bent(VALLEY / 1000)
    case = Case.of(NearestExample(model, X, constraints=STATED)._setup, [0, 1], target)
    margins = Oracle(case).margins()
    for first, last in [(499, 501), (0, 1000), (300, 500), (500, 700), (600, 700)]:
        rows = np.array([[a, 1.0] for a in range(first, last + 1)])
        bound, _ = BoxBounds(margins, case.x, [0]).least(rows[:1], rows[-1:])
        assert bound.item() == pytest.approx(margins.of(rows).min())
