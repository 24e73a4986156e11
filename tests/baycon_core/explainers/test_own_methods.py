"""What the base class does around a method's own `search` and `select`."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Constraints, Cost, Exhaustive, Explainer, InputError, Target

YES = Target.label(True)
LINE = pd.DataFrame({"a": range(100)})
SQUARE = pd.DataFrame(itertools.product(range(10), repeat=2), columns=["a", "b"])
TREE = DecisionTreeClassifier().fit(LINE, LINE.a >= 50)


def proposing(rows, parent=Explainer, **members):
    """A method that tries these coded rows, and no others."""

    def search(self, search, rng):
        search.ask(np.array(rows, float))

    return type("Proposing", (parent,), {"search": search, **members})


@pytest.mark.parametrize("cost", [Cost(), Cost({"a": 0})])
def test_a_subclass_of_baycon_returns_just_what_its_own_search_proposed(cost):
    explainer = proposing([[90]], BayCon)(TREE, LINE, cost=cost, plausibility=None)
    assert explainer.explain([10], YES).counterfactuals.a.tolist() == [90]


def test_a_subclass_of_baycon_has_its_own_selection_used():
    class Roomy(BayCon):
        def select(self, search):
            return np.flatnonzero(search.rows[:, 0] >= 55)

    explainer = Roomy(TREE, LINE, cost=Cost(), plausibility=None, random_state=0)
    assert explainer.explain([10], YES).counterfactuals.a.min() >= 55


def test_a_subclass_without_a_search_of_its_own_still_draws_a_free_change_back():
    class Renamed(Exhaustive):
        pass

    table = pd.DataFrame({"a": range(1000)})
    explainer = Renamed(lambda rows: rows.a >= 503, table, cost=Cost({"a": 0}), max_results=1)
    assert explainer.explain([10], YES).counterfactuals.a.tolist() == [503]


@pytest.mark.parametrize(
    ("limits", "answer"), [({}, 40_001), ({"rules": ["a >= 45678"]}, 45_678), ({"steps": {"a": 7}}, 40_005)]
)
def test_a_free_change_is_drawn_back_to_the_nearest_allowed_value_of_many(limits, answer):
    table = pd.DataFrame({"a": [0, 40_000, 40_001, 100_000]})
    model = DecisionTreeClassifier().fit(table, table.a > 40_000)
    kind = proposing([[70_000]], _shortens_answers=True)
    explainer = kind(model, table, constraints=Constraints(infer=False, **limits), cost=Cost({"a": 0}))
    assert explainer.explain([0], YES).counterfactuals.a.tolist() == [answer]


def test_two_answers_that_are_drawn_back_to_one_row_give_it_once():
    kind = proposing([[9, 0], [7, 9]], _shortens_answers=True)
    explainer = kind(lambda rows: rows.a >= 5, SQUARE, cost=Cost({"a": 0, "b": 0}))
    assert explainer.explain([0, 0], YES).counterfactuals.to_numpy().tolist() == [[5, 0], [5, 1]]


def test_a_selected_row_that_misses_the_target_is_not_returned():
    kind = proposing([[20], [60]], select=lambda self, search: range(len(search)))
    assert kind(TREE, LINE).explain([10], YES).counterfactuals.a.tolist() == [60]


def test_a_row_that_meets_the_target_is_not_searched_and_is_no_answer():
    explanation = proposing([[70]])(TREE, LINE).explain([60], YES)
    assert (explanation.status, len(explanation.counterfactuals)) == ("already_met", 0)
    assert len(explanation.candidates) == 1


@pytest.mark.parametrize(("budget", "n_rows"), [(None, 20), (10, 10), (40, 40)])
def test_a_given_budget_takes_the_place_of_the_methods_own(budget, n_rows):
    explainer = proposing(LINE, default_model_rows=20)(TREE, LINE)
    alone = explainer.explain([0], YES, max_model_rows=budget)
    (listed,) = explainer.explain_many([[0]], YES, max_model_rows=budget)
    (streamed,) = explainer.explain_stream([[0]], YES, max_model_rows=budget)
    assert [len(one.candidates) for one in (alone, listed, streamed.explanation)] == [n_rows] * 3


class Drawing(Explainer):
    def search(self, search, rng):
        search.ask(search.domain.uniform(8, rng))


def test_a_copy_with_another_seed_leaves_the_original_as_it_is():
    def draws(explainer):
        return explainer.explain([10], YES).counterfactuals.a.tolist()

    original = Drawing(TREE, LINE, random_state=0)
    before = draws(original)
    assert draws(original.with_seed(1)) == draws(Drawing(TREE, LINE, random_state=1)) != before
    assert draws(original) == before
    with pytest.raises(InputError, match="random_state"):
        original.with_seed(-1)


def test_each_row_has_draws_of_its_own():
    first, second = Drawing(TREE, LINE, random_state=0).explain_many([[10], [11]], YES)
    assert set(first.counterfactuals.a) != set(second.counterfactuals.a)


def test_searches_that_keep_global_state_do_not_take_turns():
    order = []

    class Alone(Explainer):
        shares_calls = False

        def search(self, search, rng):
            for value in (60.0, 70.0):
                order.append(search.x[0])
                search.ask(np.array([[value]]))

    Alone(lambda rows: rows.a >= 50, LINE).explain_many([[1], [2]], YES)
    assert order == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("rows", "members", "limits", "cause"),
    [
        ([[20], [30]], {}, {}, "none of the 3 rows tried"),
        ([[60], [70]], {"select": lambda self, search: []}, {}, "takes none of the 2 rows"),
        ([[20], [60], [70], [80]], {}, {"rules": ["a < 50"]}, "rules refused 3 rows, and the other 2"),
        ([[20], [30], [60]], {}, {"rules": ["a < 50"]}, "none of the 3 rows tried"),
    ],
)
def test_the_reason_says_why_nothing_was_found(rows, members, limits, cause):
    explainer = proposing(rows, **members)(TREE, LINE, constraints=Constraints(**limits))
    assert cause in explainer.explain([10], YES).reason


def test_near_misses_are_nearer_than_the_row_and_within_the_cap():
    kind = proposing([[1, 2], [3, 2], [4, 2], [5, 5]])
    explainer = kind(lambda rows: rows.a + rows.b + 0.5, SQUARE, constraints=Constraints(max_changed=1))
    misses = explainer.explain([2, 2], Target.at_least(15)).near_misses
    assert misses.to_numpy().tolist() == [[4, 2], [3, 2]]
