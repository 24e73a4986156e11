"""Finds the value of a number at which the model's answer changes."""

from collections.abc import Callable

import numpy as np

from baycon_core._common import Array


def narrow(
    snap: Callable[[Array], Array],
    rows: Array,
    features: Array,
    outside: Array,
    works: Callable[[Array], Array],
    n_values: int,
    n_rounds: int,
) -> Array:
    """Each row works, but not with its feature at `outside`. This gives the working value nearest to that.

    A round cuts every gap at `n_values` places, asks `works` about all of them at once, and keeps the piece
    in which the answer changes. `snap` moves whole rows to allowed values.
    """
    inside, outside = rows[np.arange(len(rows)), features], np.array(outside, float)
    still_open = np.arange(len(rows))
    for _ in range(n_rounds):
        line, moving = np.arange(len(still_open)), features[still_open]
        ends = np.column_stack([outside, inside])[still_open]
        tried = np.repeat(rows[still_open, None], n_values, axis=1)
        tried[line, :, moving] = np.linspace(ends[:, 0], ends[:, 1], n_values).T
        values = snap(tried.reshape(-1, rows.shape[1])).reshape(tried.shape)[line, :, moving]
        values[:, [0, -1]] = ends
        values = np.clip(values, ends.min(axis=1, keepdims=True), ends.max(axis=1, keepdims=True))
        tried[line, :, moving] = values
        does_work = values == ends[:, 1:]
        is_between = ~does_work & (values != ends[:, :1])
        if not is_between.any():
            break
        does_work[is_between] = works(tried[is_between])
        first = does_work.argmax(axis=1)
        inside[still_open], outside[still_open] = values[line, first], values[line, np.maximum(first - 1, 0)]
        still_open = still_open[is_between.any(axis=1)]
    return np.asarray(inside)
