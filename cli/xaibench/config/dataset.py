"""The `dataset` section."""

import dataclasses
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from xaibench.config.fields import (
    ConfigSection,
    Count,
    choice,
)
from xaibench.io.tables.options import ReadOptions

Task = Literal["classification", "regression"]
ColumnType = Literal["number", "category", "ignore"]


class DatasetSpec(ConfigSection):
    """One of: a catalogue `name`, an `openml` id, or the `path` of a table (relative to the config)."""

    name: str | None = None
    openml: Count | None = None
    path: str | None = None
    target: str | None = None
    """The column to predict."""
    task: Annotated[Task, choice(Task)] | None = None
    types: Annotated[
        dict[str, Annotated[ColumnType, choice(ColumnType)]], BeforeValidator(lambda given: given or {})
    ] = Field(default_factory=dict)
    """Column types that override the inferred ones."""
    delimiter: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header_line: Count | None = None
    """The line, counted from 1, that holds the column names."""
    sheet: str | None = None
    header: bool = True
    """False for a file without column names. They are then column_1, column_2 and so on."""
    optional: bool = False
    """Leave the data set out, with a notice, if it is not here and cannot be downloaded."""

    needs_target: ClassVar[bool] = True

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.name, self.openml, self.path)) != 1:
            raise ValueError("Give exactly one of name, openml and path.")
        if self.path is not None and self.target is None and self.needs_target:
            raise ValueError("A table given by path needs a target column.")
        return self

    @property
    def shown(self) -> str:
        return self.name or self.path or f"openml_{self.openml}"

    def read_options(self) -> ReadOptions:
        return ReadOptions(
            **{field.name: getattr(self, field.name) for field in dataclasses.fields(ReadOptions)}
        )


class UnlabelledSpec(DatasetSpec):
    """The table of a model that is loaded rather than trained."""

    needs_target = False
