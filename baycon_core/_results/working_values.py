"""The other values that work for an answer which changes one feature."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.gap_rules import GapRule
from baycon_core._models.plain.structure import Unreadable
from baycon_core._search.oracle import Oracle

_SAMPLED_VALUES, _EVERY_VALUE_UP_TO = 500, 3000
_EDGE_ROUNDS, _EDGE_VALUES = 4, 30


class WorkingValues(list[Any]):
    """The working levels of a feature; or for a number, `[low, high]` of the stretch around the answer.

    Attributes
    ----------
    is_range : bool
        Whether it is the two ends of a stretch.
    sampled : bool
        False if every allowed value in the stretch is certain to work. True if only some were tried.
    """

    is_range = sampled = False


def trace_working_values(oracle: Oracle, sample: Array, i: int, answer: float) -> WorkingValues:
    domain = oracle.case.domain
    show = domain.space.features[i].show

    def tried(values: Array) -> tuple[Array, Array]:
        values = np.union1d(domain.snap(domain.moved(np.full(len(values), i), values))[:, i], answer)
        values = values[~np.isnan(values)]
        return values, oracle.survey(domain.moved(np.full(len(values), i), values))[1]

    if domain.space.categorical[i]:
        values, works = tried(domain.choices[i])
        return WorkingValues(map(show, values[works]))
    values, certain = values_to_try(oracle, sample, i)
    values, works = tried(values)
    for round_number in range(_EDGE_ROUNDS + 1):
        stretch = np.cumsum(~works) + (values > domain.x[i])
        first, last = np.flatnonzero(works & (stretch == stretch[values == answer]) | (values == answer))[
            [0, -1]
        ]
        if certain or round_number == _EDGE_ROUNDS:
            break
        gaps = values[[max(first - 1, 0), last]], values[[first, min(last + 1, len(values) - 1)]]
        more, more_works = tried(np.linspace(*gaps, _EDGE_VALUES).ravel())
        values, kept = np.unique(np.append(values, more), return_index=True)
        works = np.append(works, more_works)[kept]
    result = WorkingValues([show(values[first]), show(values[last])])
    result.is_range, result.sampled = True, not certain
    return result


def values_to_try(oracle: Oracle, sample: Array, i: int) -> tuple[Array, bool]:
    """Values of number i at which the model's answer may change, and whether they stand for all values."""
    domain = oracle.case.domain
    if i in domain.choices or domain.values.count(i) <= _EVERY_VALUE_UP_TO:
        return domain.values.every(i), True
    with contextlib.suppress(Unreadable):
        form = oracle.margins().form
        reads_sizes = any(not isinstance(rule, GapRule) for rule in domain.rules)
        if i not in form.sliding and not (reads_sizes or domain.formulas):
            return np.concatenate(domain.values.runs(i, form.cuts_of(i))), True
    seen = np.unique(sample[:, i])
    seen = seen[np.linspace(0, len(seen) - 1, min(len(seen), _SAMPLED_VALUES)).astype(int)]
    return np.append(seen, np.linspace(domain.low[i], domain.high[i], _SAMPLED_VALUES)), False
