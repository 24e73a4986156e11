"""The building blocks of the schema."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from xaibench.errors import unknown
from xaibench.io.unicode import composed

T = TypeVar("T")
_PATHS = (
    *("path", "also", "must_hold", "model", "rows_from", "data", "reference", "sheet"),
    *("dataset", "source", "constraints", "table", "reason_codes", "published"),
)
"""A file system may tell Unicode forms apart, so these keys, and sections that hold them, stay as typed."""


class ConfigSection(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            given = {key: value if key in _PATHS else composed(value) for key, value in given.items()}
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                text = str(unknown("key", key, cls.model_fields))
                raise PydanticCustomError("unknown_key", "{text}", {"text": text, "key": str(key)})
        return given


def choice(literal: Any) -> BeforeValidator:
    """Checks a `Literal`, naming the nearest valid word."""

    def check(value: Any) -> Any:
        if value not in get_args(literal):
            raise unknown("value", value, get_args(literal))
        return value

    return BeforeValidator(check)


def shorthand(expand: Callable[[Any], Any], accepts: Any) -> BeforeValidator:
    """Lets a single word stand for a mapping."""
    return BeforeValidator(
        lambda value: value if isinstance(value, dict | BaseModel) else expand(value),
        json_schema_input_type=accepts,
    )


def _no_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"Expected a number; got {str(value).lower()}.")
    return value


def at_most(limit: int) -> AfterValidator:
    def check(value: int) -> int:
        if value > limit:
            raise ValueError(f"{value:,} is past the limit of {limit:,}.")
        return value

    return AfterValidator(check)


def _distinct(values: list[Any]) -> list[Any]:
    seen = set()
    for value in values:
        name = getattr(value, "shown", value)
        if repr(name) in seen:
            hint = " Give one of them a `label`." if hasattr(value, "params") else ""
            raise ValueError(f"{name!r} is listed twice.{hint}")
        seen.add(repr(name))
    return values


class _OneOrMany:
    def __get_pydantic_json_schema__(self, core: Any, describe: Any) -> dict[str, Any]:
        many = describe(core)
        return {"anyOf": [many, many["items"]]}


Count: TypeAlias = Annotated[int, Field(ge=1), BeforeValidator(_no_truth_value)]
Index: TypeAlias = Annotated[int, Field(ge=0), BeforeValidator(_no_truth_value)]
Retrained: TypeAlias = Annotated[Index, at_most(1000)]
Share: TypeAlias = Annotated[float, Field(ge=0, le=1), BeforeValidator(_no_truth_value)]
Amount: TypeAlias = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_no_truth_value)]
Seconds: TypeAlias = Annotated[float, Field(gt=0, le=1e6), BeforeValidator(_no_truth_value)]
Label: TypeAlias = bool | int | float | str
Several: TypeAlias = Annotated[
    list[T],
    Field(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    AfterValidator(_distinct),
    _OneOrMany(),
]
"""A list without repeats; one value stands for a list of it."""
