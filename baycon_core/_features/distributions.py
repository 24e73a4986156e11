"""Where the training rows lie, in as few values as a figure needs."""

from collections.abc import Hashable
from typing import Any, TypeAlias

import numpy as np

from baycon_core._common import Array
from baycon_core._features.space import FeatureSpace

_KEPT_VALUES = 500

Distributions: TypeAlias = dict[Hashable, Array | dict[Any, float]]
"""For a number, evenly spaced quantiles of the training data; for levels, the share of each."""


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
