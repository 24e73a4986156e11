"""The array type, the error for bad input, and the wording of its messages."""

import difflib
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Value = TypeVar("Value")
ALL = slice(None)
"""In place of the positions of some features: whole rows."""


class InputError(ValueError):
    """The data, model, constraints or options cannot be used as given. The message names the cause."""


class NotApplicable(InputError):
    """The method cannot take this kind of model, table or target. To `bench` that is no failure."""


class InputWarning(UserWarning):
    """The data or the model can be used, but perhaps not as the user means it."""


def plain(value: Any) -> Any:
    """A NumPy scalar as the Python value, so that it prints and serialises as users wrote it."""
    if isinstance(value, np.float16 | np.float32):
        return float(str(value))  # 0.1, and not 0.10000000149
    return value.item() if isinstance(value, np.generic) else value


def composed(name: Any) -> str:
    """Text in one Unicode form. A Mac may write é as e and an accent, which looks the same."""
    return unicodedata.normalize("NFC", str(name))


def matching_name(name: Any, names: Iterable[Any]) -> Any:
    """The one of `names` that is this one, in whatever Unicode form; else the name itself."""
    if not isinstance(name, str) or name.isascii():
        return name
    return {composed(one): one for one in names}.get(composed(name), name)


def unknown(kind: str, name: Any, known: Iterable[Any]) -> InputError:
    """An error for a name that does not exist, with the nearest one that does."""
    spelled = {str(option): plain(option) for option in known}
    nearest = difflib.get_close_matches(str(name), spelled, n=1)
    if nearest:
        return InputError(f"Unknown {kind} {plain(name)!r}. Did you mean {spelled[nearest[0]]!r}?")
    listed = ", ".join(map(repr, list(spelled.values())[:12])) + (", ..." if len(spelled) > 12 else "")
    return InputError(f"Unknown {kind} {plain(name)!r}. Choose from {listed}.")


def check_count(name: str, value: Any, least: int = 1, most: float = np.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    if value > most:
        raise InputError(f"{name} is past the limit of {most:,}; got {value:,}.")
    return int(value)


def joined_ranges(starts: Array, stops: Array) -> Array:
    """The whole numbers from each start up to its stop, one range after the other."""
    lengths = stops - starts
    return np.asarray(np.arange(lengths.sum()) + np.repeat(stops - np.cumsum(lengths), lengths))


class LRUCache(Generic[Value]):
    """The last few values that were asked for, by their keys."""

    def __init__(self, size: int = 8) -> None:
        self._size = size
        self._values: dict[Hashable, Value] = {}

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        value = self._values.pop(key) if key in self._values else make()
        self._values[key] = value
        if len(self._values) > self._size:
            del self._values[next(iter(self._values))]
        return value
