"""Finds columns that look like the dummies of one feature: two values each, and never two of them on."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

_FEWEST_EXPECTED_OVERLAPS = 5
"""Rare flags may never meet by chance. Independent ones must be expected to meet this often."""
_SEPARATOR = re.compile(r"[_.=:\s\[-]")


def dummy_groups(X: pd.DataFrame) -> dict[str, list[str]]:
    """Each group's columns, under a name for it. They share the start of their names, or lie side by side."""
    is_on = {
        name: (column == column.max()).to_numpy()
        for name, column in X.items()
        if column.dtype.kind in "iufb" and column.notna().all() and column.nunique() == 2
    }
    by_prefix = defaultdict(list)
    for name in is_on:
        for separator in _SEPARATOR.finditer(name, 1):
            by_prefix[name[: separator.start()]].append(name)
    groups: dict[str, list[str]] = {}
    for prefix, names in sorted(by_prefix.items(), key=lambda item: (-len(item[1]), -len(item[0]))):
        if is_on.keys() >= set(names) and _are_one_feature([is_on[name] for name in names]):
            groups[prefix] = names
            is_on = {name: on for name, on in is_on.items() if name not in names}
    for names in _exclusive_runs(is_on):
        if _are_one_feature([is_on[name] for name in names]):
            groups[names[0]] = names
    return {names[0] if prefix in X else prefix: names for prefix, names in groups.items()}


def _exclusive_runs(is_on: dict[str, Any]) -> Iterator[list[str]]:
    run: list[str] = []
    for name, on in is_on.items():
        if any((on & is_on[earlier]).any() for earlier in run):
            yield run
            run = []
        run.append(name)
    yield run


def _are_one_feature(columns: list[Any]) -> bool:
    if len(columns) < 2:
        return False
    n_on = np.sum(columns, axis=0)
    if n_on.max() > 1:
        return False
    counts = np.sum(columns, axis=1)
    expected_overlaps = (counts.sum() ** 2 - (counts**2).sum()) / 2 / len(n_on)
    return bool(n_on.all() or expected_overlaps >= _FEWEST_EXPECTED_OVERLAPS)
