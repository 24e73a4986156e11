"""An integer program keeps to a column's steps, and to the size of its numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from baycon_core import Constraints, Cost, Exact, Target
from baycon_core._proofs import engine
from baycon_core._proofs.formulation import unit_of
from baycon_core._proofs.outcome import Limits
from baycon_core._proofs.program import Expression, Program
from baycon_core._proofs.row_variables import FeatureVariables
from baycon_core._search.case import Case
from baycon_core._search.destinations import Destinations
from baycon_core._search.oracle import Oracle


def proved(model, X, row, target, **constraints):
    explainer = Exact(model, X, cost=Cost(), constraints=Constraints(infer=False, **constraints))
    case = Case.of(explainer._setup, row, target)
    return engine.prove(case, Oracle(case), np.inf, Limits(600, 1e9), asks=False)


@pytest.mark.parametrize("n_steps", [4, 5, 8])
def test_a_share_that_keeps_to_steps_can_take_each_of_them_and_nothing_between(n_steps):
    for step in range(n_steps + 1):
        program = Program()
        share = program.variables(1)
        program.keep_to_steps(share, np.array([n_steps]))
        count = Expression.flag(share) * n_steps
        program.require(count, low=step - 0.75)
        assert count.at(program.solve(count, 60, np.inf).solution) == pytest.approx(step, abs=1e-4)


def test_a_sum_of_shares_has_the_spacing_of_their_steps():
    program = Program()
    shares = program.variables(2)
    program.keep_to_steps(shares, np.array([50, 200]))
    assert program.spacing_of(Expression(shares, np.array([200.0, 1200.0]), 0, 0, 1400)) == 2


@pytest.mark.parametrize(
    ("length", "is_between_steps", "least"),
    [(1e3, False, 11), (2e5, False, 11), (9e6, False, 11), (1e3, True, 10.5), (2e5, True, 10.5)],
)
def test_a_slide_along_a_run_of_any_length_stops_on_a_step_unless_it_is_free(length, is_between_steps, least):
    program = Program()
    run = Destinations(0, np.array([1.0]), np.array([1 + length]), np.zeros(1), 1)
    feature = FeatureVariables(program, run, slides=True, freely=is_between_steps)
    value, _ = feature.expression(np.asarray, 0)
    program.require(value, low=10.5)
    solution = program.solve(value, 60, np.inf).solution
    assert feature.code(solution, 0) == pytest.approx(least, abs=0.01)


@pytest.mark.parametrize("kind", ["whole", "implied_whole"])
@pytest.mark.parametrize(("count", "is_kept"), [(2.9, False), (3.1, False), (2.999, True), (3.001, True)])
def test_a_solution_whose_count_is_not_whole_is_dropped_and_its_bound_is_kept(
    kind, count, is_kept, monkeypatch
):
    result = optimize.OptimizeResult(status=0, x=np.array([count, 1, 0.5]), fun=200.0, mip_dual_bound=200.0)
    monkeypatch.setattr(optimize, "milp", lambda *_, **__: result)
    program = Program()
    number = Expression(program.variables(1, 10, **{kind: True}), np.ones(1), 0, 0, 10)
    program.variables(1, whole=True)
    program.variables(1)  # a share may be anything
    program.require(number, low=2)
    solved = program.solve(number + 1, 60, np.inf)
    assert (solved.solution is not None, solved.finished, solved.bound) == (is_kept, is_kept, 3)


@pytest.mark.parametrize(
    ("low", "high", "unit"),
    [(-50, 150, 2), (0, 1e-12, 1e-14), (0, 0, 0.01), (1e11, 1e11 + 1, 1), (-1e11 - 1, -1e11, 1)],
)
def test_a_rows_unit_is_a_hundredth_of_its_range_but_no_finer_than_its_noise(low, high, unit):
    value = Expression(np.zeros(1, int), np.ones(1), 0, low, high)
    assert unit_of(value) == pytest.approx(unit, abs=0, rel=1e-6)


def test_a_model_whose_outputs_are_all_tiny_is_proved_like_any_other():
    X = pd.DataFrame({"a": range(10)})
    outcome = proved(LinearRegression().fit(X, X.a * 1e-20), X, [1], Target.at_least(5.5e-20))
    assert (outcome.row.tolist(), outcome.reason) == ([6], None)


@pytest.mark.parametrize(("sign", "limit"), [("<=", 1000.4), (">=", 1000.1)])
def test_a_float32_on_a_rules_limit_meets_it_however_small_the_rows_own_value_is(sign, limit, monkeypatch):
    monkeypatch.setattr(engine, "_enumerate", lambda *_: (0, 1))
    X = pd.DataFrame({"a": np.float32([0, 0.1, 500.3, limit])})
    model = DecisionTreeRegressor().fit(X, [0, 0, 0, 1])
    end = float(X.a[3])  # it lies 0.00002 on the wrong side of the limit
    outcome = proved(model, X, [0], Target.at_least(0.5), rules=[f"a {sign} {limit}"], allowed={"a": [end]})
    assert outcome.row.tolist() == [end]
