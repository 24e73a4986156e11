"""Regions, leeway and ratio rules against brute force, on random problems with a small grid."""

import itertools
import os
import warnings
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Constraints, Cost, Exact, Judge, StatedModel, Target
from baycon_core._proofs.engine import prove
from baycon_core._proofs.outcome import Limits
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

SEEDS = 6 * int(os.environ.get("PROOF_SEEDS", 2))
QUICK_SEEDS = 6
SIZES = {"a": 11, "b": 10, "c": 8, "kind": 3}
MODELS = [
    lambda: RandomForestClassifier(8, random_state=0),
    lambda: lightgbm.LGBMClassifier(n_estimators=12, learning_rate=0.5, min_child_samples=4, verbose=-1),
    lambda: make_pipeline(StandardScaler(), LogisticRegression()),
    lambda: make_pipeline(
        KBinsDiscretizer(5, strategy="uniform", encode="onehot-dense"), LogisticRegression()
    ),
    lambda: make_pipeline(StandardScaler(), MLPClassifier(4, solver="lbfgs", max_iter=60, random_state=0)),
    lambda: RandomForestClassifier(5, max_depth=6, random_state=0),
]
RULES = {
    None: lambda t: t.a >= 0,
    "a / b <= 1.3": lambda t: 10 * t.a <= 13 * t.b,
    "a * b < 40 or kind == 2": lambda t: (t.a * t.b < 40) | (t.kind == 2),
    "a / (b + 2) >= c / 8": lambda t: 8 * t.a >= t.c * (t.b + 2),
    "a + b <= 14": lambda t: t.a + t.b <= 14,
}


class Problem:
    """`a` and `b` run from 1. Places on the grid count from 0."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.rule = list(RULES)[rng.integers(len(RULES))]
        self.has_total, self.has_action = rng.random(2) < 0.25
        self.leeway, self.per_change = rng.choice([0, 0.25, 0.5, 1]), rng.choice([0.01, 0.2])
        self.frozen = ["b"] if rng.random() < 0.25 else []
        places = pd.DataFrame(itertools.product(*map(range, SIZES.values())), columns=list(SIZES))
        self.grid = self.table(places)
        corners = self.grid.iloc[[0, -1]]
        self.X = X = pd.concat([corners, self.grid.sample(250, random_state=seed)], ignore_index=True)
        signal = ((X - X.mean()) / X.std()) @ rng.normal(size=X.shape[1]) + rng.normal(0, 1, len(X))
        with warnings.catch_warnings(action="ignore"):
            fitted = [MODELS[seed % len(MODELS)]().fit(X, signal > signal.quantile(0.6))]
            fitted += [MODELS[1]().fit(X[50:], (signal > signal.quantile(0.5))[50:])] * (rng.random() < 0.2)
        self.model, *self.must_hold = fitted
        self.is_hidden = seed % len(MODELS) == 5
        self.works = np.all([one.predict(self.grid) for one in fitted], axis=0).reshape(*SIZES.values())
        self.allowed = RULES[self.rule](self.grid).to_numpy().reshape(self.works.shape)
        self.declined = self.grid[~self.model.predict(self.grid)]

    def table(self, places):
        table = places + np.array([1, 1, 0, 0])
        return table.assign(total=table.a + 2 * table.b) if self.has_total else table

    def settings(self):
        limits = Constraints(
            immutable=self.frozen,
            rules=[self.rule] if self.rule else [],
            derived={"total": "a + 2 * b"} if self.has_total else {},
            actions={"wait": {"effects": {"c": 1}, "up_to": 7}} if self.has_action else {},
            ranges={"c": (0, 7)} if self.has_action else {},
            infer=False,
        )
        model = StatedModel(lambda rows: self.model.predict(rows), "labels") if self.is_hidden else self.model
        cost = Cost(per_change=self.per_change)
        shared = {"categorical": ["kind"], "constraints": limits, "cost": cost, "must_hold": self.must_hold}
        return (model, self.X), shared | {"leeway": self.leeway}

    def bears(self, x, answer):
        beyond = answer + np.trunc(self.leeway * (answer - x)) * [1, 1, 1, 0]
        return self.works[block(np.minimum(answer, beyond), np.maximum(answer, beyond))].all()

    def least_cost(self, x):
        answers = np.argwhere(self.works & self.allowed)
        answers = answers[
            ((answers[:, 1] == x[1]) | (not self.frozen)) & ((answers[:, 2] >= x[2]) | ~self.has_action)
        ]
        distances = np.minimum(np.abs(answers - x) / [10, 9, 7, 1], 1)
        costs = distances.sum(axis=1) + self.per_change * (answers != x).sum(axis=1)
        return next((costs[i] for i in costs.argsort() if self.bears(x, answers[i])), np.inf)

    def holds(self, low, high, kinds):
        return (self.works | ~self.allowed)[block(low, high)][..., kinds].all()


def block(low, high):
    return tuple(slice(max(int(first), 0), int(last) + 1) for first, last in zip(low, high, strict=True))


def places_of(row):
    return row[list(SIZES)].to_numpy(int).ravel() - [1, 1, 0, 0]


def check_region(problem, x, answer, region):
    low, high = answer[:3].copy(), answer[:3].copy()
    for i, (name, offset) in enumerate(
        [("a", 1), ("b", 1), ("wait", -x[2]) if problem.has_action else ("c", 0)]
    ):
        assert (name in region) == (answer[i] != x[i])
        if name in region:
            low[i], high[i] = np.array(region[name]) - offset
    kinds = region.get("kind", [answer[3]])
    assert region.proved and (low <= answer[:3]).all() and (answer[:3] <= high).all() and answer[3] in kinds
    assert problem.holds(low, high, kinds)
    for i in np.flatnonzero(answer[:3] != x[:3]):
        # One step further fails somewhere, or adds no row that the rules allow.
        further = [low.copy(), high.copy()]
        side = int(answer[i] > x[i])
        further[side][i] += 2 * side - 1
        n_before, n_after = (
            problem.allowed[block(*ends)][..., kinds].sum() for ends in ((low, high), further)
        )
        assert n_after == n_before or not problem.holds(*further, kinds)


def check(seed, n_rows=5):
    problem, kinds = Problem(seed), []
    given, settings = problem.settings()
    exact = Exact(*given, **settings, max_results=2, openings=False, random_state=0)
    searcher = BayCon(*given, **settings, max_results=2, plausibility=None, random_state=0)
    judge, target = Judge(*given, **settings), Target.label(True)
    for number in range(n_rows):
        row = problem.declined.sample(random_state=problem.rng)
        x, least = places_of(row), problem.least_cost(places_of(row))
        found = exact.explain(row, target, max_seconds=20)
        kinds.append(found.proof.kind)
        assert found.proof.lower_bound <= least + 1e-6
        assert found.proof.kind == "bound" or found.proof.lower_bound == pytest.approx(least, abs=1e-6)
        for explainer, result in [(exact, found)] + (
            [] if number else [(searcher, searcher.explain(row, target))]
        ):
            for i in range(len(result.scores)):
                answer = places_of(result.counterfactuals.iloc[i])
                assert problem.bears(x, answer) and problem.allowed[tuple(answer)]
                check_region(problem, x, answer, explainer.region(result, i))
            assert judge.score(row, target, result.counterfactuals.join(result.amounts)).valid.all()
    return kinds


@pytest.mark.parametrize(
    "seed",
    [pytest.param(seed, marks=[] if seed < QUICK_SEEDS else pytest.mark.long) for seed in range(SEEDS)],
)
def test_regions_leeway_and_ratios_agree_with_brute_force(seed):
    assert check(seed).count("bound") <= 1


YES = Target.label(True)
SAVINGS = pd.DataFrame({"savings": range(100)})


def test_a_region_is_not_proved_if_any_side_of_it_was_only_sampled():
    X = pd.DataFrame({"savings": [0, 5, 100_000]})
    explainer = BayCon(
        lambda rows: rows.savings >= 50, X, plausibility=None, constraints=Constraints(infer=False)
    )
    region = explainer.region(explainer.explain({"savings": 10}, YES))
    assert (dict(region), region.proved) == ({"savings": (50, 100_000)}, False)


def test_an_overshoot_must_work_beyond_a_rule_too():
    model = DecisionTreeClassifier().fit(SAVINGS, SAVINGS.savings.between(50, 54))
    settings = {"constraints": Constraints(rules=["savings <= 54"]), "leeway": 0.25}
    assert not Judge(model, SAVINGS, **settings).score({"savings": 10}, YES, [[50]]).valid.any()
    assert Exact(model, SAVINGS, **settings).explain({"savings": 10}, YES).proof.kind == "infeasible"


def test_a_proof_with_leeway_looks_past_the_cheapest_cell_that_works():
    model = DecisionTreeClassifier().fit(SAVINGS, SAVINGS.savings.between(50, 54) | (SAVINGS.savings >= 70))
    explainer = Exact(model, SAVINGS, leeway=0.25, tree_search=False, cost=Cost())
    case = Case.of(explainer._setup, {"savings": 10}, YES)
    outcome = prove(case, Oracle(case), np.inf, Limits(60, 1e9, np.inf), asks=False)
    assert (outcome.row.tolist(), outcome.lower_bound) == ([70], pytest.approx(60 / 99))


@pytest.mark.parametrize(("sign", "holds"), [("<", [True, False, False]), ("<=", [True, True, False])])
def test_a_ratio_on_its_limit_breaks_only_a_strict_rule(sign, holds):
    (rule,) = Constraints(rules=[f"debt / income {sign} 0.4"]).parsed_rules()
    assert rule(pd.DataFrame({"debt": [39, 40, 41], "income": 100})).tolist() == holds


def test_a_divisor_that_may_change_its_sign_gives_no_false_proof():
    X = pd.DataFrame(itertools.product(range(1, 11), range(-5, 6)), columns=["a", "b"])
    model = DecisionTreeClassifier().fit(X, X.a >= 6)
    limits = Constraints(rules=["a / b <= 2"], infer=False)
    explainer = Exact(model, X, constraints=limits, cost=Cost(), tree_search=False)
    case = Case.of(explainer._setup, {"a": 2, "b": 4}, YES)
    outcome = prove(case, Oracle(case), np.inf, Limits(60, 1e9, np.inf))
    assert (outcome.row.tolist(), outcome.lower_bound) == ([6, 4], pytest.approx(4 / 9))


def test_several_classes_are_proved_only_if_each_of_them_is(monkeypatch):
    model = DecisionTreeClassifier().fit(SAVINGS, SAVINGS.savings // 40)
    explainer = Exact(model, SAVINGS, cost=Cost(), max_results=1)
    proved = explainer.explain({"savings": 50}, Target.any_of([0, 2])).proof
    assert (proved.kind, proved.lower_bound) == ("optimal", pytest.approx(11 / 99))

    def only_a_bound_for_one_class(case, oracle, *given):
        outcome = prove(case, oracle, *given)
        return (
            replace(outcome, lower_bound=0.01, reason="time ran out")
            if oracle.goal.target.wanted == 0
            else outcome
        )

    monkeypatch.setattr("baycon_core._proofs.engine.prove", only_a_bound_for_one_class)
    for classes in ([0, 2], [2, 0]):
        assert explainer.explain({"savings": 50}, Target.any_of(classes)).proof.kind == "bound"
