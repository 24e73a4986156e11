"""What users allow a counterfactual to change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from baycon_core._common import InputError, check_count
from baycon_core._constraints.actions import check_action
from baycon_core._constraints.derived import Formula
from baycon_core._constraints.rules import parse_rule

Rule = Callable[[pd.DataFrame], Any]


def as_tuple(values: Any) -> tuple[Any, ...]:
    """A list of names, also from a single name or None."""
    if values is None:
        return ()
    return tuple(values) if pd.api.types.is_list_like(values) else (values,)


@dataclass(frozen=True)
class GivenConstraints:
    """Constraints that every returned row meets. Columns go by name or position.

    The explained row's own value is always allowed, even outside `ranges` or `allowed`. A missing value or a
    special code has no size, so a direction or `max_change` freezes it.

    Parameters
    ----------
    immutable, increase_only, decrease_only
        Features that may not change, not fall, or not rise.
    ranges
        Inclusive `(low, high)` in place of the training range. None keeps that end as it is.
    allowed
        The values that a feature may change to, in place of the training levels.
    one_hot
        0/1 columns that count as one feature. A group with an all-zero training row is drop-first.
    rules
        Functions from a DataFrame of rows to one boolean a row, or text such as `"debt <= 0.4 * income"` or
        `"housing == 'own' or term <= 24"`.
    max_changed
        The most features that one counterfactual may change.
    only
        The features that may change; all others are immutable.
    steps
        A changed value is a multiple of this.
    max_change
        How far a value may move from the explained row's: a number, a share such as `"20%"`, or
        `(down, up)` of those, with None for no limit. For an ordered level it counts steps.
    special
        Codes that are no quantities, such as -7 for "never". They are outside the range, and no answer
        moves to one. Leaving one is a distance of 1.
    together
        Groups of columns that take only combinations seen in training. A group counts as one change.
    derived
        Columns that are computed from others, by text such as `"income - debt"` or a function of a
        DataFrame. They are recomputed, and cost nothing.
    protected
        Features that are immutable, and are never named as what would open a way.
    actions
        Such as `{"wait": {"effects": {"months": 1, "age": 1 / 12}, "up_to": 24}}`. An action has a whole
        amount from 0 to `up_to`, and adds amount × effect to each of its columns, which then move by actions
        alone. It is one change, with the distance amount / `up_to`. Only `ranges` limits those columns, but
        one that is never below 0 in training stays so. A missing value or special code stays as it is.
    labels
        For some columns or actions, a plain `name` and a `unit` for the wording of advice.
    keep_precision
        Whether a changed number has no more decimals than its training values, so that whole ones stay whole.
    infer
        Whether to apply what the training table shows, such as dummies and codes for "missing". An explainer
        lists it in `assumptions`. What is stated here overrules it: `special={"months": []}` says that every
        value of that column is a quantity.
    """

    immutable: Sequence[Any] = ()
    increase_only: Sequence[Any] = ()
    decrease_only: Sequence[Any] = ()
    ranges: Mapping[Any, tuple[float | None, float | None]] = field(default_factory=dict)
    allowed: Mapping[Any, Sequence[Any]] = field(default_factory=dict)
    one_hot: Mapping[Any, Sequence[Any]] = field(default_factory=dict)
    rules: Sequence[Rule | str] = ()
    max_changed: int | None = None
    only: Sequence[Any] | None = None
    steps: Mapping[Any, float] = field(default_factory=dict)
    max_change: Mapping[Any, Any] = field(default_factory=dict)
    special: Mapping[Any, Sequence[Any]] = field(default_factory=dict)
    together: Sequence[Sequence[Any]] = ()
    derived: Mapping[Any, Rule | str] = field(default_factory=dict)
    protected: Sequence[Any] = ()
    actions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    labels: Mapping[Any, Mapping[str, str | None]] = field(default_factory=dict)
    infer: bool = True
    keep_precision: bool = True

    def __post_init__(self) -> None:
        for name in ("immutable", "increase_only", "decrease_only", "rules", "protected"):
            object.__setattr__(self, name, as_tuple(getattr(self, name)))
        for name in (
            "ranges",
            "allowed",
            "one_hot",
            "special",
            "steps",
            "max_change",
            "derived",
            "actions",
            "labels",
        ):
            given = getattr(self, name) or {}
            if not isinstance(given, Mapping):
                raise InputError(f"{name} must map columns to values; got {given!r}.")
            listed = name in ("ranges", "allowed", "one_hot", "special")
            object.__setattr__(
                self, name, {key: as_tuple(one) if listed else one for key, one in given.items()}
            )
        object.__setattr__(self, "only", None if self.only is None else as_tuple(self.only))
        object.__setattr__(self, "together", tuple(map(as_tuple, as_tuple(self.together))))
        for column, step in self.steps.items():
            if not (pd.api.types.is_number(step) and 0 < step < float("inf")):
                raise InputError(f"The step of {column!r} must be a number above 0; got {step!r}.")
        for column, formula in self.derived.items():
            Formula(column, formula)
        for name, action in self.actions.items():
            check_action(name, action)
        for column, label in self.labels.items():
            if not (isinstance(label, Mapping) and set(label) <= {"name", "unit"}):
                raise InputError(f"The label of {column!r} takes a name and a unit; got {label!r}.")
        for column, bounds in self.ranges.items():
            _check_range(column, bounds)
        for column, values in self.allowed.items():
            if not values:
                raise InputError(f"allowed gives no value for {column!r}; use immutable to freeze it.")
        if self.max_changed is not None:
            check_count("max_changed", self.max_changed)
        if not isinstance(self.infer, bool):
            raise InputError(f"infer must be True or False; got {self.infer!r}.")
        self.parsed_rules()

    def parsed_rules(self) -> tuple[Rule, ...]:
        """The rules, with text turned into functions."""
        for rule in self.rules:
            if not (isinstance(rule, str) or callable(rule)):
                raise InputError(f"A rule must be a function or text; got {rule!r}.")
        return tuple(parse_rule(rule) if isinstance(rule, str) else rule for rule in self.rules)


def _check_range(column: Any, bounds: tuple[Any, ...]) -> None:
    given = [bound for bound in bounds if bound is not None]
    if len(bounds) != 2 or not all(pd.api.types.is_number(bound) and pd.notna(bound) for bound in given):
        raise InputError(f"The range of {column!r} must be two numbers, (low, high); got {bounds!r}.")
    if given != sorted(given):
        raise InputError(f"The range of {column!r} is empty: {bounds[0]} is above {bounds[1]}.")
