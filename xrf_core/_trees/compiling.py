"""Numba takes a second to import, so the modules that use this one are imported when a tree is grown."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
_in_any_thread = partial(numba.njit, nogil=True, error_model="numpy")


def compiled(function: Kernel) -> Kernel:
    try:
        return cast(Kernel, _in_any_thread(function, cache=True))
    except RuntimeError:  # there is no folder in which the machine code could be kept
        return cast(Kernel, _in_any_thread(function))
