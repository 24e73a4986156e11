"""The compiled search against slow and plain ways, and the exchanges for a model that is hidden."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Cost, Target
from baycon_core._compiling import compiled
from baycon_core.explainers._tuned import lookahead, walker
from samples import ROOT
from small_problems import MODELS, SmallProblem

WALKED = [kind for kind in MODELS if kind not in ("network", "hidden", "folds", "isotonic_folds")]


def problems(kind, n):
    """Without rules and derived columns, which the walk leaves to the search after it."""
    every = (SmallProblem(seed, kind) for seed in range(200))
    plain = (one for one in every if not (one.derived or one.constraints.rules))
    return [one for one, _ in zip(plain, range(n), strict=False)]


@pytest.mark.parametrize("kind", ["forest", "zero_as_missing", "missing_code", "sparse_xgboost", "histogram"])
def test_the_look_ahead_gives_the_margins_that_a_walk_down_every_tree_does(kind, monkeypatch):
    given = []
    monkeypatch.setattr(walker, "walk", lambda sums, places, codes, *_: given.append((sums, places, codes)))
    for problem in problems(kind, 5):
        BayCon(problem.model, problem.X, **problem.settings).explain(*problem.question())
    rng = np.random.default_rng(0)
    assert given
    for sums, places, codes in given:
        lookahead.locate(sums.trees, places, codes)
        lows, highs = places.starts[:-1].copy(), places.lasts
        row = rng.integers(lows, highs + 1)
        margins, jumps = (
            np.empty(len(sums.base)),
            np.empty((len(places.cells) + len(row) + 1, len(sums.base))),
        )
        lookahead.look_ahead(sums, places, row, lows, highs, margins, jumps)
        np.testing.assert_allclose(margins, plain_margins(sums, places, row), atol=1e-9)
        for i in np.flatnonzero(lows < highs):
            for place in range(lows[i], highs[i] + 1):
                added = (
                    jumps[lows[i] + i : place + i + 1].sum(axis=0)
                    + places.effects[place]
                    - places.effects[row[i]]
                )
                moved = np.where(np.arange(len(row)) == i, place, row)
                np.testing.assert_allclose(margins + added, plain_margins(sums, places, moved), atol=1e-9)


def plain_margins(sums, places, row):
    trees, total = sums.trees, sums.base + places.effects[row].sum(axis=0)
    for at, weights in zip(trees.roots, sums.weights, strict=True):
        while (node := trees.nodes[at])["feature"] >= 0:
            cell = places.cells[row[node["feature"]]]
            n_passed = sum(cell > turn for turn in trees.turns[node["start"] : node["stop"]])
            at = node["missing" if cell < 0 else "above" if n_passed % 2 else "below"]
        total = total + trees.values[at] @ weights
    return total


def test_the_walk_alone_finds_the_least_cost_under_any_constraints_cost_and_target():
    hits = []
    for problem in (
        problem
        for kind in WALKED
        if kind not in ("catboost", "scorecard", "explainable", "resampled")
        for problem in problems(kind, 2)
    ):
        explainer = BayCon(problem.model, problem.X, **problem.settings, max_results=1)
        for row, target in (problem.question() for _ in range(4)):
            result = explainer.explain(row, target)
            if result.status != "already_met" and (least := problem.least_cost(row, target)) < np.inf:
                hits.append(result.status == "found" and result.scores.cost[0] <= least + 1e-9)
                assert result.stats.model_rows < 80
    assert len(hits) > 60
    assert np.mean(hits) > 0.96


def test_a_linear_model_is_met_at_the_very_step():
    X = pd.DataFrame({"a": [0, 10**7, 0], "b": [0, 0, 10]})
    model = LinearRegression().fit(X, X.a)
    model.coef_, model.intercept_ = np.array([1.0, 10**5]), 0.0
    result = BayCon(model, X, plausibility=None, random_state=0).explain([0, 0], Target.at_least(3_141_592.5))
    assert result.counterfactuals.iloc[0].tolist() == [3_141_593, 0]


def test_a_given_budget_is_spent_while_the_cost_falls_and_no_longer():
    rng = np.random.default_rng(0)
    X, steps = rng.integers(0, 1000, (500, 16)), rng.integers(20, 1000, (6, 16))

    def model(rows):
        return (rows[:, None] >= steps).sum(axis=(1, 2)) + 0.5

    explainer = BayCon(model, X, cost=Cost(per_change=0.01), plausibility=None, max_results=1, random_state=0)
    usual, generous = (
        explainer.explain(np.zeros(16), Target.at_least(24), max_model_rows=n) for n in (None, 10**6)
    )
    least = np.append(0, np.full(24, np.inf))  # by the number of steps taken, adding one feature at a time
    for prices in np.sort(steps, axis=0).T / np.ptp(X, axis=0)[:, None] + 0.01:
        least = np.min(
            [least, *(np.append([np.inf] * n, least[:-n]) + price for n, price in enumerate(prices, 1))],
            axis=0,
        )
    assert generous.scores.cost[0] <= min(1.03 * least[-1], usual.scores.cost[0])
    assert usual.stats.model_rows < generous.stats.model_rows < 10**5


def test_a_kernel_runs_where_its_code_cannot_be_kept():
    names = {}
    exec("def double(x):\n    return 2 * x", names)  # it has no file, and so no place for a cache
    assert compiled(names["double"])(21) == 42


def test_numba_is_not_imported_before_a_kernel_runs():
    script = "import sys, baycon_core, xrf_core, xaibench.commands; sys.exit('numba' in sys.modules)"
    subprocess.run(
        [sys.executable, "-c", script],
        check=True,
        env=os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'cli'}"},
    )


def test_a_second_way_is_found_when_every_way_needs_the_dearest_change():
    grid = np.array([[a, b, c] for a in range(11) for b in range(11) for c in range(11)])
    wanted = (grid[:, 0] >= 8) & ((grid[:, 1] >= 2) | (grid[:, 2] >= 5))
    model = DecisionTreeClassifier(random_state=0).fit(grid, wanted.astype(int))
    explainer = BayCon(model, grid, plausibility=None, n_distinct=2, random_state=0)
    rows = np.asarray(explainer.explain([0, 0, 0], Target.label(1)).counterfactuals).tolist()
    assert [8, 2, 0] in rows
    assert [8, 0, 5] in rows


def test_an_answer_is_found_where_no_single_change_moves_the_tree():
    grid = np.array([[a, b, c] for a in range(11) for b in range(11) for c in range(11)])
    model = DecisionTreeClassifier(random_state=0).fit(grid, (grid >= 7).all(axis=1).astype(int))
    explanation = BayCon(model, grid, plausibility=None, random_state=0).explain([0, 0, 0], Target.label(1))
    assert np.asarray(explanation.counterfactuals)[0].tolist() == [7, 7, 7]
