"""What the peers need of a model."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from baycon_core import Constraints, Cost, FeatureSpace, Target, median_deviations

LEAST_WEIGHT = 1e-6
"""The peers divide by a unit, so none can be told that a change is free."""


def probabilities_of(model: Any, rows: pd.DataFrame) -> Any:
    """Peers need probabilities; a decision function is squashed into some."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    decision = model.decision_function(rows)
    return softmax(np.column_stack([-decision / 2, decision / 2]) if decision.ndim == 1 else decision, axis=1)


def wanted_position(model: Any, row: pd.DataFrame, target: Target) -> int:
    """Peers take one class, by its position. For any other class, that is the likeliest other."""
    if target.kind not in ("other_class", "any_of"):
        return int(np.flatnonzero(model.classes_ == target.wanted)[0])
    others = model.classes_ != model.predict(row)[0]
    if target.kind == "any_of":
        others = np.isin(model.classes_, target.wanted)
    if others.sum() == 1:
        return int(others.argmax())
    return int(np.where(others, probabilities_of(model, row)[0], -1).argmax())


def fixed_columns(constraints: Constraints) -> list[str]:
    """What a peer must leave alone. It cannot change columns together, and would only break such a group."""
    grouped = [name for group in constraints.together for name in group]
    return list(dict.fromkeys([*constraints.immutable, *constraints.protected, *grouped]))


def value_ranges(
    X: pd.DataFrame, row: pd.DataFrame | None, constraints: Constraints
) -> dict[str, list[float]]:
    """Where each column of numbers may go. Given the row, that takes in its values and the one-way limits."""
    ranges = {}
    for name, column in X.items():
        special = constraints.special.get(name, ())
        column = column[~column.isin(special)]
        low, high = constraints.ranges.get(name, (None, None))
        low = column.min() if low is None else low
        high = column.max() if high is None else high
        if row is not None:
            value = row[name].iloc[0]
            # A special code is no quantity, so a range that took it in would hold values that are none.
            low = value if name in constraints.increase_only or value in special else min(low, value)
            high = value if name in constraints.decrease_only or value in special else max(high, value)
        ranges[name] = [float(low), float(high)]
    return ranges


def cost_units(space: FeatureSpace, X: pd.DataFrame, cost: Cost | None) -> Any:
    """For each feature, the change that costs 1. Without a cost that is Gower's, and so for percentiles."""
    units = np.where(space.high > space.low, space.high - space.low, 1)
    if cost is not None and cost.scale == "mad":
        codes = space.encode(X)
        for i, special in space.special.items():
            codes[np.isin(codes[:, i], special), i] = np.nan
        units = median_deviations(codes)
    weights = np.array([np.mean(cost.weights.get(name, 1)) if cost else 1 for name in space.names])
    return np.where(space.categorical, 1, units) / np.maximum(weights, LEAST_WEIGHT)
