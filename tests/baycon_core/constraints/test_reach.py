"""How far each column can get, against ranges that are worked out by hand."""

import itertools

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints
from baycon_core._constraints.checked import CheckedConstraints
from baycon_core._constraints.domain import Domain

TABLE = pd.DataFrame(
    {"pay": [10, 15, 20], "debt": [1, 3, 5], "grade": [100, 200, 400], "home": ["own", "rent", "own"]}
)


def checked(table=TABLE, **stated):
    return CheckedConstraints(Constraints(**stated), table, ["grade"], None)


def ends(constraints, column):
    box = constraints.reach(constraints.space, constraints.usual_box)
    i = constraints.space.index(column)
    return box.low[i], box.high[i]


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ({}, (10, 20)),
        ({"ranges": {"pay": (0, 30)}}, (0, 30)),
        ({"ranges": {"pay": (12, 14)}}, (10, 20)),
        ({"allowed": {"pay": [2, 15, 40]}}, (2, 40)),
    ],
)
def test_stated_values_widen_the_training_range_and_never_narrow_it(stated, expected):
    assert ends(checked(**stated), "pay") == expected


@pytest.mark.parametrize(
    ("formula", "values", "ranges", "expected"),
    [
        ("pay - debt", [9, 12, 15], {}, (5 - 1, 19 + 1)),
        ("pay - debt + 50", [59, 62, 65], {}, (55 - 1, 69 + 1)),
        ("pay - debt", [9, 12, 15], {"pay": (0, 30)}, (-5 - 1, 29 + 1)),
        ("pay - debt", [9, 12, 15], {"net": (7, 17)}, (7, 17)),
        ("pay - debt", [9, 12, 15], {"net": (11, 13)}, (9, 15)),
        ("grade - pay", [90, 185, 380], {}, (80 - 1, 390 + 1)),
        ("pay + 7 * (home == 'rent')", [10, 22, 20], {}, (10 - 1, 27 + 1)),
        ("pay * debt", [10, 45, 100], {}, (10, 100)),
    ],
)
def test_a_sum_reaches_a_step_beyond_its_extremes_within_its_stated_range(formula, values, ranges, expected):
    constraints = checked(TABLE.assign(net=values), derived={"net": formula}, ranges=ranges)
    assert ends(constraints, "net") == expected


def test_actions_add_to_a_columns_range_before_a_formula_reads_it():
    actions = {"work": {"effects": {"pay": 5}, "up_to": 4}, "rest": {"effects": {"pay": -1}, "up_to": 3}}
    constraints = checked(TABLE.assign(double=2 * TABLE.pay), actions=actions, derived={"double": "2 * pay"})
    assert ends(constraints, "pay") == (7 - 1, 40 + 1)
    assert ends(constraints, "double") == (12 - 1, 82 + 1)
    assert constraints.usual_box.high[0] == 20


def test_a_box_grows_to_hold_a_row_but_not_its_gaps():
    box = checked(TABLE[["pay", "debt", "grade"]]).usual_box.including(np.array([25, np.nan, 0]))
    assert (box.low[:2].tolist(), box.high[:2].tolist()) == ([10, 1], [25, 5])


def test_the_possible_values_have_the_codes_and_all_that_a_formula_reaches():
    table = TABLE.assign(net=TABLE.pay - TABLE.debt)
    constraints = checked(table, derived={"net": "pay - debt"}, special={"debt": [-9]})
    reachable = constraints.reach(constraints.space, constraints.usual_box)
    debts, _ = constraints.possible_values(1, reachable, most=100)
    nets, are_all = constraints.possible_values(4, reachable, most=100)
    assert set(debts) == {-9, 1, 2, 3, 4, 5}
    assert set(nets) == set(range(4, 21))
    assert are_all


def test_the_ranges_of_actions_leave_out_other_rules_and_derived_ranges():
    constraints = checked(
        TABLE.assign(double=2 * TABLE.pay),
        actions={"work": {"effects": {"pay": 1}, "up_to": 9}},
        derived={"double": "2 * pay"},
        ranges={"pay": (None, 14), "double": (None, 24)},
        rules=["debt <= 1"],
    )
    domain = Domain(constraints, *constraints.space.read_row([10, 1, 100, "own", 20]))
    tries = list(itertools.product([1, 2], range(7)))
    rows = np.tile(domain.x, (len(tries), 1))
    rows[:, [1, -1]] = tries
    in_range = domain.obeys_rules(rows, domain.action_ranges)
    assert in_range.tolist() == [work <= 4 for _, work in tries]
    assert domain.obeys_rules(rows).tolist() == [work <= 2 and debt == 1 for debt, work in tries]
    assert domain.obeys_rules(rows, ()).all()
