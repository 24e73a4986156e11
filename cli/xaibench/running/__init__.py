"""Executors and the job store. Nothing here knows of either paper."""

import atexit
import gc

_OBJECTS_A_COLLECTION = 100_000


def collect_garbage_seldom() -> None:
    """The libraries' imports make a million objects that stay. To look them over again and again is slow."""
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    atexit.register(gc.freeze)
