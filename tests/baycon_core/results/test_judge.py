"""The last checks on an answer: `Judge`, and the confirmation by the models themselves."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from baycon_core import BayCon, Constraints, Cost, Exact, Judge, Target

X = pd.DataFrame(itertools.product(range(10), range(10)), columns=["a", "b"]).astype(float)
YES = Target.label(True)


def tree(labels):
    return DecisionTreeClassifier(random_state=0).fit(X, labels)


@pytest.mark.parametrize(
    ("constraints", "wrong"),
    [
        ({}, [5, 1]),
        ({}, [6.5, 1]),
        ({}, [10, 1]),
        ({}, [6, -1]),
        ({"immutable": ["b"]}, [6, 2]),
        ({"increase_only": ["b"]}, [6, 0]),
        ({"steps": {"a": 2}}, [7, 1]),
        ({"allowed": {"a": [6, 8]}}, [7, 1]),
        ({"special": {"a": [7]}}, [7, 1]),
        ({"max_change": {"a": 5}}, [7, 1]),
        ({"max_changed": 1}, [6, 2]),
        ({"rules": ["a + b < 8"]}, [6, 2]),
        ({"rules": [lambda rows: rows.b < 2, lambda rows: rows.a < 9]}, [6, 2]),
    ],
)
def test_the_judge_refuses_a_row_that_breaks_one_thing(constraints, wrong):
    judge = Judge(tree(X.a >= 6), X, constraints=Constraints(**constraints))
    assert judge.score([1, 1], YES, [wrong, [6, 1]]).valid.to_dict() == {1: True, 0: False}


def test_the_judge_says_why_it_refuses_a_row():
    limits = Constraints(increase_only=["b"], rules=["a < 9"], max_changed=1)
    faults = (
        Judge(tree(X.a >= 6), X, constraints=limits)
        .score([1, 1], YES, [[6, 1], [5, 1], [6.5, 1], [1, 0], [6, 2], [9, 1]])
        .fault
    )
    assert faults.sort_index().tolist() == [
        "",
        "the target is missed",
        "a column of whole numbers has a fraction",
        "`b` leaves its allowed values",
        "too many features change",
        "a rule or a derived column's formula is broken",
    ]


def test_a_value_that_the_row_came_with_is_no_fault():
    assert Judge(tree(X.a >= 6), X).score([1, 12.5], YES, [[6, 12.5]]).valid.all()


def test_a_derived_value_that_is_only_nearly_right_is_refused():
    table = X.assign(total=X.a + X.b / 1000 + 1000)
    judge = Judge(
        lambda rows: rows.a >= 6, table, constraints=Constraints(derived={"total": "a + b / 1000 + 1000"})
    )
    proposals = [[6, 1, 1006.001], [7, 1, 1007.002]]
    assert judge.score([1, 1, 1001.001], YES, proposals).valid.tolist() == [True, False]


def test_every_further_model_must_agree():
    further = [DecisionTreeRegressor().fit(X, X.a - 1), DecisionTreeRegressor().fit(X, X.b)]
    judge = Judge(DecisionTreeRegressor().fit(X, X.a), X, must_hold=further)
    scores = judge.score([1, 1], Target.at_least(6), [[6, 6], [7, 5], [7, 6]])
    assert scores.valid.to_dict() == {2: True, 0: False, 1: False}


def test_the_judge_reads_no_model(monkeypatch):
    monkeypatch.setattr("baycon_core._models.black_box.matched_form", lambda *_: pytest.fail("it was read"))
    assert not Judge(tree(X.a >= 6), X).meets([1, 1], YES)


@pytest.mark.parametrize("target", [YES, Target.probability(True, 0.9)])
@pytest.mark.parametrize("refuser", [0, 1])
@pytest.mark.parametrize("kind", [BayCon, Exact])
def test_a_row_that_only_a_form_accepts_gives_way_to_the_next(kind, refuser, target):
    models = [tree(X.a >= 6), tree(X.a >= 6)]
    explainer = kind(models[0], X, must_hold=models[1:], cost=Cost(), plausibility=None, random_state=0)
    models[refuser].fit(X, X.a >= 8)
    result = explainer.explain([1, 1], target)
    assert (result.counterfactuals.a >= 8).all()
    assert kind is BayCon or result.proof.lower_bound == result.scores.cost[0] == pytest.approx(7 / 9)


def test_the_class_that_predict_gives_counts_and_not_the_best_score(monkeypatch):
    """A library may settle a tie otherwise than by the first class."""
    model = tree(X.a >= 6)
    explainer = BayCon(model, X, plausibility=None, random_state=0)
    monkeypatch.setattr(DecisionTreeClassifier, "predict", lambda _, rows: np.asarray(rows.a >= 7))
    assert (explainer.explain([1, 1], YES).counterfactuals.a >= 7).all()


@pytest.mark.parametrize(("n_rows", "ways"), [(200, "200"), (201, "over 200")])
def test_very_many_ways_are_not_all_counted(n_rows, ways):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (50, 25))).add_prefix("x")
    table.iloc[0] = 0
    pairs = list(itertools.combinations(range(25), 2))[:n_rows]
    proposals = [np.isin(range(25), pair).astype(int) for pair in pairs]
    judge = Judge(lambda rows: rows.sum(axis=1) * 1.0, table, constraints=Constraints(infer=False))
    explanation = judge.explain(table[:1], Target.between(2, 3), proposals)
    assert explanation.reason.startswith(f"Found {ways} ways")
    assert len(explanation.counterfactuals) == n_rows
