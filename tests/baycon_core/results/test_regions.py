"""The region around a given answer, and its words, against hand-worked values."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Constraints, InputError, Judge, NearestExample, Target

YES = Target.label(True)
LINE = pd.DataFrame({"a": range(20)})
SQUARE = pd.DataFrame(itertools.product(range(20), repeat=2), columns=["a", "b"])
KINDS = pd.DataFrame(itertools.product(range(20), range(12)), columns=["a", "kind"])


def read(works, table):
    """A tree that has learnt the condition by heart."""
    return DecisionTreeClassifier(random_state=0).fit(table, table.eval(works))


def asked(works, table):
    """The condition as a function, which cannot be read."""
    return lambda rows: rows.eval(works)


either_model = pytest.mark.parametrize("make", [read, asked])


def explained(model, table, row, answers, leeway=0, **limits):
    """An explainer, and an explanation that has just these answers."""
    categorical = ["kind"] if "kind" in table else []
    settings = {"categorical": categorical, "constraints": Constraints(infer=False, **limits)}
    explanation = Judge(model, table, **settings).explain(row, YES, answers)
    return NearestExample(model, table, leeway=leeway, **settings), explanation


def region_of(make, works, table, row, answer, **limits):
    explainer, explanation = explained(make(works, table), table, row, [answer], **limits)
    return explainer.region(explanation)


@either_model
@pytest.mark.parametrize(
    ("works", "start", "answer", "ends", "limits", "text"),
    [
        ("5 <= a <= 12", 2, 7, (5, 12), {"a": 12}, "works from 5 to 12, but going past 12 breaks it"),
        ("5 <= a <= 12", 18, 7, (5, 12), {"a": 5}, "works from 5 to 12, but going past 5 breaks it"),
        ("5 <= a <= 18", 2, 7, (5, 18), {"a": 18}, "works from 5 to 18, but going past 18 breaks it"),
        ("a >= 3", 2, 7, (3, 19), {}, "works from 3 to 19"),
        ("a <= 17", 18, 7, (0, 17), {}, "works from 0 to 17"),
        ("a >= 3 and a != 5 and a != 11", 2, 7, (6, 10), {"a": 10}, "works from 6 to 10, but going past 10"),
        ("a == 7", 2, 7, (7, 7), {"a": 7}, "going further breaks it"),
        ("a == 19", 2, 19, (19, 19), {}, "no allowed value beside it works"),
    ],
)
def test_one_numbers_region_is_the_unbroken_stretch_around_the_answer(
    make, works, start, answer, ends, limits, text
):
    region = region_of(make, works, LINE, [start], [answer])
    assert (region, region.limits, region.proved) == ({"a": ends}, limits, True)
    assert str(region).startswith(text)


@either_model
@pytest.mark.parametrize(("start", "answer", "ends"), [(8, 10, (9, 19)), (8, 6, (0, 7))])
def test_a_number_stays_on_the_answers_side_of_the_row(make, start, answer, ends):
    region = region_of(make, "b >= 19", SQUARE, [start, 0], [answer, 19])
    assert region == {"a": ends, "b": (19, 19)}


@either_model
@pytest.mark.parametrize("start", [-7, 99, np.nan])
def test_from_a_code_or_a_gap_the_region_reaches_both_ways(make, start):
    table = pd.DataFrame({"a": [*range(20), -7, 99, np.nan]})
    region = region_of(make, "5 <= a <= 12", table, [start], [7], special={"a": [-7, 99]})
    assert (region, region.limits) == ({"a": (5, 12)}, {"a": 12})


@either_model
@pytest.mark.parametrize(
    ("works", "rule", "ends"),
    [
        ("a >= 5", "a <= 10", (5, 10)),
        ("5 <= a <= 15", "a <= 10", (5, 10)),
        ("5 <= a <= 12", "a <= 10 or a >= 14", (5, 10)),
        ("a >= 3", "a >= 6", (6, 19)),
        ("a >= 5 and a != 12", "a <= 10 or a >= 14", (5, 19)),
    ],
)
def test_a_range_ends_where_a_rule_does_and_that_is_no_limit_of_the_model(make, works, rule, ends):
    region = region_of(make, works, LINE, [2], [7], rules=[rule])
    assert (region, region.limits) == ({"a": ends}, {})


@either_model
def test_a_range_does_not_end_at_a_special_code(make):
    works = "5 <= a <= 12 and b >= 19"
    region = region_of(make, works, SQUARE, [2, 0], [7, 19], special={"a": [13]}, ranges={"a": (0, 19)})
    assert region == {"a": (5, 12), "b": (19, 19)}


@either_model
@pytest.mark.parametrize("start", [1, 19])
def test_a_range_ends_on_the_stated_steps(make, start):
    region = region_of(make, "3 <= a <= 13", LINE, [start], [10], steps={"a": 5})
    assert region == {"a": (5, 10)}


@either_model
@pytest.mark.parametrize(("most", "leeway", "end"), [(16, 0, 8), (10, 0, 5), (12, 0.5, 6), (16, 0.5, 8)])
def test_two_numbers_share_the_room(make, most, leeway, end):
    works = f"a >= 4 and b >= 4 and a + b <= {most}"
    region = region_of(make, works, SQUARE, [0, 0], [4, 4], leeway=leeway)
    assert (region, region.limits) == ({"a": (4, end), "b": (4, end)}, {"a": end, "b": end})


@either_model
def test_a_rule_between_two_numbers_cuts_neither_range_and_is_mentioned(make):
    region = region_of(make, "1 <= a <= b", SQUARE, [0, 0], [1, 1], rules=["a <= b"])
    assert str(region) == (
        "works with `a` from 1 to 19 and `b` from 1 to 19, in any combination that the rules allow"
    )


@pytest.mark.parametrize(
    ("works", "answer", "text"),
    [
        ("a == 19 and b == 19", [19, 19], ""),
        ("a >= 9 and b == 19", [9, 19], "works with pay from 9 to 19 EUR and `b` at 19, in any combination"),
        (
            "a == 9 and b == 19",
            [9, 19],
            "works with pay at 9 EUR and `b` at 19, in any combination; going past 9 with pay can break it",
        ),
    ],
)
def test_several_numbers_are_worded_with_their_labels(works, answer, text):
    labels = {"a": {"name": "pay", "unit": "EUR"}}
    assert str(region_of(asked, works, SQUARE, [0, 0], answer, labels=labels)) == text


@either_model
@pytest.mark.parametrize(
    ("limits", "levels", "text"),
    [
        ({}, [1, 2, 3], "also works: 1, 2"),
        ({"rules": [lambda rows: rows.kind != 2]}, [1, 3], "also works: 1"),
        ({"allowed": {"kind": [3, 4]}}, [3], ""),
    ],
)
def test_only_allowed_levels_are_said_to_work_too(make, limits, levels, text):
    region = region_of(make, "1 <= kind <= 3", KINDS, [0, 0], [0, 3], **limits)
    assert (region, str(region)) == ({"kind": levels}, text)


@pytest.mark.parametrize(("last", "ending"), [(9, ", 9"), (10, ", 9 and 1 more")])
def test_only_eight_further_levels_are_spelt_out(last, ending):
    region = region_of(asked, f"1 <= kind <= {last}", KINDS, [0, 0], [0, 1])
    assert str(region) == "also works: 2, 3, 4, 5, 6, 7, 8" + ending


@either_model
def test_a_level_is_listed_if_it_is_new_and_works_all_over_the_numbers_range(make):
    works = "5 <= a <= 15 and (kind <= 2 or (kind == 3 and a <= 10))"
    region = region_of(make, works, KINDS, [0, 0], [5, 1])
    assert json.loads(json.dumps(region.to_record())) == {
        "ranges": {"a": [5, 15]},
        "levels": {"kind": [1, 2]},
        "limits": {"a": 15},
        "proved": True,
        "text": "works with `a` from 5 to 15 and `kind` at 1 or 2, in any combination; "
        "going past 15 with `a` can break it",
    }
    assert region.working_values is None


def test_working_values_are_those_of_the_chosen_answer_if_it_changes_one_feature():
    model = asked("a >= 5 or 1 <= kind <= 2", KINDS)
    explainer, explanation = explained(model, KINDS, [0, 0], [[5, 0], [0, 1], [5, 1]])
    numbers = explainer.working_values(explanation, 0)
    levels = explainer.working_values(explanation, 1)
    assert (numbers, numbers.is_range, numbers.sampled) == ([5, 19], True, False)
    assert (levels, levels.is_range) == ([1, 2], False)
    with pytest.raises(InputError, match="changes 2 features"):
        explainer.working_values(explanation, 2)
    with pytest.raises(IndexError, match="no position 3 among 3 counterfactuals"):
        explainer.region(explanation, 3)


WIDE = pd.DataFrame({"a": [0, 1, 49, 50, 100_000]})


@pytest.mark.parametrize("start", [0, 100_000])
def test_a_sampled_range_still_ends_at_the_very_edge_and_says_that_it_was_sampled(start):
    region = region_of(asked, "50 <= a <= 70_000", WIDE, [start], [30_000])
    assert region == {"a": (50, 70_000)}
    assert str(region).startswith("worked at all sampled values from 50 to 70000")
    assert region.working_values.sampled
    assert not region.to_record()["proved"]


def test_a_sample_finds_a_narrow_hole_near_the_answer_under_a_long_tail():
    region = region_of(asked, "a >= 50 and not 60 <= a <= 75", WIDE, [0], [50])
    assert region == {"a": (50, 59)}


@pytest.mark.parametrize(("budget", "proved"), [(2, None), (60, False), (100, True)])
def test_a_region_keeps_to_its_budget_by_sampling_or_is_none(budget, proved):
    counts = []

    def works(rows):
        counts.append(len(rows))
        return rows.a >= 1

    explainer, explanation = explained(works, pd.DataFrame({"a": range(100)}), [0], [[50]])
    counts.clear()
    region = explainer.region(explanation, max_model_rows=budget)
    assert sum(counts) <= budget
    assert (None if region is None else region.proved) is proved


def test_working_values_are_none_where_the_budget_allows_no_region():
    explainer, explanation = explained(asked("a >= 3", LINE), LINE, [0], [[3]])
    assert explainer.working_values(explanation, max_model_rows=2) is None


def test_a_model_that_is_read_needs_no_budget():
    explainer, explanation = explained(read("a >= 50", WIDE), WIDE, [0], [[50]])
    region = explainer.region(explanation, max_model_rows=2)
    assert (region, region.proved) == ({"a": (50, 100_000)}, True)


@pytest.mark.parametrize("formula", ["(a - 700) * (a - 700)", lambda rows: (rows.a - 700) ** 2])
def test_a_derived_column_that_dips_inside_the_range_ends_it(formula):
    table = pd.DataFrame({"a": range(1000)}).eval("bend = (a - 700) ** 2")
    works = "a >= 100 and bend >= 25"
    region = region_of(read, works, table, [0, 700**2], [100, 600**2], derived={"bend": formula})
    assert (region, region.proved) == ({"a": (100, 695)}, True)


def test_a_column_that_is_derived_from_a_derived_one_moves_too():
    table = pd.DataFrame({"a": range(1000)}).assign(gross=lambda t: t.a + 1, yearly=lambda t: 12 * t.gross)
    model = LinearRegression().fit(table.assign(a=0, gross=0), table.yearly)
    limits = Constraints(derived={"gross": "a + 1", "yearly": "12 * gross"}, infer=False)
    target = Target.between(119, 6001)
    explanation = Judge(model, table, constraints=limits).explain([0, 1, 12], target, [[9, 10, 120]])
    assert NearestExample(model, table, constraints=limits).region(explanation) == {"a": (9, 499)}


def test_a_difference_is_checked_at_every_corner():
    table = pd.DataFrame(itertools.product(range(45), repeat=2), columns=["a", "b"])
    table = table.assign(lead=table.a - table.b)
    works = "a >= 20 and b >= 20 and lead <= 15"
    region = region_of(read, works, table, [0, 0, 0], [20, 20, 0], derived={"lead": "a - b"})
    assert (region, region.proved) == ({"a": (20, 35), "b": (20, 44)}, True)


@pytest.mark.parametrize(
    ("rule", "last"), [("a <= 90000", 60_000), ("a <= 60001", 60_000), ("a <= 50000", 50_000)]
)
def test_a_long_range_finds_its_end_beside_a_rule(rule, last):
    table = pd.DataFrame({"a": [0, 49, 50, 60_000, 60_001, 100_000]})
    region = region_of(read, "50 <= a <= 60_000", table, [0], [50], rules=[rule])
    assert (region, region.proved) == ({"a": (50, last)}, True)
