"""The values that the walk may give each feature, listed for many rows at once.

Of values that the models cannot tell apart, only the one nearest to the row's own can be the cheapest.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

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


def choices_of(cases: Sequence[Case], margins: TargetMargins, frozen: Collection[int]) -> Iterator[Choices]:
    """The rows share a space and their constraints."""
    form = margins.form
    runs = cases[0].setup.runs.get(form, dict)
    n_places = len(form.trees.cuts) + len(form.linear) * len(_GRID)
    size = _PLACES_AT_ONCE // (2 * n_places + 1) + 1
    for start in range(0, len(cases), size):
        yield from _listed(cases[start : start + size], margins, frozen, runs)


def _listed(
    cases: Sequence[Case],
    margins: TargetMargins,
    frozen: Collection[int],
    runs: dict[int, tuple[Array, Array]],
) -> Iterator[Choices]:
    form, allowed = margins.form, [case.domain.values for case in cases]
    x, stays = np.array([one.x for one in allowed]), np.array([one.frozen for one in allowed])
    low, high = np.array([one.low for one in allowed]), np.array([one.high for one in allowed])
    x = np.where(np.isnan(x), -np.inf, x)  # a missing value comes first
    stays |= [i in frozen or not (i in form.split or i in form.linear) for i in range(x.shape[1])]
    steps, noise = allowed[0].steps, SAME_STEP * allowed[0].steps.size
    with np.errstate(invalid="ignore"):
        below, above = steps.at_most(x - 2 * noise), steps.at_least(x + 2 * noise)

    columns = [x[:, [i]] for i in range(x.shape[1])]
    for i in np.flatnonzero(~stays.all(axis=0)).tolist():
        own, lowest, highest = x[:, [i]], low[:, [i]], high[:, [i]]
        if i in allowed[0].choices:
            values = _padded([one.choices[i] for one in allowed])
        else:
            if i not in runs:
                runs[i] = _runs(cases[0], form, i)
            first, last = runs[i]
            # A run that holds x has two nearest values: the steps on either side of it.
            down = np.minimum(np.where(last < own - noise[i], last, below[:, [i]]), highest)
            up = np.maximum(np.where(first > own + noise[i], first, above[:, [i]]), lowest)
            down[down < np.maximum(first, lowest)] = _UNUSED
            up[up > np.minimum(last, highest)] = _UNUSED
            values = np.hstack([down, up])
            if i in form.continuous_features:
                start = np.clip(own, lowest, highest)
                near = steps.nearest(start + _SHARES_FROM_X * (highest - lowest + noise[i]), i)
                near = np.clip(near, lowest, highest) + 0.0
                near[np.isin(near, cases[0].space.special.get(i, ()))] = _UNUSED
                values = np.hstack([values, near])
        values[stays[:, [i]] | (np.abs(values - own) <= noise[i])] = _UNUSED
        values = np.sort(np.hstack([own, values]), axis=1)
        columns[i] = values[:, : (values < _UNUSED).sum(axis=1).max()]

    widths = [column.shape[1] for column in columns]
    starts, features = np.cumsum([0, *widths]), np.repeat(np.arange(len(widths)), widths)
    codes = np.hstack(columns)
    lasts = starts[:-1] + np.add.reduceat(codes < _UNUSED, starts[:-1], axis=1) - 1
    originals = starts[:-1] + np.add.reduceat(codes < x[:, features], starts[:-1], axis=1)
    codes = np.where(codes < _UNUSED, codes, x[:, features])
    codes[codes == -np.inf] = np.nan
    codes = np.ascontiguousarray(codes)
    effects = np.zeros((*codes.shape, len(margins.base)))
    for i in form.linear:
        places = slice(starts[i], starts[i + 1])
        effect = form.effect_of(i, codes[:, places].ravel()) @ margins.weights
        effects[:, places] = effect.reshape(len(codes), widths[i], -1)
    for row in range(len(cases)):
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
