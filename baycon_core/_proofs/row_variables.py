"""The variables of an integer program that stand for the changed row."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._constraints.expressions import Term, column_of, term_values
from baycon_core._objective.prices import Prices
from baycon_core._proofs.program import Expression, Program
from baycon_core._search.destinations import Destinations

_MAX_COUNTED_STEPS = 1e5
"""A step of a longer run would have a weight near HiGHS's tolerance of 1e-6. With such weights it has called
rows optimal that cost a quarter too much, so a slide is then a share of its run."""
_MAX_WHOLE_STEPS = 1e7
"""In a longer run the steps are too fine for HiGHS, and it takes any value."""


class FeatureVariables:
    """One feature takes x's value (`stays`) or one destination (`picks`).

    Where more than the cell matters, it may also `slide` along that run. `up_to` adds the picks up;
    to branch on those is to branch on a threshold, which settles far more than one pick does.
    """

    def __init__(self, program: Program, destinations: Destinations, slides: bool, freely: bool) -> None:
        self.destinations = destinations
        n = len(destinations)
        (self.stays,) = program.variables(1, whole=True)
        self.picks = program.variables(n, implied_whole=True)
        self.up_to = program.variables(n, whole=True)
        program.require(Expression.flag([self.stays, self.up_to[-1]]), 1, 1)
        sums = program.rows(n, 0, 0)
        program.add(sums, self.picks)
        program.add(sums, self.up_to, -1)
        program.add(sums[1:], self.up_to[:-1])
        lengths = destinations.far_ends - destinations.values
        self._long = np.flatnonzero(lengths * slides)
        n_steps = np.maximum(np.rint(np.abs(lengths[self._long]) / destinations.step), 1)
        on_steps = (n_steps <= _MAX_WHOLE_STEPS) & (not freely)
        counted = on_steps & (n_steps <= _MAX_COUNTED_STEPS)
        self._lengths = np.where(counted, n_steps, 1)  # a slide counts steps, or else is a share of its run
        self._per_slide = lengths[self._long] / self._lengths
        self._slides = program.variables(len(self._long), self._lengths, counted)
        limits = program.rows(len(self._long), -np.inf, 0)
        program.add(limits, self._slides, 1 / self._lengths)
        program.add(limits, self.picks[self._long], -1)
        stepped_shares = on_steps & ~counted
        program.keep_to_steps(self._slides[stepped_shares], n_steps[stepped_shares])

    @property
    def can_slide(self) -> bool:
        return len(self._long) > 0

    def expression(self, function: Callable[[Array], Array], x: float) -> tuple[Expression, Expression]:
        """A function of the feature's code that is straight along each run; and a flag for where it
        is NaN.
        """
        n = len(self.destinations)
        results = function(
            np.concatenate([[x], self.destinations.values, self.destinations.far_ends[self._long]])
        )
        missing = np.append(self.stays, self.picks)[np.isnan(results[: n + 1])]
        results = np.nan_to_num(results)
        slopes = (results[n + 1 :] - results[1 + self._long]) / self._lengths
        # Measured from x's result, which keeps the weights small.
        weights = np.append(results[1 : n + 1] - results[0], slopes)
        expression = Expression(
            np.append(self.picks, self._slides), weights, results[0], results.min(), results.max()
        )
        return expression, Expression.flag(missing)

    def choice(self, solution: Array) -> int:
        """The variable that is 1."""
        variables = np.append(self.stays, self.picks)
        return int(variables[solution[variables].argmax()])

    def holds(self, solution: Array, value: float, x: float) -> bool:
        """Whether the value is on the run that the solution picks; or is x, if it picks none."""
        if (variable := self.choice(solution)) == self.stays:
            return bool(np.array_equal(value, x, equal_nan=True))
        pick = variable - self.picks[0]
        first, last = sorted([self.destinations.values[pick], self.destinations.far_ends[pick]])
        return bool(first <= value <= last)

    def code(self, solution: Array, x: float) -> float:
        if (variable := self.choice(solution)) == self.stays:
            return x
        pick = variable - self.picks[0]
        slid = (solution[self._slides] * self._per_slide)[self._long == pick].sum()
        return float(self.destinations.values[pick] + slid)


class RowVariables:
    """`sliding` features matter beyond their cell. Of those, `free` ones may lie between their steps."""

    def __init__(
        self,
        program: Program,
        domain: Domain,
        destinations: list[Destinations],
        sliding: Collection[int],
        free: Collection[int],
    ) -> None:
        self._domain = domain
        self._free = list(free)
        self.features = {
            one.feature: FeatureVariables(program, one, one.feature in sliding, one.feature in free)
            for one in destinations
        }
        self._chosen = {i: one for i, one in self.features.items() if not domain.space.derived[i]}

    def of_feature(self, i: int, function: Callable[[Array], Array]) -> tuple[Expression, Expression]:
        x = self._domain.x[i]
        if i in self.features:
            return self.features[i].expression(function, x)
        (result,) = function(np.array([x]))
        return Expression.fixed(np.nan_to_num(result)), Expression.fixed(float(np.isnan(result)))

    def of_sum(self, weights: Any, constant: float) -> tuple[Expression, Expression]:
        """The sum of (term, weight) pairs, and how many of its terms are missing."""
        total = Expression.fixed(constant)
        n_missing = Expression.fixed(0)
        for term, weight in weights:
            i = self._domain.space.index(column_of(term))
            value, missing = self.of_feature(i, lambda codes, term=term, i=i: self._term(term, i, codes))  # type: ignore[misc]
            total = total + value * weight
            n_missing = n_missing + missing
        return total, n_missing

    def finest_step(self, weights: Any) -> float:
        """The least that one step of a column adds to a sum of (term, weight) pairs."""
        space, steps = self._domain.space, []
        for term, weight in weights:
            if weight and (i := space.index(column_of(term))) in self.features:
                steps.append(abs(weight) * (1 if space.categorical[i] else 1 / space.steps_per_unit[i]))
        return float(min(steps, default=1))

    def _term(self, term: Term, i: int, codes: Array) -> Array:
        domain = self._domain
        if not domain.space.categorical[i] and isinstance(term, str):
            return codes
        return term_values(term, domain.space.decode(domain.moved(np.full(len(codes), i), codes)))

    def effort(self, prices: Prices) -> Expression:
        terms = (self.of_feature(i, lambda codes, i=i: prices.terms(codes, i))[0] for i in self._chosen)  # type: ignore[misc]
        return sum(terms, Expression.fixed(0))

    def n_changed(self) -> Expression:
        return sum((Expression.flag(one.up_to[-1]) for one in self._chosen.values()), Expression.fixed(0))

    def row(self, solution: Array) -> Array:
        row = self._domain.x.copy()
        for i, one in self._chosen.items():
            row[i] = one.code(solution, row[i])
        snapped = self._domain.snap(row)
        # A destination is allowed as it is, even at the end of a range that lies between two steps.
        exact = [i for i, one in self._chosen.items() if i in self._free or row[i] in one.destinations.values]
        snapped[exact] = row[exact]
        return snapped

    def choices(self, solution: Array) -> Expression:
        """The number of features that choose as in this solution."""
        return sum(
            (Expression.flag(one.choice(solution)) for one in self._chosen.values()), Expression.fixed(0)
        )
