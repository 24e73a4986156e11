"""The cheapest row by an integer program: for linear models, rules, derived columns, and many changes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax, xlogy

from baycon_core._common import Array
from baycon_core._constraints.mending import Mender
from baycon_core._objective.prices import UserPrices
from baycon_core._proofs import formulation
from baycon_core._proofs.incumbent import Incumbent
from baycon_core._proofs.leaves import Leaves
from baycon_core._proofs.program import Expression, Program
from baycon_core._proofs.row_variables import RowVariables
from baycon_core._proofs.task import Task

SAME_COST = 1e-6
"""HiGHS works to a tolerance, so costs this near each other count as equal."""
_MAX_RETRIES = 60
_FIRST_TIGHTENING, _MAX_TIGHTENING = 4e-6, 1e-3
"""In the unit of a margin's row, which is a hundredth of its range."""


class IntegerSearch:
    def __init__(self, task: Task, leaves: Leaves, alive: Array, incumbent: Incumbent) -> None:
        self._task, self._incumbent, domain = task, incumbent, task.domain
        self._program = program = Program()
        self._row = row = RowVariables(
            program, domain, [axis.options for axis in leaves.axes], task.sliding, task.unrounded
        )
        self._margins = formulation.add_trees(program, row, leaves, alive)
        formulation.add_effects(row, domain, task.forms, task.requirement, self._margins)
        self._target_rows = self._require_target()
        for rule in task.rules:
            formulation.add_rule(program, row, domain, rule, Expression.fixed(0))
        for formula in task.formulas:
            formulation.add_formula(program, row, domain, formula)
        self._mender = Mender(domain, incumbent.question.prices.of)
        self._tightening = 0.0
        self.skipped_ties = False
        """Whether rows on the very edge of the target were counted as missing it."""

    def _require_target(self) -> list[int]:
        program, requirement, rows = self._program, self._task.requirement, []
        for margins, span in zip(requirement.each, requirement.spans, strict=True):
            values = self._margins[span]
            skips: Sequence[Expression | None] = [None] * len(values)
            if margins.kind == "any":
                skips = flags = [Expression.flag(one) for one in program.variables(len(values), whole=True)]
                program.require(sum(flags, Expression.fixed(0)), high=len(values) - 1)
            noise = min(margins.noise, 1e-3)
            rows += [
                formulation.require_at_least(program, value, -noise, skip)
                for value, skip in zip(values, skips, strict=True)
            ]
        return rows

    def run(self, fewest: int) -> float:
        """Search the rows with this many changes or more. None of them costs less than what it gives."""
        prices, program, incumbent = self._incumbent.question.prices, self._program, self._incumbent
        effort, n_changed, cap = (
            self._row.effort(prices),
            self._row.n_changed(),
            self._task.domain.max_changed,
        )
        count_row = program.require(n_changed, fewest, cap)
        if isinstance(prices, UserPrices):
            cost = effort + n_changed * prices.per_change
            program.require(cost * 100, high=100 * (incumbent.cost - SAME_COST / 2))
            return self._minimise(cost)
        # The paper's cost is a product, and so is linear only for a given number of changes.
        bound, effort_row = np.inf, program.require(effort * 100)
        for size in range(fewest, cap + 1):
            if prices.total(0, size) >= incumbent.cost or incumbent.seconds_left <= 0:
                return min(bound, float(prices.total(0, size)))
            program.row_low[count_row] = program.row_high[count_row] = size
            program.row_high[effort_row] = 100 * prices.affordable(incumbent.cost - SAME_COST / 2, size)
            least = self._minimise(effort)
            bound = min(bound, float(prices.total(least, size)) if np.isfinite(least) else np.inf)
        return bound

    def _minimise(self, objective: Expression) -> float:
        """A lower bound on the objective. Each solution that the models do not confirm is cut off."""
        incumbent, bound = self._incumbent, 0.0
        for _ in range(_MAX_RETRIES):
            solved = self._program.solve(objective, incumbent.seconds_left, incumbent.steps)
            bound = max(bound, solved.bound)
            if solved.solution is None:
                break
            row = self._mender.mended(self._row.row(solved.solution)[None])
            permitted = self._task.permits(row)
            if permitted and incumbent.question.confirm(row).met[0]:
                incumbent.offer(row, np.ones(1, bool))
                break
            if not solved.finished or not self._cut_off(solved.solution, permitted):
                break
        return bound

    def _cut_off(self, solution: Array, permitted: bool) -> bool:
        """Exclude a solution and no row that meets the target, but for ties. False if that cannot be done."""
        program, requirement, cut = self._program, self._task.requirement, False
        for margins, span in zip(requirement.each, requirement.spans, strict=True):
            values = np.array([margin.at(solution) for margin in self._margins[span]])
            if margins.kind == "softmax" and margins.slack(values) < -margins.noise - 1e-7:
                shares = softmax(-values)  # the slack is concave, so it lies below its tangent here
                tangent = sum(
                    (margin * share for margin, share in zip(self._margins[span], shares, strict=True)),
                    Expression.fixed(0),
                )
                self._target_rows.append(
                    formulation.require_at_least(
                        program, tangent, -xlogy(shares, shares).sum() - min(margins.noise, 1e-3)
                    )
                )
                cut = True
        if cut:
            return True
        if (
            not any(feature.can_slide for feature in self._row.features.values())
            and not self._task.hidden_parts
        ):
            same = self._row.choices(solution)
            program.require(same, high=same.high - 1)
            return True
        if not permitted or self._task.hidden_parts or self._tightening >= _MAX_TIGHTENING:
            return False
        step = max(3 * self._tightening, _FIRST_TIGHTENING)
        noise = max(
            margins.noise / formulation.unit_of(self._margins[span.start])
            for margins, span in zip(requirement.each, requirement.spans, strict=True)
        )
        for row in self._target_rows:
            program.row_low[row] += step + (0 if self.skipped_ties else 2 * min(noise, 1))
        self._tightening, self.skipped_ties = self._tightening + step, True
        return True
