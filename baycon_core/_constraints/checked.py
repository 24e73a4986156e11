"""Constraints checked against a feature space, once for all rows."""

from __future__ import annotations

import copy
import itertools
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.optimize import linprog

from baycon_core._common import Array, InputError, InputWarning, unknown
from baycon_core._constraints.derived import Formula
from baycon_core._constraints.expressions import Level, Term, column_of
from baycon_core._constraints.rules import LinearRule, comparisons
from baycon_core._features.kinds import Categorical, Numeric, OneHot, Part
from baycon_core._features.space import FeatureSpace
from baycon_core._features.tables import as_table, to_pandas

if TYPE_CHECKING:
    from baycon_core._constraints.given import Constraints

_DIRECTIONS = ("immutable", "increase_only", "decrease_only")
_STRICT_GAP = 1e-6
_MOST_NAMED = 8


class CheckedConstraints:
    """The features of a table under its constraints, and those as arrays over `space.parts`.

    Attributes
    ----------
    space
        It has the levels that `allowed` adds, and the precision that `steps` needs.
    low, high, choices
        A range for each number; the codes of each level, and of each number that is limited to a list.
    strides
        A changed number is a multiple of this many of its smallest steps.
    reach, reach_is_share
        Parts × (down, up): how far a value may move, and whether that is a share of the value.
    """

    def __init__(self, constraints: Constraints, data: Any, categorical: Sequence[Any], ordered: Any) -> None:
        if not isinstance(ordered or {}, Mapping):
            raise InputError(f"ordered must map columns to their levels, from low to high; got {ordered!r}.")
        table, data = as_table(data), to_pandas(data)
        array_dtype = None if isinstance(data, pd.DataFrame) else np.asarray(data).dtype
        whole = FeatureSpace.from_table(
            table, categorical, constraints.one_hot, array_dtype, ordered, constraints.special
        )
        whole = whole._grouped(constraints.together, constraints.derived, table)
        space, self.rules = whole.parts, constraints.parsed_rules()
        self.max_changed = min(constraints.max_changed or len(whole), len(whole))
        self.immutable, self.increase_only, self.decrease_only = _directions(constraints, whole)
        self.reach, self.reach_is_share = _reaches(constraints, space)
        parts, self.strides = _with_steps(constraints, space)

        self.low, self.high = space.low.copy(), space.high.copy()
        stated = np.tile([-np.inf, np.inf], (len(space), 1))
        for key, bounds in constraints.ranges.items():
            i = space.index(key, "column in ranges:")
            stated[i] = np.where([bound is None for bound in bounds], stated[i], np.array(bounds, float))
            if space.derived[i]:
                self.rules += _range_as_rules(space.names[i], *stated[i])
            else:
                self.low[i], self.high[i] = _range(parts[i], *stated[i])

        self.choices: dict[int, Array] = {
            i: np.arange(part.n_seen, dtype=float)
            for i, part in enumerate(parts)
            if not isinstance(part, Numeric)
        }
        for key, values in constraints.allowed.items():
            i = space.index(key, "column in allowed:")
            parts[i], codes = _allowed(parts[i], values)
            self.choices[i] = codes[(codes >= stated[i, 0]) & (codes <= stated[i, 1])]
            if not len(self.choices[i]):
                raise InputError(f"Constraints contradict: no allowed value of {key!r} lies in its range.")
        self.choices |= _two_values(constraints, space, self.immutable)
        for i in self.choices:
            self.choices[i] = _fitting_choices(constraints, space, parts[i], self.choices[i])
        self.space = whole._with_parts(parts)

        self.formulas = [
            Formula(space.names[space.index(key)], one) for key, one in constraints.derived.items()
        ]
        _check_formulas(self.formulas, constraints, self.space, table)
        _check_rules(self.rules, self.space.parts, stated)

    def releasing(self, parts: Sequence[int] = (), max_changed: int | None = None) -> CheckedConstraints:
        """The same, but these parts are not immutable, or with another cap."""
        released = copy.copy(self)
        released.immutable = self.immutable & ~np.isin(np.arange(len(self.immutable)), parts)
        released.max_changed = max_changed or self.max_changed
        return released


def _directions(constraints: Constraints, whole: FeatureSpace) -> list[Array]:
    space = whole.parts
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
    if constraints.only is not None:
        listed = [whole.part_positions[whole.index(key, "column in only:")] for key in constraints.only]
        for key in constraints.only:
            if masks["immutable"][space.index(key)]:
                raise InputError(f"Constraints contradict: {key!r} is both in only and immutable.")
        masks["immutable"] |= ~np.isin(np.arange(len(space)), [i for positions in listed for i in positions])
    return list(masks.values())


def _two_values(constraints: Constraints, space: FeatureSpace, immutable: Array) -> dict[int, Array]:
    """A number with only two values in training keeps to them, unless the user has said where it may go."""
    stated = {space.index(key) for key in (*constraints.ranges, *constraints.allowed, *constraints.steps)}
    choices = {}
    for i, part in enumerate(space.features):
        if not isinstance(part, Numeric) or not part.two_valued or i in stated or space.derived[i]:
            continue
        if round((part.high - part.low) * space.steps_per_unit[i]) > 1:  # else nothing lies between them
            choices[i] = np.array([part.low, part.high])
    if names := [repr(space.names[i]) for i in choices if not immutable[i]]:
        listed = ", ".join(names[:_MOST_NAMED]) + (", ..." if len(names) > _MOST_NAMED else "")
        message = (
            f"The training data has only two values in {listed}, so answers keep to those. To allow the "
            "values between them, state a range."
        )
        warnings.warn(message, InputWarning, stacklevel=2)
    return choices


def _warn_of_a_cut_range(feature: Numeric, low: float, high: float) -> None:
    limits: Any = np.iinfo(feature.storage) if feature.storage.kind in "iu" else np.finfo(feature.storage)
    if -np.inf < low <= float(limits.min) - 1 or float(limits.max) + 1 <= high < np.inf:
        message = (
            f"The range of {feature.name!r}, {low:g} to {high:g}, is cut to what its dtype {feature.dtype} "
            f"holds: {limits.min:g} to {limits.max:g}. Give the column a wider dtype to use all of it."
        )
        warnings.warn(message, InputWarning, stacklevel=2)


def _range(feature: Part, low: float, high: float) -> tuple[float, float]:
    """A stated range, moved inwards to values that the column can hold."""
    if not isinstance(feature, Numeric):
        raise InputError(f"{feature.name!r} is categorical: limit it with allowed, not with ranges.")
    _warn_of_a_cut_range(feature, low, high)
    scale = 10.0**feature.decimals
    first = np.ceil(np.round(low * scale, 6)) / scale if np.isfinite(low) else feature.low
    last = np.floor(np.round(high * scale, 6)) / scale if np.isfinite(high) else feature.high
    if feature.storage.kind in "iu":
        first, last = max(first, np.iinfo(feature.storage).min), min(last, np.iinfo(feature.storage).max)
    elif feature.is_narrow:  # the nearest float32 may lie just outside the range
        first += (feature.stored(first) < low) / scale
        last -= (feature.stored(last) > high) / scale
        first, last = feature.stored([first, last])
    if first > last:
        raise InputError(
            f"The range of {feature.name!r}, {low:g} to {high:g}, holds no value that the column can take "
            f"(in training it runs from {feature.low:g} to {feature.high:g} in steps of {1 / scale:g})."
        )
    return first, last


def _range_as_rules(name: Any, low: float, high: float) -> tuple[LinearRule, ...]:
    ends = ((-1.0, low, ">="), (1.0, high, "<="))
    return tuple(
        LinearRule(f"{name} {sign} {end:g}", ((name, weight),), -weight * end, "<=")
        for weight, end, sign in ends
        if np.isfinite(end)
    )


def _with_steps(constraints: Constraints, space: FeatureSpace) -> tuple[list[Any], Array]:
    parts, strides = list(space.features), np.ones(len(space))
    for key, step in constraints.steps.items():
        i = space.index(key, "column in steps:")
        if isinstance(part := parts[i], Numeric):
            decimals = max(-int(Decimal(f"{step:.12g}").normalize().as_tuple().exponent), 0)
            if decimals and part.storage.kind in "iu":
                raise InputError(f"Column {key!r} holds whole numbers, so its step cannot be {step}.")
            parts[i] = part = replace(part, decimals=max(decimals, part.decimals), rounded=True)
            strides[i] = round(step * 10**part.decimals)
        elif not (isinstance(part, Categorical) and part.dtype.kind in "iuf"):
            raise InputError(f"Column {key!r} holds no numbers, so it can have no steps.")
    return parts, strides


def _reaches(constraints: Constraints, space: FeatureSpace) -> tuple[Array, Array]:
    reach, is_share = np.full((len(space), 2), np.inf), np.zeros((len(space), 2), bool)
    for key, given in constraints.max_change.items():
        i, ends = (
            space.index(key, "column in max_change:"),
            given if isinstance(given, list | tuple) else [given] * 2,
        )
        problem = InputError(
            f"max_change of {key!r} must be a number, a share such as '20%', or (down, up); got {given!r}."
        )
        if isinstance(part := space.features[i], OneHot):
            raise InputError(f"One-hot group {key!r} has no order to move up or down in.")
        if isinstance(part, Categorical):
            part.ranks()
        if len(ends) != 2:
            raise problem
        for side, end in enumerate(ends):
            amount = re.fullmatch(
                r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf)\s*(%?)\s*",
                str("inf" if end is None else end),
            )
            # The way down may be written with its sign or without.
            if amount is None or (side == 1 and float(amount[1]) < 0):
                raise problem
            reach[i, side], is_share[i, side] = (
                abs(float(amount[1])) / (100 if amount[2] else 1),
                bool(amount[2]),
            )
    return reach, is_share


def _fitting_choices(constraints: Constraints, space: FeatureSpace, part: Part, codes: Array) -> Array:
    """Those that are no special codes, and multiples of the step."""
    if isinstance(part, OneHot):
        return codes
    values = pd.Series(part.decode(codes)[0])
    fits = np.ones(len(codes), bool)
    for key, special in constraints.special.items():
        if space.names[space.index(key)] == part.name:
            fits &= ~values.isin(special).to_numpy() & ~np.isin(codes, getattr(part, "special", ()))
    for key, step in constraints.steps.items():
        if space.names[space.index(key)] == part.name:
            fits &= np.isclose(multiples := values.to_numpy(float) / step, np.rint(multiples), rtol=1e-7)
    return np.asarray(codes[fits])


def _check_term(term: Term, space: FeatureSpace, where: str) -> None:
    if (name := column_of(term)) not in list(space.columns):
        raise unknown(f"column in {where}:", name, space.columns)
    part = space.features[space.index(name)]
    if isinstance(term, Level):
        if isinstance(part, Categorical) and term.level not in (part.order or part.levels):
            raise unknown(f"level of {name!r} in {where}:", term.level, part.levels)
        if not isinstance(part, Categorical) and isinstance(term.level, str):
            raise InputError(f"Column {name!r} holds numbers, but {where} compares it with {term.level!r}.")
    elif isinstance(part, Categorical) and getattr(part.dtype, "categories", part).dtype.kind not in "iufb":
        raise InputError(f"{where[0].upper()}{where[1:]} computes with {name!r}, which holds no numbers.")


def _check_formulas(
    formulas: list[Formula], constraints: Constraints, space: FeatureSpace, table: pd.DataFrame
) -> None:
    for name in (*_DIRECTIONS, "allowed", "steps", "max_change"):
        for key in getattr(constraints, name):
            if space.derived[space.index(key)]:
                raise InputError(
                    f"{key!r} is derived, so {name} cannot hold it. Limit it by ranges or a rule."
                )
    for position, formula in enumerate(formulas):
        for term in formula.terms or ():
            _check_term(term, space.parts, f"the formula of {formula.column!r}")
            if column_of(term) in [later.column for later in formulas[position:]]:
                raise InputError(
                    f"The formula of {formula.column!r} reads {column_of(term)!r}, which must be derived "
                    "first."
                )
        formula.check(space, table)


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


def _check_rules(given: Sequence[Any], space: FeatureSpace, stated: Array) -> None:
    """Refuse rules that name what the table lacks, or that no row within the stated ranges can meet."""
    for rule in (comparison for one in given for comparison in comparisons(one)):
        for term, _ in rule.weights:
            _check_term(term, space, f"rule {rule.text!r}")
    if not (rules := [comparison for one in given for comparison in comparisons(one, required_only=True)]):
        return
    terms = list(dict.fromkeys(term for rule in rules for term, _ in rule.weights))
    weights = np.array([[dict(rule.weights).get(term, 0) for term in terms] for rule in rules])
    bounds = [(0, 1) if isinstance(term, Level) else stated[space.index(term)] for term in terms]
    limit = np.array([-rule.constant - _STRICT_GAP * (rule.comparison == "<") for rule in rules])
    equal = np.array([rule.comparison == "==" for rule in rules])
    system = np.vstack([weights, -weights[equal]]), np.concatenate([limit, -limit[equal]])
    if linprog(np.zeros(len(terms)), *system, bounds=bounds).status == 2:
        texts = "; ".join(dict.fromkeys(rule.text for rule in rules))
        raise InputError(f"Constraints contradict: no row within the ranges meets these rules: {texts}.")
