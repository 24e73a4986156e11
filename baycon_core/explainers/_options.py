"""Checks an explainer's options against the types that its `Options` declares."""

import dataclasses
import inspect
import typing
from collections.abc import Iterable
from typing import Annotated, Any, TypeAlias

from pydantic import Field, TypeAdapter, ValidationError

from baycon_core._common import InputError, plain, unknown

Count: TypeAlias = Annotated[int, Field(ge=1)]
CountOrZero: TypeAlias = Annotated[int, Field(ge=0)]
Amount: TypeAlias = Annotated[float, Field(ge=0)]
Positive: TypeAlias = Annotated[float, Field(gt=0)]


def check_options(method: str, declared: type, given: dict[str, Any], arguments: Iterable[str]) -> None:
    """`arguments` are those of every explainer, which a misspelt option may have been meant for."""
    defaults = {field.name: field.default for field in dataclasses.fields(declared)}
    for name, value in given.items():
        if name not in defaults:
            raise unknown(f"option of {method}:", name, [*defaults, *arguments])
        value = plain(value)
        if value is defaults[name]:
            continue
        try:
            TypeAdapter(
                _annotation(declared, name), config={"arbitrary_types_allowed": True}
            ).validate_python(
                value,
                strict=not isinstance(value, list | dict),  # YAML has no tuples
            )
        except ValidationError as invalid:
            wishes = (error["msg"].removeprefix("Input should be ") for error in invalid.errors())
            raise InputError(f"{name} must be {' or '.join(wishes)}; got {value!r}.") from None


def _annotation(declared: type, name: str) -> Any:
    """`Any` if it names a type that cannot be looked up, such as one that only type checkers import."""
    owner = next(kind for kind in declared.__mro__ if name in inspect.get_annotations(kind))
    alone = {"__annotations__": {name: inspect.get_annotations(owner)[name]}, "__module__": owner.__module__}
    try:
        return typing.get_type_hints(type(name, (), alone), include_extras=True)[name]
    except NameError:
        return Any
