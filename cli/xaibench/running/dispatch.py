"""Hands jobs to an executor as soon as what they need exists."""

import pickle
import queue
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence

import cloudpickle

from xaibench.running.executors import Executor
from xaibench.running.jobs import Job, Record, Shared
from xaibench.running.sandbox import Call, Outcome

_TICK_SECONDS = 1.0
_REBUILDING_MARGIN = 2
_Work = Job | Shared


class Dispatcher:
    """`finished` holds the records of earlier runs, whose results pending jobs may need."""

    def __init__(self, jobs: Sequence[Job], finished: Mapping[str, Record], executor: Executor) -> None:
        self._executor = executor
        self._blobs: dict[str, bytes] = {}
        wanted = {key for job in jobs for key in job.after}
        self._results = {
            key: finished[key].result for key in wanted & finished.keys() if finished[key].result
        }
        self._wanted, self._problems = wanted, dict[str, str]()
        for key in wanted & finished.keys() - self._results.keys():
            self._problems[key] = f"An earlier job has no result: {finished[key].error}"
        self._ready: deque[_Work] = deque(_grouped_by_needs(jobs))
        self._n_users = Counter(shared.key for job in jobs for shared in job.needs)
        self._rebuilding_seconds = Counter[str]()
        self._blocked: defaultdict[str, list[_Work]] = defaultdict(list)
        self._outcomes: queue.SimpleQueue[tuple[_Work, Outcome]] = queue.SimpleQueue()
        self._n_running = 0
        self.tracebacks: list[str] = []
        """Of the errors since the caller last emptied it."""

    def records(self) -> Iterator[Record | None]:
        """Each job's record as it ends, and None about once a second while none does."""
        window, measured = 0, 0.0
        while self._ready or self._n_running:
            if time.monotonic() - measured > _TICK_SECONDS:  # a cluster may grow or shrink
                window = 3 * self._executor.n_workers()
                measured = time.monotonic()
            while self._ready and self._n_running < window:
                self._start(self._ready.popleft())
            try:
                work, outcome = self._outcomes.get(timeout=_TICK_SECONDS)
            except queue.Empty:
                yield None
                continue
            self._n_running -= 1
            yield self._finish(work, outcome)

    def _start(self, work: _Work) -> None:
        after = work.after if isinstance(work, Job) else ()
        for shared in work.needs:
            if shared.build is None and shared.key not in self._blobs:
                self._blobs[shared.key] = cloudpickle.dumps(shared.value)
        keys = tuple(shared.key for shared in work.needs)
        absent = [key for key in (*keys, *after) if key not in self._blobs and key not in self._results]
        if absent and absent[0] not in self._problems:
            if absent[0] in keys and absent[0] not in self._blocked:
                self._ready.appendleft(work.needs[keys.index(absent[0])])
            self._blocked[absent[0]].append(work)
            return
        self._n_running += 1
        if absent:
            self._outcomes.put((work, Outcome("failed", error=self._problems[absent[0]])))
            return
        function = work.run if isinstance(work, Job) else work.build
        seconds = work.hard_limit if isinstance(work, Job) else work.time_limit
        seconds += sum(self._rebuilding_seconds[key] for key in keys)
        arguments: list[object] = [self._results[key] for key in after]
        if isinstance(work, Job) and work.reads:
            arguments.append(work.reads.read_bytes())
        call = Call(cloudpickle.dumps(function), keys, tuple(arguments), seconds)
        blobs = {key: self._blobs[key] for key in keys}
        self._executor.submit(call, blobs, lambda outcome: self._outcomes.put((work, outcome)))

    def _finish(self, work: _Work, outcome: Outcome) -> Record | None:
        key = work.id if isinstance(work, Job) else work.key
        self._ready.extendleft(reversed(self._blocked.pop(key, [])))
        if outcome.traceback:
            self.tracebacks.append(outcome.traceback)
        if outcome.status != "done":
            self._problems[key] = f"It needs {work.name}, which did not finish. {outcome.error}"
        if isinstance(work, Shared):
            if outcome.status == "done":
                self._blobs[key] = outcome.value
                self._rebuilding_seconds[key] = work.may_be_rebuilt * int(
                    _REBUILDING_MARGIN * outcome.seconds
                )
            return None
        self._release(work)
        if outcome.status != "done":
            return Record.of(work, outcome.status, error=outcome.error)
        result = pickle.loads(outcome.value)
        if key in self._wanted:
            self._results[key] = result
        return Record.of(work, "timeout" if result.get("timed_out") else "done", result)

    def _release(self, job: Job) -> None:
        """Forget the shared values that no other job needs."""
        for shared in job.needs:
            self._n_users[shared.key] -= 1
            if not self._n_users[shared.key]:
                self._blobs.pop(shared.key, None)
                self._executor.forget(shared.key)


def _grouped_by_needs(jobs: Sequence[Job]) -> list[Job]:
    """Jobs with the same needs follow each other, so that a worker loads those once."""
    groups = defaultdict(list)
    for job in jobs:
        groups[tuple(shared.key for shared in job.needs)].append(job)
    return [job for group in groups.values() for job in group]
