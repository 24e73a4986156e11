"""Trees that split a derived column right beside a value that its formula can give."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Constraints, Cost, Exact, Target

YES = Target.label(True)


def test_a_threshold_on_a_third_does_not_hide_the_cheapest_row():
    X = pd.DataFrame({"a": [value for value in range(31) if value != 5]}).eval("third = a / 3")
    model = DecisionTreeClassifier().fit(X.assign(a=0), X.a > 5)
    exact = Exact(model, X, cost=Cost(), constraints=Constraints(derived={"third": "a / 3"}), random_state=0)
    assert exact.explain([0, 0.0], YES, max_model_rows=2).proof.lower_bound <= 6 / 30
    proof = exact.explain([0, 0.0], YES).proof
    assert (proof.kind, proof.lower_bound) == ("optimal", pytest.approx(6 / 30))


@pytest.mark.parametrize(("divisor", "decimals"), [(3, None), (7, None), (2, 0), (4, 1)])
def test_means_agree_with_brute_force(divisor, decimals):
    """A rounded mean may lie exactly between two steps, and an unrounded one on no step at all."""
    grid = pd.DataFrame(itertools.product(range(16), repeat=3), columns=list("abc"))
    mean = grid.sum(axis=1) / divisor
    grid["m"] = mean if decimals is None else mean.round(decimals)
    constraints = Constraints(derived={"m": f"(a + b + c) / {divisor}"})
    n_proved = 0
    for seed in range(26, 32):
        rng = np.random.default_rng(seed)
        X = pd.concat([grid.sample(40, random_state=seed), grid.iloc[[0, -1]]])
        model = (
            DecisionTreeClassifier(random_state=0) if seed % 2 else RandomForestClassifier(3, random_state=0)
        )
        works = model.fit(X, X.m * divisor + rng.normal(0, 4.5, len(X)) > 27).predict(grid)
        exact = Exact(model, X, cost=Cost(), constraints=constraints, random_state=0, openings=False)
        for row in [grid.iloc[10 * 256 + 16], *grid[~works].sample(2, random_state=0).iloc]:
            least = (grid[works] - row)[list("abc")].abs().sum(axis=1).min() / 15
            proof = exact.explain(row, YES, max_model_rows=2).proof
            assert proof.lower_bound <= least + 1e-9
            n_proved += proof.kind == "optimal"
            assert proof.kind == "bound" or proof.lower_bound == pytest.approx(least)
    assert n_proved >= 9


def test_a_row_that_needs_no_change_claims_nothing_of_further_models():
    grid = pd.DataFrame(itertools.product(range(10), repeat=2), columns=["a", "b"])
    result = Exact(lambda rows: rows.a > 0, grid, must_hold=[lambda rows: rows.a > 5]).explain([1, 1], YES)
    assert result.status == "already_met"
    assert "must hold" not in result.proof.scope


def test_a_claim_names_the_further_models_on_which_it_rests():
    grid = pd.DataFrame(itertools.product(range(10), repeat=2), columns=["a", "b"])

    def explained(least):
        explainer = Exact(lambda rows: rows.a > 1, grid, must_hold=[lambda rows: rows.a > least])
        return explainer.explain([1, 1], YES)

    assert (
        str(explained(5).proof) == "Proved: no cheaper change exists that also holds under 1 further model."
    )
    verdict, statement = explained(9).reason.split(". ")
    assert verdict.endswith(" that also holds under 1 further model")
    assert statement == "Proved: no allowed change reaches the target under all the models."
