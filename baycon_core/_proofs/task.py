"""What a proof is about, and what of it can be written down exactly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._constraints.expressions import column_of, term_values
from baycon_core._constraints.rules import JoinedRule, LinearRule, comparisons
from baycon_core._features.kinds import Numeric
from baycon_core._models.plain.form import PlainForm
from baycon_core._objective.prices import Prices
from baycon_core._proofs.leaves import Reach
from baycon_core._proofs.options import Options, options_of, runs
from baycon_core._proofs.requirement import Requirement


class Task:
    """A function as a rule is left out, and so is what hangs on a derived column that is no linear sum.

    Leaving out only allows more rows, so a lower bound stays true.

    Attributes
    ----------
    rules, formulas
        Those that are kept.
    hidden_parts
        The derived columns that are left out, but on which a model depends.
    sliding, unrounded
        The numbers that matter beyond their cell; and those of them that may lie between their steps.
    is_trees_alone
        Whether the models' outputs follow from the cells of the free features, as the enumeration needs.
    """

    def __init__(self, domain: Domain, forms: list[PlainForm], requirement: Requirement) -> None:
        self.domain, self.forms, self.requirement, space = domain, forms, requirement, domain.space
        self.formulas, hidden, self._ranges = [], set[int](), dict[int, float]()
        for formula in domain.constraints.formulas:
            i, inputs = (
                space.index(formula.column),
                {space.index(column_of(term)) for term in formula.terms or ()},
            )
            if formula.terms is not None and not inputs & {*domain.free.tolist(), *hidden, *self._ranges}:
                continue  # it never changes
            if (
                formula.linear is None
                or space.categorical[i]
                or inputs & hidden
                or np.isnan(domain.x[[i, *inputs]]).any()
            ):
                hidden.add(i)
            else:
                self.formulas.append(formula)
                self._ranges[i] = sum(
                    abs(weight) * self._size(term) for term, weight in formula.linear.items()
                )
        self.rules = [
            rule
            for rule in domain.constraints.rules
            if isinstance(rule, LinearRule | JoinedRule) and not self._read_by([rule]) & hidden
        ]
        linear = self._owners({part for form in forms for part in form.effects})
        split = self._owners({part for form in forms for part in form.conditions})
        self.hidden_parts = [space.part_positions[i].start for i in hidden & (linear | split)]
        self.is_unbounded = bool(hidden & linear)
        """Whether a linear model depends on a column that is left out, so that nothing can be shown."""
        summed = {space.index(column_of(term)) for formula in self.formulas for term in formula.terms or ()}
        self.sliding = linear | self._read_by(self.rules) | summed | self._ranges.keys()
        equations = [
            one
            for rule in self.rules
            for one in comparisons(rule, required_only=True)
            if one.comparison == "=="
        ]
        self.unrounded = {
            i
            for i in self._read_by(equations) | self._ranges.keys()
            if not getattr(space.features[i], "rounded", True)
        }
        self.is_trees_alone = not linear and not (split & {*hidden, *self._ranges})

    def _owners(self, parts: set[int]) -> set[int]:
        return {
            i for i, positions in enumerate(self.domain.space.part_positions) if parts.intersection(positions)
        }

    def _read_by(self, rules: Sequence[Any]) -> set[int]:
        terms = (term for rule in rules for one in comparisons(rule) for term, _ in one.weights)
        return {self.domain.space.index(column_of(term)) for term in terms}

    def _size(self, term: Any) -> float:
        """No allowed value of a term is larger."""
        if not isinstance(term, str):
            return 1
        domain, i = self.domain, self.domain.space.index(term)
        if not domain.space.categorical[i]:
            return self._ranges.get(i) or float(
                np.nanmax(np.abs([domain.low[i], domain.high[i], domain.x[i]]))
            )
        codes = np.append(domain.choices[i], domain.x[i])
        return float(
            np.nanmax(
                np.abs(term_values(term, domain.space.decode(domain.moved(np.full(len(codes), i), codes))))
            )
        )

    def permits(self, row: Array) -> bool:
        """Whether a one-row array meets all that is kept."""
        domain = self.domain
        if (
            not (domain.in_bounds(row) & domain.within_cap(row))[0]
            or np.isinf(row := domain.completed(row)).any()
        ):
            return False
        return all(rule(domain.space.decode(row))[0] for rule in self.rules)

    def reach(self, cap: int) -> Reach:
        domain = self.domain
        return Reach(
            self.forms, domain.space, domain.x, [*domain.free.tolist(), *self._ranges], cap, self.hidden_parts
        )

    def options(self, reach: Reach, prices: Prices, budget: float, in_full: bool) -> list[Options]:
        """Of the features that matter, within the budget. `in_full` adds what only an integer
        program needs.
        """
        domain, found = self.domain, []
        for i in domain.free.tolist():
            slides = in_full and i in self.sliding
            if slides or self.hidden_parts or reach.splits_on(i):
                cuts = (
                    np.append(reach.cuts(i), prices.bends(i))
                    if slides and not domain.space.categorical[i]
                    else reach.cuts(i)
                )
                options = options_of(domain, prices, i, cuts)
                found.append(options.taken(options.terms < budget))
        for i, size in self._ranges.items() if in_full else ():
            assert isinstance(domain.space.features[i], Numeric)
            values, n_steps, step = runs(
                domain, i, -size - 1, size + 1, np.append(reach.cuts(i), domain.x[i]), skip_x=False
            )
            found.append(Options(i, values, np.zeros(len(values)), n_steps, step))
        return found
