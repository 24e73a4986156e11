"""Compiles the few hot loops with Numba.

Numba takes a second to import. So a module of kernels is imported inside the function that runs them.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(function: Kernel) -> Kernel:
    """A kernel that is compiled at its first call. The machine code is kept for later processes."""
    try:
        return cast(Kernel, numba.njit(function, cache=True, error_model="numpy", forceinline=True))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        return cast(Kernel, numba.njit(function, error_model="numpy", forceinline=True))
