"""A mixed-integer linear program that is built piece by piece, for scipy's HiGHS."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, sparse

from baycon_core._common import Array
from baycon_core._proofs.silence import SILENCED

_OPTIMAL, _INFEASIBLE = 0, 2
_DROPPED = 1e-9
"""HiGHS takes a weight of this size or less for 0."""
_MOST_DECIMALS = 6
_WHOLE = 0.01
"""A count that lies further from a whole number is a fault of HiGHS, and no rounding."""
_SOLVED_TWICE = 2000
"""HiGHS has been wrong in the tests against brute force, both with its presolve and without, but never both
ways. A program with up to this many variables is solved both ways, and the weaker claim counts."""
_OBJECTIVE_SCALE = 100.0
"""HiGHS stops within 1e-6 of the optimum, which is then 1e-8 of ours."""


@dataclass(frozen=True)
class Expression:
    """constant + weights @ variables, which lies between `low` and `high`."""

    variables: Array
    weights: Array
    constant: float
    low: float
    high: float

    @staticmethod
    def fixed(value: float) -> Expression:
        return Expression(np.empty(0, int), np.empty(0), value, value, value)

    @staticmethod
    def flag(variables: Any) -> Expression:
        """The sum of 0/1 variables of which at most one is 1."""
        variables = np.atleast_1d(variables)
        return Expression(variables, np.ones(len(variables)), 0, 0, min(len(variables), 1))

    def __add__(self, other: Expression | float) -> Expression:
        other = other if isinstance(other, Expression) else Expression.fixed(other)
        variables = np.append(self.variables, other.variables)
        weights = np.append(self.weights, other.weights)
        return Expression(
            variables, weights, self.constant + other.constant, self.low + other.low, self.high + other.high
        )

    def __mul__(self, factor: float) -> Expression:
        low, high = sorted((self.low * factor, self.high * factor))
        return Expression(self.variables, self.weights * factor, self.constant * factor, low, high)

    def at(self, solution: Array) -> float:
        return float(self.constant + self.weights @ solution[self.variables])


@dataclass(frozen=True)
class Solved:
    solution: Array | None
    bound: float
    """No solution has a lower objective. It is infinite if there is none."""
    finished: bool


class Program:
    def __init__(self) -> None:
        self._upper: list[Array] = []
        self._whole: list[Array] = []
        self._countable: list[Array] = []
        self._step_of_share: dict[int, float] = {}
        self._entries: list[tuple[Array, Array, Array]] = []
        self.row_low: list[float] = []
        self.row_high: list[float] = []
        self._n_variables = 0

    def variables(self, n: int, upper: Any = 1.0, whole: Any = False, implied_whole: bool = False) -> Array:
        """New variables from 0 to `upper`. Those that are `implied_whole` need no branching to be so."""
        self._countable.append(np.broadcast_to(whole | implied_whole, n))
        self._upper.append(np.broadcast_to(upper, n))
        self._whole.append(np.broadcast_to(whole, n))
        self._n_variables += n
        return np.arange(self._n_variables - n, self._n_variables)

    def rows(self, n: int, low: Any, high: Any) -> Array:
        """New constraints, whose sums `add` fills."""
        self.row_low += np.broadcast_to(low, n).tolist()
        self.row_high += np.broadcast_to(high, n).tolist()
        return np.arange(len(self.row_low) - n, len(self.row_low))

    def add(self, rows: Any, variables: Any, weights: Any = 1.0) -> None:
        rows, variables, weights = np.broadcast_arrays(np.atleast_1d(rows), variables, weights)
        self._entries.append((rows, variables, weights))

    def require(self, expression: Expression, low: float = -np.inf, high: float = np.inf) -> int:
        (row,) = self.rows(1, low - expression.constant, high - expression.constant)
        self.add(row, expression.variables, expression.weights)
        return int(row)

    def keep_to_steps(self, shares: Array, n_steps: Array) -> None:
        """Require that share * n_steps is a whole number.

        That number is written as first_digit * base + second_digit. The base is the root of n_steps, so no
        weight comes near HiGHS's tolerance.
        """
        base = np.ceil(np.sqrt(n_steps))
        first_digits = self.variables(len(shares), base, whole=True)
        second_digits = self.variables(len(shares), base - 1, whole=True)
        rows = self.rows(len(shares), 0, 0)
        self.add(rows, shares, n_steps / base)
        self.add(rows, first_digits, -1)
        self.add(rows, second_digits, -1 / base)
        self._step_of_share.update(zip(shares, 1 / n_steps, strict=True))

    def spacing_of(self, expression: Expression) -> float:
        """The decimal step in which its values lie apart; 0 if there is none."""
        steps = np.concatenate(self._countable).astype(float)
        steps[list(self._step_of_share)] = list(self._step_of_share.values())
        if steps[expression.variables].all():
            for scale in 10.0 ** np.arange(_MOST_DECIMALS + 1):
                scaled = expression.weights * steps[expression.variables] * scale
                if (
                    np.abs(scaled).max(initial=0) < 2**40
                    and np.abs(scaled - scaled.round()).max(initial=0) < 1e-7
                ):
                    return float(np.gcd.reduce(scaled.round().astype(np.int64)) / scale)
        return 0.0

    def solve(self, objective: Expression, seconds: float, max_nodes: float) -> Solved:
        started = time.perf_counter()
        first = self._solve(objective, seconds, max_nodes, presolve=False)
        if not first.finished or self._n_variables > _SOLVED_TWICE:
            return first
        second = self._solve(objective, seconds - (time.perf_counter() - started), max_nodes, presolve=True)
        refutes = second.solution is not None and objective.at(second.solution) < first.bound - 1e-7
        return second if refutes else first

    def _solve(self, objective: Expression, seconds: float, max_nodes: float, presolve: bool) -> Solved:
        if not self._n_variables:  # nothing can change, and the row as it is misses the target
            return Solved(None, np.inf, True)
        rows, variables, weights = map(np.concatenate, zip(*self._entries, strict=True))
        matrix = sparse.csr_array(
            (weights, (rows.astype(np.int32), variables.astype(np.int32))),
            (len(self.row_low), self._n_variables),
        )
        upper = np.concatenate(self._upper)
        dropped = abs(matrix)
        dropped.data[dropped.data > _DROPPED] = 0
        slack = dropped @ upper  # the most that the dropped weights could add to each row
        options = {"presolve": presolve, "mip_rel_gap": 1e-7, "time_limit": max(seconds, 1e-3)}
        with SILENCED:
            result = optimize.milp(
                np.bincount(objective.variables, objective.weights * _OBJECTIVE_SCALE, self._n_variables),
                integrality=np.concatenate(self._whole).astype(int),
                bounds=optimize.Bounds(0, upper),
                constraints=optimize.LinearConstraint(matrix, self.row_low - slack, self.row_high + slack),
                options=options | ({"node_limit": int(max_nodes)} if np.isfinite(max_nodes) else {}),
            )
        if result.status == _INFEASIBLE:
            proved = "infeasible" in result.message  # scipy gives a refused program the same status
            return Solved(None, np.inf if proved else 0, proved)
        bound = result.mip_dual_bound
        if bound is None:  # a program without whole variables has none
            bound = result.fun if result.status == _OPTIMAL else 0
        bound = max(bound, 0) / _OBJECTIVE_SCALE + objective.constant
        if result.x is not None:
            counts = result.x[np.concatenate(self._countable)]
            if np.abs(counts - counts.round()).max(initial=0) > _WHOLE:  # it has mixed two rows into one
                return Solved(None, bound, False)
        return Solved(result.x, bound, result.status == _OPTIMAL)
