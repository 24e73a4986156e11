"""The values that the walk may give each feature, listed for many rows at once.

Of values that the models cannot tell apart, only the one nearest to the row's own can be the cheapest.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.steps import SAME_STEP
from baycon_core._models.plain.joint import JointForm
from baycon_core._objective.margins import TargetMargins
from baycon_core._search.case import Case
from baycon_core.explainers._tuned.walker import Choices

_GRID = np.linspace(0, 1, 129)
"""A number with a linear effect has no cuts. It gets this grid over its range, and the values below."""
_NEAR_SHARES = 2.0 ** -np.arange(5, 24)
_SHARES_FROM_X = np.concatenate([[-np.inf], -_NEAR_SHARES, _NEAR_SHARES, [np.inf]])
"""Of the range. Under a long tail, all the changes that matter lie within one step of the grid."""
_PLACES_AT_ONCE = 500_000
_UNUSED = np.inf


class _Rows(NamedTuple):
    """Rows × features. A missing `x` is −∞, so that it comes first. `below` and `above` are a step off."""

    x: Array
    low: Array
    high: Array
    below: Array
    above: Array


def choices_of(cases: Sequence[Case], margins: TargetMargins, frozen: Collection[int]) -> Iterator[Choices]:
    """The rows share a space and their constraints."""
    form = margins.form
    n_places = len(form.trees.cuts) + len(form.linear) * len(_GRID)
    size = _PLACES_AT_ONCE // (2 * n_places + 1) + 1
    for start in range(0, len(cases), size):
        yield from _as_choices(*_values(cases[start : start + size], form, frozen), margins)


def _values(cases: Sequence[Case], form: JointForm, frozen: Collection[int]) -> tuple[Array, list[Array]]:
    """x, and for each feature rows × its rising values, filled up with `_UNUSED`."""
    allowed = [case.domain.values for case in cases]
    x = np.array([one.x for one in allowed])
    x[np.isnan(x)] = -np.inf
    low = np.array([one.low for one in allowed])
    high = np.array([one.high for one in allowed])
    stays = np.array([one.frozen for one in allowed])
    stays |= [i in frozen or not (i in form.split or i in form.linear) for i in range(x.shape[1])]
    steps = allowed[0].steps
    noise = SAME_STEP * steps.size
    with np.errstate(invalid="ignore"):
        rows = _Rows(x, low, high, steps.at_most(x - 2 * noise), steps.at_least(x + 2 * noise))

    columns = [x[:, [i]] for i in range(x.shape[1])]
    for i in np.flatnonzero(~stays.all(axis=0)).tolist():
        if i in allowed[0].choices:
            values = _padded([one.choices[i] for one in allowed])
        else:
            values = _numbers(cases[0], form, i, _Rows(*(part[:, i, None] for part in rows)), noise[i])
        values[stays[:, i, None] | (np.abs(values - columns[i]) <= noise[i])] = _UNUSED
        values = np.sort(np.hstack([columns[i], values]), axis=1)
        columns[i] = values[:, : (values < _UNUSED).sum(axis=1).max()]
    return x, columns


def _numbers(case: Case, form: JointForm, i: int, own: _Rows, noise: float) -> Array:
    """Each run's allowed values that lie nearest to x. The run that holds x has one on either side."""
    runs = case.setup.runs.get(form, dict)
    if i not in runs:
        runs[i] = _runs(case, form, i)
    first, last = runs[i]
    down = np.minimum(np.where(last < own.x - noise, last, own.below), own.high)
    up = np.maximum(np.where(first > own.x + noise, first, own.above), own.low)
    down[down < np.maximum(first, own.low)] = _UNUSED
    up[up > np.minimum(last, own.high)] = _UNUSED
    if i not in form.continuous_features:
        return np.hstack([down, up])
    near = np.clip(own.x, own.low, own.high) + _SHARES_FROM_X * (own.high - own.low + noise)
    near = np.clip(case.domain.values.steps.nearest(near, i), own.low, own.high) + 0.0
    near[np.isin(near, case.space.special.get(i, ()))] = _UNUSED
    return np.hstack([down, up, near])


def _as_choices(x: Array, columns: list[Array], margins: TargetMargins) -> Iterator[Choices]:
    widths = [column.shape[1] for column in columns]
    starts = np.cumsum([0, *widths])
    features = np.repeat(np.arange(len(widths)), widths)
    codes = np.hstack(columns)
    lasts = starts[:-1] + np.add.reduceat(codes < _UNUSED, starts[:-1], axis=1) - 1
    originals = starts[:-1] + np.add.reduceat(codes < x[:, features], starts[:-1], axis=1)
    codes = np.ascontiguousarray(np.where(codes < _UNUSED, codes, x[:, features]))
    codes[codes == -np.inf] = np.nan
    effects = np.zeros((*codes.shape, len(margins.base)))
    for i in margins.form.linear:
        places = slice(starts[i], starts[i + 1])
        effect = margins.form.effect_of(i, codes[:, places].ravel()) @ margins.weights
        effects[:, places] = effect.reshape(len(codes), widths[i], -1)
    for row in range(len(codes)):
        yield Choices(codes[row], features, effects[row], starts, lasts[row], originals[row])


def _runs(case: Case, form: JointForm, i: int) -> tuple[Array, Array]:
    """The first and last value of each run of number i, over the range of any row."""
    low, high = case.setup.constraints.usual_box
    of_no_row = replace(case.domain.values, x=np.full(len(low), np.nan), low=low, high=high)
    grid = low[i] + (high[i] - low[i]) * _GRID if i in form.continuous_features else []
    return of_no_row.runs(i, np.append(form.cuts_of(i), grid))


def _padded(lines: list[Array]) -> Array:
    table = np.full((len(lines), max(map(len, lines))), _UNUSED)
    for line, codes in zip(table, lines, strict=True):
        line[: len(codes)] = codes
    return table
