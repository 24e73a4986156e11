"""The `xrf` section."""

from __future__ import annotations

import math
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from xaibench.config.components import SolverSpec
from xaibench.config.fields import (
    Amount,
    ConfigSection,
    Count,
    Seconds,
    Several,
    Share,
    choice,
    shorthand,
)
from xaibench.errors import unknown

BuiltInSolver = Literal["genetic", "gradient"]
Baseline = Literal["plain", "dropped"]
Similarity = Literal["cosine", "unit_cosine", "cross_entropy"]
Normalization = Literal["softmax", "absolute"]
Performance = Literal["accuracy", "f1"]
Ties = Literal["strongest", "weakest", "within_noise"]
_Solver = Annotated[SolverSpec, shorthand(lambda name: {"name": name}, BuiltInSolver | str | SolverSpec)]


class ForestSpec(ConfigSection):
    n_estimators: Several[Count] = [100]
    """A list runs the experiment at each size."""
    max_depth: Count | None = None
    max_samples: Annotated[float, Field(gt=0, le=1)] | None = None


class GeneticSpec(ConfigSection):
    n_generations: Count = 40
    mating_probability: Share = 0.3
    mutation_probability: Share = 0.4


class Grid(ConfigSection):
    """The two-step search; the defaults are the paper's. A setting given under forest or genetic wins."""

    n_estimators: Several[Count] = list(range(10, 121, 10))
    max_depth: Several[Count] = list(range(1, 8))
    max_samples: Several[Annotated[float, Field(gt=0, le=1)]] = [0.2, 0.4, 0.6, 0.8, 1.0]
    n_generations: Several[Count] = list(range(10, 121, 10))
    mating_probability: Several[Share] = [0.1, 0.3, 0.5]
    mutation_probability: Several[Share] = [0.1, 0.4, 0.7]
    folds: Annotated[int, Field(ge=2, le=20)] = 3
    ties: Annotated[Ties, choice(Ties)] = "strongest"
    """Which of equally good genetic settings to take.

    within_noise takes the strongest that is about as good.
    """
    shared: bool = False
    """Give every variant the genetic settings that the first variant's search chose."""


class FixedSettings(ConfigSection):
    n_estimators: Count | None = None
    max_depth: Count | None = None
    max_samples: Annotated[float, Field(gt=0, le=1)] | None = None
    n_generations: Count | None = None
    mating_probability: Share | None = None
    mutation_probability: Share | None = None


class Alternative(ConfigSection):
    """The plain forest and the genetic solver once more, with some choice made differently."""

    label: str
    similarity: Annotated[Similarity, choice(Similarity)] | None = None
    """In place of the section's first similarity."""
    ties: Annotated[Ties, choice(Ties)] | None = None
    shared: bool | None = None
    settings: FixedSettings = FixedSettings()
    """In place of what the section gives, or its grid search chooses."""
    split_per_repeat: bool = False
    """Each repeat has its own test rows. The settings and the preferences stay those of the first split."""

    @property
    def shown(self) -> str:
        return self.label


def _grid(value: Any) -> Any:
    return {} if value is True else None if value is False else value


class Xrf(ConfigSection):
    alphas: Several[Amount] = [0.5, 1.0, 2.0]
    gradient_alphas: list[Amount] = []
    """Further values for the gradient solver alone, which steers far harder at the same alpha."""
    preferences: Literal["invert"] | dict[str, Annotated[float, Field(allow_inf_nan=False)]] = "invert"
    """The paper's inverted scheme, or a weight for some columns: positive prefers, negative avoids."""
    solvers: Several[_Solver] = [SolverSpec(name="gradient")]
    """genetic, gradient, or the import path of your estimator."""
    baselines: list[Annotated[Baseline, choice(Baseline)]] = ["plain", "dropped"]
    similarity: Several[Annotated[Similarity, choice(Similarity)]] = ["cosine"]
    normalization: Several[Annotated[Normalization, choice(Normalization)]] = ["softmax"]
    performance: Annotated[Performance, choice(Performance)] = "accuracy"
    forest: ForestSpec = ForestSpec()
    genetic: GeneticSpec = GeneticSpec()
    grid_search: Annotated[Grid | None, shorthand(_grid, bool | Grid | None)] = None
    alternatives: Several[Alternative] | None = None
    """For a sensitivity study."""
    test_size: Annotated[float, Field(gt=0, lt=1)] = 0.2
    repeats: Count = 1
    time_limit: Seconds = 3600
    """Seconds for one job: a forest at every alpha, or a part of the grid search."""

    @field_validator("preferences", mode="before")
    @classmethod
    def _scheme_or_weights(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            if value != "invert":
                raise unknown("preference scheme", value, ["invert"])
            return value
        for column, weight in value.items():
            if not isinstance(weight, int | float) or not math.isfinite(weight):
                raise ValueError(f"The weight of {column!r} must be a number; got {weight!r}.")
        if not any(value.values()):
            raise ValueError("Give at least one column a weight other than 0.")
        return {str(column): float(weight) for column, weight in value.items()}
