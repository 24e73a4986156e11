"""What a rule in text says of rows on its edge, with gaps, or with rounding in them."""

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints, InputError, Judge, LinearRule, Target

GAP = np.nan


def verdicts(text, dtype=None, **columns):
    (rule,) = Constraints(rules=[text]).parsed_rules()
    return rule(pd.DataFrame(columns, dtype=dtype)).tolist()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("form", ["a {} 0.1", "a {} 0.7", "a / b {} 0.1", "a * b {} 0.7"])
@pytest.mark.parametrize(
    ("sign", "expected"),
    [
        ("<", [True, False, False]),
        ("<=", [True, True, False]),
        ("==", [False, True, False]),
        ("!=", [True, False, True]),
        (">=", [False, True, True]),
        (">", [False, False, True]),
    ],
)
def test_a_value_that_is_written_as_the_bound_is_on_it(sign, expected, form, dtype):
    bound = float(form.split()[-1])  # as a float32, 0.1 lies above itself, and 0.7 below
    assert verdicts(form.format(sign), dtype, a=[bound - 1e-6, bound, bound + 1e-6], b=1) == expected


def test_the_next_float32_after_the_bound_is_beyond_it():
    assert verdicts("a <= 1", "float32", a=[1, 1 + 2**-23]) == [True, False]


def test_a_gap_breaks_no_ratio_but_a_division_by_zero_can():
    columns = {"a": [GAP, 1, 0, 1, -1], "b": [1, GAP, 0, 0, 0]}
    assert verdicts("a / b <= 2", **columns) == [True, True, False, False, True]
    assert verdicts("2 >= a / b", **columns) == [True, True, False, False, True]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a is missing", [True, False]),
        ("a is not missing", [False, True]),
        ("not a is missing", [False, True]),
        ("not a is not missing", [True, False]),
    ],
)
@pytest.mark.parametrize("values", [[GAP, 0], [None, "own"]])
def test_a_rule_can_ask_for_a_gap_in_numbers_and_levels(text, expected, values):
    assert verdicts(text, a=values) == expected
    Constraints(rules=[text]).check(pd.DataFrame({"a": values}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a is b", "whether a column is missing"),
        ("a + b is missing", "whether a column is missing"),
        ("a < 1 or c / b < 1", "Unknown column in rule .*'c'"),
        ("1 < a / c", "Unknown column in rule .*'c'"),
        ("a / home < 1", "computes with 'home'"),
        ("a / 0 < 1", "divi"),
    ],
)
def test_a_rule_that_means_nothing_is_refused(text, message):
    table = pd.DataFrame({"a": [1, 2], "b": [3, 5], "home": ["own", "rent"]})
    with pytest.raises(InputError, match=message):
        Constraints(rules=[text]).check(table)


@pytest.mark.parametrize(("text", "sides"), [("a == 2", [-1, 0, 1]), ("a < 2", [0, 1, 1])])
def test_only_an_equality_can_be_missed_on_two_sides(text, sides):
    rows = pd.DataFrame({"a": [1, 2 - 1e-15, 3]})
    assert LinearRule.parse(text).sides(rows).tolist() == sides


@pytest.mark.parametrize(
    ("in_table", "typed"), [("dur\u00e9e", "dure\u0301e"), ("dure\u0301e", "dur\u00e9e")]
)
def test_a_name_may_be_typed_in_another_unicode_form(in_table, typed):
    table = pd.DataFrame({in_table: range(10)})
    limits = Constraints(rules=[f"{typed} <= 7"], increase_only=[typed])
    judge = Judge(lambda rows: rows[in_table] != 5, table, constraints=limits)
    scores = judge.score({typed: 5}, Target.label(True), [[4], [7], [8]])
    assert scores.valid.sort_index().tolist() == [False, True, False]


def test_the_amount_of_an_action_has_a_limit_and_infer_is_a_truth_value():
    Constraints(actions={"save": {"effects": {"a": 1}, "up_to": 1_000_000}})
    with pytest.raises(InputError, match="up_to of action 'save'"):
        Constraints(actions={"save": {"effects": {"a": 1}, "up_to": 1_000_001}})
    with pytest.raises(InputError, match="infer must be True or False"):
        Constraints(infer="no")
