"""Finds the value of a number at which the model's answer changes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain


def narrow(
    domain: Domain,
    rows: Array,
    features: Array,
    outside: Array,
    works: Callable[[Array], Array],
    n_values: int,
    n_rounds: int,
    unbroken: bool = False,
) -> Array:
    """Each row works, but not with its feature at `outside`. This gives the working value nearest to that.

    A round cuts every gap at `n_values` places, asks `works` about all of them at once, and keeps the piece
    in which the answer changes. With `unbroken`, no value that fails may lie between the result and the row.
    """
    line = np.arange(len(rows))
    inside = rows[line, features]
    for _ in range(n_rounds):
        spaced = np.linspace(outside, inside, n_values).T
        snapped = domain.snap(domain.moved(np.repeat(features, n_values), spaced.ravel()))
        values = snapped.reshape(len(rows), n_values, -1)[line, :, features]
        values[:, 0], values[:, -1] = outside, inside
        values = np.clip(values, np.minimum(outside, inside)[:, None], np.maximum(outside, inside)[:, None])
        does_work = values == inside[:, None]
        is_between = ~does_work & (values != outside[:, None])
        if not is_between.any():
            break
        owners = np.nonzero(is_between)[0]
        tried = rows[owners]
        tried[np.arange(len(owners)), features[owners]] = values[is_between]
        does_work[is_between] = works(tried)
        if unbroken:
            does_work = np.logical_and.accumulate(does_work[:, ::-1], axis=1)[:, ::-1]
        first = does_work.argmax(axis=1)
        inside, outside = values[line, first], values[line, np.maximum(first - 1, 0)]
    return np.asarray(inside)
