"""What a change costs the user."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError, unknown
from baycon_core._features.kinds import Categorical
from baycon_core._features.space import FeatureSpace
from baycon_core._objective.distance import median_deviations

Scale = Literal["range", "mad", "percentile"]


@dataclass(frozen=True)
class Cost:
    """Each changed feature costs `per_change + weight * distance`.

    An ordered level's distance is its steps over the most steps possible. Any other level's is 1, and so is
    that of filling a gap or leaving a special code. Columns that change together cost as their dearest.

    Parameters
    ----------
    weights
        For some features a number, or `(down, up)`. The others have 1.
    per_change
        The price of changing a feature at all.
    scale
        A number's distance: its change over the training range (`"range"`) or over the median absolute
        deviation (`"mad"`), or the change in the share of training values up to it (`"percentile"`).
    """

    weights: Mapping[Any, float | tuple[float, float]] = field(default_factory=dict)
    per_change: float = 0.0
    scale: Scale = "range"

    def __post_init__(self) -> None:
        if self.scale not in get_args(Scale):
            raise unknown("scale", self.scale, get_args(Scale))
        if not _is_amount(self.per_change):
            raise InputError(f"per_change must be a number of at least 0; got {self.per_change!r}.")
        if not isinstance(self.weights, Mapping | None):
            raise InputError(f"weights must map columns to numbers; got {self.weights!r}.")
        object.__setattr__(self, "weights", dict(self.weights or {}))
        for column, weight in self.weights.items():
            pair = isinstance(weight, list | tuple) and len(weight) == 2 and all(map(_is_amount, weight))
            if not (pair or _is_amount(weight)):
                raise InputError(
                    f"The weight of {column!r} must be a finite number of at least 0, or (down, up); got "
                    f"{weight!r}."
                )


def _is_amount(value: Any) -> bool:
    return pd.api.types.is_number(value) and not isinstance(value, bool) and bool(0 <= value < np.inf)


class CheckedCost:
    """A `Cost` as arrays over the parts of a feature space.

    Attributes
    ----------
    weights
        Parts × (down, up).
    per_unit
        The distance of a change by 1; 0 for a constant column.
    distributions
        For the percentile scale, each number's sorted training values.
    """

    def __init__(self, cost: Cost, space: FeatureSpace, sample: Array) -> None:
        if not isinstance(cost, Cost):
            raise InputError(f"cost must be a Cost object; got {cost!r}.")
        parts, sample, self.per_change = space.parts, space.part_codes(sample).copy(), cost.per_change
        self.weights = np.ones((len(parts), 2))
        for key, weight in cost.weights.items():
            i = parts.index(key, "column in weights:")
            self.weights[i], part = weight, parts.features[i]
            if parts.derived[i]:
                raise InputError(
                    f"{key!r} is derived or moved by an action, and costs nothing, so it can have no weight."
                )
            if np.ptp(self.weights[i]) and parts.categorical[i]:
                if not isinstance(part, Categorical):
                    raise InputError(f"One-hot group {key!r} has no order to move up or down in.")
                part.ranks()
        for i, codes in parts.special.items():
            sample[np.isin(sample[:, i], codes), i] = np.nan
        self.per_unit = 1 / median_deviations(sample) if cost.scale == "mad" else parts.inverse_span
        self.per_unit = np.where(parts.actions, parts.inverse_span, self.per_unit)
        numbers = (
            np.flatnonzero(~parts.categorical & ~parts.actions).tolist() if cost.scale == "percentile" else []
        )
        self.distributions = {i: np.sort(sample[~np.isnan(sample[:, i]), i]) for i in numbers}
