"""Constraints and costs, in a config or in a file of their own."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field

from xaibench.config.fields import Amount, ConfigSection, Count, Index, Label, choice

Scale = Literal["range", "mad", "percentile"]
_Reach = float | str | None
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


class ConstraintsSpec(ConfigSection):
    """What a counterfactual may change."""

    immutable: list[str] = Field(default_factory=list)
    increase_only: list[str] = Field(default_factory=list)
    decrease_only: list[str] = Field(default_factory=list)
    ranges: dict[str, tuple[float | None, float | None]] = Field(default_factory=dict)
    allowed: dict[str, list[Label]] = Field(default_factory=dict)
    one_hot: dict[str, list[str]] = Field(default_factory=dict)
    rules: list[str] = Field(default_factory=list)
    """Comparisons of columns, such as debt <= 0.4 * income, joined by and, or and not."""
    max_changed: Count | None = None
    only: list[str] | None = None
    """The features that may change."""
    steps: dict[str, Amount] = Field(default_factory=dict)
    """A changed value is a multiple of this."""
    max_change: dict[str, _Reach | tuple[_Reach, _Reach]] = Field(default_factory=dict)
    """From the row's value: a number, a share such as 20%, or [down, up]."""
    special: dict[str, list[Label]] = Field(default_factory=dict)
    """Codes that are no quantities."""
    together: list[list[str]] = Field(default_factory=list)
    """Groups of columns that take only combinations seen in training."""
    derived: dict[str, str] = Field(default_factory=dict)
    """Columns that are computed from others, such as income - debt."""
    ordered: dict[str, list[Label]] = Field(default_factory=dict)
    """A column's levels, from low to high."""

    def identity(self) -> dict[str, Any]:
        """What names a job. A key that result format 1 lacks counts only if set, so that its records still
        fit.
        """
        return self.model_dump(include=set(_FIRST_KEYS)) | self.model_dump(exclude_defaults=True)


class CostSpec(ConfigSection):
    """Each changed feature costs per_change + weight * distance."""

    weights: dict[str, Amount | tuple[Amount, Amount]] = Field(default_factory=dict)
    """A number, or [down, up]. A feature that is not listed has 1."""
    per_change: Amount = 0.0
    scale: Annotated[Scale, choice(Scale)] = "range"


class RecourseSpec(ConstraintsSpec):
    """The file of --constraints, and the flags that add to it."""

    cost: CostSpec | None = None
    retrain: Index = 0
    must_hold: list[str] = Field(default_factory=list)
    """Model files, relative to this file; or functions by import path."""
