"""What `Exact` says that it has proved, and on what that rests."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Constraints, Cost, Exact, Target

GRID = pd.DataFrame(itertools.product(range(10), range(10)), columns=["a", "b"])
YES = Target.label(True)
FROM_SIX = DecisionTreeClassifier().fit(GRID, GRID.a >= 6)
ONLY_SIX = DecisionTreeClassifier().fit(GRID, GRID.a == 6)


def test_an_optimum_names_its_leeway_and_its_further_models():
    proof = Exact(FROM_SIX, GRID, leeway=0.25, must_hold=[FROM_SIX]).explain([1, 1], YES).proof
    assert str(proof) == (
        "Proved: no cheaper change exists with a leeway of 0.25 that also holds under 1 further model."
    )
    assert "each changed number goes on by up to 0.25 of its change" in proof.scope


def test_no_way_is_claimed_only_for_that_leeway():
    explanation = Exact(ONLY_SIX, GRID, leeway=0.25).explain([1, 1], YES)
    verdict, statement = explanation.reason.split(". ")
    assert verdict.endswith(" with a leeway of 0.25")
    assert statement == "Proved: no allowed change reaches the target with that leeway."


def test_a_bound_names_its_leeway():
    explainer = Exact(lambda rows: rows.a >= 6, GRID, leeway=0.25)
    proof = explainer.explain([1, 1], YES, max_model_rows=5).proof
    assert str(proof).startswith("Proved only that no change with a leeway of 0.25 costs less than")


def test_a_plain_scope_holds_the_ranges_and_the_method_and_nothing_else():
    explainer = Exact(FROM_SIX, GRID, cost=Cost(), constraints=Constraints(only=["a"]))
    assert explainer.explain([1, 1], YES).proof.scope == (
        "Allowed rows change any of these features: `a` from 0 to 9 in steps of 1. "
        "Shown by reading the model's trees."
    )


def test_a_scope_names_no_method_where_none_was_needed():
    explainer = Exact(FROM_SIX, GRID, constraints=Constraints(only=[]), openings=False)
    assert explainer.explain([1, 1], YES).proof.scope == "No feature may change."


def scope_with_a_sum(**stated):
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 50, (300, 3)), columns=["rent", "food", "pay"])
    X["costs"] = X.rent + X.food
    model = DecisionTreeClassifier().fit(X, X.pay > 40)
    explainer = Exact(model, X, constraints=Constraints(**stated), max_results=1)
    return explainer.explain([5, 5, 5, 10], YES).proof.scope


@pytest.mark.parametrize(
    ("immutable", "is_named"),
    [([], True), (["rent"], True), (["rent", "food"], True), (["rent", "food", "costs"], False)],
)
def test_an_assumption_is_named_unless_all_its_columns_are_frozen_anyway(immutable, is_named):
    assert ("This assumes that" in scope_with_a_sum(immutable=immutable)) == is_named


def test_an_assumed_rule_is_not_listed_among_the_stated_ones():
    assert "the rules (pay <= 48)" in scope_with_a_sum(rules=["pay <= 48"])


def test_an_assumption_that_itself_freezes_a_column_is_named():
    X = GRID.assign(customer_id=np.arange(100) + 1000)
    model = DecisionTreeClassifier().fit(X.assign(customer_id=0), X.a >= 6)
    assert "`customer_id` is a key" in Exact(model, X).explain([1, 1, 1011], YES).proof.scope


@pytest.mark.filterwarnings("ignore::baycon_core.InputWarning")
def test_nothing_is_proved_if_a_further_model_draws_lots():
    lots = np.random.default_rng(0)
    explainer = Exact(FROM_SIX, GRID, must_hold=[lambda rows: lots.random(len(rows)) < 0.9], random_state=0)
    explanation = explainer.explain([1, 1], YES)
    assert (explanation.proof.kind, explanation.proof.lower_bound) == ("bound", 0)
    assert "Nothing is proved" in explanation.reason


def test_the_rows_that_were_asked_for_an_opening_are_counted():
    def stats(openings):
        limits = Constraints(immutable=["a"])
        explainer = Exact(
            lambda rows: rows.a >= 6, GRID, constraints=limits, openings=openings, random_state=0
        )
        return explainer.explain([1, 1], YES).stats

    without, with_opening = stats(False), stats(True)
    assert with_opening.model_rows > without.model_rows
    assert with_opening.model_calls > without.model_calls
