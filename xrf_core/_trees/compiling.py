"""Numba takes a second to import, so the modules that use this one are imported when a tree is grown."""

import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
_SOURCE = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))))
"""Numba renews a kernel's cache only if its own file changes, and not if what it calls or reads does. So the
name under which it is kept holds this checksum of the whole package."""
_in_any_thread = partial(numba.njit, nogil=True, error_model="numpy")


def compiled(function: Kernel) -> Kernel:
    function.__qualname__ += f"_{_SOURCE:08x}"
    try:
        return cast(Kernel, _in_any_thread(function, cache=True))
    except RuntimeError:  # there is no folder in which the machine code could be kept
        return cast(Kernel, _in_any_thread(function))
