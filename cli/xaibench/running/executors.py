"""Where tasks run: in local processes, or on a Dask cluster."""

import importlib
import multiprocessing
import pickle
import queue
import threading
import uuid
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Protocol

from xaibench.errors import BadInput
from xaibench.running.sandbox import Call, Outcome, Sandbox

Callback = Callable[[Outcome], None]
_CONNECT_SECONDS, _IMPORT_SECONDS = 10, 600
_thread = threading.local()


class Executor(Protocol):
    def n_workers(self) -> int: ...

    def submit(self, call: Call, blobs: Mapping[str, bytes], done: Callback) -> None:
        """Start a call; `done` is called once, from any thread."""

    def forget(self, key: str) -> None:
        """No further call needs this shared value."""

    def close(self) -> None: ...


def import_meanwhile(executor: Executor, module: str) -> None:
    """Let the workers import what their jobs will need, while the client prepares those."""
    call = Call(pickle.dumps(partial(importlib.import_module, module)), (), (), _IMPORT_SECONDS)
    for _ in range(executor.n_workers()):
        executor.submit(call, {}, lambda _: None)


class LocalExecutor:
    """Each of `n_workers` threads drives one sandbox, whose process starts with its first call."""

    def __init__(self, n_workers: int) -> None:
        self._waiting: queue.SimpleQueue[tuple[Call, Mapping[str, bytes], Callback] | None] = (
            queue.SimpleQueue()
        )
        self._sandboxes = [Sandbox() for _ in range(n_workers)]
        for sandbox in self._sandboxes:
            threading.Thread(target=self._serve, args=[sandbox], daemon=True).start()

    def n_workers(self) -> int:
        return len(self._sandboxes)

    def submit(self, call: Call, blobs: Mapping[str, bytes], done: Callback) -> None:
        self._waiting.put((call, blobs, done))

    def forget(self, key: str) -> None:
        """A sandbox keeps only its last few values anyway."""

    def close(self) -> None:
        for sandbox in self._sandboxes:
            sandbox.close()
        for _ in self._sandboxes:
            self._waiting.put(None)

    def _serve(self, sandbox: Sandbox) -> None:
        while (item := self._waiting.get()) is not None:
            call, blobs, done = item
            done(sandbox.run(call, blobs))


class DaskExecutor:
    """Needs no shared file system: shared values travel through Dask, and outcomes come back."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise BadInput("--scheduler needs Dask: pip install 'dask[distributed]'.") from None
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise BadInput(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        self._blobs: dict[str, Any] = {}
        self._running: set[Any] = set()

    def n_workers(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def submit(self, call: Call, blobs: Mapping[str, bytes], done: Callback) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            for key in blobs.keys() - self._blobs.keys():
                # A task rather than scattered data, so that it outlives the worker that holds it.
                self._blobs[key] = self._client.submit(bytes, blobs[key], key=f"shared-{uuid.uuid4().hex}")
        shared = [self._blobs[key] for key in call.keys]
        future = self._client.submit(_run_on_worker, call, *shared, key=f"job-{uuid.uuid4().hex}")
        self._running.add(future)
        future.add_done_callback(lambda finished: done(self._outcome(finished)))

    def forget(self, key: str) -> None:
        self._blobs.pop(key, None)

    def close(self) -> None:
        self._client.close()

    def _outcome(self, future: Any) -> Outcome:
        try:
            outcome: Outcome = future.result()
        except BaseException as error:  # Dask's cancellation is no Exception
            outcome = Outcome("failed", error=f"Dask lost the job: {type(error).__name__}: {error}")
        self._running.discard(future)
        return outcome


def _run_on_worker(call: Call, *blobs: bytes) -> Outcome:
    if not hasattr(_thread, "sandbox"):
        # Dask marks its workers as daemons, which may not start processes; a sandbox ends with its parent.
        multiprocessing.current_process().daemon = False
        _thread.sandbox = Sandbox()
    sandbox: Sandbox = _thread.sandbox
    return sandbox.run(call, dict(zip(call.keys, blobs, strict=True)))
