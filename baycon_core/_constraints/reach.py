"""How far each column can get. The tables of a model's steps and the proofs both take their ranges from here.

A free column stays within its limits. One that is derived, or moved by an action, follows the others, and so
may leave its training range.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.derived import Formula
from baycon_core._constraints.expressions import Level, Term, column_of, term_values
from baycon_core._constraints.steps import Steps
from baycon_core._features.space import FeatureSpace


class Box(NamedTuple):
    """The lowest and the highest value of each number."""

    low: Array
    high: Array

    def including(self, row: Array) -> Box:
        """The box that holds this row too. A missing value widens nothing."""
        return Box(np.fmin(self.low, row), np.fmax(self.high, row))


def reach(space: FeatureSpace, formulas: Sequence[Formula], stated: Box, start: Box) -> Box:
    """The box of all rows that the formulas make from those in `start`, within the `stated` ranges.

    The formulas of actions give what is added to a column's starting value. A column whose formula is no
    linear sum keeps its starting range, which then limits nothing.
    """
    low, high = start.low.copy(), start.high.copy()
    steps = Steps.finest(space)
    for formula in formulas:
        i = space.index(formula.column)
        if formula.linear is None or space.categorical[i]:
            continue
        ends = (
            np.array([low[i], high[i]])
            if formula.is_of_actions
            else np.full(2, formula.linear.get(None, 0.0))
        )
        for term, weight in formula.linear.items():
            if term is not None:
                ends += np.sort(weight * _ends_of(term, space, Box(low, high)))
        # The result is rounded to the column's steps, either way. So one more step is added at each end.
        lowest = max(steps.at_most(ends[0] - steps.size[i], i), stated.low[i])
        highest = min(steps.at_least(ends[1] + steps.size[i], i), stated.high[i])
        low[i], high[i] = np.fmin(low[i], lowest), np.fmax(high[i], highest)
    return Box(low, high)


def _ends_of(term: Term, space: FeatureSpace, box: Box) -> Array:
    if isinstance(term, Level):
        return np.array([0.0, 1.0])
    i = space.index(column_of(term))
    if not space.categorical[i]:
        return np.array([box.low[i], box.high[i]])
    rows = np.zeros((len(getattr(space.features[i], "levels", ())), len(space)))
    rows[:, i] = np.arange(len(rows))
    values = term_values(term, space.decode(rows))
    return np.array([np.nanmin(values), np.nanmax(values)])
