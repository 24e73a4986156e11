"""Linear effects, curves and ReLU networks, as parts of an integer program."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from baycon_core._common import Array
from baycon_core._models.plain.form import PlainForm
from baycon_core._models.plain.network import Network
from baycon_core._objective.margins import TargetMargins
from baycon_core._proofs.formulation import require_at_least
from baycon_core._proofs.program import Expression, Program
from baycon_core._proofs.row_variables import RowVariables
from baycon_core._search.destinations import Destinations


def add_smooth_parts(program: Program, row: RowVariables, margins: TargetMargins) -> list[Expression]:
    """At least what they add to each margin."""
    form = margins.form
    sums = []
    for weights in margins.weights.T:
        total = _effects(row, form.linear, form.effect_of, weights)
        for i in form.curved.keys() & row.features.keys():
            curve = partial(_weighted, form.effect_of, weights, i)
            bulges = _bulges(row.features[i].destinations, form.curved[i], curve)
            total += Expression(row.features[i].picks, bulges, 0, 0, bulges.max())
        sums.append(total)
    for network, first in form.networks:
        outputs = _add_network(program, row, network)
        weights = margins.weights[first : first + len(outputs)]
        sums = [total + _sum(outputs, own) for total, own in zip(sums, weights.T, strict=True)]
    return sums


def _weighted(effect_of: Callable[[int, Array], Array], weights: Array, i: int, codes: Array) -> Array:
    return np.asarray(effect_of(i, codes) @ weights)


def _effects(
    row: RowVariables, features: Iterable[int], effect_of: Callable[[int, Array], Array], weights: Array
) -> Expression:
    """The sum of the features' effects. Along each run, an effect is taken for a straight line."""
    each = (row.of_feature(i, partial(_weighted, effect_of, weights, i))[0] for i in sorted(features))
    return sum(each, Expression.fixed(0))


def _bulges(runs: Destinations, knots: Array, curve: Callable[[Array], Array]) -> Array:
    """How far a curve rises above that line, within each run. Adding it on keeps a lower bound true."""
    bulges = np.zeros(len(runs))
    for run, ends in enumerate(np.sort([runs.values, runs.far_ends], axis=0).T):
        inside = knots[slice(*np.searchsorted(knots, ends))]
        if len(inside):
            bulges[run] = max((curve(inside) - np.interp(inside, ends, curve(ends))).max(), 0)
    return bulges


def _sum(terms: list[Expression], weights: Array) -> Expression:
    return sum(map(Expression.__mul__, terms, weights), Expression.fixed(0))


def _add_network(program: Program, row: RowVariables, form: PlainForm) -> list[Expression]:
    assert isinstance(form.head, Network) and form.effects is not None
    base = form.base + form.effects.constant
    units = [
        _effects(row, form.effects.features, form.effects.of, one) + start
        for one, start in zip(np.eye(len(base)), base, strict=True)
    ]
    for weights, intercepts in form.head.layers:
        active = [_relu(program, unit) for unit in units]
        units = [_sum(active, own) + intercept for own, intercept in zip(weights.T, intercepts, strict=True)]
    return units


def _relu(program: Program, value: Expression) -> Expression:
    """max(value, 0). The bounds of the value come from the row's allowed box, and often settle it."""
    if value.high <= 0:
        return Expression.fixed(0)
    if value.low >= 0:
        return value
    result = Expression.flag(program.variables(1)) * value.high
    is_on = Expression.flag(program.variables(1, whole=True))
    require_at_least(program, result + value * -1, 0)
    require_at_least(program, is_on * value.high + result * -1, 0)
    require_at_least(program, value + is_on * value.low + result * -1, value.low)
    return result
