"""Constraints and costs, in a config or in a file of their own."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, create_model

from xaibench.config.fields import Amount, ConfigSection, Count, Label, Retrained, at_most, choice
from xaibench.constraint_keys import CONSTRAINT_KEYS

Scale = Literal["range", "mad", "percentile"]
_Limit = float | str | None
_RELATIONS = ("together", "derived", "one_hot", "rules", "actions")
OF_ONE_COLUMN = tuple(key.name for key in CONSTRAINT_KEYS if key.name not in (*_RELATIONS, "max_changed"))
_FIRST_KEYS = (
    "immutable",
    "increase_only",
    "decrease_only",
    "ranges",
    "allowed",
    "one_hot",
    "rules",
    "max_changed",
)


class ActionSpec(ConfigSection):
    """A whole amount from 0 to up_to adds amount * effect to each column."""

    effects: dict[str, float]
    up_to: Annotated[Count, at_most(1_000_000)]


class LabelSpec(ConfigSection):
    """How advice speaks of a column or an action."""

    name: str | None = None
    unit: str | None = None


_TYPES: dict[str, tuple[Any, Any]] = {
    "columns": (list[str], []),
    "columns or none": (list[str] | None, None),
    "groups": (list[list[str]], []),
    "texts": (list[str], []),
    "count": (Count | None, None),
    "range by column": (dict[str, tuple[float | None, float | None]], {}),
    "values by column": (dict[str, list[Label]], {}),
    "columns by name": (dict[str, list[str]], {}),
    "amount by column": (dict[str, Amount], {}),
    "limit by column": (dict[str, _Limit | tuple[_Limit, _Limit]], {}),
    "text by column": (dict[str, str], {}),
    "action by name": (dict[str, ActionSpec], {}),
    "label by column": (dict[str, LabelSpec], {}),
}
"""The type and the default of each shape."""
_FIELDS: dict[str, Any] = {
    key.name: (_TYPES[key.shape][0], Field(_TYPES[key.shape][1], description=key.help))
    for key in CONSTRAINT_KEYS
}
_Keys: Any = create_model("_Keys", __base__=ConfigSection, **_FIELDS)


class ConstraintsSpec(_Keys):  # type: ignore[misc]
    """What a counterfactual may change."""

    infer: bool = True
    """Apply what the table shows, such as dummies and codes for "missing". What is stated overrules it."""
    keep_precision: bool = True
    """A changed number has no more decimals than its column's, so that whole numbers stay whole."""

    def identity(self) -> dict[str, Any]:
        """What names a job, beside the assumptions. A key that came later counts only if it is set."""
        coded = self.model_copy(update={"special": {name: one for name, one in self.special.items() if one}})
        always = coded.model_dump(include=set(_FIRST_KEYS))
        return dict(always | coded.model_dump(exclude_defaults=True, exclude={"infer"}))

    def mentions(self, column: str) -> bool:
        """Whether some constraint names this column. A label is no constraint."""
        limits = (getattr(self, key) or () for key in OF_ONE_COLUMN if key != "labels")
        return self.relates(column) or any(column in columns for columns in limits)

    def follows(self, column: str) -> bool:
        return column in self.derived or any(column in action.effects for action in self.actions.values())

    def relates(self, column: str) -> bool:
        """Whether some constraint ties this column to others."""
        named = _names([getattr(self, key) for key in _RELATIONS])
        texts = [*self.rules, *self.derived.values()]
        return column in named or any(re.search(rf"(?<!\w){re.escape(column)}(?!\w)", text) for text in texts)


def _names(value: Any) -> Iterator[Any]:
    """All keys and items of nested lists and mappings, and the columns of actions."""
    if isinstance(value, ActionSpec):
        yield from value.effects
    elif isinstance(value, dict):
        yield from _names([*value, *value.values()])
    elif isinstance(value, list):
        yield from (name for item in value for name in _names(item))
    elif isinstance(value, str):
        yield value


class PresetOrConstraints(ConstraintsSpec):
    """What a counterfactual may change. The word `preset` stands for `{preset: true}`."""

    preset: bool = False
    """Begin with the usual constraints of a named data set, which `bench datasets preset NAME` shows."""


class CostSpec(ConfigSection):
    """Each changed feature costs per_change + weight * distance."""

    weights: dict[str, Amount | tuple[Amount, Amount]] = Field(default_factory=dict)
    """A number, or [down, up]. A feature that is not listed has 1."""
    per_change: Amount = 0.0
    scale: Annotated[Scale, choice(Scale)] = "range"


class RecourseSpec(PresetOrConstraints):
    """The file of --constraints, and the flags that add to it."""

    cost: CostSpec | None = None
    leeway: Amount = 0
    """Advice must still work when each changed number goes on by up to this share of its change."""
    retrain: Retrained = 0
    must_hold: list[str] = Field(default_factory=list)
    """Model files, relative to this file; or functions by import path."""

    def mentions(self, column: str) -> bool:
        return super().mentions(column) or (self.cost is not None and column in self.cost.weights)

    def without(self, columns: Collection[str], keys: Iterable[str] = (*OF_ONE_COLUMN, "cost")) -> Self:
        """Less what these keys say about the columns."""

        def less(value: Any) -> Any:
            if isinstance(value, CostSpec):
                return value.model_copy(update={"weights": less(value.weights)})
            if isinstance(value, dict):
                return {name: item for name, item in value.items() if name not in columns}
            return value and [name for name in value if name not in columns]

        fewer: Self = self.model_copy(update={key: less(getattr(self, key)) for key in keys})
        return fewer
