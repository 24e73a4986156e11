"""The cheapest row by an integer program: for linear models, rules, derived columns, and many changes."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax, xlogy

from baycon_core._common import Array
from baycon_core._constraints.mending import EqualityRepair
from baycon_core._objective.prices import UserPrices
from baycon_core._proofs import formulation
from baycon_core._proofs.incumbent import Incumbent
from baycon_core._proofs.leaves import Leaves
from baycon_core._proofs.outcome import Outcome
from baycon_core._proofs.program import Expression, Program
from baycon_core._proofs.relaxation import Relaxation
from baycon_core._proofs.row_variables import RowVariables
from baycon_core._proofs.smooth_parts import add_smooth_parts

_SOLVER_TOLERANCE = 1e-6
"""HiGHS cannot tell costs apart that lie nearer to each other."""
INTEGER_PROGRAM = f"an integer program, for which costs within {_SOLVER_TOLERANCE:f} are equal"
_COST_SCALE = 100
"""A limit on the cost is multiplied by this, so that HiGHS keeps to it within our tolerance."""
_MAX_RETRIES, _MAX_RETRIES_FOR_LEEWAY = 60, 2000
_STEPS_A_SOLVE = 40
_FIRST_TIGHTENING = 4e-6
_MAX_TIGHTENING = 1e-3
_MAX_SKIPPED = 0.1
"""These three are in the unit of a margin's row, which is a hundredth of its range."""
_ON_THE_EDGE = "the cheapest rows lie so near the edge of the target or of a rule that rounding decides"


class IntegerSearch:
    """Solves the program, asks the models about its row, and cuts that row off if they refuse it."""

    def __init__(self, relaxation: Relaxation, leaves: Leaves, alive: Array, incumbent: Incumbent) -> None:
        domain, margins = relaxation.domain, relaxation.margins
        self._relaxation = relaxation
        self._incumbent = incumbent
        self._program = program = Program()
        destinations = [axis.destinations for axis in leaves.axes]
        self._row = row = RowVariables(
            program, domain, destinations, relaxation.continuous_features, relaxation.unrounded
        )
        of_trees = formulation.add_trees(program, row, leaves, alive)
        self._sums = list(map(Expression.__add__, of_trees, add_smooth_parts(program, row, margins)))
        """The margins without their base, which may be so large that it would swallow them."""
        self._target_rows = self._require_target()
        for rule in relaxation.rules:
            formulation.add_rule(program, row, domain, rule, Expression.fixed(0))
        for formula in relaxation.formulas:
            formulation.add_formula(program, row, domain, formula)
        self._repair = EqualityRepair(domain, incumbent.prices.of)
        self._tightening = 0.0
        self._reason: str | None = None

    def _require_target(self) -> list[int]:
        program, base = self._program, self._relaxation.margins.base
        rows = []
        for margins, span in self._relaxation.margins.by_model:
            sums = self._sums[span]
            skips: Sequence[Expression | None] = [None] * len(sums)
            if margins.kind == "any":
                skips = flags = [Expression.flag(one) for one in program.variables(len(sums), whole=True)]
                program.require(sum(flags, Expression.fixed(0)), high=len(sums) - 1)
            for value, least, skip in zip(sums, -base[span], skips, strict=True):
                rows.append(formulation.require_at_least(program, value, least, skip))
        return rows

    def run(self, fewest: int) -> Outcome:
        """What holds for the rows with this many changes or more."""
        bound = self._least_cost(fewest)
        if bound >= self._incumbent.cost - _SOLVER_TOLERANCE:
            return Outcome(np.inf, skipped_ties=self._tightening > 0, method=INTEGER_PROGRAM)
        return Outcome(
            bound, self._reason or _ON_THE_EDGE, skipped_ties=self._tightening > 0, method=INTEGER_PROGRAM
        )

    def _least_cost(self, fewest: int) -> float:
        program, incumbent, prices = self._program, self._incumbent, self._incumbent.prices
        effort = self._row.effort(prices)
        n_changed = self._row.n_changed()
        cap = self._relaxation.domain.max_changed
        count_row = program.require(n_changed, fewest, cap)
        if isinstance(prices, UserPrices):
            cost = effort + n_changed * prices.per_change
            program.require(cost * _COST_SCALE, high=_COST_SCALE * (incumbent.cost - _SOLVER_TOLERANCE / 2))
            return self._minimise(cost)
        # The paper's cost is a product, and so is linear only for a given number of changes.
        bound = np.inf
        effort_row = program.require(effort * _COST_SCALE)
        for size in range(fewest, cap + 1):
            if prices.total(0, size) >= incumbent.cost:
                break
            program.row_low[count_row] = program.row_high[count_row] = size
            program.row_high[effort_row] = _COST_SCALE * prices.affordable(
                incumbent.cost - _SOLVER_TOLERANCE / 2, size
            )
            if np.isfinite(least := self._minimise(effort)):
                bound = min(bound, float(prices.total(least, size)))
        return bound

    def _minimise(self, objective: Expression) -> float:
        """A lower bound on the objective."""
        incumbent, countdown = self._incumbent, self._incumbent.countdown
        bound = 0.0
        for _ in range(_MAX_RETRIES if incumbent.leeway is None else _MAX_RETRIES_FOR_LEEWAY):
            if countdown.has_run_out:
                self._reason = countdown.reason
                break
            solved = self._program.solve(objective, countdown.seconds_left, countdown.steps_left)
            bound = max(bound, solved.bound)
            if not solved.finished:
                self._reason = countdown.reason if countdown.has_run_out else "the solver HiGHS gave up"
            if solved.solution is None:
                break
            row = self._repair.mended(self._row.row(solved.solution)[None])[0]
            permitted = self._relaxation.permits(row)
            if permitted and incumbent.confirm(row[None])[0]:
                if incumbent.leeway is None or (failure := incumbent.leeway.failure(row)) is None:
                    incumbent.take(row)
                    break
                countdown.steps_left -= _STEPS_A_SOLVE
                if solved.finished and self._exclude_overshoots(solved.solution, row, failure):
                    continue
                self._reason = self._reason or "the leeway cannot be written down for values between steps"
                break
            if not solved.finished or not self._cut_off(solved.solution, row, permitted):
                break
        return bound

    def _cut_off(self, solution: Array, row: Array, permitted: bool) -> bool:
        """Exclude a solution and no row that meets the target, but for ties. False if that cannot be done."""
        if self._add_tangents(solution):
            return True
        if self._pin_roundings(solution, row):
            return True
        if self._relaxation.hidden or self._note_coarse_runs(solution):
            return False
        is_as_solved = permitted and self._ends_in_the_solved_leaves(solution, row)
        if is_as_solved and not self._relaxation.margins.form.linear:
            # Every row that ends in these very leaves gets the same answer, which matters with tied votes.
            leaves = np.concatenate([one.variables for one in self._sums])
            leaves = leaves[solution[leaves] > 1 / 2]
            self._program.require(Expression.flag(leaves), high=len(leaves) - 1)
            return True
        if not any(feature.can_slide for feature in self._row.features.values()):
            same = self._row.choices(solution)
            self._program.require(same, high=same.high - 1)
            return True
        return is_as_solved and self._step_off_the_edge()

    def _exclude_overshoots(self, solution: Array, row: Array, failure: Array) -> bool:
        """Exclude the rows whose overshoot reaches this failure. False if that cannot be done."""
        domain, leeway = self._relaxation.domain, self._incumbent.leeway
        assert leeway is not None
        if self._relaxation.hidden or self._relaxation.unrounded - set(np.flatnonzero(domain.space.derived)):
            return False
        nearest, one_differs = leeway.nearest_reaching(row, failure), Expression.fixed(0)
        for i, feature in self._row.features.items():
            if domain.space.derived[i]:
                continue
            if domain.space.categorical[i] or feature.choice(solution) == feature.stays:
                one_differs += Expression.flag(feature.choice(solution)) * -1 + 1
                continue
            value, gap = self._row.of_feature(i, np.asarray)[0], self._finest_step(i) / 2
            one_differs += Expression.flag(feature.stays)
            low, high = sorted([nearest[i], failure[i]])
            for beyond in (value * -1 + low, value + -high):
                is_apart = Expression.flag(self._program.variables(1, whole=True))
                formulation.require_at_least(self._program, beyond, gap, is_apart * -1 + 1)
                one_differs += is_apart
        self._program.require(one_differs, low=1)
        return True

    def _finest_step(self, i: int) -> float:
        return float(1 / self._relaxation.domain.space.steps_per_unit[i])

    def _pin_roundings(self, solution: Array, row: Array) -> bool:
        """Whether the solution had rounded a derived number the wrong way, which it now no longer can."""
        domain = self._relaxation.domain
        (real,) = domain.completed(row[None])
        for formula in self._relaxation.formulas:
            i = domain.space.index(formula.column)
            if i in self._relaxation.unrounded or i not in self._row.features or np.isinf(real[i]):
                continue
            derived = self._row.features[i]
            if abs(derived.code(solution, domain.x[i]) - real[i]) > derived.destinations.step / 2:
                return formulation.pin_rounding(self._program, self._row, domain, formula, real)
        return False

    def _ends_in_the_solved_leaves(self, solution: Array, row: Array) -> bool:
        """The program knows a derived number only to half a step, so it may be on a cut's wrong side."""
        (values,) = self._relaxation.domain.completed(row[None])
        split = self._relaxation.margins.form.split & self._row.features.keys()
        return all(
            self._row.features[i].holds(solution, values[i], self._relaxation.domain.x[i]) for i in split
        )

    def _note_coarse_runs(self, solution: Array) -> bool:
        """Whether the solution lies on a run of a curve that has values between its ends."""
        found = []
        for i in self._relaxation.margins.form.curved.keys() & self._row.features.keys():
            feature = self._row.features[i]
            runs = feature.destinations.taken(feature.picks == feature.choice(solution))
            for first, last in np.sort([runs.values, runs.far_ends], axis=0).T:
                if last - first > 1.5 * runs.step:
                    found.append((i, first, last))
        self._relaxation.too_coarse += found
        return bool(found)

    def _add_tangents(self, solution: Array) -> bool:
        """A softmax's slack is concave, so it lies below its tangent at any solution that misses."""
        n_rows = len(self._target_rows)
        for margins, span in self._relaxation.margins.by_model:
            base = self._relaxation.margins.base[span]
            values = base + [one.at(solution) for one in self._sums[span]]
            if margins.kind == "softmax" and margins.slack(values) < -_SOLVER_TOLERANCE / 10:
                shares = softmax(-values)
                tangent = sum(map(Expression.__mul__, self._sums[span], shares), Expression.fixed(0))
                least = -xlogy(shares, shares).sum() - shares @ base
                self._target_rows.append(formulation.require_at_least(self._program, tangent, least))
        return len(self._target_rows) > n_rows

    def _step_off_the_edge(self) -> bool:
        """Ask for a little more than the target does. The proof's scope then says that ties were skipped."""
        by_model = self._relaxation.margins.by_model
        tolerance = max(
            margins.rounding_tolerance / formulation.unit_of(self._sums[span.start])
            for margins, span in by_model
        )
        if self._tightening >= _MAX_TIGHTENING or tolerance > _MAX_SKIPPED:
            return False
        step = max(3 * self._tightening, _FIRST_TIGHTENING)
        for row in self._target_rows:
            self._program.row_low[row] += step + (0 if self._tightening else tolerance)
        self._tightening += step
        return True
