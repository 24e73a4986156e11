"""Where one feature may go, in as few *options* as the models can tell apart."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._features.kinds import Numeric
from baycon_core._objective.prices import Prices

_TWIN = 1e-6
"""A value within this many steps of x's is x's, with float noise."""


@dataclass(frozen=True)
class Options:
    """The changed values of one feature. The cost falls up to some option, and rises from there.

    A number's option is a run of allowed values in one cell, on one side of x, along which the cost is a
    straight line. It is given by its cheapest value. Options of numbers are in rising order, and levels in
    the order of their cost.
    """

    feature: int
    values: Array
    terms: Array
    n_steps: Array
    """How many further values the run has; below 0 if they lie downwards."""
    step: float = 0.0

    def __len__(self) -> int:
        return len(self.values)

    def taken(self, which: Any) -> Options:
        return Options(self.feature, self.values[which], self.terms[which], self.n_steps[which], self.step)


def options_of(domain: Domain, prices: Prices, i: int, cuts: Array) -> Options:
    if i in domain.choices:
        values = domain.choices[i][domain.choices[i] != domain.x[i]]
        options = Options(i, values, prices.terms(values, i), np.zeros(len(values)))
        return (
            options.taken(np.argsort(options.terms, kind="stable"))
            if domain.space.categorical[i]
            else options
        )
    values, n_steps, step = runs(domain, i, domain.low[i], domain.high[i], cuts)
    # The ends of the training range are allowed even where they lie between two steps.
    ends = np.array(
        [end for end in {domain.low[i], domain.high[i]} if end != domain.x[i] and end not in values]
    )
    ends = ends[domain.in_bounds(domain.moved(np.full(len(ends), i), ends))]
    ends = ends[np.abs(ends / step - np.rint(ends / step)) > _TWIN]
    values, n_steps = np.append(values, ends), np.append(n_steps, np.zeros(len(ends)))
    return Options(i, values, prices.terms(values, i), n_steps, step).taken(np.argsort(values, kind="stable"))


def runs(
    domain: Domain, i: int, low: float, high: float, cuts: Array, skip_x: bool = True
) -> tuple[Array, Array, float]:
    """The runs of a number's steps from low to high: each one's value nearest to x, its length, and
    the step.
    """
    feature, x = domain.space.features[i], domain.x[i]
    assert isinstance(feature, Numeric)
    stride, scale = domain.strides[i], domain.space.steps_per_unit[i]

    def value(index: Array) -> Array:
        return feature.stored(index * stride / scale)

    def last_up_to(limits: Array) -> Array:
        guess = np.floor(limits * scale / stride)
        spread = 2 + np.ceil(np.abs(guess) * (2.0**-9 if feature.is_narrow else 2.0**-50))
        below, above = guess - spread, guess + spread
        while (above - below > 1).any():
            inside = value(middle := np.floor((below + above) / 2)) <= limits
            below, above = np.where(inside, middle, below), np.where(inside, above, middle)
        return np.asarray(below)

    skipped = np.array([*feature.special, *[x] * (skip_x and not np.isnan(x))])
    width = _TWIN / scale
    edges = np.concatenate([cuts, np.nextafter(skipped - width, -np.inf), skipped + width])
    edges = np.concatenate([[np.nextafter(low, -np.inf), high], edges[(edges >= low) & (edges < high)]])
    ends = np.unique(last_up_to(edges))
    first, last = ends[:-1] + 1, ends[1:]
    downwards = value(last) < x
    values = value(np.where(downwards, last, first))
    kept = ~(np.abs(values[:, None] - skipped) <= width).any(axis=1)
    return values[kept], np.where(downwards, first - last, last - first)[kept], stride / scale
