"""The array type, and the error for bad input."""

from typing import Any, TypeAlias

import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]


class ForestInputError(ValueError):
    """The data, preferences or parameters cannot be used as given. The message names the cause."""
