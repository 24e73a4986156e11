"""Compiles the few hot loops with Numba.

Numba takes a second to import. So a module of kernels is imported inside the function that runs them.
"""

import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
_SOURCE = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py")))))
"""Numba renews a kernel's cache only if its own file changes, and not if what it calls or reads does. So the
name under which it is kept holds this checksum of the whole package."""


def compiled(function: Kernel) -> Kernel:
    """A kernel that is compiled at its first call. It releases the GIL, and later processes reuse it."""
    function.__qualname__ += f"_{_SOURCE:08x}"
    compile_ = partial(numba.njit, function, error_model="numpy", forceinline=True, nogil=True)
    try:
        return cast(Kernel, compile_(cache=True))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        return cast(Kernel, compile_())
