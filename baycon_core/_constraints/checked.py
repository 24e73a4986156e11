"""Constraints checked against a feature space, once for all rows."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import linprog

from baycon_core._common import Array, InputError, unknown
from baycon_core._constraints.rules import LinearRule
from baycon_core._features.kinds import Categorical, Feature, Numeric, OneHot
from baycon_core._features.space import FeatureSpace

if TYPE_CHECKING:
    from baycon_core._constraints.given import Constraints

_DIRECTIONS = ("immutable", "increase_only", "decrease_only")
_STRICT_GAP = 1e-6


class CheckedConstraints:
    """Constraints as arrays over the features. `space` gains the levels that `allowed` adds."""

    def __init__(self, constraints: Constraints, space: FeatureSpace) -> None:
        self.rules = constraints.parsed_rules()
        self.max_changed = min(constraints.max_changed or len(space), len(space))
        self.immutable, self.increase_only, self.decrease_only = _directions(constraints, space)
        self.low, self.high = space.low.copy(), space.high.copy()
        stated = np.tile([-np.inf, np.inf], (len(space), 1))
        for key, bounds in constraints.ranges.items():
            i = space.index(key, "column in ranges:")
            stated[i] = (
                -np.inf if bounds[0] is None else bounds[0],
                np.inf if bounds[1] is None else bounds[1],
            )
            self.low[i], self.high[i] = _range(space.features[i], *stated[i])

        features = list(space.features)
        self.choices: dict[int, Array] = {
            i: np.arange(feature.n_seen, dtype=float)
            for i, feature in enumerate(features)
            if not isinstance(feature, Numeric)
        }
        for key, values in constraints.allowed.items():
            i = space.index(key, "column in allowed:")
            features[i], codes = _allowed(features[i], values)
            self.choices[i] = codes[(codes >= stated[i, 0]) & (codes <= stated[i, 1])]
            if not len(self.choices[i]):
                raise InputError(f"Constraints contradict: no allowed value of {key!r} lies in its range.")
        self.space = space.replacing(features)
        _check_rules([rule for rule in self.rules if isinstance(rule, LinearRule)], space, stated)


def _directions(constraints: Constraints, space: FeatureSpace) -> list[Array]:
    masks = {name: np.zeros(len(space), bool) for name in _DIRECTIONS}
    for name, mask in masks.items():
        mask[[space.index(key, f"column in {name}:") for key in getattr(constraints, name)]] = True
    for first, second in itertools.combinations(_DIRECTIONS, 2):
        for i in np.flatnonzero(masks[first] & masks[second]):
            raise InputError(f"Constraints contradict: {space.names[i]!r} is both {first} and {second}.")
    for i in np.flatnonzero(masks["increase_only"] | masks["decrease_only"]):
        feature = space.features[i]
        if isinstance(feature, OneHot):
            raise InputError(f"One-hot group {feature.name!r} has no order to increase or decrease in.")
        if isinstance(feature, Categorical):
            feature.ranks()
    return list(masks.values())


def _range(feature: Feature, low: float, high: float) -> tuple[float, float]:
    """A stated range, moved inwards to values that the column can hold."""
    if not isinstance(feature, Numeric):
        raise InputError(f"{feature.name!r} is categorical: limit it with allowed, not with ranges.")
    scale = 10.0**feature.decimals
    first = np.ceil(np.round(low * scale, 6)) / scale if np.isfinite(low) else feature.low
    last = np.floor(np.round(high * scale, 6)) / scale if np.isfinite(high) else feature.high
    if feature.storage.kind in "iu":
        first, last = max(first, np.iinfo(feature.storage).min), min(last, np.iinfo(feature.storage).max)
    elif feature.storage == np.float32:
        # The nearest float32 may lie just outside the range.
        first += (float(np.float32(first)) < low) / scale
        last -= (float(np.float32(last)) > high) / scale
        first, last = float(np.float32(first)), float(np.float32(last))
    if first > last:
        raise InputError(
            f"The range of {feature.name!r}, {low:g} to {high:g}, holds no value that the column can take "
            f"(in training it runs from {feature.low:g} to {feature.high:g} in steps of {1 / scale:g})."
        )
    return first, last


def _allowed(feature: Feature, values: Sequence[Any]) -> tuple[Feature, Array]:
    if isinstance(feature, OneHot):
        levels = feature.levels[: feature.n_seen]
        for value in values:
            if value not in levels:
                raise unknown(f"column of one-hot group {feature.name!r}:", value, levels)
        return feature, np.unique([float(levels.index(value)) for value in values])
    for value in values:
        widened = feature.admit([value])
        if widened.dtype != feature.dtype:
            raise InputError(f"Column {feature.name!r} has dtype {feature.dtype}; it cannot be {value!r}.")
        feature = widened
    return feature, np.unique([feature.code([value]) for value in values])


def _check_rules(rules: list[LinearRule], space: FeatureSpace, stated: Array) -> None:
    """Refuse linear rules that name no number column, or that no row within the stated ranges can meet."""
    if not rules:
        return
    columns = list(space.columns)
    weights = np.zeros((len(rules), len(columns)))
    bounds = np.tile([-np.inf, np.inf], (len(columns), 1))
    for row, rule in zip(weights, rules, strict=True):
        for name, weight in rule.weights:
            if name not in columns:
                raise unknown(f"column in rule {rule.text!r}:", name, columns)
            feature = space.features[space.index(name)]
            if isinstance(feature, Categorical) and feature.dtype.kind not in "iufb":
                raise InputError(f"Rule {rule.text!r} computes with {name!r}, which holds no numbers.")
            row[columns.index(name)], bounds[columns.index(name)] = weight, stated[space.index(name)]
    limit = np.array([-rule.constant - _STRICT_GAP * (rule.comparison == "<") for rule in rules])
    equal = np.array([rule.comparison == "==" for rule in rules])
    system = np.vstack([weights, -weights[equal]]), np.concatenate([limit, -limit[equal]])
    if linprog(np.zeros(len(columns)), *system, bounds=bounds).status == 2:
        texts = "; ".join(rule.text for rule in rules)
        raise InputError(f"Constraints contradict: no row within the ranges meets these rules: {texts}.")
