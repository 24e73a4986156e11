"""Moves rows back onto the equality rules, which a drawn row almost never meets."""

from collections.abc import Callable
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._constraints.gap_rules import GapRule
from baycon_core._constraints.rules import comparisons
from baycon_core._features.kinds import Numeric
from baycon_core._features.rows import changed

_ROUNDS = 3
"""One feature may not have the room, or the precision, to take up all of the difference."""
_MISMATCH = 1e-6


class EqualityRepair:
    """For `total == salary + bonus`, a changed `salary` is followed by `total` or `bonus`: the
    cheaper one.
    """

    def __init__(self, domain: Domain, cost_of: Callable[[Array], Array]) -> None:
        self._domain, self._cost_of, space = domain, cost_of, domain.space
        required = [one for rule in domain.rules for one in comparisons(rule, required_only=True)]
        self._rules = [rule for rule in required if rule.comparison == "=="]
        self._gap_rules = [rule for rule in domain.rules if isinstance(rule, GapRule)]
        self._weights = np.zeros((len(self._rules), len(space)))
        for weights, rule in zip(self._weights, self._rules, strict=True):
            by_name: dict[Any, float] = dict(rule.weights)
            for i in (i for i in domain.free if isinstance(space.features[i], Numeric)):
                weights[i] = by_name.get(space.names[i], 0)
        self.features = np.flatnonzero(self._weights.any(axis=0))
        """Those that can follow a change."""
        # A column without a precision of its own takes any value, as the rule may need one between our steps.
        self.unrounded = [
            i
            for i in self.features
            if not getattr(space.features[i], "rounded", True) and i not in domain.choices
        ]

    def mended(self, rows: Array, follower: int | None = None) -> Array:
        """`follower` names the feature that follows first. A row that cannot be mended stays broken."""
        for rule in self._gap_rules:
            rows = rule.mended(self._domain, rows)
        if not len(self.features) or not len(rows):
            return rows
        rows = rows.copy()
        used = np.zeros(rows.shape, bool)
        broken = np.flatnonzero(self._domain.in_bounds(rows))
        for number in range(_ROUNDS * len(self._rules)):
            errors = self._errors(rows[broken])
            broken, errors = broken[errors.any(axis=1)], errors[errors.any(axis=1)]
            if not len(broken):
                break
            followers = self.features if follower is None or number else np.array([follower])
            rows[broken], chosen = self._step(rows[broken], errors, followers, used[broken])
            used[broken, chosen] = True
        return rows

    def _errors(self, rows: Array) -> Array:
        """Rows × rules: by how much each is missed."""
        rows = self._domain.completed(rows)
        table = self._domain.space.decode(np.where(np.isinf(rows), self._domain.x, rows))
        totals = (rule._total(table) for rule in self._rules)
        return np.column_stack([np.where(np.abs(total) > slack, total, 0) for total, slack in totals])

    def _step(self, rows: Array, errors: Array, followers: Array, used: Array) -> tuple[Array, Array]:
        """Each row mends its first broken rule: exactly if it can, within the cap, and cheaply."""
        domain = self._domain
        line = np.arange(len(rows))
        rule = (errors != 0).argmax(axis=1)
        tries, ranks = np.repeat(rows[None], len(followers), axis=0), []
        for moved, i in zip(tries, followers, strict=True):
            weight = self._weights[rule, i]
            moved[:, i] -= np.divide(errors[line, rule], weight, out=np.zeros(len(rows)), where=weight != 0)
            snapped = domain.snap(moved)[:, i]
            keeps = (i in self.unrounded) & (snapped != domain.x[i]) & domain.in_bounds(moved)
            moved[:, i] = np.where(keeps, domain.values.steps.stored(moved[:, i], i), snapped)
            after = errors + np.nan_to_num(moved[:, [i]] - rows[:, [i]]) * self._weights[:, i]
            left = np.abs(after[line, rule] / errors[line, rule])
            useless = used[:, i] | (left >= 1) | ~changed(moved, domain.x).any(axis=1)
            n_broken = (np.abs(after) > _MISMATCH * np.abs(errors).max(axis=1, keepdims=True)).sum(axis=1)
            moved[useless] = rows[useless]
            # The last key counts first: the follower helps at all; keeps within the cap; takes up most of the
            # difference; leaves the fewest rules broken; and then is the cheapest.
            ranks.append([self._cost_of(moved), n_broken, left > 0.5, ~domain.within_cap(moved), useless])
        best = np.lexsort(np.transpose(ranks, (1, 2, 0)))[:, 0]
        return tries[best, line], followers[best]
