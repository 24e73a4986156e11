"""The mean of calibrated folds: when it is read, and what its margins promise."""

import copy
import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from baycon_core import Constraints, Cost, Exact, StatedModel, Target
from baycon_core._models.plain.folds import mean_of_folds
from baycon_core._models.plain.structure import Bends, MissingCode, Structure, Unreadable
from baycon_core._objective.margins import _margins_of
from baycon_core._proofs import engine
from baycon_core._proofs.outcome import Limits
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

GRID = pd.DataFrame(itertools.product(range(10), range(10)), columns=["a", "b"])
X = GRID.sample(frac=1, random_state=0)
Y = X.a + X.b + np.random.default_rng(0).normal(0, 2, 100) > 9
YES = Target.label(True)


@pytest.fixture(scope="module")
def model():
    return CalibratedClassifierCV(GradientBoostingClassifier(n_estimators=8, random_state=0), cv=2).fit(X, Y)


def case_of(model, row=(0, 0), target=YES, table=X, must_hold=(), **constraints):
    limits = Constraints(infer=False, **constraints)
    explainer = Exact(model, table, cost=Cost(), constraints=limits, must_hold=must_hold)
    return Case.of(explainer._setup, row, target)


def proved(case):
    return engine.prove(case, Oracle(case), np.inf, Limits(600, 1e9), asks=False)


def least_cost(works, row=(0, 0)):
    return np.abs(GRID[works].to_numpy() - row).sum(axis=1).min() / 9


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize(
    ("inner", "has_folds"),
    [
        (DecisionTreeClassifier(random_state=0), True),
        (GradientBoostingClassifier(n_estimators=3, random_state=0), True),
        (XGBClassifier(n_estimators=3, learning_rate=12), False),  # so sure that float32 rounds to 1
        (LogisticRegression(), False),
        (LinearSVC(), False),
    ],
)
def test_a_calibration_is_read_whatever_its_model_hands_it(inner, has_folds, method):
    model = CalibratedClassifierCV(inner, method=method, cv=2, ensemble=has_folds).fit(X, Y)
    form = Oracle(case_of(model)).form
    read = form.output(form.raw(GRID.to_numpy(float)))
    assert read == pytest.approx(model.predict_proba(GRID), abs=1e-3)


@pytest.mark.parametrize("threshold", [0.3, 0.7])
@pytest.mark.parametrize(("wanted", "row"), [(True, (0, 0)), (False, (9, 9))])
def test_a_stated_threshold_moves_the_edge_for_either_class(model, threshold, wanted, row):
    works = (model.predict_proba(GRID)[:, 1] >= threshold) == wanted
    outcome = proved(case_of(StatedModel(model, threshold=threshold), row, Target.label(wanted)))
    assert (outcome.reason, outcome.lower_bound) == (None, pytest.approx(least_cost(works, row)))


@pytest.mark.parametrize("wanted", [True, False])
def test_no_rounding_of_a_fold_turns_a_certain_answer(model, wanted):
    oracle = Oracle(case_of(model, target=Target.probability(wanted, 0.6)))
    form, noise = oracle.form, 0.05
    form.noise = noise
    margins = _margins_of(form, oracle.goal)
    raw = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    cases = (raw @ margins.weights + margins.offsets).T
    errors = itertools.product([-0.999 * noise, 0.999 * noise], repeat=2)
    met = np.array([form.output(raw + error)[:, int(wanted)] >= 0.6 for error in errors])
    may_be_met, is_sure = margins.slack(cases) >= 0, margins.sure_slack(cases) > 0
    assert may_be_met[met.any(axis=0)].all()
    assert met[:, is_sure].all()
    assert is_sure.mean() > 0.1 and (~may_be_met).mean() > 0.1


@pytest.mark.parametrize("wanted", [True, False])
def test_a_fold_that_is_unknown_or_has_no_leaf_is_not_outvoted(model, wanted):
    margins = Oracle(case_of(model, target=Target.probability(wanted, 0.3))).margins()
    cases = np.array([[50, 50], [np.inf, 50], [np.nan, 50], [50, -np.inf], [-1e30, 50]]).T
    assert margins.may_be_met(cases).tolist() == [True, True, False, False, False]
    assert margins.is_surely_met(cases).tolist() == [True, True, False, False, False]


def test_no_cases_get_no_verdicts():
    isotonic = CalibratedClassifierCV(DecisionTreeClassifier(random_state=0), method="isotonic", cv=2)
    margins = Oracle(case_of(isotonic.fit(X, Y))).margins()
    assert margins.may_be_met(np.empty((2, 0))).shape == (0,)


@pytest.mark.parametrize("is_further", [False, True])
def test_folds_get_a_true_bound_where_an_integer_program_would_be_needed(model, is_further):
    lenient = DecisionTreeClassifier().fit(X, X.a + X.b > 0)
    first, further = (lenient, [model]) if is_further else (model, [])
    outcome = proved(case_of(first, must_hold=further, rules=["a == 9", "b == 9"]))
    assert "fit it with ensemble=False" in outcome.reason
    assert outcome.lower_bound == pytest.approx(least_cost(model.predict(GRID)))


def test_the_enumeration_of_folds_is_not_cut_short_for_a_program_that_cannot_take_over(model, monkeypatch):
    monkeypatch.setattr(engine, "_ENUMERATION_SHARE", 0)
    monkeypatch.setattr(engine, "_MANY_SETS", 0)
    outcome = proved(case_of(model))
    assert (outcome.reason, outcome.lower_bound) == (None, pytest.approx(least_cost(model.predict(GRID))))


def test_the_bins_of_each_fold_are_known_in_a_column_of_very_many_values():
    wide = X * 10**8
    bins = KBinsDiscretizer(5, strategy="uniform", encode="ordinal")
    binned = make_pipeline(bins, DecisionTreeClassifier(random_state=0))
    model = CalibratedClassifierCV(binned, cv=2).fit(wide, X.a >= 6)
    outcome = proved(case_of(model, table=wide))
    assert (outcome.reason, outcome.lower_bound) == (None, pytest.approx(0.6))


@pytest.mark.parametrize("position", [0, 1])
def test_a_fold_whose_calibration_falls_is_refused(model, position):
    turned = copy.deepcopy(model)
    turned.calibrated_classifiers_[position].calibrators[0].a_ *= -1
    assert "falls" in Oracle(case_of(turned)).form


def test_a_fold_whose_calibration_is_flat_is_read(model):
    flat = copy.deepcopy(model)
    flat.calibrated_classifiers_[0].calibrators[0].a_ = 0.0
    assert not isinstance(Oracle(case_of(flat)).form, str)


@pytest.mark.parametrize(
    ("inner", "outer", "reason"),
    [
        (True, False, "it calibrates a mean of calibrated models"),
        (True, True, "it calibrates a mean of calibrated models"),
        (False, True, "fit it with ensemble=False"),
    ],
)
def test_a_calibration_of_a_calibration_is_refused_if_either_has_folds(inner, outer, reason):
    calibrated = CalibratedClassifierCV(DecisionTreeClassifier(random_state=0), cv=2, ensemble=inner)
    twice = CalibratedClassifierCV(calibrated, cv=2, ensemble=outer).fit(X, Y)
    assert reason in Oracle(case_of(twice)).form


def fold(**fields):
    plain = {"inputs": np.asarray, "base": np.zeros(1), "link": "identity", "after": [np.asarray]}
    return Structure(**plain | fields)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"link": "sigmoid"}, "different kinds"),
        ({"divisor": 3}, "different kinds"),
        ({"missing_code": MissingCode(0, 0, False)}, "different kinds"),
        ({"weights": np.ones((2, 1))}, "not trees"),
        ({"base": np.zeros(2)}, "not trees"),
    ],
)
def test_one_fold_of_another_kind_is_enough_for_a_refusal(fields, reason):
    with pytest.raises(Unreadable, match=reason):
        mean_of_folds([fold(), fold(**fields)], X)


def test_the_mean_may_bend_a_number_wherever_any_fold_does():
    bending = Bends(has_bins=True, edges=(1.0,), levels=(2.0,), is_smooth=True, is_wavy=True)
    assert mean_of_folds([fold(), fold(bends=bending), fold()], X).bends == bending


def test_a_mean_does_not_keep_the_tied_votes_of_its_folds():
    assert not mean_of_folds([fold(is_exact=True)] * 2, X).is_exact
