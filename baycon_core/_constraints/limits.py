"""The constraints on single columns: checked against the data once, and then seen from each row."""

from __future__ import annotations

import copy
import itertools
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError, InputWarning, unknown
from baycon_core._constraints.given import GivenConstraints
from baycon_core._constraints.steps import SAME_STEP, Steps
from baycon_core._constraints.values import AllowedValues
from baycon_core._features.kinds import Categorical, Numeric, OneHot, Part
from baycon_core._features.space import FeatureSpace

DIRECTIONS = ("immutable", "increase_only", "decrease_only")
_AMOUNT = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf)\s*(%?)\s*")


class ColumnLimits:
    """Arrays over the parts of a feature space.

    Attributes
    ----------
    space
        It has the levels that `allowed` adds, and the precision that `steps` needs.
    stated
        Parts × (low, high): the ranges as they were given.
    """

    def __init__(self, constraints: GivenConstraints, whole: FeatureSpace) -> None:
        space = whole.parts
        self.immutable, self._increase_only, self._decrease_only = _directions(constraints, whole)
        self.protected = np.zeros(len(space), bool)
        self.protected[[space.index(key, "column in protected:") for key in constraints.protected]] = True
        self._max_changes = [_max_changes(constraints, space)]
        self._is_limited = np.isfinite(self._max_changes[0][0]).any(axis=1)
        parts, strides = _with_steps(constraints, space)
        self.stated = np.tile([-np.inf, np.inf], (len(space), 1))
        self._low = space.low.copy()
        self._high = space.high.copy()
        finest_steps = Steps.finest(space.replacing(parts))
        for key, bounds in constraints.ranges.items():
            i = space.index(key, "column in ranges:")
            self.stated[i] = np.where(
                [end is None for end in bounds], self.stated[i], np.array(bounds, float)
            )
            if not (space.derived[i] or _has_numbered_levels(parts[i])):
                self._low[i], self._high[i] = _range(parts[i], finest_steps, i, *self.stated[i])

        for action in constraints.actions.values():  # nobody repays more than they owe
            for i in (space.index(key) for key, effect in action["effects"].items() if effect < 0):
                if space.low[i] >= 0 and self.stated[i, 0] == -np.inf:
                    self.stated[i, 0] = 0

        levels = np.flatnonzero(space.categorical).tolist()
        self._choices: dict[int, Array] = {
            i: _within(parts[i], np.arange(parts[i].n_seen, dtype=float), *self.stated[i]) for i in levels
        }
        for key, values in constraints.allowed.items():
            i = space.index(key, "column in allowed:")
            parts[i], codes = _allowed(parts[i], values)
            self._choices[i] = _within(parts[i], codes, *self.stated[i])
            if not len(self._choices[i]):
                raise InputError(f"Constraints contradict: no allowed value of {key!r} lies in its range.")
        self._choices |= _two_values(constraints, space)
        self._special = {space.index(key): codes for key, codes in constraints.special.items()}
        stated_steps = {space.index(key): step for key, step in constraints.steps.items()}
        for i, codes in self._choices.items():
            self._choices[i] = _fitting(parts[i], codes, self._special.get(i, ()), stated_steps.get(i))
        self.space = whole._with_parts(parts)
        self.steps = Steps(self.space.parts, strides)

    def narrowed(self, own: GivenConstraints) -> ColumnLimits:
        """What both these limits and one row's own allow."""
        space, both = self.space.parts, copy.copy(self)
        present = self.immutable, self._increase_only, self._decrease_only
        both.immutable, both._increase_only, both._decrease_only = np.logical_or(
            present, _directions(own, self.space)
        )
        both.protected = self.protected.copy()
        both.protected[[space.index(key) for key in own.protected]] = True
        both._max_changes = [*self._max_changes, _max_changes(own, space)]
        both._is_limited = self._is_limited | np.isfinite(both._max_changes[-1][0]).any(axis=1)
        both._low, both._high, both.stated = self._low.copy(), self._high.copy(), self.stated.copy()
        both._choices = dict(self._choices)
        parts: Sequence[Any] = space.features
        for key, bounds in own.ranges.items():
            i, ends = space.index(key, "column in ranges:"), np.array(bounds, float)
            if space.categorical[i] and not _has_numbered_levels(space.features[i]):
                raise InputError(f"{key!r} is categorical: limit it with allowed, not with ranges.")
            both.stated[i] = np.fmax(self.stated[i, 0], ends[0]), np.fmin(self.stated[i, 1], ends[1])
            low, high = self.steps.inwards(np.array(both.stated[i, 0]), np.array(both.stated[i, 1]), i)
            both._low[i], both._high[i] = np.fmax(self._low[i], low), np.fmin(self._high[i], high)
            if i in both._choices:
                both._choices[i] = _within(parts[i], both._choices[i], *both.stated[i])
        for key, values in own.allowed.items():
            i = space.index(key, "column in allowed:")
            part, codes = _allowed(parts[i], values)
            if new := getattr(part, "levels", ())[len(getattr(space.features[i], "levels", ())) :]:
                raise unknown(f"level of {key!r}:", new[0], getattr(part, "levels", ())[: -len(new)])
            codes = _fitting(
                part,
                codes,
                self._special.get(i, ()),
                self.steps.size[i] if self.steps.strides[i] > 1 else None,
            )
            is_inside = (codes >= both._low[i]) & (codes <= both._high[i])
            both._choices[i] = (
                np.intersect1d(codes, both._choices[i]) if i in both._choices else codes[is_inside]
            )
        return both

    def extent(self, i: int) -> tuple[float, float, Array]:
        """The ends of a number's range, and its listed values."""
        return self._low[i], self._high[i], self._choices.get(i, np.empty(0))

    def seen_from(self, parts: FeatureSpace, x: Array) -> AllowedValues:
        """Where each part of this row may go."""
        low, high = self._low.copy(), self._high.copy()
        choices = dict(self._choices)
        frozen = self.immutable | parts.derived
        for i in np.flatnonzero(self._is_limited | self._increase_only | self._decrease_only).tolist():
            part = parts.features[i]
            ranks = part.ranks() if isinstance(part, Categorical) else None
            position = x[i] if ranks is None else ranks[int(x[i])]
            # A missing value or special code has no size, so that no value lies above it or near it.
            is_code = x[i] in parts.special.get(i, ()) or part.show(x[i]) in self._special.get(i, ())
            if is_code or np.isnan(position):
                frozen[i] = True
                continue
            lowest, highest = self._stretch_around(i, position)
            if i in choices:
                places = choices[i] if ranks is None else ranks[choices[i].astype(int)]
                noise = SAME_STEP * self.steps.size[i]
                choices[i] = choices[i][(places >= lowest - noise) & (places <= highest + noise)]
            else:
                low[i], high[i] = self.steps.stored(np.array([max(low[i], lowest), min(high[i], highest)]), i)
        on_steps = np.flatnonzero((self._is_limited | (self.steps.strides > 1)) & ~parts.categorical)
        if len(on_steps):
            low[on_steps], high[on_steps] = self.steps.inwards(low[on_steps], high[on_steps], on_steps)
        for i, codes in choices.items():
            low[i], high[i] = (codes[0], codes[-1]) if len(codes) else (x[i], x[i])
        has_room = (low < high) | ((low == high) & (low != x))
        return AllowedValues(parts, x, self.steps, low, high, frozen | ~has_room, choices)

    def _stretch_around(self, i: int, position: float) -> tuple[float, float]:
        """The lowest and highest positions that a part's direction and `max_change` allow."""
        most = [
            amounts[i] * np.where(is_share[i], abs(position), 1) for amounts, is_share in self._max_changes
        ]
        down, up = np.fmin.reduce(most)
        lowest = position if self._increase_only[i] else position - down
        highest = position if self._decrease_only[i] else position + up
        return lowest, highest


def _directions(constraints: GivenConstraints, whole: FeatureSpace) -> list[Array]:
    space = whole.parts
    masks = {name: np.zeros(len(space), bool) for name in DIRECTIONS}
    for name, mask in masks.items():
        mask[[space.index(key, f"column in {name}:") for key in getattr(constraints, name)]] = True
    masks["immutable"][[space.index(key, "column in protected:") for key in constraints.protected]] = True
    for first, second in itertools.combinations(DIRECTIONS, 2):
        in_both = masks[first] & masks[second]
        if in_both.any():
            column = space.names[in_both.argmax()]
            raise InputError(f"Constraints contradict: {column!r} is both {first} and {second}.")
    for i in np.flatnonzero(masks["increase_only"] | masks["decrease_only"]):
        _require_order(space.features[i], "increase or decrease")
    if constraints.only is not None:
        listed = [whole.part_positions[whole.index(key, "column in only:")] for key in constraints.only]
        for key in constraints.only:
            if masks["immutable"][space.index(key)]:
                raise InputError(f"Constraints contradict: {key!r} is both in only and immutable.")
        masks["immutable"] |= (
            ~np.isin(np.arange(len(space)), [i for positions in listed for i in positions]) & ~space.actions
        )
    return list(masks.values())


def _two_values(constraints: GivenConstraints, space: FeatureSpace) -> dict[int, Array]:
    """A number with only two values in training keeps to them, unless the user has said where it may go."""
    stated = {space.index(key) for key in (*constraints.ranges, *constraints.allowed, *constraints.steps)}
    choices = {}
    for i, part in enumerate(space.features):
        if not isinstance(part, Numeric) or not part.two_valued or i in stated or space.derived[i]:
            continue
        if round((part.high - part.low) * space.steps_per_unit[i]) > 1:  # else nothing lies between them
            choices[i] = np.array([part.low, part.high])
    return choices


def _warn_of_a_cut_range(feature: Numeric, low: float, high: float) -> None:
    limits: Any = np.iinfo(feature.storage) if feature.storage.kind in "iu" else np.finfo(feature.storage)
    if -np.inf < low <= float(limits.min) - 1 or float(limits.max) + 1 <= high < np.inf:
        message = (
            f"The range of {feature.name!r}, {low:g} to {high:g}, is cut to what its dtype {feature.dtype} "
            f"holds: {limits.min:g} to {limits.max:g}. Give the column a wider dtype to use all of it."
        )
        warnings.warn(message, InputWarning, stacklevel=2)


def _range(feature: Part, steps: Steps, i: int, low: float, high: float) -> tuple[float, float]:
    """A stated range, moved inwards to values that the column can hold."""
    if not isinstance(feature, Numeric):
        raise InputError(f"{feature.name!r} is categorical: limit it with allowed, not with ranges.")
    _warn_of_a_cut_range(feature, low, high)
    inwards = np.array(steps.inwards(np.array(low), np.array(high), i))
    first, last = np.where(np.isfinite([low, high]), inwards, [feature.low, feature.high])
    if feature.storage.kind in "iu":
        first = max(first, np.iinfo(feature.storage).min)
        last = min(last, np.iinfo(feature.storage).max)
    if first > last:
        raise InputError(
            f"The range of {feature.name!r}, {low:g} to {high:g}, holds no value that the column can take "
            f"(in training it runs from {feature.low:g} to {feature.high:g} in steps of {steps.size[i]:g})."
        )
    return first, last


def _with_steps(constraints: GivenConstraints, space: FeatureSpace) -> tuple[list[Any], Array]:
    parts = list(space.features)
    strides = np.ones(len(space))
    for key, step in constraints.steps.items():
        i = space.index(key, "column in steps:")
        if isinstance(part := parts[i], Numeric):
            decimals = max(-int(Decimal(f"{step:.12g}").normalize().as_tuple().exponent), 0)
            if decimals and part.storage.kind in "iu":
                raise InputError(f"Column {key!r} holds whole numbers, so its step cannot be {step}.")
            parts[i] = part = replace(part, decimals=max(decimals, part.decimals), rounded=True)
            strides[i] = round(step * 10**part.decimals)
        elif not _has_numbered_levels(part):
            raise InputError(f"Column {key!r} holds no numbers, so it can have no steps.")
    return parts, strides


def _max_changes(constraints: GivenConstraints, space: FeatureSpace) -> tuple[Array, Array]:
    """Parts × (down, up): how far a value may move, and whether that is a share of the value."""
    amounts = np.full((len(space), 2), np.inf)
    is_share = np.zeros((len(space), 2), bool)
    for key, given in constraints.max_change.items():
        i = space.index(key, "column in max_change:")
        _require_order(space.features[i], "move up or down")
        ends = given if isinstance(given, list | tuple) else [given, given]
        found = [match for end in ends if (match := _AMOUNT.fullmatch(str("inf" if end is None else end)))]
        # The way down may be written with its sign or without.
        if len(found) != 2 or len(ends) != 2 or float(found[1][1]) < 0:
            raise InputError(
                f"max_change of {key!r} must be a number, a share such as '20%', or (down, up); "
                f"got {given!r}."
            )
        is_share[i] = [bool(match[2]) for match in found]
        amounts[i] = [abs(float(match[1])) / (100 if match[2] else 1) for match in found]
    return amounts, is_share


def _require_order(feature: Any, purpose: str) -> None:
    if isinstance(feature, OneHot):
        raise InputError(f"One-hot group {feature.name!r} has no order to {purpose} in.")
    if isinstance(feature, Categorical):
        feature.ranks()


def _has_numbered_levels(part: object) -> bool:
    return isinstance(part, Categorical) and part.dtype.kind in "iuf"


def _within(part: Part, codes: Array, low: float, high: float) -> Array:
    """The codes whose values lie in a stated range. A float32 is compared as that, so 0.1 is at most 0.1."""
    if np.isinf([low, high]).all() or not (isinstance(part, Numeric) or _has_numbered_levels(part)):
        return codes
    values = pd.Series(part.decode(codes)[0])
    return np.asarray(codes[values.between(float(low), float(high)).to_numpy(bool, na_value=False)])


def _fitting(part: Part, codes: Array, special: Sequence[Any], step: float | None) -> Array:
    """The choices that are no special codes, and are multiples of the step."""
    if isinstance(part, OneHot):
        return codes
    values = pd.Series(part.decode(codes)[0])
    fits = ~values.isin(special).to_numpy() & ~np.isin(codes, getattr(part, "special", ()))
    if step is not None:
        multiples = values.to_numpy(float) / step
        fits &= np.isclose(multiples, np.rint(multiples), rtol=1e-7)  # float32 has seven digits
    return np.asarray(codes[fits])


def _allowed(feature: Part, values: Sequence[Any]) -> tuple[Part, Array]:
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
