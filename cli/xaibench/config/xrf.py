"""The `xrf` section."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PlainSerializer,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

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
Performance = Literal["accuracy", "f1", "roc_auc"]
Ties = Literal["strongest", "weakest", "within_noise"]
AUTO_SOLVER = "gradient_auto"
"""In the tables, the gradient solver with alpha: auto."""
_SMALL_ALPHAS = [0.05, 0.1, 0.2]


def _number_or_auto(value: Any, as_number: ValidatorFunctionWrapHandler) -> Any:
    return value if value == "auto" else as_number(value)


_Alpha = Annotated[
    Amount,
    WrapValidator(_number_or_auto, json_schema_input_type=Amount | Literal["auto"]),
    PlainSerializer(lambda alpha: alpha),
]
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
    alphas: Several[_Alpha] = [0.5, 1.0, 2.0]
    """auto is for the gradient solver: it steers as far as max_loss allows."""
    gradient_alphas: list[_Alpha] = []
    """Further values for the gradient solver alone, which steers far harder at the same alpha.

    If neither list is given, these are 0.05, 0.1 and 0.2.
    """
    gradient_skips_alphas: bool = False
    """Run the gradient solver at gradient_alphas alone. At the paper's values its forests often collapse."""
    max_loss: Amount = 0.02
    """The performance that auto may give up."""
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

    def numbers_for(self, solver: str) -> tuple[float, ...]:
        """The values of alpha at which a solver runs, without auto."""
        numbers = [alpha for alpha in self.alphas if not isinstance(alpha, str)]
        further = [alpha for alpha in self.gradient_alphas if not isinstance(alpha, str)]
        if solver != "gradient":
            return tuple(numbers)
        return tuple(sorted({*further, *([] if self.gradient_skips_alphas and further else numbers)}))

    @property
    def has_auto(self) -> bool:
        gradient = any(spec.name == "gradient" for spec in self.solvers)
        return gradient and any(isinstance(alpha, str) for alpha in (*self.alphas, *self.gradient_alphas))

    @model_validator(mode="before")
    @classmethod
    def _small_alphas_by_default(cls, given: Any) -> Any:
        if isinstance(given, dict) and not given.keys() & {"alphas", "gradient_alphas"}:
            return given | {"gradient_alphas": _SMALL_ALPHAS}
        return given

    @model_validator(mode="after")
    def _auto_is_for_gradient(self) -> Self:
        if any(isinstance(alpha, str) for alpha in self.alphas) and not self.has_auto:
            raise ValueError("alphas has auto, which only the gradient solver takes. Add it to solvers.")
        if not self.numbers_for("genetic") and any(spec.name != "gradient" for spec in self.solvers):
            raise ValueError("Only the gradient solver takes auto. Add a number to alphas for the others.")
        return self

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
