"""The array type, the error for bad input, and the warning."""

from typing import Any, TypeAlias

import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]


class ForestInputError(ValueError):
    """The data, preferences or parameters cannot be used as given. The message names the cause."""


class CollapseWarning(UserWarning):
    """Steering has left a forest that predicts little better than guessing."""


class AllowanceWarning(UserWarning):
    """Within `max_loss`, the forest gets less than a quarter of the way to the preferences."""
