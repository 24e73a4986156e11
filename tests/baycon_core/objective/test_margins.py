"""The margins must stay true however a model rounds, within its form's noise."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.linear_model import LinearRegression, LogisticRegression

from baycon_core import Exact, Target
from baycon_core._objective.margins import _margins_of
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

X = pd.DataFrame(itertools.product(range(10), range(10)), columns=["a", "b"])
NOISE = 0.05


def noisy(model, target, link_noise=0.0):
    setup = Exact(model, X)._setup
    oracle = Oracle(Case.of(setup, [0, 0], target))
    oracle.form.noise, oracle.form.link_noise = NOISE, link_noise
    return oracle.form, oracle.goal


@pytest.mark.parametrize(
    ("n_classes", "target"),
    [
        (0, Target.at_least(0.5)),
        (0, Target.at_most(-0.5)),
        (0, Target.between(0.2, 0.7)),
        *itertools.product((2, 3), [Target.label(1), Target.other_class(), Target.probability(1, 0.6)]),
    ],
)
def test_no_rounding_turns_a_certain_answer(n_classes, target):
    model = (
        LogisticRegression().fit(X, X.a * n_classes // 10) if n_classes else LinearRegression().fit(X, X.a)
    )
    form, goal = noisy(model, target)
    margins = _margins_of(form, goal)
    raw = np.random.default_rng(0).uniform(-1, 1, (5000, form.n_outputs))
    slack = margins.slack((raw @ margins.weights + margins.offsets).T)
    errors = itertools.product([-0.999 * NOISE, 0.999 * NOISE], repeat=form.n_outputs)
    met = np.array([goal.met(goal.black_box.reply(form.output(raw + error))) for error in errors])
    assert (slack[met.any(axis=0)] >= 0).all()
    assert met[:, slack > margins.rounding_tolerance].all()
    assert (slack < 0).mean() > 0.2 and (
        slack > margins.rounding_tolerance
    ).mean() > 0.02  # they do say something


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_rounding_of_a_probability_widens_the_doubt_both_ways(n_classes):
    model = LogisticRegression().fit(X, X.a * n_classes // 10)
    margins = _margins_of(*noisy(model, Target.probability(1, 0.6), link_noise=0.01))
    in_a_lead = NOISE * (n_classes - 1)
    assert -margins.offsets[0] == pytest.approx(logit(0.59) - in_a_lead)
    assert margins.rounding_tolerance - margins.offsets[0] == pytest.approx(logit(0.61) + in_a_lead)


def test_classes_whose_probabilities_round_alike_are_in_doubt():
    model = LogisticRegression().fit(X, X.a * 3 // 10)
    margins = _margins_of(*noisy(model, Target.label(1), link_noise=0.01))
    assert (margins.offsets >= 2 * NOISE + 0.03).all()  # a lead of 0.03 parts two thirds by 0.01


def test_every_model_must_be_sure_and_any_may_refuse():
    models = [LinearRegression().fit(X, X[name]) for name in X]
    setup = Exact(models[0], X, must_hold=models[1:])._setup
    margins = Oracle(Case.of(setup, [0, 0], Target.at_least(5))).margins()
    cases = np.array([[1, 1], [1, 0], [0, 1], [1, -1e-9], [-1e-9, 1]]).T
    assert margins.may_be_met(cases).tolist() == [True, True, True, False, False]
    assert margins.is_surely_met(cases).tolist() == [True, False, False, False, False]
