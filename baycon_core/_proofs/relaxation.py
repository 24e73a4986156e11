"""What of a case can be written down exactly."""

from collections.abc import Iterable

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.derived import Formula
from baycon_core._constraints.domain import Domain
from baycon_core._constraints.expressions import Term, column_of
from baycon_core._constraints.reach import Box
from baycon_core._constraints.rules import TextRule, comparisons
from baycon_core._models.plain.encoding import storage_limits
from baycon_core._models.plain.joint import JointForm
from baycon_core._models.plain.network import Network
from baycon_core._models.plain.structure import Unreadable
from baycon_core._objective.margins import TargetMargins
from baycon_core._objective.prices import Prices
from baycon_core._proofs.linear_rules import as_linear
from baycon_core._proofs.open_leaves import OpenLeaves
from baycon_core._search.destinations import Destinations, destinations_of

_FIRST_PIECES = 24
_FINER_PIECES = 6
_MOST_UNITS = 500


class Relaxation:
    """A rule that comes to no linear one is left out, and so is what hangs on such a derived column.

    Leaving out only allows more rows, so a lower bound stays true.

    Attributes
    ----------
    rules, formulas
        Those that are kept.
    hidden
        The derived columns that are left out, but on which a model depends. They may take any value.
    continuous_features, unrounded
        The numbers that matter beyond their cell; and those of them that may lie between their steps.
    is_trees_alone
        Whether the models' outputs follow from the cells of the free features, as the enumeration needs.
    """

    def __init__(self, domain: Domain, margins: TargetMargins) -> None:
        self.domain = domain
        self.margins = margins
        self.formulas: list[Formula] = []
        self._kept: set[int] = set()
        """The derived columns that are kept."""
        self._reach = domain.constraints.reach(domain.space, Box(domain.low, domain.high).including(domain.x))
        left_out = self._keep_formulas()
        in_text = [linear for rule in domain.rules if (linear := as_linear(rule, domain, self._reach))]
        self.rules = [rule for rule in in_text if not self._read_by([rule]) & left_out]

        form = margins.form
        _check_tables(form, {*domain.free.tolist(), *left_out, *self._kept}, domain)
        _check_spans(form, self._kept, self._reach, domain)
        low, high = self._reach
        self._pieces = {i: np.linspace(low[i], high[i], _FIRST_PIECES + 1) for i in form.curved}
        self.too_coarse: list[tuple[int, float, float]] = []
        """Runs on which a straight line in place of a curve has misled: feature, first and last value."""
        self.hidden = left_out & (form.linear | form.split)
        self.is_trees_alone = not form.linear and not form.split & {*left_out, *self._kept}
        summed = self._features(term for formula in self.formulas for term in formula.terms or ())
        self.continuous_features = form.continuous_features | self._read_by(self.rules) | summed | self._kept
        required = [one for rule in self.rules for one in comparisons(rule, required_only=True)]
        tied = self._read_by(one for one in required if one.comparison == "==") | self._kept
        self.unrounded = {i for i in tied if not getattr(domain.space.features[i], "rounded", True)}

    def _keep_formulas(self) -> set[int]:
        """Keep the linear sums of known numbers. It returns the derived columns that are left out."""
        domain, space = self.domain, self.domain.space
        left_out: set[int] = set()
        for formula in domain.formulas:
            i = space.index(formula.column)
            inputs = self._features(formula.terms or ())
            if formula.terms is not None and not inputs & {*domain.free.tolist(), *left_out, *self._kept}:
                continue  # it never changes
            has_gaps = np.isnan(domain.x[[i, *inputs]]).any()
            has_codes = i in space.special and not formula.is_of_actions
            if formula.linear is None or has_codes or space.categorical[i] or inputs & left_out or has_gaps:
                left_out.add(i)
            else:
                self.formulas.append(formula)
                self._kept.add(i)
        return left_out

    def _features(self, terms: Iterable[Term]) -> set[int]:
        return {self.domain.space.index(column_of(term)) for term in terms}

    def _read_by(self, rules: Iterable[TextRule]) -> set[int]:
        return self._features(term for rule in rules for one in comparisons(rule) for term, _ in one.weights)

    def permits(self, row: Array) -> bool:
        """Whether a row meets all that is kept."""
        domain, rows = self.domain, row[None]
        if not (domain.in_bounds(rows) & domain.within_cap(rows))[0]:
            return False
        rows = domain.completed(rows)
        return not np.isinf(rows).any() and all(rule(domain.space.decode(rows))[0] for rule in self.rules)

    def cut_finer(self) -> bool:
        """Divide the runs that are `too_coarse`, and their neighbours. It says whether there were any."""
        runs, self.too_coarse = self.too_coarse, []
        for i, first, last in runs:
            finer = np.linspace(2 * first - last, 2 * last - first, 3 * _FINER_PIECES + 1)
            self._pieces[i] = np.append(self._pieces[i], finer)
        return bool(runs)

    def open_leaves(self, cap: int) -> OpenLeaves:
        return OpenLeaves(self.margins, self.domain, cap, costless=self._kept, ignored=self.hidden)

    def destinations(
        self, leaves: OpenLeaves, prices: Prices, effort: float, in_full: bool
    ) -> list[Destinations]:
        """Where each feature that matters may go below this effort. `in_full` adds what only HiGHS needs."""
        allowed, form = self.domain.values, self.margins.form
        found = []
        for i in self.domain.free.tolist():
            slides = in_full and i in self.continuous_features
            if slides or self.hidden or i in form.split | form.linear:
                cuts = np.concatenate(
                    [
                        leaves.cuts(i),
                        form.jumps_of(i),
                        self._pieces.get(i, []),
                        prices.bends(i) if slides else [],
                    ]
                )
                every = destinations_of(allowed, prices, i, cuts)
                found.append(every.taken(every.terms < effort))
        for i in sorted(self._kept) if in_full else ():
            cuts = np.concatenate([leaves.cuts(i), form.jumps_of(i), self._pieces.get(i, [])])
            low, high = self._reach.low[i], self._reach.high[i]
            if i in self.unrounded:
                found.append(_whole_cells(i, low, high, cuts, allowed.steps.size[i]))
            else:
                found.append(destinations_of(allowed.spanning(i, low, high), prices, i, cuts))
        return found


def _whole_cells(i: int, low: float, high: float, cuts: Array, step: float) -> Destinations:
    """An unrounded derived number lies on no steps, so each run reaches from one cut right up to the next."""
    cuts = np.unique(cuts[(cuts >= low) & (cuts < high)])
    firsts = np.append(low, np.nextafter(cuts, np.inf))
    return Destinations(i, firsts, np.append(cuts, high), np.zeros(len(firsts)), step)


def _check_spans(joint: JointForm, derived: set[int], reach: Box, domain: Domain) -> None:
    """Raise `Unreadable` if a derived column can get beyond the values that a step was run on."""
    for form in joint.forms:
        for i in derived & form.spans.keys():
            feature = domain.space.features[i]
            ends = np.clip([reach.low[i], reach.high[i]], *storage_limits(feature))
            low, high = domain.values.steps.stored(ends, i)
            if low < form.spans[i][0] or high > form.spans[i][1]:
                raise Unreadable(f"a step may bend the derived column {feature.name!r} beyond its table")


def _check_tables(joint: JointForm, moving: set[int], domain: Domain) -> None:
    """Raise `Unreadable` unless the forms are certain wherever these features move."""
    names = domain.space.names
    for form in joint.forms:
        if uncertain := form.rough & moving:
            i = min(uncertain)
            if domain.space.derived[i]:
                raise Unreadable(f"a step bends the derived column {names[i]!r}, which has too many values")
            raise Unreadable(
                f"a step bends {names[i]!r}, which has too many values; state coarser steps for it"
            )
    for form, _ in joint.networks:
        assert isinstance(form.head, Network) and form.effects is not None
        if bent := form.effects.knots.keys() & moving:
            raise Unreadable(f"a step bends {names[min(bent)]!r} before a network")
        if (n_units := sum(len(weights) for weights, _ in form.head.layers)) > _MOST_UNITS:
            raise Unreadable(f"its network has {n_units} units, and the limit is {_MOST_UNITS}")
