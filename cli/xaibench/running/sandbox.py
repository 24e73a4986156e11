"""One worker process that can be ended at any moment. Local and Dask workers both run jobs in one."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor
from concurrent.futures import TimeoutError as Overdue
from dataclasses import dataclass
from typing import Any

import cloudpickle
import pebble
from threadpoolctl import threadpool_limits

from xaibench.running.jobs import Status

_MOST_VALUES = 12
_LOADING_SECONDS = 600
_values: dict[str, Any] = {}


@dataclass(frozen=True)
class Task:
    function: bytes
    """Pickled; called with the shared values of `keys`, then `arguments`."""
    keys: tuple[str, ...]
    arguments: tuple[Any, ...]
    seconds: float


@dataclass(frozen=True)
class Outcome:
    status: Status
    value: bytes = b""
    """Pickled, so that a model can pass through the client without being loaded."""
    error: str | None = None


class Sandbox:
    def __init__(self) -> None:
        self._pool: pebble.ProcessPool | None = None
        self._held: list[str] = []
        self._closed = False

    def run(self, task: Task, blobs: Mapping[str, bytes]) -> Outcome:
        try:
            # A second try is for a process that died while idle, and was replaced by an empty one.
            for _ in range(2):
                self._send(task, blobs)
                outcome: Outcome | None = self._call(_perform, task, seconds=task.seconds)
                if outcome is not None:
                    return outcome
                self._held.clear()
            outcome = Outcome("failed", error="The worker process keeps dying.")
        except Overdue:
            outcome = Outcome(
                "timeout", error=f"It did not stop by itself, and was ended after {task.seconds:g} s."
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

    def _send(self, task: Task, blobs: Mapping[str, bytes]) -> None:
        """Loading and imports happen here, outside the task's own time limit."""
        new = {key: blobs[key] for key in task.keys if key not in self._held}
        self._held = [*(key for key in self._held if key not in task.keys), *task.keys][-_MOST_VALUES:]
        if new:
            self._call(_load, new, self._held, task.function, seconds=_LOADING_SECONDS)

    def _call(self, function: Callable[..., Any], *arguments: Any, seconds: float) -> Any:
        if self._closed:
            raise BrokenExecutor
        if self._pool is None:
            self._pool = pebble.ProcessPool(
                1, initializer=_start, context=multiprocessing.get_context("spawn")
            )
        return self._pool.schedule(function, list(arguments), timeout=seconds).result()


def _start() -> None:
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    sys.stdout = sys.stderr  # what users' code prints must not mix with the results
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def _load(blobs: dict[str, bytes], kept: list[str], function: bytes) -> None:
    for key in _values.keys() - set(kept):
        del _values[key]
    _values.update({key: pickle.loads(blob) for key, blob in blobs.items()})
    pickle.loads(function)
    threadpool_limits(1)


def _perform(task: Task) -> Outcome | None:
    if not _values.keys() >= set(task.keys):
        return None
    try:
        value = pickle.loads(task.function)(*(_values[key] for key in task.keys), *task.arguments)
        return Outcome("done", cloudpickle.dumps(value))
    except (Exception, SystemExit) as error:
        return Outcome("failed", error=f"{type(error).__name__}: {error}")
