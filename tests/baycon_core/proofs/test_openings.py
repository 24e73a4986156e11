"""For a row with no way out: which release is named, and that its answer meets all else that is asked."""

import itertools

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Constraints, Cost, Exact, Target
from baycon_core._proofs.outcome import Limits
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle
from baycon_core.explainers._exact.openings import best_opening

GRID = pd.DataFrame(itertools.product(range(10), repeat=3), columns=list("abc"))
YES = Target.label(True)
ORIGIN = [0, 0, 0]


def tree(condition, X=GRID):
    return DecisionTreeClassifier(random_state=0).fit(X, X.eval(condition))


def function(condition):
    return lambda rows: rows.eval(condition)


def exact(model, X=GRID, settings=None, **constraints):
    limits = Constraints(infer=False, **constraints)
    return Exact(model, X, cost=Cost(), constraints=limits, random_state=0, **settings or {})


def opening_of(explainer, row=ORIGIN):
    proof = explainer.explain(row, YES).proof
    assert proof.kind == "infeasible"
    return proof.opening


def new_values(opening):
    return {change.feature: change.new for change in opening.changes}


@pytest.mark.parametrize("model", [tree, function])
@pytest.mark.parametrize(
    ("condition", "feature"),
    [("a >= 2 or b >= 5 or c >= 7", "a"), ("a >= 5 or b >= 2 or c >= 7", "b"), ("a >= 7 or c >= 2", "c")],
)
def test_the_cheapest_release_is_named_wherever_its_column_lies(model, condition, feature):
    opening = opening_of(exact(model(condition), only=[]))
    assert (opening.feature, new_values(opening)) == (feature, {feature: 2})
    assert opening.cost == pytest.approx(2 / 9)


@pytest.mark.parametrize(("least", "feature", "n_steps"), [(3, "c", 3), (5, None, 4)])
def test_the_cap_on_changes_competes_with_the_immutable_features(least, feature, n_steps):
    model = tree(f"(a >= 2 and b >= 2) or c >= {least}")
    opening = opening_of(exact(model, immutable=["c"], max_changed=1))
    assert (opening.feature, opening.cost) == (feature, pytest.approx(n_steps / 9))


def test_no_opening_is_looked_for_if_none_is_wanted():
    assert opening_of(exact(tree("a >= 2"), settings={"openings": False}, immutable=["a"])) is None


def test_an_opening_has_the_leeway():
    explainer = exact(tree("a == 2 or a >= 6"), settings={"leeway": 0.5}, only=[])
    assert new_values(opening_of(explainer)) == {"a": 6}


def test_an_opening_takes_a_dearer_way_if_a_rule_forbids_the_cheapest():
    explainer = exact(tree("a >= 2"), immutable=["a"], rules=[function("a != 2")])
    assert new_values(opening_of(explainer)) == {"a": 3}


def test_an_opening_is_no_outlier():
    X = pd.DataFrame({"a": [*range(40), *range(400, 440)]})
    explainer = exact(tree("a > 200", X), X, {"plausibility": "lof"}, only=[])
    assert new_values(opening_of(explainer, [20]))["a"] > 300  # the tree's own line is at 220


def test_an_opening_is_confirmed_by_the_model_as_it_is_now():
    model = tree("a >= 2")
    explainer = exact(model, only=[])
    model.fit(GRID, GRID.a >= 5)
    assert new_values(opening_of(explainer)) == {"a": 5}


def test_an_action_in_an_opening_says_where_it_takes_its_column():
    actions = {"wait": {"effects": {"c": 1}, "up_to": 9}}
    opening = opening_of(exact(tree("a >= 2 and c >= 3"), immutable=["a"], actions=actions))
    assert "`wait` 3 (which takes `c` from 0 to 3)" in str(opening)


def test_the_release_of_a_constant_column_opens_nothing():
    X = GRID.assign(b=0)
    opening = opening_of(exact(tree("c >= 4", X), X, only=[]))
    assert new_values(opening) == {"c": 4}


@pytest.mark.parametrize(("model", "is_found"), [(tree, True), (function, False)])
def test_with_no_time_left_only_a_model_that_is_read_gets_an_opening(model, is_found):
    case = Case.of(exact(model("a >= 5 or b >= 2"), only=[])._setup, ORIGIN, YES)
    opening = best_opening(case, Oracle(case), Limits(0, 1e9))
    assert (opening and new_values(opening)) == ({"b": 2} if is_found else None)
