"""Finds columns that look like the dummies of one feature: two values each, and never two of them on."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array

_BY_NAME, _BY_PLACE = 3, 7
"""Rare flags may never meet by chance. Independent ones must be expected to meet this often: less
often where their names say that they belong together."""
_FEWEST_ROWS = 10
_SEPARATOR = re.compile(r"[_.=:\s\[-]")


def dummy_groups(X: pd.DataFrame) -> list[tuple[str | None, list[Any]]]:
    """Each group's columns. They share the start of their names, which is given too, or lie side by side."""
    is_on = {name: on for name, column in X.items() if (on := _where_on(column)) is not None}
    by_prefix = defaultdict(list)
    for name in is_on:
        for separator in _SEPARATOR.finditer(str(name), 1):
            by_prefix[str(name)[: separator.start()]].append(name)
    groups: list[tuple[str | None, list[Any]]] = []
    for prefix, names in sorted(by_prefix.items(), key=lambda item: (-len(item[1]), -len(item[0]))):
        if is_on.keys() >= set(names) and _are_one_feature([is_on[name] for name in names], _BY_NAME):
            groups.append((prefix, names))
            is_on = {name: on for name, on in is_on.items() if name not in names}
    runs = _exclusive_runs(is_on)
    return groups + [
        (None, run) for run in runs if _are_one_feature([is_on[name] for name in run], _BY_PLACE)
    ]


def _where_on(column: pd.Series) -> Array | None:
    """The rows with the higher value, for a column that has just two. A scaled dummy is one too."""
    if column.dtype.kind not in "iufb" or column.hasnans:
        return None
    values = column.to_numpy(float)
    is_high, is_low = values == values.max(), values == values.min()
    return np.asarray(is_high) if (is_high != is_low).all() else None


def _exclusive_runs(is_on: dict[Any, Array]) -> Iterator[list[Any]]:
    run: list[Any] = []
    for name, on in is_on.items():
        if any((on & is_on[earlier]).any() for earlier in run):
            yield run
            run = []
        run.append(name)
    yield run


def _are_one_feature(columns: list[Array], fewest_overlaps: int) -> bool:
    if len(columns) < 2:
        return False
    n_on = np.sum(columns, axis=0)
    if n_on.max() > 1:
        return False
    counts = np.sum(columns, axis=1)
    expected_overlaps = (counts.sum() ** 2 - (counts**2).sum()) / 2 / len(n_on)
    return bool((n_on.all() and len(n_on) >= _FEWEST_ROWS) or expected_overlaps >= fewest_overlaps)
