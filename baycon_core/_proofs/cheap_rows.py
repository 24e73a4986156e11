"""All allowed rows below some cost, without the model and without the rules."""

from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array, joined_ranges
from baycon_core._constraints.domain import Domain
from baycon_core._objective.prices import Prices

_BISECTIONS = 14
_NO_FEATURE = -1


def count_rows(domain: Domain) -> float:
    """At least as many rows as the domain allows."""
    by_changes = np.ones(1)
    for i in domain.free.tolist():
        with np.errstate(over="ignore"):
            by_changes = np.convolve(by_changes, [1, domain.values.count(i)])[: domain.max_changed + 1]
    return float(by_changes.sum())


@dataclass(frozen=True)
class CheapRows:
    """Every row below the `ceiling`. The first is x, and each other is its `parent` with one change."""

    ceiling: float
    parent: Array
    feature: Array
    value: Array
    cost: Array

    def rows(self, x: Array, positions: Array) -> Array:
        rows = np.tile(x, (len(positions), 1))
        lines = np.arange(len(positions))
        while len(lines := lines[positions[lines] > 0]):
            rows[lines, self.feature[positions[lines]]] = self.value[positions[lines]]
            positions = self.parent[positions]
        return rows


class RowLister:
    """Lists up to `most` rows, from up to `most_values` of each feature."""

    def __init__(self, domain: Domain, prices: Prices, most: int, most_values: int | None = None) -> None:
        self._domain = domain
        self._prices = prices
        self._most = most
        self._lines: dict[int, tuple[Array, Array]] = {}
        self._listed_below = np.inf
        """A number with very many values gets only the nearest. The others cost this much or more."""
        for i in domain.free.tolist():
            allowed = domain.values
            if i not in allowed.choices and allowed.count(i) > (most_values or most):
                allowed = allowed.within_steps(i, (most_values or most) // 2)
                ends = np.array([allowed.low[i], allowed.high[i]])
                is_cut = ends != [domain.low[i], domain.high[i]]
                self._listed_below = prices.total(prices.terms(ends[is_cut], i), 1).min(
                    initial=self._listed_below
                )
            values = allowed.every(i)
            terms = prices.terms(values, i)
            order = np.lexsort((np.abs(values - domain.x[i]), terms))
            self._lines[i] = values[order], terms[order]

    def all_below(self, ceiling: float, partly: bool = False) -> CheapRows | None:
        """None if they are too many. Each feature in turn is added to every row so far that can afford it.

        `partly` leaves out the rows with values that are not listed.
        """
        if ceiling > self._listed_below and not partly:
            return None
        cap = self._domain.max_changed
        affordable = np.array([*(self._prices.affordable(ceiling, n + 1) for n in range(cap)), -np.inf])
        effort = np.zeros(1)
        n_changed = np.zeros(1, np.int32)
        changes = [(np.zeros(1, int), np.full(1, _NO_FEATURE), np.zeros(1))]
        for i, (values, terms) in self._lines.items():
            counts = np.searchsorted(terms, affordable[n_changed] - effort)
            if len(effort) + counts.sum() > self._most:
                return None
            parents = np.repeat(np.arange(len(effort)), counts)
            picks = joined_ranges(np.zeros_like(counts), counts)
            changes.append((parents, np.full(len(picks), i), values[picks]))
            effort = np.append(effort, effort[parents] + terms[picks])
            n_changed = np.append(n_changed, n_changed[parents] + 1)
        parent, feature, value = map(np.concatenate, zip(*changes, strict=True))
        return CheapRows(ceiling, parent, feature, value, self._prices.total(effort, n_changed))

    def cheapest(self, ceiling: float) -> CheapRows:
        """All rows below the ceiling, or else below about the highest one that leaves few enough."""
        if (found := self.all_below(ceiling)) is not None:
            return found
        dearest = sum(terms.max(initial=0) for _, terms in self._lines.values())
        low = float(self._prices.total(0, 1))
        high = min(
            ceiling, self._listed_below, max(self._prices.total(dearest, self._domain.max_changed), low) + 1
        )
        found = self.all_below(0)
        for _ in range(_BISECTIONS):
            if (fewer := self.all_below(middle := (low + high) / 2)) is None:
                high = middle
            else:
                low, found = middle, fewer
        assert found is not None
        return found
