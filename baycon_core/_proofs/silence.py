"""Keeps HiGHS's debug lines off the standard output. It prints them from C, whatever its options say."""

import contextlib
import ctypes
import os
import re
import sys
import tempfile
import threading
from collections.abc import Iterator

_STDOUT = 1
_DEBUG_LINE = re.compile(rb"Highs\w+::[^\n]*\n")
_C_LIBRARY = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


class _Diversion:
    """The output goes to a file while any thread solves. All that is not HiGHS's is passed on afterwards."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._n_solving = 0
        self._to_undo = contextlib.ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_solving:
                with contextlib.suppress(OSError):  # the process may have no standard output
                    self._to_undo.enter_context(_filtered_output())
            self._n_solving += 1

    def __exit__(self, *raised: object) -> None:
        with self._lock:
            self._n_solving -= 1
            if not self._n_solving:
                self._to_undo.close()


@contextlib.contextmanager
def _filtered_output() -> Iterator[None]:
    with os.fdopen(os.dup(_STDOUT), "wb") as original, tempfile.TemporaryFile() as caught:
        os.dup2(caught.fileno(), _STDOUT)
        try:
            yield
        finally:
            _C_LIBRARY.fflush(None)
            os.dup2(original.fileno(), _STDOUT)
            caught.seek(0)
            original.write(_DEBUG_LINE.sub(b"", caught.read()))


SILENCED = _Diversion()
