"""Jobs, the values that they share, and the records that they leave."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

JobStatus = Literal["done", "timeout", "failed", "missing"]
ANSWERS = "answers"
"""The key under which a job's result holds the bytes of its answers."""
_NEARLY_ALL = 0.75
"""A method may stop a little before its time limit, to be sure of keeping to it."""


@dataclass(frozen=True, eq=False)
class Shared:
    """A value that many jobs need, sent to each worker once.

    The client gives `value`, or one worker makes it by `build(*needs)` when a job first needs it.
    """

    key: str
    name: str
    value: Any = None
    build: Callable[..., Any] | None = None
    needs: tuple[Shared, ...] = ()
    time_limit: float = 3600
    may_be_rebuilt: bool = False
    """Whether a job may have to do the work of `build` again. Its limit then grows by what that took."""


@dataclass(frozen=True)
class Rescoring:
    """How a job gets its result without a search: `run(*needs, the bytes of the stored answers)`."""

    answers_id: str
    """A digest of everything that decides the answers. Jobs that only score them otherwise share it."""
    run: Callable[..., dict[str, Any]]
    needs: tuple[Shared, ...]


@dataclass(frozen=True, eq=False)
class Job:
    """`run(*needs, *results of after)` gives a JSON-like result, with `timed_out` if it stopped early."""

    id: str
    """A digest of everything that decides the result."""
    kind: str
    labels: dict[str, Any]
    run: Callable[..., dict[str, Any]]
    time_limit: float
    needs: tuple[Shared, ...] = ()
    after: tuple[str, ...] = ()
    rescoring: Rescoring | None = None
    """With it, a result may hold bytes under `ANSWERS`, which are stored apart from the record."""
    reads: Path | None = None
    """A file whose bytes are the last argument of `run`."""

    @property
    def name(self) -> str:
        labels = (f"{key}={value}" for key, value in self.labels.items() if value is not None)
        return " ".join([self.kind, *labels])

    @property
    def hard_limit(self) -> float:
        """When the job is ended by force. The margin is for set-up and scoring."""
        return self.time_limit + min(max(self.time_limit, 5), 120)


@dataclass(frozen=True)
class Record:
    id: str
    kind: str
    labels: dict[str, Any]
    status: JobStatus
    time_limit: float
    result: dict[str, Any] = field(default_factory=dict)
    error: str | None = None

    @classmethod
    def of(
        cls, job: Job, status: JobStatus, result: dict[str, Any] | None = None, error: str | None = None
    ) -> Record:
        return cls(job.id, job.kind, job.labels, status, job.time_limit, result or {}, error)

    def settles(self, job: Job) -> bool:
        """Failures are tried again. So is a job that was short of time, once the limit is raised."""
        used_its_time = self.result.get("seconds", 0) >= _NEARLY_ALL * self.time_limit
        if self.status == "timeout" or (self.status == "done" and used_its_time):
            return job.time_limit <= self.time_limit
        return self.status == "done"
