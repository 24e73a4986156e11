"""What a column is, by its name or by the model's word, unless the user has said otherwise."""

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints, Cost, InputError, column_role
from baycon_core._assumptions.assumption import ModelFacts
from baycon_core._assumptions.completion import complete


def distinct(n_distinct, n_rows):
    return np.arange(n_rows) % n_distinct


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("id", distinct(6, 10), "key"),
        ("id", distinct(5, 10), None),
        ("id", distinct(30, 30) + 0.5, None),
        ("id", [*range(9), np.nan], "key"),
        ("paid", distinct(30, 30), None),
        ("loanId", distinct(6, 10), "key"),
        ("staff_no", distinct(20, 20), "key"),
        ("staff_no", distinct(19, 19), None),
        ("staff_no", distinct(91, 100), "key"),
        ("staff_no", distinct(90, 100), None),
        ("StaffNo", distinct(20, 20), "key"),
        ("memberid", distinct(20, 20), "key"),
        ("zip", distinct(30, 30), "postal code"),
        ("zip", distinct(3, 30) + 0.5, None),
        ("zip", ["N1", "E2"] * 15, None),
        ("gzip", distinct(3, 30), None),
    ],
)
def test_a_role_needs_both_the_name_and_the_values(name, values, role):
    assert column_role(pd.Series(values, name=name)) == role


def moving(column):
    return {"actions": {"wait": {"effects": {column: 1}, "up_to": 3}}}


KEYED = pd.DataFrame({"loan_id": range(30), "age": distinct(7, 30)})


@pytest.mark.parametrize(
    "stated",
    [
        {"protected": ["loan_id"]},
        {"increase_only": ["loan_id"]},
        {"decrease_only": [0]},
        {"only": ["loan_id"]},
        {"steps": {"loan_id": 2}},
        {"max_change": {"loan_id": 2}},
        {"ranges": {"loan_id": (0, 9)}},
        {"allowed": {"loan_id": [1]}},
        {"special": {"loan_id": []}},
        {"labels": {"loan_id": {"name": "the loan"}}},
        {"together": [["loan_id", "age"]]},
        {"derived": {"loan_id": "2 * age"}},
        moving("loan_id"),
        {"infer": False},
    ],
    ids=lambda stated: next(iter(stated)),
)
def test_a_key_that_a_constraint_names_is_not_frozen(stated):
    assert Constraints(**stated).inferred(KEYED).immutable == ()


def test_a_key_with_a_cost_is_not_frozen():
    assert Constraints().inferred(KEYED, cost=Cost({"age": 2})).immutable == ("loan_id",)
    assert Constraints().inferred(KEYED, cost=Cost({"loan_id": 2})).immutable == ()


@pytest.mark.parametrize(
    ("stated", "categorical", "is_assumed"),
    [
        ({}, [], True),
        ({"immutable": ["zip"]}, [], True),
        ({}, ["zip"], False),
        ({"special": {"zip": []}}, [], False),
        (moving("zip"), [], False),
    ],
)
def test_a_postal_code_is_a_guess_only_while_its_type_is_open(stated, categorical, is_assumed):
    table = pd.DataFrame({"zip": distinct(3, 30) + 10115})
    assert bool(Constraints(**stated).check(table, categorical)) is is_assumed


def test_a_postal_code_of_nines_is_a_level_like_any_other():
    table = pd.DataFrame({"zip": [10115, 10117, 10119, 99999] * 5})
    assert Constraints().check(table) == ["`zip` is a postal code, so it is a category."]


def test_a_check_refuses_an_order_without_its_column_and_the_cost_of_no_column():
    with pytest.raises(InputError, match="ordered must map columns"):
        Constraints().check(KEYED, ordered=["age"])
    with pytest.raises(InputError, match="column in weights: 'aeg'"):
        Constraints().check(KEYED, cost=Cost({"aeg": 2}))


TABLE = pd.DataFrame({"grade": distinct(3, 70), "years": distinct(7, 70), "job": ["cook", "clerk"] * 35})


def completed(facts, table=TABLE, **stated):
    return complete(Constraints(**stated), table, (), None, None, ModelFacts(**facts))


@pytest.mark.parametrize(
    ("stated", "categorical"), [({}, ["grade"]), ({"infer": False}, ["grade"]), (moving("grade"), [])]
)
def test_a_models_category_is_one_unless_an_action_moves_it(stated, categorical):
    assert completed({"categorical": ["grade", "elsewhere"]}, **stated).categorical == categorical


@pytest.mark.parametrize(("stated", "immutable"), [({}, ("years",)), ({"increase_only": ["years"]}, ())])
def test_a_models_offset_is_frozen_unless_a_constraint_names_it(stated, immutable):
    found = completed({"offsets": ["years", "elsewhere"]}, **stated)
    assert found.constraints.immutable == immutable


@pytest.mark.parametrize(
    ("known", "stated", "allowed"),
    [
        ([0, 2], {}, {"grade": (0, 2)}),
        ([0, 1, 2], {}, {}),
        ([], {}, {}),
        ([0, 2], {"allowed": {"grade": [1]}}, {"grade": (1,)}),
        ([0, 2], {"allowed": {0: [1]}}, {0: (1,)}),
        ([0, 2], {"together": [["grade", "job"]]}, {}),
        ([0, 2], moving("grade"), {}),
    ],
)
def test_advice_keeps_to_the_levels_that_the_model_knows_unless_others_are_stated(known, stated, allowed):
    facts = {"categorical": ["grade"], "knows_level": {"grade": lambda level: level in known}}
    assert completed(facts, **stated).constraints.allowed == allowed


def test_dummies_of_which_the_model_lacks_a_level_form_no_one_hot_group():
    table = pd.get_dummies(TABLE.job, prefix="job", dtype=int)
    facts = {"categorical": ["job_cook"], "knows_level": {"job_cook": lambda level: level == 0}}
    assert completed(facts, table).constraints.together == (("job_clerk", "job_cook"),)


@pytest.mark.parametrize(
    ("codes", "stated", "special"),
    [
        ({"years": [6, "never"], "elsewhere": [1]}, {}, {"years": (6,)}),
        ({"job": ["cook"]}, {}, {"job": ("cook",)}),
        ({"years": [6]}, {"special": {1: [5]}}, {1: (5,)}),
        ({"years": [6]}, {"derived": {"years": "2 * grade"}}, {}),
        ({"years": [6]}, moving("years"), {"years": (6,)}),
    ],
)
def test_a_models_codes_hold_where_the_column_can_have_them_and_none_are_stated(codes, stated, special):
    assert completed({"special": codes}, **stated).constraints.special == special


def test_no_codes_are_guessed_where_the_model_names_them():
    table = TABLE.replace({"years": {6: 999}})
    assert completed({}, table).constraints.special == {"years": (999,)}
    assert completed({"special": {"years": [5]}}, table).constraints.special == {"years": (5,)}
