"""The other values that work for an answer which changes one feature."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.gap_rules import GapRule
from baycon_core._models.plain.structure import Unreadable
from baycon_core._search.edge import narrow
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


def trace_working_values(oracle: Oracle, sample: Array, i: int, answer: float) -> WorkingValues | None:
    """None if the budget is too short."""
    domain = oracle.case.domain
    show = domain.space.features[i].show
    values, are_all = values_to_try(oracle, sample, i)
    values = np.union1d(domain.snap(domain.moved(np.full(len(values), i), values))[:, i], answer)
    values = values[~np.isnan(values)]
    if not oracle.can_afford(len(values) + 2 * _EDGE_ROUNDS * _EDGE_VALUES * (not are_all)):
        return None
    works = oracle.survey(domain.moved(np.full(len(values), i), values))[1]
    if domain.space.categorical[i]:
        return WorkingValues(map(show, values[works]))
    # Each value that fails starts a new stretch, and so does x. The values of one stretch share a number.
    stretch = np.cumsum(~works) + (values > domain.x[i])
    is_answer = values == answer
    first, last = np.flatnonzero((works & (stretch == stretch[is_answer])) | is_answer)[[0, -1]]
    ends = values[[first, last]]
    if not are_all:
        beyond = values[[max(first - 1, 0), min(last + 1, len(values) - 1)]]
        features = np.full(2, i)
        rows = domain.moved(features, ends)
        ends = narrow(
            domain,
            rows,
            features,
            beyond,
            lambda tried: oracle.survey(tried)[1],
            _EDGE_VALUES,
            _EDGE_ROUNDS,
            True,
        )
    result = WorkingValues(map(show, ends))
    result.is_range, result.sampled = True, not are_all
    return result


def values_to_try(oracle: Oracle, sample: Array, i: int) -> tuple[Array, bool]:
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
