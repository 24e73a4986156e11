"""Which rows an answer's overshoot covers, shown by models that fail in one small hole."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Constraints, Cost, Explainer, InputError, Judge, Target
from baycon_core._search.case import Case
from baycon_core._search.leeway import Leeway, overshot
from baycon_core._search.oracle import Oracle

YES = Target.label(True)
LINE = pd.DataFrame({"a": range(100)})
SQUARE = pd.DataFrame(itertools.product(range(30), repeat=2), columns=["a", "b"])


class Proposing(Explainer):
    """It tries the coded rows that it is given, and no others."""

    def search(self, search, rng):
        search.ask(np.array(self.proposals, float))


def tree(works, table):
    return DecisionTreeClassifier(random_state=0).fit(table, table.eval(works))


def verdicts(works, table, row, answer, amounts=(), categorical=None, **limits):
    """Whether the answer bears a leeway of a quarter: for a judge, a search that reads, and one that asks."""
    settings = {"constraints": Constraints(infer=False, **limits), "categorical": categorical, "leeway": 0.25}
    model = tree(works, table)
    holds = [Judge(model, table, **settings).score(row, YES, [answer]).valid[0]]
    for one in (model, lambda rows: rows.eval(works)):
        explainer = Proposing(one, table, **settings)
        explainer.proposals = [[*row, *amounts] if amounts else answer]
        holds.append(explainer.explain(row, YES).status == "found")
    return holds


@pytest.mark.parametrize(
    ("start", "answer", "limits", "hole", "holds"),
    [
        (10, 50, {}, 49, True),
        (10, 50, {}, 51, False),
        (10, 50, {}, 60, False),
        (10, 50, {}, 61, True),
        (10, 49, {}, 58, False),  # it ends on 58.75
        (10, 49, {}, 59, True),
        (90, 50, {}, 40, False),
        (90, 50, {}, 39, True),
        (90, 51, {}, 42, False),  # it ends on 41.25
        (90, 51, {}, 41, True),
        (10, 50, {"ranges": {"a": (0, 54)}}, 54, False),
        (10, 50, {"ranges": {"a": (0, 54)}}, 55, True),
        (90, 50, {"ranges": {"a": (46, 99)}}, 46, False),
        (90, 50, {"ranges": {"a": (46, 99)}}, 45, True),
        (10, 50, {"steps": {"a": 5}}, 55, False),
        (10, 50, {"steps": {"a": 5}}, 56, True),
        (10, 50, {"special": {"a": [55]}, "ranges": {"a": (0, 99)}}, 55, True),
        (10, 50, {"rules": ["a <= 52"]}, 57, False),
        (0, 50, {"special": {"a": [0]}}, 51, True),
    ],
)
def test_an_overshoot_covers_the_allowed_values_up_to_its_share(start, answer, limits, hole, holds):
    works = f"20 <= a <= 80 and a != {hole}"
    assert verdicts(works, LINE, [start], [answer], **limits) == [holds] * 3


def test_a_level_does_not_overshoot():
    assert verdicts("a == 8", LINE[:12], [0], [8], categorical=["a"]) == [True] * 3


@pytest.mark.parametrize(
    ("hole", "holds"), [((20, 16), False), ((16, 20), False), ((17, 19), False), ((21, 20), True)]
)
def test_each_number_may_overshoot_by_itself(hole, holds):
    works = f"a >= 16 and b >= 16 and not (a == {hole[0]} and b == {hole[1]})"
    assert verdicts(works, SQUARE, [0, 0], [16, 16]) == [holds] * 3


@pytest.mark.parametrize(("hole", "holds"), [(54, False), (55, True), (60, True)])
def test_an_action_overshoots_only_while_its_column_stays_in_range(hole, holds):
    limits = {"actions": {"wait": {"effects": {"a": 1}, "up_to": 80}}, "ranges": {"a": (0, 54)}}
    assert verdicts(f"a >= 50 and a != {hole}", LINE, [10], [50], amounts=[40], **limits) == [holds] * 3


def test_one_answers_hole_counts_only_against_those_that_reach_it():
    model = tree("a >= 8 and not (a == 18 and b == 0)", SQUARE)
    proposals = [[16, 0], [19, 0], [14, 0], [15, 0], [16, 1]]
    valid = Judge(model, SQUARE, leeway=0.25).score([0, 0], YES, proposals).valid
    assert valid.sort_index().tolist() == [False, True, True, False, True]


def test_a_row_that_needs_no_change_has_any_leeway():
    assert Judge(tree("a == 50", LINE), LINE, leeway=1).score([50], YES, [[50]]).valid.all()


def test_the_next_answer_takes_the_place_of_one_with_a_hole_between_the_probes():
    explainer = Proposing(tree("a >= 50 and a != 52", LINE), LINE, leeway=0.25, max_results=1)
    explainer.proposals = [[50], [51], [53], [54]]
    assert explainer.explain([10], YES).counterfactuals.a.tolist() == [53]


def test_the_reason_for_no_answer_names_the_leeway():
    explainer = Proposing(tree("a == 50", LINE), LINE, leeway=0.25)
    explainer.proposals = [[50]]
    assert "class True with a leeway of 0.25:" in explainer.explain([10], YES).reason


def test_baycon_goes_past_a_pocket_that_is_too_narrow():
    model = tree("50 <= a <= 51 or 53 <= a <= 56 or 58 <= a <= 70 or a >= 72", LINE)
    explainer = BayCon(
        model, LINE, leeway=0.25, cost=Cost(), plausibility=None, max_results=1, random_state=0
    )
    assert explainer.explain([10], YES).counterfactuals.a.tolist() == [58]


@pytest.mark.parametrize("leeway", [np.inf, np.nan, None])
def test_a_leeway_must_be_a_finite_number(leeway):
    with pytest.raises(InputError, match="leeway must be"):
        Judge(tree("a == 50", LINE), LINE, leeway=leeway)


def leeway_of(start, budget=None):
    case = Case.of(Proposing(lambda rows: rows.a >= 50, LINE, leeway=0.25)._setup, [start], YES)
    return case.domain, Leeway(case.domain, Oracle(case, None, budget))


@pytest.mark.parametrize(("budget", "is_proved"), [(2, False), (8, False), (12, True)])
def test_a_leeway_is_proved_only_if_the_budget_covers_every_row(budget, is_proved):
    _, leeway = leeway_of(10, budget)
    assert leeway.failure(np.array([50.0])) is None
    assert leeway.is_proved == is_proved


@pytest.mark.parametrize(("start", "answer", "holes"), [(10, 50, range(50, 61)), (90, 50, range(40, 51))])
def test_a_hole_rules_out_only_values_whose_overshoot_reaches_it(start, answer, holes):
    domain, leeway = leeway_of(start)
    for hole in holes:
        nearest = leeway.nearest_reaching(np.array([answer], float), np.array([hole], float))
        furthest = overshot(domain, nearest[None], 0.25)[0, 0]
        assert abs(furthest - start) >= abs(hole - start)
        assert abs(nearest[0] - start) <= min(abs(hole - start) / 1.25 + 2, 40)
