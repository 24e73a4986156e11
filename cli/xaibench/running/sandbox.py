"""One worker process that can be ended at any moment. Local and Dask workers both run jobs in one."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, TimeoutError as Overdue
from dataclasses import dataclass
from typing import Any

import cloudpickle
import pebble
from threadpoolctl import threadpool_limits

from xaibench.running import collect_garbage_seldom
from xaibench.running.jobs import JobStatus

_MAX_VALUES = 12
_LOADING_SECONDS = 600
_STDOUT, _STDERR = 1, 2
_values: dict[str, Any] = {}


@dataclass(frozen=True)
class Call:
    function: bytes
    """Pickled; called with the shared values of `keys`, then `arguments`."""
    keys: tuple[str, ...]
    arguments: tuple[Any, ...]
    seconds: float


@dataclass(frozen=True)
class Outcome:
    status: JobStatus
    value: bytes = b""
    """Pickled, so that a model can pass through the client without being loaded."""
    error: str | None = None
    traceback: str | None = None
    seconds: float = 0


class Sandbox:
    def __init__(self) -> None:
        self._pool: pebble.ProcessPool | None = None
        self._held: list[str] = []
        self._closed = False
        self._group: int | None = None
        """The process group of the worker, and of all that its jobs started."""

    def run(self, call: Call, blobs: Mapping[str, bytes]) -> Outcome:
        try:
            # A second try is for a process that died while idle, and was replaced by an empty one.
            for _ in range(2):
                self._send(call, blobs)
                outcome: Outcome | None = self._call(_perform, call, seconds=call.seconds)
                if outcome is not None:
                    return outcome
                self._held.clear()
            outcome = Outcome("failed", error="The worker process keeps dying.")
        except Overdue:
            outcome = Outcome(
                "timeout", error=f"It did not stop by itself, and was ended after {call.seconds:g} s."
            )
        except (pebble.ProcessExpired, BrokenExecutor) as error:
            outcome = Outcome(
                "failed", error=f"The worker process died (exit code {getattr(error, 'exitcode', '?')})."
            )
        except Exception as error:
            outcome = Outcome(
                "failed", error=f"The worker could not load the job: {type(error).__name__}: {error}"
            )
        self._stop()
        return outcome

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _stop(self) -> None:
        pool, self._pool, self._held = self._pool, None, []
        if pool is not None:
            pool.stop()  # type: ignore[no-untyped-call]
            pool.join()
        self._end_group()

    def _end_group(self) -> None:
        group, self._group = self._group, None
        if group is not None:
            _kill_group(group)

    def _send(self, call: Call, blobs: Mapping[str, bytes]) -> None:
        """Loading and imports happen here, outside the call's own time limit."""
        new = {key: blobs[key] for key in call.keys if key not in self._held}
        self._held = [*(key for key in self._held if key not in call.keys), *call.keys][-_MAX_VALUES:]
        if new:
            if (worker := self._call(os.getpid, seconds=_LOADING_SECONDS)) != self._group:
                self._end_group()
                self._group = worker
            self._call(_load, new, self._held, call.function, seconds=_LOADING_SECONDS)

    def _call(self, function: Callable[..., Any], *arguments: Any, seconds: float) -> Any:
        if self._closed:
            raise BrokenExecutor
        if self._pool is None:
            self._pool = pebble.ProcessPool(
                1, initializer=_start, context=multiprocessing.get_context("spawn")
            )
        return self._pool.schedule(function, list(arguments), timeout=seconds).result()


def _start() -> None:
    collect_garbage_seldom()
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    # What users' code prints must not mix with the results, be it from Python, native code or a child.
    sys.stdout = sys.stderr
    os.dup2(_STDERR, _STDOUT)
    if hasattr(os, "setsid"):
        os.setsid()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        _kill_group(os.getpid())
        os._exit(1)


def _kill_group(leader: int) -> None:
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def _load(blobs: dict[str, bytes], kept: list[str], function: bytes) -> None:
    for key in _values.keys() - set(kept):
        del _values[key]
    _values.update({key: pickle.loads(blob) for key, blob in blobs.items()})
    pickle.loads(function)
    threadpool_limits(1)


def _perform(call: Call) -> Outcome | None:
    if not _values.keys() >= set(call.keys):
        return None
    started = time.monotonic()
    try:
        value = pickle.loads(call.function)(*(_values[key] for key in call.keys), *call.arguments)
        return Outcome("done", cloudpickle.dumps(value), seconds=time.monotonic() - started)
    except (Exception, SystemExit) as error:
        return Outcome("failed", error=f"{type(error).__name__}: {error}", traceback=traceback.format_exc())
