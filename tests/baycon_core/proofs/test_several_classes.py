"""Proofs for a target that any of several classes meets."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Cost, Exact, Target
from baycon_core._proofs import engine
from baycon_core._proofs.outcome import Limits
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

X = pd.DataFrame({"savings": range(100)})


def classes_from(*starts):
    """Class 0 lies below the first start, class 1 from there to the second, and so on."""
    return DecisionTreeClassifier().fit(X, np.digitize(X.savings, starts))


def proved(explainer, savings, target, cost_to_beat=np.inf, asks=True):
    case = Case.of(explainer._setup, [savings], target)
    return engine.prove(case, Oracle(case), cost_to_beat, Limits(600, 1e9), asks)


@pytest.mark.parametrize("classes", [[0, 3], [3, 0]])
@pytest.mark.parametrize(("savings", "answer"), [(30, 19), (70, 80)])
def test_the_nearest_class_is_read_from_the_trees_wherever_it_is_listed(classes, savings, answer):
    explainer = Exact(classes_from(20, 50, 80), X, cost=Cost())
    outcome = proved(explainer, savings, Target.any_of(classes))
    assert (outcome.row.tolist(), outcome.reason) == ([answer], None)
    assert outcome.lower_bound == pytest.approx(abs(answer - savings) / 99)
    assert outcome.method == "reading the model's trees"


def test_no_class_gives_a_row_that_is_dearer_than_the_known_one():
    explainer = Exact(classes_from(20, 50, 80), X, cost=Cost())
    outcome = proved(explainer, 30, Target.any_of([0, 3]), cost_to_beat=0.05)
    assert (outcome.row, outcome.lower_bound) == (None, 0.05)


@pytest.mark.parametrize("tied", [0, 3])
def test_ties_that_were_skipped_for_one_class_count_for_the_whole_proof(tied, monkeypatch):
    honest = engine._checked_reading

    def skipping(case, oracle, incumbent):
        return replace(honest(case, oracle, incumbent), skipped_ties=oracle.goal.target.wanted == tied)

    monkeypatch.setattr(engine, "_checked_reading", skipping)
    assert proved(Exact(classes_from(20, 50, 80), X), 30, Target.any_of([0, 3])).skipped_ties


def test_an_overshoot_may_end_in_another_of_the_wanted_classes():
    explainer = Exact(classes_from(50, 55), X, cost=Cost(), leeway=0.25)
    assert proved(explainer, 10, Target.any_of([1, 2])).row.tolist() == [50]


def test_a_further_model_may_give_another_of_the_wanted_classes():
    explainer = Exact(classes_from(50, 90), X, cost=Cost(), must_hold=[classes_from(20, 30)])
    assert proved(explainer, 10, Target.label(1)).lower_bound == np.inf
    assert proved(explainer, 10, Target.any_of([1, 2])).row.tolist() == [50]


def test_two_classes_against_two_others_are_left_to_asking_where_they_cannot_be_taken_apart():
    explainer = Exact(classes_from(20, 50, 80), X, cost=Cost(), leeway=0.25)
    target = Target.any_of([2, 3])
    assert "several classes" in proved(explainer, 10, target, asks=False).reason
    assert proved(explainer, 10, target).row.tolist() == [50]
