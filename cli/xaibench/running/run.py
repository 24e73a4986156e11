"""Runs a plan into its folder, doing only what is missing."""

import contextlib
import datetime
import os
import platform
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import metadata
from typing import Any

import pandas as pd

from xaibench import __version__
from xaibench.io.files import digest
from xaibench.running.dispatch import Dispatcher
from xaibench.running.executors import Executor
from xaibench.running.jobs import Job, Record
from xaibench.running.progress import Progress
from xaibench.running.store import Store

_PUBLISH_SECONDS = 20
_PUBLISH_SHARE = 0.03
_PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn", "deap")


@dataclass(frozen=True)
class Plan:
    name: str
    jobs: Sequence[Job]
    tabulate: Callable[[Sequence[Record]], Mapping[str, pd.DataFrame]]
    """From one record a job, in the jobs' order, to tables by file name."""
    manifest: dict[str, Any]
    published: Mapping[str, Record] = field(default_factory=dict)
    """By job: a record that was made elsewhere, and stands in where the folder has none."""


def settled_records(plan: Plan, store: Store) -> dict[str, Record]:
    """The records of jobs that need no rerun. Their labels are the plan's."""
    stored = store.load(job.id for job in plan.jobs)
    settled = {job.id: plan.published[job.id] for job in plan.jobs if job.id in plan.published}
    for job in plan.jobs:
        if job.id in stored and stored[job.id].settles(job):
            settled[job.id] = replace(stored[job.id], labels=job.labels)
    return settled


def run_plan(plan: Plan, store: Store, executor: Executor, fresh: bool, debug: bool = False) -> Counter[str]:
    """The number of jobs by status, with the published ones apart.

    The tables are kept current, so that a partial run can be reported.
    """
    tables = plan.tabulate([Record.of(job, "missing") for job in _one_of_each_kind(plan)])
    store.check_may_write("audit" in plan.manifest, tables)
    with store.locked():
        if fresh:
            store.clear()
        records = settled_records(plan, store)
        pending = [_without_a_search(job, store) for job in plan.jobs if job.id not in records]
        counts = _publish(plan, store, records)
        if not pending:
            return counts
        try:
            _work(plan, store, records, Dispatcher(pending, records, executor), debug)
        except BaseException:
            with contextlib.suppress(OSError):
                _publish(plan, store, records)
            raise
        return _publish(plan, store, records)


def _without_a_search(job: Job, store: Store) -> Job:
    """The job, or if its answers are stored, one that only scores them."""
    if job.rescoring and (answers := store.answers_of(job)):
        return replace(job, run=job.rescoring.run, needs=job.rescoring.needs, reads=answers)
    return job


def _one_of_each_kind(plan: Plan) -> list[Job]:
    return list({job.kind: job for job in plan.jobs}.values())


def _work(plan: Plan, store: Store, records: dict[str, Record], dispatcher: Dispatcher, debug: bool) -> None:
    jobs = {job.id: job for job in plan.jobs}
    due = time.monotonic() + _PUBLISH_SECONDS
    published = len(records)
    with Progress(plan.name, len(plan.jobs), len(records)) as progress:
        for record in dispatcher.records():
            for text in dispatcher.tracebacks if debug else ():
                progress.say(text)
            dispatcher.tracebacks.clear()
            if record is not None:
                store.save(jobs[record.id], record)
                records[record.id] = record
                if record.status != "done":
                    why = record.error or "It stopped at the time limit, and keeps what it found."
                    progress.say(f"{record.status}: {jobs[record.id].name}: {why}")
            progress.advance(record is not None)
            if (now := time.monotonic()) > due and len(records) > published:
                _publish(plan, store, records)
                published = len(records)
                due = now + max(_PUBLISH_SECONDS, (time.monotonic() - now) / _PUBLISH_SHARE)


def _publish(plan: Plan, store: Store, records: Mapping[str, Record]) -> Counter[str]:
    ordered = [records.get(job.id) or Record.of(job, "missing") for job in plan.jobs]
    counts = Counter[str](record.status for record in ordered)
    manifest = {
        **plan.manifest,
        "jobs": {status: counts[status] for status in ("done", "timeout", "failed", "missing")},
        "plan": digest(sorted(job.id for job in plan.jobs)),
        "written": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version(), "xaibench": __version__}
        | {name: metadata.version(name) for name in _PACKAGES},
        "machine": {"system": platform.system(), "architecture": platform.machine(), "cores": os.cpu_count()},
    }
    store.publish(manifest, plan.tabulate(ordered))
    return Counter("published" if record.result.get("published") else record.status for record in ordered)
