"""`prove` and its parts, each held to its own promise. No search is there to hide a fault."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Constraints, Cost, Exact, Target
from baycon_core._proofs import engine, integer_search, relaxation
from baycon_core._proofs.cheap_rows import RowLister, count_rows
from baycon_core._proofs.incumbent import Countdown, Incumbent
from baycon_core._proofs.outcome import Limits
from baycon_core._proofs.program import Expression, Program
from baycon_core._proofs.smooth_parts import _bulges, _relu
from baycon_core._search.case import Case
from baycon_core._search.destinations import Destinations
from baycon_core._search.oracle import Oracle
from small_problems import SmallProblem

GRID = pd.DataFrame(itertools.product(range(10), range(10)), columns=["a", "b"])
YES = Target.label(True)
AMPLE = Limits(600, 1e9)
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def case_and_oracle(explainer, row, target, max_rows=None):
    case = Case.of(explainer._setup, row, target)
    return case, Oracle(case, max_rows=max_rows)


def by_reading(explainer, row, target, cost_to_beat=np.inf, limits=AMPLE):
    case, oracle = case_and_oracle(explainer, row, target, max_rows=2)
    oracle.meter.record(2)  # so that no row is left for asking
    return engine.prove(case, oracle, cost_to_beat, limits)


def exact(model, X=GRID, cost=None, **constraints):
    return Exact(model, X, cost=cost or Cost(), constraints=Constraints(**constraints), random_state=0)


def line(**weights):
    model = LinearRegression().fit(GRID, GRID.a)
    model.coef_, model.intercept_ = np.array([weights.get(name, 0.0) for name in GRID], float), 0.0
    return model


@pytest.mark.parametrize("kind", ["boosting", "xgboost", "linear", "hidden"])
def test_a_row_that_barely_beats_the_cost_is_found_and_none_is_made_up(kind):
    n_checked = 0
    for seed in range(200, 206):
        problem = SmallProblem(seed, kind)
        explainer = Exact(problem.model, problem.X, **problem.settings)
        for row, target in (problem.question() for _ in range(3)):
            least = problem.least_cost(row, target)
            case, oracle = case_and_oracle(explainer, row, target)
            if oracle.start.met[0] or least == np.inf:
                continue
            beaten = engine.prove(case, oracle, least + 1e-5, AMPLE)
            assert (beaten.reason, beaten.lower_bound) == (None, pytest.approx(least, abs=1e-7))
            unbeaten = engine.prove(case, oracle, least - 1e-5, AMPLE)
            assert (unbeaten.row, unbeaten.lower_bound) == (None, least - 1e-5)
            n_checked += 1
    assert n_checked >= 3


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("cost", [None, Cost(dict(enumerate([1, 3, 0.5, 2, 1, 0.2, 4])), per_change=0.05)])
def test_many_features_and_margins_agree_with_brute_force(n_classes, cost):
    """The sets of changes are pruned only where there are many of them."""
    rng = np.random.default_rng(n_classes)
    rows = np.array(list(itertools.product(range(3), repeat=7)))
    signal = (rows - 1) @ rng.normal(size=(7, n_classes)) + rng.normal(0, 0.5, (len(rows), n_classes))
    model = RandomForestClassifier(5, max_depth=5, random_state=0).fit(rows, signal.argmax(axis=1))
    explainer = Exact(model, rows, cost=cost)
    shares = model.predict_proba(rows)
    for wanted in rng.integers(n_classes, size=12):
        x = rows[rng.choice(np.argsort(shares[:, wanted])[:200])]
        n_changed, terms = (rows != x).sum(axis=1), np.abs(rows - x) / 2
        if cost is None:
            costs = 1 - (1 - terms.mean(axis=1)) * (1 - n_changed / 7)
        else:
            costs = terms @ list(cost.weights.values()) + 0.05 * n_changed
        least = costs[model.predict(rows) == wanted].min(initial=np.inf)
        for cost_to_beat in (np.inf, least + 1e-6):
            outcome = by_reading(explainer, x, Target.label(wanted), cost_to_beat)
            assert (outcome.reason, outcome.lower_bound) == (None, pytest.approx(least))


@pytest.mark.parametrize("is_read", [True, False])
def test_the_bound_is_true_after_any_number_of_steps(is_read):
    X = pd.DataFrame(itertools.product(range(12), repeat=3), columns=list("abc"))
    model = DecisionTreeClassifier(random_state=0).fit(X, (X.a >= 9) & (X.b >= 8) & (X.c >= 7))
    explainer = exact(model if is_read else lambda rows: model.predict(rows), X)
    outcomes = [
        engine.prove(*case_and_oracle(explainer, [0, 0, 0], YES), np.inf, Limits(600, 1e9, n_steps))
        for n_steps in range(12)
    ]
    assert outcomes[0].reason and not outcomes[-1].reason
    for outcome in outcomes:
        assert outcome.lower_bound <= 24 / 11 + 1e-12
        assert outcome.reason or outcome.lower_bound == pytest.approx(24 / 11)


def test_with_nothing_known_the_bound_is_the_price_of_one_change():
    explainer = exact(lambda rows: rows.a > 0, cost=Cost({"a": 1e-3}, per_change=0.25))
    assert by_reading(explainer, [0, 0], YES).lower_bound == pytest.approx(0.25, abs=2e-4)


def incumbent_that_accepts(works):
    case, _ = case_and_oracle(exact(line(a=1)), [0, 0], Target.at_least(1))
    return Incumbent(case.prices, np.inf, works, Countdown(AMPLE, lambda: 0))


@pytest.mark.parametrize("first", [0, 255, 256, 600, 699, 700])
def test_every_doubtful_row_before_a_certain_one_is_asked_about(first):
    rows = np.column_stack([np.arange(800) / 100, np.zeros(800)])
    incumbent = incumbent_that_accepts(lambda some: some[:, 0] >= first / 100)
    incumbent.take_first_that_works(rows, np.arange(800) >= 700)
    assert incumbent.row[0] == first / 100


def test_a_dearer_row_or_a_refused_one_is_not_taken():
    incumbent = incumbent_that_accepts(lambda some: np.zeros(len(some), bool))
    incumbent.take(np.array([3.0, 0]))
    incumbent.take(np.array([4.0, 0]))
    incumbent.take_first_that_works(np.array([[1.0, 0]]), np.array([False]))
    assert (incumbent.row[0], incumbent.cost) == (3, pytest.approx(1 / 3))


def spoil_highs(monkeypatch, spoil, presolve=(False, True)):
    honest = optimize.milp

    def milp(*given, options, **named):
        result = honest(*given, options=options, **named)
        return optimize.OptimizeResult(result | (spoil(result) if options["presolve"] in presolve else {}))

    monkeypatch.setattr(optimize, "milp", milp)


def least_whole_number(at_least, weight=1.0, upper=10):
    program = Program()
    number = Expression(program.variables(1, upper, whole=True), np.ones(1), 0, 0, upper)
    program.require(number * weight, at_least)
    return program.solve(number + 1, 60, np.inf)


INFEASIBLE = {"status": 2, "message": "The problem is infeasible.", "x": None}


@pytest.mark.parametrize("presolve", [False, True])
@pytest.mark.parametrize("wrong", [INFEASIBLE, {"x": np.array([4.0]), "mip_dual_bound": 400.0}])
def test_highs_may_be_wrong_one_way(wrong, presolve, monkeypatch):
    spoil_highs(monkeypatch, lambda _: wrong, [presolve])
    solved = least_whole_number(2.5)
    assert (solved.bound, solved.solution[0], solved.finished) == (pytest.approx(4), 3, True)


@pytest.mark.parametrize(
    ("said", "most"),
    [
        ({"status": 2, "message": "Model error", "x": None}, 1),
        ({"status": 4, "x": None, "fun": None, "mip_dual_bound": None}, 1),
        ({"status": 1, "x": np.array([9.0]), "fun": 900.0, "mip_dual_bound": None}, 1),
        ({"status": 1, "x": np.array([9.0]), "fun": 900.0, "mip_dual_bound": 200.0}, 3),
    ],
)
def test_a_program_that_highs_left_unfinished_gives_only_its_dual_bound(said, most, monkeypatch):
    spoil_highs(monkeypatch, lambda _: said)
    solved = least_whole_number(2.5)
    assert solved.bound <= most and not solved.finished


def test_a_weight_that_highs_drops_cannot_make_a_program_infeasible():
    assert least_whole_number(0.05, weight=1e-10, upper=1e9).bound <= 5e8 + 1


@pytest.mark.parametrize(
    ("weights", "whole", "spacing"),
    [([4, 6], True, 2), ([0.25, 0.1], True, 0.05), ([1, 1 / 3], True, 0), ([4, 6], [True, False], 0)],
)
def test_a_sum_has_a_spacing_only_if_all_its_parts_move_in_steps(weights, whole, spacing):
    program = Program()
    total = Expression(program.variables(2, whole=np.array(whole)), np.array(weights, float), 0, 0, 10)
    assert program.spacing_of(total) == pytest.approx(spacing)


@pytest.mark.parametrize("cost", [None, Cost()])
@pytest.mark.parametrize("has_a_row", [False, True])
def test_a_row_from_an_unfinished_program_is_not_called_optimal(has_a_row, cost, monkeypatch):
    spoil_highs(
        monkeypatch,
        lambda result: {"status": 1, "mip_dual_bound": 10.0, "x": result.x if has_a_row else None},
    )
    explainer = Exact(line(a=1), GRID, cost=cost, constraints=Constraints(only=["a"]))
    outcome = by_reading(explainer, [1, 1], Target.at_least(5.5))
    assert "HiGHS gave up" in outcome.reason
    assert outcome.lower_bound == pytest.approx(0.1 if cost else 1 - (1 - 0.1 / 2) / 2, abs=0.012)


def test_when_the_retries_run_out_the_rows_that_are_left_still_count(monkeypatch):
    monkeypatch.setattr(integer_search, "_MAX_RETRIES", 1)
    model = LogisticRegression().fit(GRID, GRID.a > 4)
    model.coef_, model.intercept_ = np.array([[1.0, 0.0]]), np.array([-5.0])  # at 5 the classes tie
    outcome = by_reading(exact(model, only=["a"]), [1, 1], YES)
    assert "rounding decides" in outcome.reason and outcome.lower_bound <= 5 / 9


def test_the_scope_says_when_ties_were_skipped():
    model = LogisticRegression().fit(GRID, GRID.a > 4)
    model.coef_, model.intercept_ = np.array([[1.0, 0.0]]), np.array([-5.0])
    tied = exact(model, only=["a"]).explain([1, 1], YES, max_model_rows=2).proof
    assert (tied.kind, "counts as missing it" in tied.scope) == ("optimal", True)
    model.intercept_ -= 0.5
    assert "counts as missing" not in exact(model, only=["a"]).explain([1, 1], YES).proof.scope


def test_the_scope_names_all_that_narrows_the_claim():
    X = GRID.assign(c=GRID.a * GRID.b % 3, total=GRID.a + GRID.b)
    model = DecisionTreeClassifier(random_state=0).fit(X, X.a > 5)
    constraints = Constraints(
        steps={"a": 2}, rules=["b <= 7"], derived={"total": "a + b"}, allowed={"c": [1, 2]}, max_changed=2
    )
    explainer = Exact(model, X, constraints=constraints, must_hold=[model], plausibility="lof")
    scope = explainer.explain([1, 1, 1, 2], YES).proof.scope
    for clause in (
        "at most 2 of these features",
        "`a` from 0 to 8 in steps of 2",
        "`c` to 1 other value,",
        "the rules (b <= 7)",
        "recompute `total`",
        "no outliers",
        "under 1 further model",
    ):
        assert clause in scope


@pytest.mark.parametrize("far_ends", [[2.0, 4.0], [-2.0, 0.0]])
def test_a_curve_counts_as_high_as_it_bulges_above_its_run(far_ends):
    runs = Destinations(0, np.array([0.0, 2.0]), np.array(far_ends), np.zeros(2), 1)
    knots = np.arange(-4.0, 5)
    assert _bulges(runs, knots, lambda values: -(values**2)).tolist() == [1, 1]
    assert _bulges(runs, knots, lambda values: values**2).tolist() == [0, 0]


@pytest.mark.parametrize(("low", "high"), [(-3, 4), (-3, -1), (1, 4), (-0.01, 4), (-3, 0.01)])
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_a_unit_is_its_value_or_zero_and_nothing_else(low, high, share):
    program = Program()
    position = Expression.flag(program.variables(1))
    program.require(position, share, share)
    unit = _relu(program, position * (high - low) + low)
    for sign in (1, -1):
        solved = program.solve(unit * sign, 60, np.inf)
        assert unit.at(solved.solution) == pytest.approx(max(low + share * (high - low), 0), abs=1e-6)


@pytest.mark.parametrize(
    ("step", "settings", "reason"),
    [
        (None, {"activation": "tanh"}, "only ReLU is read"),
        (None, {"activation": "logistic"}, "only ReLU is read"),
        (None, {"hidden_layer_sizes": [9]}, "the limit is 8"),
        (np.sqrt, {}, "before a network"),
    ],
)
def test_a_network_that_cannot_be_written_down_proves_nothing(step, settings, reason, monkeypatch):
    monkeypatch.setattr(relaxation, "_MOST_UNITS", 8)
    X = pd.DataFrame({"a": np.arange(1000)})
    network = MLPRegressor(**{"hidden_layer_sizes": [3], "max_iter": 5, "random_state": 0} | settings)
    model = make_pipeline(FunctionTransformer(step), network).fit(X, X.a)
    outcome = by_reading(exact(model, X), [1], Target.at_least(1e6))
    assert reason in outcome.reason and outcome.lower_bound < 0.01


def test_a_rule_on_a_column_that_is_left_out_is_left_out_too():
    X = GRID.assign(area=GRID.a * GRID.b)
    model = DecisionTreeClassifier(random_state=0).fit(X, X.a >= 6)
    explainer = exact(model, X, derived={"area": "a * b"}, rules=["area >= 12"])
    assert by_reading(explainer, [1, 1, 1], YES).lower_bound <= 6 / 9 + 1e-9  # to (6, 2)


def test_a_derived_sum_may_lie_far_beyond_its_training_values():
    X = pd.DataFrame({"a": range(10), "b": range(10)}).assign(gap=lambda t: t.a - 3 * t.b)
    model = LinearRegression().fit(X, X.a)
    model.coef_, model.intercept_ = np.array([0.0, 0, 1]), 0.0
    outcome = by_reading(exact(model, X, derived={"gap": "a - 3 * b"}), [1, 1, -2], Target.at_most(-26.5))
    assert (outcome.reason, outcome.lower_bound) == (None, pytest.approx(1))  # to (0, 9)


@pytest.mark.parametrize("cap", [1, 2, 3])
@pytest.mark.parametrize("most", [30, 300, 3000])
def test_the_cheap_rows_are_all_rows_below_their_ceiling(cap, most):
    values = [range(40), np.arange(7) / 10, range(3)]
    X = pd.DataFrame(itertools.product(*values), columns=list("abc"))
    cost = Cost({"a": (0.5, 2), "b": 3}, per_change=0.1)
    case, _ = case_and_oracle(exact(lambda rows: rows.a > 99, X, cost, max_changed=cap), [9, 0.2, 1], YES)
    steps = X.to_numpy() - case.x
    costs = np.abs(steps) * np.where(steps < 0, [0.5, 3, 1], [2, 3, 1]) @ [1 / 39, 1 / 0.6, 1 / 2]
    costs += 0.1 * (n_changed := (steps != 0).sum(axis=1))
    assert count_rows(case.domain) >= (n_changed <= cap).sum()
    listed = RowLister(case.domain, case.prices, most).cheapest(np.inf)
    rows = listed.rows(case.x, np.arange(len(listed.cost)))
    expected = X.to_numpy()[(costs < listed.ceiling - 1e-12) & (n_changed <= cap)]
    assert 1 < len(expected) <= len(rows) <= most
    assert set(map(tuple, expected)) <= set(map(tuple, rows))
    assert ((rows != case.x).sum(axis=1) <= cap).all()
    np.testing.assert_allclose(listed.cost, case.prices.of(rows), atol=1e-12)


def test_asking_looks_past_many_outliers_in_one_batch(monkeypatch):
    X = pd.DataFrame({"a": np.arange(2000)})
    case, oracle = case_and_oracle(exact(lambda rows: rows.a > 0, X), [0], YES)
    monkeypatch.setattr(case.outliers, "ratios", lambda rows: np.where(rows[:, 0] < 700, 1.001, 1))
    outcome = engine.prove(case, oracle, np.inf, AMPLE)
    assert (outcome.row[0], outcome.reason) == (700, None)


def test_the_opening_is_the_cheapest_release_and_never_a_protected_one():
    X = pd.DataFrame(itertools.product(range(10), range(10), range(10), range(2)), columns=list("abcd"))
    model = DecisionTreeClassifier(random_state=0).fit(X, (X.a >= 2) | (X.b >= 4) | (X.c >= 6))
    explainer = exact(model, X, protected=["a"], immutable=["b", "c"])
    opening = explainer.explain([1, 1, 1, 0], YES).proof.opening
    assert (opening.feature, opening.cost) == ("b", pytest.approx(3 / 9))
