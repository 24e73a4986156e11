"""A run's folder: the manifest, one record a job, and the tables."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from xaibench.errors import BadInput
from xaibench.files import TEMPORARY, write_atomically
from xaibench.running.jobs import Job, Record

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_RECORD_NAME = re.compile(r"[0-9a-f]{24}\.json")
_TABLE_NAME = re.compile(r"\w+\.csv")


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None if there is no whole manifest of a run."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    version = manifest.get("format_version") if isinstance(manifest, dict) else None
    if not isinstance(version, int):
        return None
    if version > FORMAT_VERSION:
        raise BadInput(
            f"{folder} has result format {version}, and this xaibench knows formats up to "
            f"{FORMAT_VERSION}. Upgrade xaibench, or choose another folder."
        )
    return dict(manifest)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self._jobs = folder, folder / "jobs"
        manifest = read_manifest(folder)
        self._is_ours = manifest is not None or any(self._record_files())
        self._tables = [name for name in (manifest or {}).get("tables", []) if _TABLE_NAME.fullmatch(name)]

    @contextlib.contextmanager
    def locked(self, table_names: Iterable[str]) -> Iterator[None]:
        """Hold the folder for one run. The system frees the lock if the process dies."""
        for name in () if self._is_ours else (MANIFEST, *table_names):
            if (self.folder / name).exists():
                raise BadInput(
                    f"{self.folder / name} was not written by bench. Move it, or choose another --out."
                )
        self._jobs.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.folder / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise BadInput(
                f"Another run is writing to {self.folder}. Wait for it, or choose another --out."
            ) from None
        with lock:
            for path in (*self.folder.iterdir(), *self._jobs.iterdir()):
                if TEMPORARY.fullmatch(path.name):
                    path.unlink()
            yield

    def clear(self) -> None:
        """Delete the records. The tables follow when the run first writes them."""
        for path in self._record_files():
            path.unlink()

    def load(self, jobs: Iterable[Job]) -> dict[str, Record]:
        """The records of these jobs. A damaged one counts as missing."""
        records = {}
        for job in jobs:
            with contextlib.suppress(FileNotFoundError, ValueError, TypeError):
                record = Record(**json.loads((self._jobs / f"{job.id}.json").read_bytes()))
                if record.id == job.id:
                    records[job.id] = record
        return records

    def save(self, record: Record) -> None:
        write_atomically(self._jobs / f"{record.id}.json", json.dumps(vars(record), separators=(",", ":")))

    def publish(self, manifest: Mapping[str, Any], tables: Mapping[str, str]) -> None:
        for name in set(self._tables) - tables.keys():
            (self.folder / name).unlink(missing_ok=True)
        self._tables = sorted(tables)
        headers = {name: tables[name].partition("\n")[0] for name in self._tables}
        whole = {"format_version": FORMAT_VERSION, **manifest, "tables": headers}
        write_atomically(self.folder / MANIFEST, json.dumps(whole, indent=1, ensure_ascii=False) + "\n")
        for name, text in tables.items():
            write_atomically(self.folder / name, text)

    def _record_files(self) -> list[Path]:
        return [path for path in self._jobs.glob("*.json") if _RECORD_NAME.fullmatch(path.name)]
