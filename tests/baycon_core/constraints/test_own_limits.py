"""One row's own constraints, ratios, and actions that share a column."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from baycon_core import MOC, BayCon, Constraints, Exact, InputError, RandomSearch, StatedModel, Target

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {"income": RNG.permutation(np.arange(1, 5001) // 5 + 1), "debt": RNG.integers(0, 1001, 5000)}
)
MODEL = LinearRegression().fit(X, 2 * X.income - X.debt)
ROW, TARGET = {"income": 300, "debt": 500}, Target.at_least(299.5)


def best(explainer, **own):
    explanation = explainer.explain(ROW, TARGET, constraints=Constraints(**own))
    assert explanation.proof.kind != "bound"
    return explanation.counterfactuals.to_numpy().tolist()[:1]


@pytest.mark.parametrize(
    ("own", "answer"),
    [
        ({}, [[400, 500]]),
        ({"immutable": ["income"]}, [[300, 300]]),
        ({"only": ["debt"]}, [[300, 300]]),
        ({"decrease_only": ["income"]}, [[300, 300]]),
        ({"ranges": {"income": (None, 350)}, "max_changed": 1}, [[300, 300]]),
        ({"max_change": {"income": "10%"}, "max_changed": 1}, [[300, 300]]),
        ({"allowed": {"income": [410, 900]}}, [[410, 500]]),
        ({"rules": ["debt / income <= 1.1"]}, [[455, 500]]),
        ({"ranges": {"debt": (0, 100)}, "only": ["debt"]}, []),
    ],
)
def test_a_rows_limits_go_on_top_of_the_explainers(own, answer):
    explainer = Exact(MODEL, X, constraints=Constraints(ranges={"debt": (200, None)}), max_results=1)
    assert best(explainer, **own) == answer
    assert best(explainer) == [[400, 500]]


def test_a_region_keeps_to_the_rows_limits():
    explainer = BayCon(MODEL, X, plausibility=None, random_state=0)
    explanation = explainer.explain(ROW, TARGET, constraints=Constraints(max_change={"income": 150}))
    assert explainer.region(explanation) == {"income": (400, 450)}


def test_bad_input_is_refused_before_any_search():
    for settings, message in [({"leeway": -0.1}, "leeway must be"), ({"leeway": "a"}, "leeway must be")]:
        with pytest.raises(InputError, match=message):
            BayCon(MODEL, X, **settings)
    with pytest.raises(InputError, match="Did you mean 'income'"):
        BayCon(MODEL, X, constraints=Constraints(rules=["debt / incme < 1"]))
    with pytest.raises(InputError, match="Give steps to the explainer"):
        BayCon(MODEL, X).explain(ROW, TARGET, constraints=Constraints(steps={"debt": 5}))


def test_each_of_two_actions_states_its_own_share():
    actions = {name: {"effects": {"debt": -50}, "up_to": 2} for name in ("repay", "sell")}
    explainer = Exact(MODEL, X, constraints=Constraints(only=[], actions=actions, protected=["debt"]))
    assert explainer.explain(ROW, TARGET).describe() == (
        "`repay` 2 (which takes `debt` from 500 to 400) and `sell` 2 (which takes `debt` from 400 to 300)"
    )


@pytest.mark.parametrize("kind", [BayCon, MOC, RandomSearch])
def test_any_method_keeps_the_leeway_and_the_budget_with_a_hidden_model(kind):
    asked = []

    def works(rows):
        asked.append(len(rows))
        return (rows.income >= 400) & ~rows.income.between(410, 600)

    limits = Constraints(only=["income"])
    explainer = kind(
        StatedModel(works, "labels"), X, constraints=limits, leeway=0.25, plausibility=None, random_state=0
    )
    asked.clear()
    explanation = explainer.explain(ROW, Target.label(True), max_model_rows=900)
    assert explanation.counterfactuals.income.min() > 600
    assert sum(asked) <= 900


def test_a_rows_range_narrows_the_explainers_listed_values():
    explainer = Exact(MODEL, X, constraints=Constraints(only=["income"], allowed={"income": [410, 900]}))
    assert best(explainer, ranges={"income": (500, None)}) == [[900, 500]]
    assert best(explainer, allowed={"income": [420, 900]}) == [[900, 500]]


@pytest.mark.parametrize(
    ("rule", "income"),
    [
        ("-debt / income >= -1.1", 455),
        ("debt / -income >= -1.1", 455),
        ("(debt + 50) / income - 0.5 <= 0.5", 550),
        ("debt / 1000 * income >= 250", 500),
    ],
)
def test_a_rule_that_multiplies_out_is_proved_with_its_signs(rule, income):
    explainer = Exact(MODEL, X, constraints=Constraints(only=["income"], rules=[rule]), max_results=1)
    assert best(explainer) == [[income, 500]]
    assert "asking" not in explainer.explain(ROW, TARGET).proof.scope
