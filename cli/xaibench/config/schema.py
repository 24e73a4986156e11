"""What a config may say. The docstrings become the descriptions in the JSON Schema."""

from __future__ import annotations

import re
import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from xaibench.config.fields import (
    Amount,
    Count,
    Index,
    Label,
    Seconds,
    Section,
    Several,
    Share,
    choice,
    shorthand,
)
from xaibench.errors import unknown

Task = Literal["classification", "regression"]
ColumnType = Literal["number", "category", "ignore"]
TargetWord = Literal["other_class", "increase", "decrease", "above", "below"]
Solver = Literal["genetic", "gradient"]
Baseline = Literal["plain", "dropped"]
Similarity = Literal["cosine", "unit_cosine", "cross_entropy"]
Normalization = Literal["softmax", "absolute"]
Performance = Literal["accuracy", "f1"]

MODELS = ("random_forest", "svm", "gradient_boosting", "linear", "mlp")
METHODS = ("baycon", "baycon_paper", "moc", "exhaustive", "random", "dice", "treecf")


class ReadOptions(Section):
    """How to read a table, where the file does not show it."""

    types: dict[str, Annotated[ColumnType, choice(ColumnType)]] = Field(default_factory=dict)
    """Column types that override the inferred ones."""
    delimiter: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header_line: Count | None = None
    """The line, counted from 1, that holds the column names."""
    sheet: str | None = None


class DatasetSpec(ReadOptions):
    """One of: a catalogue `name`, an `openml` id, or the `path` of a table (relative to the config)."""

    name: str | None = None
    openml: Count | None = None
    path: str | None = None
    target: str | None = None
    """The column to predict."""
    task: Annotated[Task, choice(Task)] | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.name, self.openml, self.path)) != 1:
            raise ValueError("Give exactly one of name, openml and path.")
        if self.path is not None and self.target is None:
            raise ValueError("A table given by path needs a target column.")
        return self


class Component(Section):
    name: str
    """A built-in name, or an import path such as my_module:MyClass."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Arguments of its constructor."""
    label: str | None = None
    """Its name in the tables."""

    @property
    def shown(self) -> str:
        return self.label or self.name


def _built_in(kind: str, name: str, known: tuple[str, ...]) -> str:
    if name not in known and not re.search("[.:]", name):
        raise unknown(kind, name, known)
    return name


class ModelSpec(Component):
    tuning_rows: Count | None = None
    """The most rows on which the SVM's settings are searched."""

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        return _built_in("model", name, MODELS)


class MethodSpec(Component):
    max_model_rows: Annotated[int, Field(ge=2)] | None = None
    """The budget of one search."""

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        return _built_in("method", name, METHODS)


class Instances(Section):
    """The rows to explain: some at random, by number (from 0), or at percentiles of the target."""

    random: Count | None = None
    rows: Several[Index] | None = None
    percentiles: Several[Annotated[float, Field(ge=0, le=100)]] | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(way is not None for way in (self.random, self.rows, self.percentiles)) != 1:
            raise ValueError("Give exactly one of random, rows and percentiles.")
        return self


class TargetSpec(Section):
    """One of: a `rule` word, a range, or a class (with a least `probability`, if wanted)."""

    rule: Annotated[TargetWord, choice(TargetWord)] | None = None
    between: tuple[float | None, float | None] | None = None
    label: Label | None = None
    probability: Share | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(kind is not None for kind in (self.rule, self.between, self.label)) != 1:
            raise ValueError("Give exactly one of rule, between and label.")
        if self.probability is not None and self.label is None:
            raise ValueError("probability needs a label.")
        if not self.bounds[0] <= self.bounds[1]:
            raise ValueError(f"The range from {self.bounds[0]:g} to {self.bounds[1]:g} is empty.")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = self.between or (None, None)
        return -float("inf") if low is None else low, float("inf") if high is None else high

    @property
    def shown(self) -> str:
        if self.between is not None:
            return "between {:.12g} and {:.12g}".format(*self.bounds)
        return self.rule or f"label {self.label}" + (
            "" if self.probability is None else f" at {self.probability}"
        )


class ConstraintsSpec(Section):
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


_Model = Annotated[ModelSpec, shorthand(lambda name: {"name": name}, str | ModelSpec)]
_Method = Annotated[MethodSpec, shorthand(lambda name: {"name": name}, str | MethodSpec)]
_Target = Annotated[TargetSpec, shorthand(lambda rule: {"rule": rule}, TargetWord | TargetSpec)]


class Counterfactuals(Section):
    models: Several[_Model] = [ModelSpec(name="random_forest")]
    methods: Several[_Method] = [MethodSpec(name="baycon")]
    instances: Instances = Instances(random=10)
    targets: Several[_Target] | None = None
    """By default other_class, or increase and decrease."""
    constraints: ConstraintsSpec = ConstraintsSpec()
    repeats: Count = 1
    time_limit: Seconds = 900
    """Seconds for one search."""
    training_time_limit: Seconds = 3600
    """Seconds for training and tuning one black box."""


class ForestSettings(Section):
    n_estimators: Several[Count] = [100]
    """A list runs the experiment at each size."""
    max_depth: Count | None = None
    max_samples: Annotated[float, Field(gt=0, le=1)] | None = None


class GeneticSettings(Section):
    n_generations: Count = 40
    mating_probability: Share = 0.3
    mutation_probability: Share = 0.4


class Grid(Section):
    """The two-step search; the defaults are the paper's. A setting given under forest or genetic wins."""

    n_estimators: Several[Count] = list(range(10, 121, 10))
    max_depth: Several[Count] = list(range(1, 8))
    max_samples: Several[Annotated[float, Field(gt=0, le=1)]] = [0.2, 0.4, 0.6, 0.8, 1.0]
    n_generations: Several[Count] = list(range(10, 121, 10))
    mating_probability: Several[Share] = [0.1, 0.3, 0.5]
    mutation_probability: Several[Share] = [0.1, 0.4, 0.7]
    folds: Annotated[int, Field(ge=2, le=20)] = 3


def _grid(value: Any) -> Any:
    return {} if value is True else None if value is False else value


class Xrf(Section):
    alphas: Several[Amount] = [0.5, 1.0, 2.0]
    gradient_alphas: list[Amount] = []
    """Further values for the gradient solver alone, which steers far harder at the same alpha."""
    preferences: Literal["invert"] | dict[str, Annotated[float, Field(allow_inf_nan=False)]] = "invert"
    """The paper's inverted scheme, or a weight for some columns: positive prefers, negative avoids."""
    solvers: Several[Annotated[Solver, choice(Solver)]] = ["gradient"]
    baselines: list[Annotated[Baseline, choice(Baseline)]] = ["plain", "dropped"]
    similarity: Several[Annotated[Similarity, choice(Similarity)]] = ["cosine"]
    normalization: Several[Annotated[Normalization, choice(Normalization)]] = ["softmax"]
    performance: Annotated[Performance, choice(Performance)] = "accuracy"
    forest: ForestSettings = ForestSettings()
    genetic: GeneticSettings = GeneticSettings()
    grid_search: Annotated[Grid | None, shorthand(_grid, bool | Grid | None)] = None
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
        elif not any(value.values()):
            raise ValueError("Give at least one column a weight other than 0.")
        for column, weight in value.items() if isinstance(value, dict) else ():
            if not isinstance(weight, int | float):
                raise ValueError(f"The weight of {column!r} must be a number; got {weight!r}.")
        return value


class Config(Section):
    """One experiment of `bench run`."""

    name: Annotated[str, Field(min_length=1, max_length=80)]
    """The name of the result folder; by default the file's name."""
    dataset: Annotated[DatasetSpec, shorthand(lambda name: {"name": name}, str | DatasetSpec)]
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    notes: list[str] = Field(default_factory=list)
    """Shown in the report; for departures from a protocol."""
    counterfactuals: Counterfactuals | None = None
    xrf: Xrf | None = None
    also: list[str] = Field(default_factory=list)
    """Other configs to run after this one, each into its own folder; paths are relative to this one."""

    @field_validator("name")
    @classmethod
    def _folder_name(cls, name: str) -> str:
        name = unicodedata.normalize("NFC", name)
        if not re.fullmatch(r"\w([\w .+-]*\w)?", name):
            raise ValueError(
                f"{name!r} cannot name a folder. Use letters, digits, spaces and _ . + -, "
                "with a letter or digit at each end."
            )
        return name

    @model_validator(mode="after")
    def _something_to_run(self) -> Self:
        if self.counterfactuals is None and self.xrf is None:
            raise ValueError("There is nothing to run: add a counterfactuals or an xrf section.")
        return self
