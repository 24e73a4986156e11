"""Where one feature may go, in as few *destinations* as the models can tell apart."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.values import AllowedValues
from baycon_core._objective.prices import Prices


@dataclass(frozen=True)
class Destinations:
    """The runs of one feature's allowed values. The cost falls up to some run, and rises from there.

    Attributes
    ----------
    values, far_ends
        Each run's value nearest to x, and its other end. Numbers rise, and levels go by their cost.
    terms, step
        The term of each of `values`, and how far apart the values in a run lie.
    """

    feature: int
    values: Array
    far_ends: Array
    terms: Array
    step: float

    def __len__(self) -> int:
        return len(self.values)

    def taken(self, which: Any) -> Destinations:
        return Destinations(
            self.feature, self.values[which], self.far_ends[which], self.terms[which], self.step
        )


def destinations_of(allowed: AllowedValues, prices: Prices, i: int, cuts: Array) -> Destinations:
    first, last = allowed.runs(i, cuts)
    downwards = last < allowed.x[i]
    values = np.where(downwards, last, first)
    terms = np.zeros(len(values)) if allowed.space.derived[i] else prices.terms(values, i)
    found = Destinations(i, values, np.where(downwards, first, last), terms, allowed.steps.size[i])
    return found.taken(np.argsort(terms, kind="stable")) if allowed.space.categorical[i] else found
