"""Constraints checked against a table, once for all rows."""

from __future__ import annotations

import copy
from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy

from baycon_core._common import Array, InputError, matching_name, unknown
from baycon_core._constraints.actions import Actions
from baycon_core._constraints.derived import Formula
from baycon_core._constraints.expressions import Level, Term, column_of
from baycon_core._constraints.given import GivenConstraints, Rule
from baycon_core._constraints.limits import DIRECTIONS, ColumnLimits
from baycon_core._constraints.reach import Box, reach
from baycon_core._constraints.rules import JoinedRule, LinearRule, comparisons, terms_of
from baycon_core._constraints.steps import Steps
from baycon_core._features.kinds import Categorical
from baycon_core._features.space import FeatureSpace, Wording
from baycon_core._features.tables import as_table, to_pandas

_STRICT_GAP = 1e-6
_OF_THE_TABLE = ("one_hot", "steps", "special", "together", "derived", "actions", "labels")


class CheckedConstraints:
    """`limits` are the constraints on single columns. `formulas`, `actions` and the rules span columns."""

    def __init__(
        self,
        constraints: GivenConstraints,
        data: Any,
        categorical: Sequence[Any],
        ordered: Any,
        assumed_rules: Sequence[Rule] = (),
    ) -> None:
        self._assumed_rules = assumed_rules
        table = as_table(data)
        data = to_pandas(data)
        array_dtype = None if isinstance(data, pd.DataFrame) else np.asarray(data).dtype
        space = FeatureSpace.from_table(
            table,
            categorical,
            constraints.one_hot,
            array_dtype,
            ordered,
            constraints.special,
            constraints.keep_precision,
        )
        space = space._grouped(constraints.together, constraints.derived, table)
        self.actions = Actions.of(constraints.actions, space)
        space = space._with_actions(self.actions.amounts, _wording(constraints, self.actions, space.parts))
        self.limits = ColumnLimits(constraints, space)
        self.space = space = self.limits.space
        strides = self.limits.steps.strides[[positions.start for positions in space.part_positions]]
        self.steps = Steps(space, np.where(space.categorical, 1, strides))
        self.max_changed = min(constraints.max_changed or len(space), len(space))
        self.usual_box = self._usual_box()
        self.formulas = [
            Formula(space.names[space.index(key)], one) for key, one in constraints.derived.items()
        ]
        _check_following(constraints, space, self.actions)
        _check_formulas(self.formulas, space, table)
        self._set_rules(constraints.parsed_rules())

    def _set_rules(self, stated: tuple[Rule, ...]) -> None:
        space = self.space
        self._derived_ranges = [
            (space.index(space.parts.names[i]), rule)
            for i in np.flatnonzero(space.parts.derived).tolist()
            for rule in _range_as_rules(space.parts.names[i], *self.limits.stated[i])
        ]
        self._stated_rules = stated
        _check_rules([*stated, *(rule for _, rule in self._derived_ranges)], space.parts, self.limits.stated)

    def narrowed(self, own: GivenConstraints) -> CheckedConstraints:
        """These constraints, and one row's own too."""
        for name in _OF_THE_TABLE:
            if getattr(own, name):
                raise InputError(f"One row's constraints can only add limits. Give {name} to the explainer.")
        _check_following(own, self.space, self.actions)
        both = copy.copy(self)
        both.limits = self.limits.narrowed(own)
        both.max_changed = min(self.max_changed, own.max_changed or self.max_changed)
        both._set_rules((*self._stated_rules, *own.parsed_rules()))
        return both

    def rules_for(self, x: Array) -> tuple[Rule, ...]:
        """The stated rules, and the ranges of derived columns."""
        return (*self._stated_rules, *self.range_rules(x, self.space.names))

    def range_rules(self, x: Array, columns: Collection[Hashable]) -> tuple[Rule, ...]:
        """A derived column may also keep its value in x."""
        rules: list[Rule] = []
        for i, in_range in (pair for pair in self._derived_ranges if self.space.names[pair[0]] in columns):
            ((name, weight),) = in_range.weights
            keeps_its_value = LinearRule(in_range.text, ((name, 1.0),), -x[i], "==")
            is_outside = weight * x[i] + in_range.constant > 0
            rules.append(
                JoinedRule(in_range.text, (in_range, keeps_its_value), False) if is_outside else in_range
            )
        return tuple(rules)

    def assumed_rules_for(self, space: FeatureSpace, x: Array) -> list[Rule]:
        """The guessed rules that this row meets. A row that breaks one shows that it is no rule."""
        if not self._assumed_rules:
            return []
        row = space.decode(x[None])
        return [rule for rule in self._assumed_rules if rule(row)[0]]

    def _usual_box(self) -> Box:
        """The training ranges, widened by the stated ranges and values."""
        low, high = self.space.low.copy(), self.space.high.copy()
        for i in np.flatnonzero(~self.space.categorical).tolist():
            first, last, choices = self.limits.extent(self.space.part_positions[i].start)
            low[i] = np.fmin.reduce([low[i], first, *choices])
            high[i] = np.fmax.reduce([high[i], last, *choices])
        return Box(low, high)

    def reach(self, space: FeatureSpace, start: Box) -> Box:
        """Where rows that start in this box can get, with the columns that follow from others."""
        stated = self.limits.stated[[positions.start for positions in space.part_positions]]
        of_actions = [
            Formula.of_actions(column, 0, effects) for column, effects in self.actions.effects.items()
        ]
        return reach(space, [*of_actions, *self.formulas], Box(*stated.T), start)

    def possible_values(self, i: int, reachable: Box, most: int) -> tuple[Array, bool]:
        """The values that number i may take in any row, or about `most` of them; and whether they are all."""
        low, high, listed = self.limits.extent(self.space.part_positions[i].start)
        listed = np.append(listed, self.space.special.get(i, ()))
        if self.space.derived[i]:
            low, high = reachable.low[i], reachable.high[i]
        if np.isnan(low):
            return listed, True
        finest = Steps.finest(self.space)
        grids = [listed, np.array([low, high])]
        for steps in (finest, self.steps):
            first, last = np.ceil(low / steps.size[i]), np.floor(high / steps.size[i])
            grids.append(steps.value(np.linspace(first, last, int(min(last - first + 1, most))).round(), i))
        return np.concatenate(grids), bool(last - first < most)

    def releasing(self, parts: Sequence[int] = (), max_changed: int | None = None) -> CheckedConstraints:
        """The same, but these parts are not immutable, or with another cap."""
        released = copy.copy(self)
        released.limits = copy.copy(self.limits)
        released.limits.immutable = self.limits.immutable.copy()
        released.limits.immutable[list(parts)] = False
        released.max_changed = max_changed or self.max_changed
        return released


def _wording(constraints: GivenConstraints, actions: Actions, parts: FeatureSpace) -> dict[Hashable, Wording]:
    wording = {amount.name: Wording(moves=actions.moved_by(amount.name)) for amount in actions.amounts}
    for key, label in constraints.labels.items():
        name = key if key in constraints.actions else parts.names[parts.index(key, "column in labels:")]
        wording[name] = Wording(label.get("name"), label.get("unit"), actions.moved_by(name))
    return wording


def _range_as_rules(name: Any, low: float, high: float) -> tuple[LinearRule, ...]:
    ends = ((-1.0, low, ">="), (1.0, high, "<="))
    return tuple(
        LinearRule(f"{name} {sign} {end:g}", ((name, weight),), -weight * end, "<=")
        for weight, end, sign in ends
        if np.isfinite(end)
    )


def _check_term(term: Term, space: FeatureSpace, where: str) -> None:
    if (name := matching_name(column_of(term), space.columns)) not in list(space.columns):
        raise unknown(f"column in {where}:", name, space.columns)
    part = space.features[space.index(name)]
    if isinstance(term, Level):
        if isinstance(part, Categorical) and term.level not in (*(part.order or part.levels), None):
            raise unknown(f"level of {name!r} in {where}:", term.level, part.levels)
        if not isinstance(part, Categorical) and isinstance(term.level, str):
            raise InputError(f"Column {name!r} holds numbers, but {where} compares it with {term.level!r}.")
    elif isinstance(part, Categorical) and getattr(part.dtype, "categories", part).dtype.kind not in "iufb":
        raise InputError(f"{where[0].upper()}{where[1:]} computes with {name!r}, which holds no numbers.")


def _check_following(constraints: GivenConstraints, space: FeatureSpace, actions: Actions) -> None:
    """An action may move a protected column, as waiting moves age."""
    for name in (*DIRECTIONS, "allowed", "steps", "max_change", "protected"):
        for key in getattr(constraints, name):
            i = space.index(key, f"column in {name}:")
            if space.derived[i] and not (name == "protected" and space.names[i] in actions.effects):
                raise InputError(
                    f"{key!r} is derived or moved by an action, so {name} cannot hold it. "
                    "Limit it by ranges or a rule."
                )


def _check_formulas(formulas: list[Formula], space: FeatureSpace, table: pd.DataFrame) -> None:
    for position, formula in enumerate(formulas):
        for term in formula.terms or ():
            _check_term(term, space.parts, f"the formula of {formula.column!r}")
            if column_of(term) in [later.column for later in formulas[position:]]:
                raise InputError(
                    f"The formula of {formula.column!r} reads {column_of(term)!r}, which must be derived "
                    "first."
                )
        formula.check(space, table)


def _check_rules(given: Sequence[Any], space: FeatureSpace, stated: Array) -> None:
    """Refuse rules that name what the table lacks, or that no row within the stated ranges can meet."""
    for rule in given:
        for term in terms_of(rule):
            _check_term(term, space, f"rule {rule.text!r}")
    if not (rules := [comparison for one in given for comparison in comparisons(one, required_only=True)]):
        return
    terms = list(dict.fromkeys(term for rule in rules for term, _ in rule.weights))
    weights = np.array([[dict(rule.weights).get(term, 0) for term in terms] for rule in rules])
    bounds = [(0, 1) if isinstance(term, Level) else stated[space.index(term)] for term in terms]
    limit = np.array([-rule.constant - _STRICT_GAP * (rule.comparison == "<") for rule in rules])
    equal = np.array([rule.comparison == "==" for rule in rules])
    system = np.vstack([weights, -weights[equal]]), np.concatenate([limit, -limit[equal]])
    if scipy.optimize.linprog(np.zeros(len(terms)), *system, bounds=bounds).status == 2:
        texts = "; ".join(dict.fromkeys(rule.text for rule in rules))
        raise InputError(f"Constraints contradict: no row within the ranges meets these rules: {texts}.")
