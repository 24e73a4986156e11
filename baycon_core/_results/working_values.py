"""The other values that work for an answer which changes one feature."""

from __future__ import annotations

from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._search.problem import Problem
from baycon_core._search.question import Question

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


def trace_working_values(problem: Problem, question: Question, i: int, answer: float) -> WorkingValues:
    domain, show = question.domain, question.space.features[i].show

    def tried(values: Array) -> tuple[Array, Array]:
        values = np.union1d(domain.snap(domain.moved(np.full(len(values), i), values))[:, i], answer)
        values = values[~np.isnan(values)]
        return values, question.survey(domain.moved(np.full(len(values), i), values))[1]

    if question.space.categorical[i]:
        values, works = tried(domain.choices[i])
        return WorkingValues(map(show, values[works]))
    values, certain = values_to_try(problem, question, i)
    values, works = tried(values)
    for round_number in range(_EDGE_ROUNDS + 1):
        stretch = np.cumsum(~works) + (values > question.x[i])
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


def values_to_try(problem: Problem, question: Question, i: int) -> tuple[Array, bool]:
    """Values of number i at which the model's answer may change, and whether they stand for all values."""
    domain, space = question.domain, question.space
    low, high, step = domain.low[i], domain.high[i], domain.strides[i] / space.steps_per_unit[i]
    if i in domain.choices:
        return domain.choices[i], True
    if high - low <= _EVERY_VALUE_UP_TO * step:
        return np.arange(low - step, high + 2 * step, step), True
    forms = [box.reader.unchecked() for box in (problem.black_box, *problem.must_hold)]
    constraints = problem.constraints
    if all(form is not None and not form.effects for form in forms) and not (
        constraints.rules or constraints.formulas
    ):
        cuts = np.concatenate([form.cuts.get(space.part_positions[i].start, []) for form in forms if form])
        return np.append(cuts[:, None] + step * np.array([-1, 0, 1]), [low, high]), True
    seen = np.unique(problem.sample[:, i])
    seen = seen[np.linspace(0, len(seen) - 1, min(len(seen), _SAMPLED_VALUES)).astype(int)]
    return np.append(seen, np.linspace(low, high, _SAMPLED_VALUES)), False
