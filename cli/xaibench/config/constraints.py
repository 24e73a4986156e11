"""Constraints, in a config or in a file of their own."""

from __future__ import annotations

from pydantic import Field

from xaibench.config.fields import (
    ConfigSection,
    Count,
    Label,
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
    """Linear comparisons of columns, such as debt <= 0.4 * income."""
    max_changed: Count | None = None
