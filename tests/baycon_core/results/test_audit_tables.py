"""Records, the table of an audit's answers, and its groups, against hand-worked values."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from baycon_core import (
    Constraints,
    Cost,
    Exact,
    InputError,
    Judge,
    RowResult,
    Target,
    audit_answers,
    audit_groups,
)

YES = Target.label(True)
X = pd.DataFrame(
    itertools.product([*range(10), -7, np.nan], [0.1, 0.2, 0.3], "xy"), columns=["a", "b", "kind"]
)
X["twice"] = 2 * X.b
LIMITS = Constraints(special={"a": [-7]}, derived={"twice": "2 * b"}, infer=False)
JUDGE = Judge(lambda rows: (rows.a >= 6) | (rows.b > 0.25) | (rows.kind == "y"), X, constraints=LIMITS)
ROW = {"a": 1, "b": 0.1, "kind": "x", "twice": 0.2}


def explained(*answers, **own):
    row = ROW | own
    return JUDGE.explain(row, YES, [row | answer for answer in answers])


@pytest.mark.parametrize(
    ("own", "answer", "text", "cells"),
    [
        ({}, {"a": 6}, "raise `a` from 1 to 6", {"new:a": 6, "change:a": 5}),
        ({"a": -7}, {"a": 6}, "change `a` from -7 to 6", {"new:a": 6}),
        ({"a": np.nan}, {"a": 6}, "set `a` to 6", {"new:a": 6}),
        ({}, {"kind": "y"}, "change `kind` from 'x' to 'y'", {"new:kind": "y"}),
        (
            {},
            {"b": 0.3, "twice": 0.6},
            "raise `b` from 0.1 to 0.3",
            {"new:b": 0.3, "change:b": 0.2, "then:twice": 0.6},
        ),
    ],
)
def test_a_line_has_a_difference_only_between_two_quantities(own, answer, text, cells):
    line = audit_answers([RowResult("first", explained(answer, **own))]).loc["first"]
    assert (line.changes, line.n_changed) == (text, 1)
    assert line.filter(like=":").to_dict() == cells


def test_a_record_has_no_gap_that_json_cannot_hold_and_a_kept_gap_is_no_change():
    record = explained({"kind": "y"}, a=np.nan).to_record()
    assert json.loads(json.dumps(record, allow_nan=False)) == record
    assert record["values"] == ROW | {"a": None}
    (answer,) = record["counterfactuals"]
    assert (answer["changes"], answer["follows"], answer["actions"]) == ({"kind": "y"}, [], {})
    assert answer["probability"] is None


def test_editing_a_record_does_not_change_the_next_one():
    explanation = explained({"a": 6})
    explanation.to_record()["values"]["a"] = 6
    assert explanation.to_record()["values"] == ROW


def test_a_short_record_has_different_ways_and_none_that_only_adds_to_a_better_one():
    explanation = explained({"a": 6}, {"a": 7}, {"a": 6, "kind": "y"}, {"kind": "y"})
    assert len(explanation.to_record()["counterfactuals"]) == 4
    assert [one["changes"] for one in explanation.to_record(4)["counterfactuals"]] == [
        {"a": 6},
        {"kind": "y"},
    ]
    assert explanation.diverse(4).index.tolist() == [0, 2, 3]


def test_a_derived_column_has_no_shift_and_a_level_has_no_sign():
    judge = Judge(lambda rows: rows.kind == "x", X, constraints=LIMITS)
    row = {"a": 9, "b": 0.1, "kind": "y", "twice": 0.2}
    shifts = judge.explain(row, YES, [{"a": 6, "b": 0.2, "kind": "x", "twice": 0.4}]).shifts
    assert shifts.iloc[0].to_dict() == pytest.approx({"a": -1 / 3, "b": 0.5, "kind": 1, "twice": 0})


def test_a_record_gives_a_one_hot_group_as_its_columns_and_its_step_as_one():
    table = pd.DataFrame({"rent": [1, 0, 0], "own": [0, 1, 0], "a": [1, 2, 3]})
    limits = Constraints(one_hot={"home": ["rent", "own"]}, infer=False)
    explanation = Judge(lambda rows: rows.rent == 0, table, constraints=limits).explain(
        [1, 0, 1], YES, [[0, 0, 1]]
    )
    record = explanation.to_record()
    assert record["values"] == {"rent": 1, "own": 0, "a": 1}
    assert record["counterfactuals"][0]["changes"] == {"rent": 0}
    assert audit_answers([RowResult(0, explanation)])["new:home"].tolist() == ["(none)"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"a": 2}, "Each proposed row misses the target."),
        ({"a": 60}, "Each proposed row breaks a constraint."),
    ],
)
def test_a_line_without_an_answer_has_the_reason(answer, reason):
    line = audit_answers([RowResult(0, explained(answer))]).iloc[0]
    assert (line.status, line.reason) == ("not_found", reason)


def test_only_an_error_that_is_not_the_users_is_given_with_its_type():
    results = [RowResult(0, None, InputError("No such column.")), RowResult(1, None, ValueError("Odd."))]
    answers = audit_answers(results)
    assert answers.reason.tolist() == ["No such column.", "ValueError: Odd."]
    assert answers.status.tolist() == [one.status for one in results] == ["failed", "failed"]


def test_only_a_row_that_needs_advice_has_a_proof_and_only_an_infeasible_one_an_opening():
    table = pd.DataFrame(itertools.product(range(11), repeat=2), columns=["a", "b"])
    model = DecisionTreeClassifier().fit(table, (table.a >= 6) & (table.b >= 6))
    rows = pd.DataFrame({"a": [1, 1, 8], "b": [8, 1, 8]})
    for limits, opening in [({"immutable": ["b"]}, "b"), ({"max_changed": 1}, "the cap on changes")]:
        explainer = Exact(model, table, constraints=Constraints(**limits), cost=Cost(), max_results=1)
        results = list(explainer.explain_stream(rows, YES))
        answers = audit_answers(results).fillna({"proof": "", "opening": ""})
        assert [one.status for one in results] == ["found", "infeasible", "already_met"]
        assert answers.proof.tolist() == ["optimal", "infeasible", ""]
        assert answers.lower_bound[:2].tolist() == [pytest.approx(0.5), np.inf]
        assert answers.opening.tolist() == ["", opening, ""]


def test_a_failed_row_counts_in_no_share():
    counts = {"found": 1, "not_found": 2, "infeasible": 3, "already_met": 4, "failed": 5}
    answers = pd.DataFrame({"status": np.repeat(list(counts), list(counts.values())), "cost": np.nan})
    line = audit_groups(answers).iloc[0]
    assert (line.n_rows, line.n_declined, line.n_explained, line.n_failed) == (15, 6, 6, 5)
    assert (line.share_declined, line.share_with_recourse) == pytest.approx((6 / 10, 1 / 6))


@pytest.mark.parametrize(("n_explained", "is_small"), [(29, True), (30, False)])
def test_a_group_is_small_by_its_explained_rows(n_explained, is_small):
    answers = pd.DataFrame({"status": ["not_found"] * n_explained + ["already_met"] * 9, "cost": np.nan})
    assert audit_groups(answers).small[0] == is_small


@pytest.mark.parametrize(("n", "ends"), [(5, [np.nan, np.nan]), (6, [1, 6])])
def test_a_median_has_an_interval_from_six_values_on(n, ends):
    line = audit_groups(pd.DataFrame({"status": "found", "cost": range(n, 0, -1)})).iloc[0]
    np.testing.assert_equal([line.median_cost_low, line.median_cost_high], ends)


def test_groups_go_by_position_and_rows_without_one_are_a_group():
    answers = pd.DataFrame(
        {
            "status": ["found", "found", "found", "already_met"],
            "cost": [1, 2, 5, np.nan],
            "new:a": [7, np.nan, 9, np.nan],
            "change:a": [3, np.nan, 4, np.nan],
        }
    )
    groups = audit_groups(answers, pd.Series(["m", "f", "m", None], [3, 2, 1, 0], name="sex"))
    assert groups.group.tolist() == ["all", "f", "m", "(missing)"]
    assert groups["n_changing:a"].tolist() == [2, 0, 2, 0]
    np.testing.assert_equal(groups.median_cost.tolist(), [2, 2, 3, np.nan])
    np.testing.assert_equal(groups["median_change:a"].tolist(), [3.5, np.nan, 3.5, np.nan])
    np.testing.assert_equal(groups.share_with_recourse.tolist(), [1, 1, 1, np.nan])
    with pytest.raises(InputError, match="1 group labels for 4 answers"):
        audit_groups(answers, pd.Series(["m"]))
