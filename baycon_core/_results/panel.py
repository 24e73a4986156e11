"""What a figure shows of one explanation. Nothing here needs matplotlib."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from baycon_core._common import Array
from baycon_core._features.space import FeatureSpace
from baycon_core._results.change import Change

_KEPT_VALUES = 500

Distributions: TypeAlias = dict[Hashable, Array | dict[Any, float]]
"""For a number, evenly spaced quantiles of the training data; for levels, the share of each."""


@dataclass(frozen=True)
class DrawnAnswer:
    changes: list[Change]
    cost: float
    outcome: str
    region: dict[Hashable, Any]


@dataclass(frozen=True)
class Panel:
    title: str
    answers: list[DrawnAnswer]
    reason: str
    """Shown if there are no answers."""
    distributions: Distributions


def training_distributions(space: FeatureSpace, sample: Array) -> Distributions:
    parts, distributions = space.parts, Distributions()
    for i, (part, codes) in enumerate(zip(parts.features, space.part_codes(sample).T, strict=True)):
        if parts.categorical[i]:
            levels, counts = np.unique(codes, return_counts=True)
            distributions[part.name] = dict(zip(map(part.show, levels), counts / len(codes), strict=True))
        elif parts.actions[i]:
            distributions[part.name] = np.linspace(0, parts.high[i], _KEPT_VALUES)
        else:
            values = np.sort(codes[np.isfinite(codes) & ~np.isin(codes, parts.special.get(i, ()))])
            distributions[part.name] = values[
                np.linspace(0, len(values) - 1, min(len(values), _KEPT_VALUES)).astype(int)
            ]
    return distributions
