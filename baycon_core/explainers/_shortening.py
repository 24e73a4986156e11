"""Among answers of equal cost, the smaller change. It is the last step of every search.

A cost can be flat along a number. The paper's distance stops at 1, so all values far from the row tie; a
weight of 0, the percentile scale and columns that change together make ties too. A search has no reason to
leave such a stretch, and would tell someone to go from 100 to 0 where 39 works. This step changes no answer's
cost.
"""

import contextlib

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.gap_rules import GapRule
from baycon_core._features.rows import changed
from baycon_core._models.plain.structure import Unreadable
from baycon_core._results.explanation import different_ways
from baycon_core._search.case import Case
from baycon_core._search.edge import narrow
from baycon_core._search.meter import BudgetSpent
from baycon_core._search.oracle import Oracle
from baycon_core._search.search import REFUSED, Search

_SHORTENED_ANSWERS = 10
_SAMPLED_VALUES, _EVERY_VALUE_UP_TO = 500, 3000
_EDGE_ROUNDS, _EDGE_VALUES = 5, 32
"""Where not every value can be tried, the gap next to the best one is cut finer so often, by so many."""


def shortened(search: Search, offered: Array, limit: int | None) -> Array:
    """The offered candidates, with the best of each set of changed features drawn back towards x."""
    if not _may_shorten(search.case, search.rows[offered]).any():
        return offered
    returned = search.by_cost(search.plausible(offered, limit))
    leaders = returned[different_ways(changed(search.rows[returned], search.x), minimal=False)]
    offered = offered.copy()
    with contextlib.suppress(BudgetSpent):
        for position in leaders[:_SHORTENED_ANSWERS].tolist():
            place = offered == position
            for i in np.flatnonzero(_may_shorten(search.case, search.rows[[position]])[0]).tolist():
                position = _nearest_of_equal_cost(search, position, i)
                offered[place] = position
    first_places = np.unique(offered, return_index=True)[1]
    return np.asarray(offered[np.sort(first_places)])


def flat_changes(case: Case, rows: Array) -> Array:
    """For each row and number, whether one step back towards x would cost the same."""
    x, step, prices = case.x, case.domain.values.steps.size, case.prices
    is_long = (np.abs(rows - x) > 1.5 * step) & ~case.domain.has_no_path
    back = np.where(is_long, rows - np.sign(rows - x) * step, rows)
    n_changed = changed(rows, x).sum(axis=1, keepdims=True)
    all_tie = prices.total(0, n_changed) == prices.total(1, n_changed)  # S_f is 0 once every feature changes
    return np.asarray(is_long & (all_tie | (prices.terms(back) == prices.terms(rows))))


def nearer_levels(case: Case, rows: Array, i: int) -> Array:
    """Copies of the rows, with group i at each allowed level that moves its numbers less."""
    levels = case.domain.choices[i]
    levels = levels[levels != case.x[i]]
    originals = np.repeat(rows, len(levels), axis=0)
    copies = originals.copy()
    copies[:, i] = np.tile(levels, len(rows))
    sizes, original_sizes = (case.distance.within_groups(one, case.x) for one in (copies, originals))
    return np.asarray(copies[sizes < original_sizes])


def _may_shorten(case: Case, rows: Array) -> Array:
    """For each row and feature, whether a smaller change might cost the same."""
    is_group = np.isin(np.arange(len(case.x)), list(case.distance.groups))
    return np.asarray(flat_changes(case, rows) | (changed(rows, case.x) & is_group))


def _nearest_of_equal_cost(search: Search, position: int, i: int) -> int:
    start, row, best = search.x[i], search.rows[position], [position]

    def works(rows: Array) -> Array:
        asked = np.full(len(rows), REFUSED)
        costs_the_same = search.prices.of(rows) == search.cost[position]
        asked[costs_the_same] = search.ask(rows[costs_the_same])
        # An equality rule may have moved another feature too, so the whole cost is compared.
        equal = asked[
            (asked != REFUSED) & search.valid[asked] & (search.cost[asked] == search.cost[position])
        ]
        ranked = search.by_cost(np.append(best, equal))
        # A leeway has only been probed so far, and a row that lacks it must not replace one that has it.
        first = search.confirmed(ranked, 1) if search.case.setup.leeway else search.plausible(ranked, 1)
        best[:] = first.tolist() or best
        return np.asarray(asked == best[0])

    if i in search.distance.groups:
        works(nearer_levels(search.case, row[None], i))
        return int(best[0])
    values, are_all = _values_to_try(search.oracle, search.training_rows, i)
    values = np.unique(search.domain.snap(search.domain.moved(np.full(len(values), i), values))[:, i])
    shares = (values - start) / (row[i] - start)
    shorter = values[(shares > 0) & (shares < 1)]
    rows = np.tile(row, (len(shorter), 1))
    rows[:, i] = shorter
    works(rows)
    if not are_all:
        reached = search.rows[best]
        failing = np.append(shorter[np.abs(shorter - start) < abs(reached[0, i] - start)], start)
        neighbour = failing[[np.abs(failing - reached[0, i]).argmin()]]
        narrow(search.domain.snap, reached, np.array([i]), neighbour, works, _EDGE_VALUES, _EDGE_ROUNDS)
    return int(best[0])


def _values_to_try(oracle: Oracle, sample: Array, i: int) -> tuple[Array, bool]:
    """Values of number i at which the model's answer may change, and whether they stand for all values."""
    domain = oracle.case.domain
    if i in domain.choices or domain.values.count(i) <= _EVERY_VALUE_UP_TO:
        return domain.values.every(i), True
    with contextlib.suppress(Unreadable):
        form = oracle.margins().form
        reads_sizes = any(not isinstance(rule, GapRule) for rule in domain.rules)
        if i not in form.continuous_features and not (reads_sizes or domain.formulas):
            return np.concatenate(domain.values.runs(i, form.cuts_of(i))), True
    seen = np.unique(sample[:, i])
    seen = seen[np.linspace(0, len(seen) - 1, min(len(seen), _SAMPLED_VALUES)).astype(int)]
    return np.append(seen, np.linspace(domain.low[i], domain.high[i], _SAMPLED_VALUES)), False
