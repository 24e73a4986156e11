"""The amounts of actions that a judge finds for a row, and the words for what they move."""

import itertools

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints, Cost, Judge, Target

X = pd.DataFrame(itertools.product(range(40), range(3)), columns=["a", "b"])
YES = Target.label(True)
TWO_WAYS = {"slow": {"effects": {"a": 1}, "up_to": 10}, "fast": {"effects": {"a": 4}, "up_to": 4}}


def judge(actions, cost=None, table=X, **limits):
    constraints = Constraints(actions=actions, infer=False, **limits)
    return Judge(lambda rows: (rows.a >= 1) | (rows.b >= 2), table, constraints=constraints, cost=cost)


@pytest.mark.parametrize(
    ("cost", "limits", "answer", "amounts"),
    [
        (Cost(), {}, [9, 0], [1, 2]),
        (Cost({"fast": 5}), {}, [9, 0], [9, 0]),
        (Cost({"fast": 5}), {}, [13, 0], [9, 1]),  # ten slow ones are the most
        (Cost(per_change=1), {}, [9, 0], [9, 0]),
        (Cost(), {"max_changed": 1}, [9, 0], [9, 0]),
        (Cost(), {"max_changed": 2}, [9, 1], [9, 0]),
        (Cost(), {"max_changed": 2}, [9, 0], [1, 2]),
        (Cost({"slow": 0, "fast": 0}), {}, [0, 2], [0, 0]),
    ],
)
def test_a_row_without_amounts_gets_the_cheapest_allowed_ones(cost, limits, answer, amounts):
    explanation = judge(TWO_WAYS, cost, **limits).explain([0, 0], YES, [answer])
    assert explanation.amounts.to_numpy().tolist() == [amounts]


def test_a_row_that_no_amounts_lead_to_is_not_valid():
    scores = judge({"fast": TWO_WAYS["fast"]}).score([0, 0], YES, [[8, 0], [9, 0], [20, 0]])
    assert scores.valid.sort_index().tolist() == [True, False, False]


def test_stated_amounts_are_kept_and_a_blank_beside_one_is_zero():
    proposals = pd.DataFrame({"a": [8, 8, 8], "b": 0, "slow": [8, np.nan, 7], "fast": np.nan})
    scores = judge(TWO_WAYS, Cost()).score([0, 0], YES, proposals).sort_index()
    assert scores.valid.tolist() == [True, True, False]
    assert scores.cost[:2].tolist() == pytest.approx([8 / 10, 2 / 4])


@pytest.mark.parametrize("sign", [1, -1])
def test_the_least_amount_is_found_where_a_column_rounds_half_a_step(sign):
    actions = {"wait": {"effects": {"a": sign / 4}, "up_to": 20}}
    constraints = Constraints(actions=actions, infer=False)
    rounding = Judge(lambda rows: rows.a != 20, X, constraints=constraints, cost=Cost())
    for end in (20 + sign, 20 + 2 * sign):
        stated = pd.DataFrame({"a": end, "b": 0, "wait": range(1, 21)})
        least = rounding.explain([20, 0], YES, stated).amounts.wait.min()
        assert rounding.explain([20, 0], YES, [[end, 0]]).amounts.wait.tolist() == [least]


@pytest.mark.parametrize(
    ("start", "effect", "end", "moves"),
    [
        (5, 1, 7, ", `c` from 5 to 7"),
        (5, 0.1, 5, ""),
        (np.nan, 1, np.nan, ""),
        (-7, 1, -7, ""),
    ],
)
def test_an_action_names_only_the_columns_that_it_does_move(start, effect, end, moves):
    table = X.assign(c=np.resize([0, 5, 9, -7, np.nan], len(X)))
    actions = {"wait": {"effects": {"a": 1, "c": effect}, "up_to": 5}}
    explanation = judge(actions, table=table, special={"c": [-7]}).explain([0, 0, start], YES, [[2, 0, end]])
    assert explanation.describe() == f"`wait` 2 (which takes `a` from 0 to 2{moves})"
    assert explanation.to_record()["counterfactuals"][0]["actions"] == {"wait": 2}


def test_a_code_stays_as_it_is_between_two_actions():
    table = X.assign(c=np.resize([0, 5, 9, -7], len(X)))
    actions = {name: {"effects": {"a": 1, "c": 1}, "up_to": 1} for name in ("wait", "train")}
    explanation = judge(actions, table=table, special={"c": [-7]}).explain([0, 0, -7], YES, [[2, 0, -7]])
    assert [[move.feature for move in one.moves] for one in explanation.changes()] == [["a"], ["a"]]
