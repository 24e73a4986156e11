"""Models, methods and forests as a config names them, and their sweeps."""

import dataclasses
import itertools
import json
import math
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from xaibench import migrations
from xaibench.config.fields import ConfigSection, Count, Several, choice
from xaibench.errors import unknown
from xaibench.io.imports import is_import_path

Track = Literal["asking", "reading", "lasting"]


def check_name(kind: str, name: str, info: ValidationInfo) -> str:
    """The built-in names come with the validation's context, as only the registry lists them."""
    built_in = (info.context or {}).get(kind)
    if built_in is not None and name not in built_in and not is_import_path(name):
        raise unknown(kind, name, built_in)
    return name


class Component(ConfigSection):
    kind: ClassVar[str]

    name: str
    """A built-in name, or an import path such as my_module:MyClass."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Arguments of its constructor."""
    label: str | None = None
    """Its name in the tables."""

    @property
    def shown(self) -> str:
        return self.label or self.name

    @field_validator("name")
    @classmethod
    def _known(cls, name: str, info: ValidationInfo) -> str:
        return check_name(cls.kind, name, info)


@dataclasses.dataclass(frozen=True)
class Variant:
    """One combination of a sweep; without a sweep, the component itself."""

    spec: Any
    """With the swept values filled in, and with them in its label."""
    family: str
    """The label that all combinations share."""
    swept: dict[str, Any]


class Sweepable(Component):
    budget_key: ClassVar[str]
    """The key beside `params` that can be swept too."""

    sweep: dict[str, Several[Any]] = Field(default_factory=dict)
    """Values for some parameters, or for the budget. Every combination runs."""

    @model_validator(mode="after")
    def _swept_or_fixed(self) -> Self:
        for name, values in self.sweep.items():
            if name in self.params or (name == self.budget_key and getattr(self, name) is not None):
                raise ValueError(f"{name} is both swept and fixed; give it once.")
            if name == self.budget_key and not all(v is None or (type(v) is int and v >= 2) for v in values):
                raise ValueError(f"{name} must be whole numbers of at least 2, or null; got {values}.")
        return self

    @property
    def n_variants(self) -> int:
        return math.prod(map(len, self.sweep.values()))

    def variants(self) -> list[Variant]:
        combinations = (
            dict(zip(self.sweep, values, strict=True)) for values in itertools.product(*self.sweep.values())
        )
        return [Variant(self._with(swept), self.shown, swept) for swept in combinations]

    def identity(self) -> dict[str, Any]:
        """What decides a variant's results, and so names its jobs."""
        return self.model_dump(exclude={"sweep"})

    def _with(self, swept: dict[str, Any]) -> Self:
        if not swept:
            return self
        values = ", ".join(f"{name}={value_text(value)}" for name, value in sorted(swept.items()))
        params = self.params | swept
        budget = params.pop(self.budget_key, getattr(self, self.budget_key))
        return self.model_copy(
            update={
                "params": params,
                self.budget_key: budget,
                "label": f"{self.shown} ({values})",
                "sweep": {},
            }
        )


def value_text(value: Any) -> str:
    """A swept value as a config would write it."""
    return value if isinstance(value, str) else json.dumps(value, default=str)


class ModelSpec(Sweepable):
    kind, budget_key = "model", "tuning_rows"

    tuning_rows: Count | None = None
    """The most rows on which the SVM's settings are searched."""
    without: list[str] = []
    """Columns that the model does not see."""

    def identity(self) -> dict[str, Any]:
        return {key: value for key, value in super().identity().items() if key != "without" or value}


class MethodSpec(Sweepable):
    kind, budget_key = "method", "max_model_rows"

    max_model_rows: Annotated[int, Field(ge=2)] | None = None
    """The budget of one search."""
    repeats: Count | None = None
    """In place of the section's `repeats`, for example 1 for a method that draws no random numbers."""
    optional: bool = False
    """Leave the method out, with a notice, if the package that it needs is not installed."""
    track: Annotated[Track, choice(Track)] | None = None
    """What the method may use. It gets that track's budget, and is compared only within it."""

    @field_validator("params", "sweep")
    @classmethod
    def _of_today(cls, params: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        return migrations.method_params(info.data.get("name", ""), params)

    def identity(self) -> dict[str, Any]:
        left_out = ["repeats", "optional"] if self.track else ["repeats", "optional", "track"]
        return {key: value for key, value in super().identity().items() if key not in left_out}


class SolverSpec(Component):
    kind = "solver"
