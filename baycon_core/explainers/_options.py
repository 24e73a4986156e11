"""Checks an explainer's options against the types that its `Options` declares."""

from __future__ import annotations

import dataclasses
import inspect
import math
import numbers
import types
import typing
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from baycon_core._common import InputError, unknown

_CONSTRUCTOR_ARGUMENTS = (
    "categorical",
    "constraints",
    "plausibility",
    "random_state",
    "ordered",
    "cost",
    "must_hold",
)


@dataclasses.dataclass(frozen=True)
class AtLeast:
    bound: float


Count: TypeAlias = Annotated[int, AtLeast(1)]
CountOrZero: TypeAlias = Annotated[int, AtLeast(0)]
Amount: TypeAlias = Annotated[float, AtLeast(0)]
Positive: TypeAlias = Annotated[float, AtLeast(1e-6)]


def check_options(method: str, declared: type, given: dict[str, Any]) -> None:
    defaults = {field.name: field.default for field in dataclasses.fields(declared)}
    for name, value in given.items():
        if name not in defaults:
            raise unknown(f"option of {method}:", name, [*defaults, *_CONSTRUCTOR_ARGUMENTS])
        if value is not defaults[name] and (expected := _unmet(_annotation(declared, name), value)):
            raise InputError(f"{name} must be {expected}; got {value!r}.")


def _annotation(declared: type, name: str) -> Any:
    """`Any` if it names a type that cannot be looked up, such as one that only type checkers import."""
    owner = next(kind for kind in declared.__mro__ if name in inspect.get_annotations(kind))
    alone = {"__annotations__": {name: inspect.get_annotations(owner)[name]}, "__module__": owner.__module__}
    try:
        return typing.get_type_hints(type(name, (), alone), include_extras=True)[name]
    except NameError:
        return Any


def _unmet(annotation: Any, value: Any) -> str | None:
    """What the value should be, in words; None if it fits. Only plain types are checked."""
    origin = typing.get_origin(annotation)
    parts = typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        wishes = [_unmet(part, value) for part in parts]
        return None if None in wishes else " or ".join(map(str, wishes))
    if origin is Literal:
        return None if value in parts else " or ".join(map(repr, parts))
    if origin is Annotated:
        least = next((part.bound for part in parts[1:] if isinstance(part, AtLeast)), None)
        if least is None:
            return _unmet(parts[0], value)
        fits = _unmet(parts[0], value) is None and value >= least
        return None if fits else f"{_unmet(parts[0], None)} of at least {least:g}"
    number = isinstance(value, numbers.Real) and not isinstance(value, bool) and not math.isnan(value)
    checks = [
        (bool, "True or False", isinstance(value, int | np.bool_) and value in (0, 1)),
        (int, "a whole number", number and isinstance(value, numbers.Integral)),
        (float, "a number", number),
        (str, "text", isinstance(value, str)),
        (types.NoneType, "None", value is None),
    ]
    return next((words for kind, words, fits in checks if annotation is kind and not fits), None)
