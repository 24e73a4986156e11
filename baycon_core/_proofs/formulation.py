"""The models, the target and the rules as constraints of an integer program.

The trees follow Mišić, *Optimization of Tree Ensembles* (2020): a variable a leaf, tied to the thresholds.
"""

from collections.abc import Iterable

import numpy as np

from baycon_core._common import Array, joined_ranges
from baycon_core._constraints.derived import Formula
from baycon_core._constraints.domain import Domain
from baycon_core._constraints.expressions import Term, column_of
from baycon_core._constraints.rules import JoinedRule, LinearRule, TextRule
from baycon_core._proofs.leaves import NO_LEAF, Axis, Leaves
from baycon_core._proofs.program import Expression, Program
from baycon_core._proofs.row_variables import FeatureVariables, RowVariables

STRICT_GAP = 1e-6
"""A strict comparison must hold by this share of the size of its terms."""
_VISIBLE = 2e-6
"""Twice HiGHS's tolerance."""
_ON_A_STEP, _HALF_A_STEP = 0.01, 0.501
_ROW_SIZE = 100.0
"""Sums are scaled to this size, which makes HiGHS's tolerance of 1e-6 small beside `STRICT_GAP`."""


def add_trees(program: Program, row: RowVariables, leaves: Leaves, alive: Array) -> list[Expression]:
    """What the trees add to each margin."""
    tree = leaves.tree[alive]
    variables = program.variables(len(alive))
    program.add(program.rows(len(leaves.margin_of_tree), 1, 1)[tree], variables)
    for column, axis in enumerate(leaves.axes):
        tie = _tie_runs if axis.masks is None else _tie_masks
        tie(
            program,
            row.features[axis.destinations.feature],
            axis.taken(alive),
            leaves.stays[alive, column],
            tree,
            variables,
        )
    lowest = np.full(len(leaves.margin_of_tree), -NO_LEAF)
    np.minimum.at(lowest, tree, leaves.value[alive])
    low = np.bincount(leaves.margin_of_tree, lowest, len(leaves.base))
    high = np.bincount(leaves.margin_of_tree, leaves.best_of_trees(alive), len(leaves.base))
    margin = leaves.margin_of_tree[tree]
    value = leaves.value[alive]
    return [
        Expression(variables[margin == m], value[margin == m], 0, low[m], high[m]) for m in range(len(low))
    ]


def _tie_runs(
    program: Program, feature: FeatureVariables, axis: Axis, stays: Array, tree: Array, variables: Array
) -> None:
    """Tie the leaves to a feature whose destinations they take in one unbroken stretch each.

    Within one tree, all leaves that end at or before some destination can hold only if the feature goes no
    further than that. The same goes for the leaves that start at or after one. And no leaf that x's value
    fails can hold while the feature stays.
    """
    n = len(axis.destinations)
    rows, ends = _rows_of_early_ends(program, feature, axis.last, stays, tree, variables)
    program.add(rows, feature.up_to[ends], -1)

    rows, ends_from_the_top = _rows_of_early_ends(
        program, feature, n - 1 - axis.first, stays, tree, variables
    )
    starts = n - 1 - ends_from_the_top
    program.add(rows, feature.up_to[-1], -1)
    program.add(rows, feature.up_to[starts - 1])

    trees, which = np.unique(tree[~stays], return_inverse=True)
    rows = program.rows(len(trees), -np.inf, 1)
    program.add(rows[which], variables[~stays])
    program.add(rows, feature.stays)


def _rows_of_early_ends(
    program: Program, feature: FeatureVariables, ends: Array, stays: Array, tree: Array, variables: Array
) -> tuple[Array, Array]:
    """Begin one constraint for each tree and end: the sum of its leaves that end by then is at most 0.

    If one of them holds at x's value, `stays` is taken off the sum. The caller takes off the destinations.
    So it gets the rows and their ends, but for the end -1 of the leaves that no destination reaches.
    """
    n = len(feature.destinations)
    leaves = np.flatnonzero(ends < n - 1)
    leaves = leaves[np.lexsort((ends[leaves], tree[leaves]))]
    is_last_of_its_end = (np.diff(tree[leaves], append=-1) != 0) | (np.diff(ends[leaves], append=n) != 0)
    stops = np.flatnonzero(is_last_of_its_end) + 1
    starts = np.searchsorted(tree[leaves], tree[leaves[stops - 1]])
    rows = program.rows(len(stops), -np.inf, 0)
    program.add(np.repeat(rows, stops - starts), variables[leaves[joined_ranges(starts, stops)]])
    n_staying = np.append(0, np.cumsum(stays[leaves]))
    program.add(rows[n_staying[stops] > n_staying[starts]], feature.stays, -1)
    row_ends = ends[leaves[stops - 1]]
    return rows[row_ends >= 0], row_ends[row_ends >= 0]


def _tie_masks(
    program: Program, feature: FeatureVariables, axis: Axis, stays: Array, tree: Array, variables: Array
) -> None:
    """A tree's leaves that hold at the same destinations share the weight of those."""
    assert axis.masks is not None
    members = np.flatnonzero((axis.first > 0) | ~stays)
    patterns, which = np.unique(
        np.column_stack([stays[members], axis.masks[axis.first[members]]]), axis=0, return_inverse=True
    )
    keys, groups = np.unique(tree[members] * len(patterns) + which.ravel(), return_inverse=True)
    rows = program.rows(len(keys), -np.inf, 0)
    program.add(rows[groups], variables[members])
    lines, picks = np.nonzero(patterns[keys % max(len(patterns), 1)])
    program.add(rows[lines], np.append(feature.stays, feature.picks)[picks], -1)


def require_at_least(
    program: Program, value: Expression, least: float, waived: Expression | None = None
) -> int:
    """`value >= least`, unless `waived` is 1 or more. It gives the row, whose unit is `unit_of(value)`."""
    unit = unit_of(value)
    # A limit far outside the value's range says no more than one just outside, and its size would ruin the
    # row.
    least = min(max((least - value.low) / unit, -_ROW_SIZE), 2 * _ROW_SIZE)
    value = (value + -value.low) * (1 / unit)
    if waived is not None:
        value += waived * (max(least, 0) + 1)
    return program.require(value, least)


def unit_of(value: Expression) -> float:
    noise = 1e-9 * max(abs(value.low), abs(value.high))
    return (max(value.high - value.low, noise) or 1) / _ROW_SIZE


def add_rule(program: Program, row: RowVariables, domain: Domain, rule: TextRule, waived: Expression) -> None:
    if isinstance(rule, LinearRule):
        _add_comparison(program, row, domain, rule, waived)
        return
    assert isinstance(rule, JoinedRule)
    skips = [Expression.fixed(0)] * len(rule.rules)
    if not rule.needs_all:
        skips = [Expression.flag(one) for one in program.variables(len(rule.rules), whole=True)]
        program.require(sum(skips, Expression.fixed(0)), high=len(skips) - 1)
    for inner, skip in zip(rule.rules, skips, strict=True):
        add_rule(program, row, domain, inner, waived + skip)


def _add_comparison(
    program: Program, row: RowVariables, domain: Domain, rule: LinearRule, waived: Expression
) -> None:
    total, n_missing = row.of_sum(rule.weights, rule.constant)
    waived = waived + n_missing
    given = domain.space.decode(domain.x[None])
    holds = bool(rule(given)[0])
    if total.low == total.high:  # no change moves it
        program.require(waived, low=0 if holds else 1)
        return
    slack = float(rule._slack(given, _sizes(row, rule.weights)))
    if rule.comparison != "==" and (spacing := program.spacing_of(total)) > 10 * slack:
        # The sum moves in steps, so the limit goes halfway between the last allowed value and the next.
        # HiGHS has given false proofs when a limit lay just beside a value.
        steps = total.constant / spacing
        on_zero = abs(steps - round(steps)) * spacing <= max(slack, STRICT_GAP * spacing)
        first_refused = float(rule.comparison == "<=") if on_zero else steps % 1
        require_at_least(program, total * -1, (0.5 - first_refused) * spacing, waived)
        return
    if rule.comparison == "<":
        gap = _strict_gap(total, row.finest_step(rule.weights))
        if holds and total.constant < 0:
            gap = min(gap, -total.constant)
        require_at_least(program, total * -1, gap, waived)
        return
    for sign in (-1, 1) if rule.comparison == "==" else (-1,):
        require_at_least(program, total * sign, -slack, waived)


def _strict_gap(total: Expression, step: float) -> float:
    """Enough for HiGHS to see, unless that could cut off a row which meets the rule by one step."""
    visible = _VISIBLE * unit_of(total)
    return STRICT_GAP * min(total.high - total.low, step, 1) + (visible if visible < step / 100 else 0)


def add_formula(program: Program, row: RowVariables, domain: Domain, formula: Formula) -> None:
    """A derived number stays if all its inputs do. Otherwise it is the formula, to within half a step."""
    assert formula.linear is not None
    i = domain.space.index(formula.column)
    weights = [(term, -weight) for term, weight in formula.linear.items() if term is not None]
    if i not in row.features:
        return
    derived = row.features[i]
    inputs = {domain.space.index(column_of(term)) for term, _ in weights} & row.features.keys()
    stays = Expression.flag(derived.stays)
    n_moved = sum((Expression.flag(row.features[j].up_to[-1]) for j in inputs), Expression.fixed(0))
    program.require(stays + n_moved, low=1)
    space, terms = domain.space, [(formula.column, 1.0), *weights]
    error, n_missing = row.of_sum(terms, -formula.linear.get(None, 0))
    # It may also stay where a level, or a member of a group, changed that the formula does not read.
    numbers = [j for j in inputs if not domain.space.categorical[j] and not domain.space.derived[j]]
    for j in numbers:
        program.require(stays + Expression.flag(row.features[j].up_to[-1]), high=1)
    # A tie must be well within the limit, or HiGHS's tolerance decides it. Each float32 adds its own noise.
    narrow = [(term, weight) for term, weight in terms if space.index(column_of(term)) in space.narrow]
    noise = np.finfo(np.float32).eps * _sizes(row, narrow).sum()
    limit = derived.destinations.step * _HALF_A_STEP + noise
    is_consistent = abs(error.constant) <= derived.destinations.step / 2
    for sign in (1, -1):
        require_at_least(program, error * sign, -limit, n_missing if is_consistent else stays + n_missing)


def _sizes(row: RowVariables, weights: Iterable[tuple[Term, float]]) -> Array:
    """How large each weighted term can get."""
    terms = (row.of_sum([weighted], 0)[0] for weighted in weights)
    return np.array([max(abs(term.low), abs(term.high)) for term in terms])


def pin_rounding(program: Program, row: RowVariables, domain: Domain, formula: Formula, real: Array) -> bool:
    """Require the derived number of the row `real` wherever the formula's inputs have that row's values.

    Halfway between two steps, `add_formula` allows both, while the formula rounds to one. This settles one
    such tie. It returns False if some input's values may lie too close together to be told apart.
    """
    assert formula.terms is not None
    space = domain.space
    one_differs = Expression.fixed(0)
    for j in {space.index(column_of(term)) for term in formula.terms} & row.features.keys():
        step = 1 / space.steps_per_unit[j]
        is_on_steps = abs(domain.x[j] / step - round(domain.x[j] / step)) < _ON_A_STEP
        if not (getattr(space.features[j], "rounded", True) and is_on_steps):
            return False
        offset = row.of_feature(j, np.asarray)[0] + -real[j]
        for sign in (1, -1):
            is_apart = Expression.flag(program.variables(1, whole=True))
            require_at_least(program, offset * sign, step / 2, is_apart * -1 + 1)
            one_differs += is_apart
    i = space.index(formula.column)
    error = row.of_feature(i, np.asarray)[0] + -real[i]
    for sign in (1, -1):
        require_at_least(program, error * sign, -row.features[i].destinations.step / 4, one_differs)
    return True
