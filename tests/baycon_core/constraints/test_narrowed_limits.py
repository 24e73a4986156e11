"""A row's own constraints only ever take values away, and from that row alone."""

import itertools

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints, Exact, InputError, Target
from baycon_core._constraints.checked import CheckedConstraints
from baycon_core._constraints.domain import Domain

TABLE = pd.DataFrame(
    itertools.product(range(11), [10, 20, 30, 40], ["own", "rent", "free"]), columns=["n", "grade", "home"]
)
TABLE["double"] = 2 * TABLE.n
ROW = {"n": 5, "grade": 20, "home": "rent", "double": 10}
PROBES = {"n": range(-2, 14), "grade": [10, 20, 30, 40], "home": ["own", "rent", "free"]}


def checked(**stated):
    return CheckedConstraints(Constraints(derived={"double": "2 * n"}, **stated), TABLE, ["grade"], None)


def open_values(constraints, column):
    """The other values that one column of the row may take."""
    space, x = constraints.space.read_row(ROW)
    rows = pd.DataFrame([ROW | {column: value} for value in PROBES[column] if value != ROW[column]])
    is_permitted = Domain(constraints, space, x).permits(space.encode(rows))
    return rows[column][is_permitted].tolist()


@pytest.mark.parametrize(
    ("column", "general", "own", "values"),
    [
        ("n", {"immutable": ["n"]}, {"only": ["n"]}, []),
        ("n", {"increase_only": ["n"]}, {"max_change": {"n": 2}}, [6, 7]),
        ("n", {"decrease_only": ["n"]}, {"max_change": {"n": 2}}, [3, 4]),
        ("n", {"increase_only": ["n"]}, {"decrease_only": ["n"]}, []),
        ("n", {}, {"protected": ["n"]}, []),
        ("n", {"max_change": {"n": 1}}, {}, [4, 6]),
        ("n", {"max_change": {"n": 1}}, {"max_change": {"n": 3}}, [4, 6]),
        ("n", {"max_change": {"n": (1, 4)}}, {"max_change": {"n": "40%"}}, [4, 6, 7]),
        ("n", {"ranges": {"n": (3, 7)}}, {"ranges": {"n": (0, 10)}}, [3, 4, 6, 7]),
        ("n", {}, {"ranges": {"n": (8, 13)}}, [8, 9, 10]),
        ("n", {}, {"ranges": {"n": (-2, 1)}}, [0, 1]),
        ("n", {"ranges": {"n": (3, 7)}}, {"allowed": {"n": [2, 3, 7, 8]}}, [3, 7]),
        ("n", {}, {"ranges": {"n": (3, 7)}, "allowed": {"n": [2, 3, 7, 8]}}, [3, 7]),
        ("n", {"allowed": {"n": [1, 2]}}, {"allowed": {"n": [2, 3]}}, [2]),
        ("n", {"steps": {"n": 2}}, {"allowed": {"n": [3, 4]}}, [4]),
        ("n", {"special": {"n": [3]}}, {"allowed": {"n": [3, 4]}}, [4]),
        ("n", {"rules": ["n >= 4"]}, {"rules": ["n <= 7"]}, [4, 6, 7]),
        ("n", {"ranges": {"double": (8, 14)}}, {"ranges": {"double": (0, 20)}}, [4, 6, 7]),
        ("n", {"ranges": {"double": (8, None)}}, {"ranges": {"double": (None, 14)}}, [4, 6, 7]),
        ("grade", {"ranges": {"grade": (10, 30)}}, {}, [10, 30]),
        ("grade", {"ranges": {"grade": (30, None)}, "allowed": {"grade": [10, 40]}}, {}, [40]),
        ("grade", {"ranges": {"grade": (10, 30)}}, {"ranges": {"grade": (15, 40)}}, [30]),
        ("home", {}, {"allowed": {"home": ["free"]}}, ["free"]),
        ("home", {"allowed": {"home": ["own"]}}, {"allowed": {"home": ["own", "free"]}}, ["own"]),
    ],
)
def test_a_value_must_meet_both_sets_of_limits_and_the_next_row_only_one(column, general, own, values):
    constraints = checked(**general)
    before = open_values(constraints, column)
    narrowed = constraints.narrowed(Constraints(**own))
    assert open_values(narrowed, column) == values
    assert open_values(constraints, column) == before
    assert open_values(constraints.narrowed(Constraints()), column) == before


@pytest.mark.parametrize("general", [{"steps": {"n": 2}}, {"special": {"n": [3]}}])
def test_a_search_is_not_offered_a_listed_value_that_is_a_code_or_off_the_steps(general):
    narrowed = checked(**general).narrowed(Constraints(allowed={"n": [2, 3, 4]}))
    domain = Domain(narrowed, *narrowed.space.read_row(ROW))
    assert domain.axes()[0].tolist() == [2, 4]


def test_a_rows_protected_column_joins_the_others_for_that_row_alone():
    constraints = checked(protected=["grade"])
    narrowed = constraints.narrowed(Constraints(protected=["home"]))
    assert narrowed.limits.protected.tolist() == [False, True, True, False]
    assert constraints.limits.protected.tolist() == [False, True, False, False]


@pytest.mark.parametrize(
    ("general", "own", "is_found"), [(1, 2, False), (2, 1, False), (1, None, False), (2, None, True)]
)
def test_the_lower_cap_on_changes_holds(general, own, is_found):
    def needs_two_changes(rows):
        return (rows.n > 7) & (rows.grade > 20)

    explainer = Exact(needs_two_changes, TABLE[["n", "grade"]], constraints=Constraints(max_changed=general))
    explanation = explainer.explain([5, 20], Target.label(True), constraints=Constraints(max_changed=own))
    assert (explanation.status == "found") is is_found


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"one_hot": {"group": ["n"]}}, "Give one_hot to the explainer"),
        ({"special": {"n": [0]}}, "Give special to the explainer"),
        ({"together": [["n", "grade"]]}, "Give together to the explainer"),
        ({"derived": {"n": "grade"}}, "Give derived to the explainer"),
        ({"actions": {"wait": {"effects": {"n": 1}, "up_to": 2}}}, "Give actions to the explainer"),
        ({"labels": {"n": {"unit": "kg"}}}, "Give labels to the explainer"),
        ({"increase_only": ["double"]}, "'double' is derived"),
        ({"protected": ["double"]}, "'double' is derived"),
        ({"ranges": {"home": (0, 1)}}, "'home' is categorical"),
        ({"allowed": {"home": ["boat"]}}, "Unknown level of 'home': 'boat'"),
        ({"ranges": {"n": (0, 2)}, "rules": ["n >= 3"]}, "Constraints contradict"),
    ],
)
def test_what_one_row_cannot_state_is_refused(own, message):
    with pytest.raises(InputError, match=message):
        checked().narrowed(Constraints(**own))


def test_a_column_that_an_action_moves_may_be_protected_but_not_immutable():
    actions = {"study": {"effects": {"n": 1}, "up_to": 2}}
    checked(actions=actions, protected=["n"])
    with pytest.raises(InputError, match="moved by an action, so immutable cannot hold it"):
        checked(actions=actions, immutable=["n"])


@pytest.mark.parametrize("is_listed", [True, False])
@pytest.mark.parametrize("is_the_rows", [True, False])
def test_a_float32_on_the_end_of_a_range_is_inside_it(is_listed, is_the_rows):
    tenths = np.array([-1004, -1003, 0, 1003, 1004])
    table = pd.DataFrame({"rate": np.float32(tenths / 10)})
    listed = {"allowed": {"rate": tenths / 10}} if is_listed else {}
    in_range = {"ranges": {"rate": (-100.3, 100.3)}}
    general, own = (listed, in_range) if is_the_rows else (listed | in_range, {})
    constraints = CheckedConstraints(Constraints(**general), table, [], None).narrowed(Constraints(**own))
    space, x = constraints.space.read_row([0])
    is_permitted = Domain(constraints, space, x).permits(space.encode(table))
    assert tenths[is_permitted].tolist() == [-1003, 0, 1003]
