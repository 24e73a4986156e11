"""Rows that are explained together each keep their own target, limits and budget."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Constraints, Cost, Target

YES = Target.label(True)
LINE = pd.DataFrame({"a": range(101)})
SQUARE = pd.DataFrame(itertools.product(range(21), repeat=2), columns=["a", "b"])
THREE_CLASSES = DecisionTreeClassifier().fit(LINE, LINE.a // 40)
SUM = LinearRegression().fit(SQUARE, 2 * SQUARE.a + SQUARE.b)


def explainer_of(model, table, limits=None, **options):
    constraints = Constraints(**{"infer": False, **(limits or {})})
    options = {"cost": Cost(), "plausibility": None, "max_results": 3, **options}
    return BayCon(model, table, constraints=constraints, random_state=0, **options)


def best(explanations):
    return [one.counterfactuals.to_numpy().tolist()[:1] for one in explanations]


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setattr(BayCon, "_searched", lambda *_: pytest.fail("a row got a search of its own"))


@pytest.mark.usefixtures("no_search")
@pytest.mark.parametrize(
    ("model", "starts", "target", "answers"),
    [
        (THREE_CLASSES, [10, 45, 75, 90], Target.other_class(), [40, 39, 80, 79]),
        (THREE_CLASSES, [10, 10], [Target.label(1), Target.label(2)], [40, 80]),
        (LinearRegression().fit(LINE, LINE.a), [10, 50], Target.shift(9.5), [20, 60]),
        (LinearRegression().fit(LINE, LINE.a), [10, 90], Target.reach(50.5), [51, 50]),
    ],
)
def test_each_row_is_held_to_its_own_target(model, starts, target, answers):
    found = explainer_of(model, LINE).explain_many(LINE.iloc[starts], target)
    assert [one.counterfactuals.a[0] for one in found] == answers


def test_only_the_declined_rows_of_a_block_are_taken_to_the_aim():
    model = LogisticRegression(C=1e-3).fit(LINE, LINE.a > 50)
    least = LINE.a[model.predict_proba(LINE)[:, 1] >= 0.8].min()
    found = explainer_of(model, LINE).explain_many([[52], [10], [53], [20]], Target.label(True, aim=0.8))
    assert least > 53
    assert best(found) == [[], [[least]], [], [[least]]]


@pytest.mark.parametrize("step", [1, -1])
def test_a_row_that_breaks_an_assumed_rule_does_not_free_the_others_from_it(step):
    table = pd.DataFrame({"has_loan": [0, 1] * 100, "rate": np.arange(200) % 20.0})
    table.loc[table.has_loan == 0, "rate"] = np.nan
    model = DecisionTreeClassifier(random_state=0).fit(
        table.fillna({"rate": 5}).assign(rate=5), table.has_loan
    )
    explainer = explainer_of(model, table, {"infer": True}, categorical=["has_loan"])
    odd, usual = {"has_loan": 0, "rate": 5.0}, {"has_loan": 0, "rate": np.nan}
    found = explainer.explain_many([odd, usual][::step], Target.label(1))[::step]
    assert explainer.assumptions
    assert found[0].describe() == "change `has_loan` from 0 to 1"
    assert len(found[1].counterfactuals)
    assert found[1].counterfactuals.rate.notna().all()


@pytest.mark.parametrize("budget", [3, 10])
def test_a_row_has_no_more_candidates_than_its_budget(budget):
    explainer = explainer_of(THREE_CLASSES, LINE, max_results=30)
    rows, target = [[0], [5]], Target.label(1)
    assert min(one.stats.model_rows for one in explainer.explain_many(rows, target)) > budget
    for one in explainer.explain_many(rows, target, max_model_rows=budget):
        assert len(one.candidates) == one.stats.model_rows <= budget


@pytest.mark.usefixtures("no_search")
@pytest.mark.parametrize(
    ("limits", "answers"),
    [
        ({}, [[15, 0], [15, 0], [10, 10]]),
        ({"max_change": {"a": 10}}, [[10, 10], [15, 0], [10, 10]]),
        ({"ranges": {"a": (0, 8)}}, [[8, 14], [12, 6], [8, 14]]),
        ({"allowed": {"a": [5]}}, [[5, 20], [12, 6], [5, 20]]),
        (
            {"special": {"a": [15]}, "ranges": {"a": (0, 20)}, "immutable": ["b"]},
            [[16, 0], [16, 0], [10, 10]],
        ),
    ],
)
def test_each_row_moves_within_its_own_limits(limits, answers):
    explainer = explainer_of(SUM, SQUARE, limits, cost=Cost({"b": 2}))
    found = explainer.explain_many([[0, 0], [12, 0], [3, 10]], Target.at_least(29.5))
    assert best(found) == [[answer] for answer in answers]


def test_a_direction_freezes_only_the_row_that_has_a_code():
    table = pd.concat([SQUARE, SQUARE[:21].assign(a=-7)])
    model = DecisionTreeClassifier().fit(table, (table.a >= 5) | (table.b >= 18))
    explainer = explainer_of(
        model, table, {"special": {"a": [-7]}, "increase_only": ["a"]}, cost=Cost({"b": 9})
    )
    found = explainer.explain_many([[-7, 0], [2, 0], [-7, 1]], YES)
    assert best(found) == [[[-7, 18]], [[5, 0]], [[-7, 18]]]


def test_a_rule_that_refuses_one_rows_cheapest_way_sends_it_another_way():
    model = DecisionTreeClassifier().fit(SQUARE, (SQUARE.a >= 10) | (SQUARE.b >= 19))
    explainer = explainer_of(model, SQUARE, {"rules": ["a <= b + 5"]}, cost=Cost(per_change=1))
    found = explainer.explain_many([[5, 0], [5, 8], [5, 1]], YES)
    assert best(found) == [[[5, 19]], [[10, 8]], [[5, 19]]]


@pytest.mark.usefixtures("no_search")
def test_each_row_is_priced_from_its_own_values():
    found = explainer_of(THREE_CLASSES, LINE).explain_many([[10], [30]], Target.label(1))
    assert [one.scores.cost[0] for one in found] == pytest.approx([0.3, 0.1])


@pytest.mark.usefixtures("no_search")
def test_a_cap_on_the_results_keeps_a_dearer_way_for_variety():
    model = DecisionTreeClassifier().fit(SQUARE, (SQUARE.a >= 8) | (SQUARE.b >= 20))
    for one in explainer_of(model, SQUARE, max_results=4).explain_many([[0, 0], [1, 0]], YES):
        assert one.counterfactuals.to_numpy().tolist()[:2] == [[8, 0], [9, 0]]
        assert one.counterfactuals.b.tolist() == [0, 0, 0, 20]
        assert one.reason == "Found 2 ways to get class True."


@pytest.mark.usefixtures("no_search")
def test_answers_keep_their_places_across_blocks_and_past_a_bad_row(monkeypatch):
    monkeypatch.setattr("baycon_core.explainers._tuned._CELLS_A_BLOCK", 4)
    rows = [[0, 0], ["much", 0], [0, 2], [0, 4], [0, 6], [0, 8]]
    results = list(explainer_of(SUM, SQUARE).explain_stream(rows, Target.at_least(19.5)))
    assert results.pop(1).status == "failed"
    assert best(one.explanation for one in results) == [[[10 - b // 2, b]] for b in (0, 2, 4, 6, 8)]


def test_the_numbers_reported_are_the_models_own():
    model = LogisticRegression(C=1e-3).fit(LINE, LINE.a > 50)
    explainer = explainer_of(model, LINE)
    model.intercept_ += 0.01  # what was read of it is now a little out of date
    for one in explainer.explain_many([[10], [20]], Target.probability(True, 0.6)):
        assert one.scores.probability.tolist() == pytest.approx(
            model.predict_proba(one.counterfactuals)[:, 1]
        )


@pytest.mark.parametrize("tree_search", [True, False])
def test_the_predictions_reported_are_the_models_own(tree_search):
    model = LinearRegression().fit(LINE, LINE.a)
    explainer = explainer_of(model, LINE, tree_search=tree_search)
    model.intercept_ += 0.25
    explanation = explainer.explain([10], Target.at_least(49.5))
    assert explanation.prediction == pytest.approx(10.25)
    assert explanation.scores.prediction.tolist() == pytest.approx(model.predict(explanation.counterfactuals))


def test_the_model_itself_says_that_a_row_needs_no_advice():
    model = LinearRegression().fit(LINE, LINE.a)
    explainer = explainer_of(model, LINE)
    model.intercept_ += 20
    found = explainer.explain_many([[40], [10]], Target.at_least(49.5))
    assert [one.status for one in found] == ["already_met", "found"]


def test_a_shift_counts_from_the_models_own_prediction():
    model = LinearRegression().fit(LINE, LINE.a)
    explainer = explainer_of(model, LINE)
    model.fit(LINE, LINE.a / 2 + 12)
    explanation = explainer.explain([10], Target.shift(9.9))
    assert explanation.target.low == pytest.approx(17 + 9.9)
    assert (explanation.counterfactuals.a >= 30).all()


def test_without_the_tree_search_no_row_takes_the_walk(monkeypatch):
    monkeypatch.setattr("baycon_core.explainers._tuned.walker.Walker", lambda *_: pytest.fail("it walked"))
    explanation = explainer_of(THREE_CLASSES, LINE, tree_search=False).explain([10], Target.label(1))
    assert best([explanation]) == [[[40]]]
