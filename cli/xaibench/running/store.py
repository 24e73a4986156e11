"""A run's folder: the manifest, one record a job, the answers of each search, and the tables."""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from xaibench import migrations
from xaibench.errors import BadInput, not_ours
from xaibench.io.files import TEMPORARY, to_csv, write_atomically
from xaibench.migrations import FORMAT_VERSION
from xaibench.running.jobs import ANSWERS, Job, Record

MANIFEST = "manifest.json"
FLOAT_FORMAT = "%.10g"
_RECORD_NAME = re.compile(r"[0-9a-f]{24}\.json")
_ANSWERS_NAME = re.compile(r"[0-9a-f]{24}\.parquet")
_PARQUET_END = b"PAR1"
_TABLE_NAME = re.compile(r"\w+\.csv")


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """A folder's manifest, in today's form. None if there is no whole one."""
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
    return migrations.manifest(manifest, folder)


class Store:
    """`searched_in` is the folder of the run whose answers this one shares."""

    def __init__(self, folder: Path, searched_in: Path | None = None) -> None:
        self.folder = folder
        self._jobs = folder / "jobs"
        self._answers = (searched_in or folder) / ANSWERS
        manifest = read_manifest(folder)
        self._manifest = manifest
        self._tables = [name for name in (manifest or {}).get("tables", []) if _TABLE_NAME.fullmatch(name)]

    def check_may_write(self, is_audit: bool, table_names: Iterable[str]) -> None:
        """Refuse a folder in which this would overwrite or delete what another command or the user wrote."""
        if self._manifest is not None and is_audit != ("audit" in self._manifest):
            holds = "the tables of a run" if is_audit else "an audit"
            raise BadInput(f"{self.folder} holds {holds}, which would be lost. Choose another --out.")
        if self._manifest is None and any(self._record_files()):
            return  # only its manifest is damaged
        own = () if self._manifest is None else (MANIFEST, *self._tables)
        for name in (MANIFEST, *table_names):
            if name not in own and (self.folder / name).exists():
                raise not_ours(self.folder / name, "--out")

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for one run. The system frees the lock if the process dies."""
        self._jobs.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.folder / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise BadInput(
                f"Another run is writing to {self.folder}. Wait for it, or choose another --out."
            ) from None
        with lock:
            for path in (*self.folder.iterdir(), *self._jobs.iterdir(), *self.folder.glob(f"{ANSWERS}/.*")):
                if TEMPORARY.fullmatch(path.name):
                    path.unlink()
            yield

    def clear(self) -> None:
        """Delete the records and the answers. The tables follow when the run first writes them."""
        answers = [path for path in self.folder.glob(f"{ANSWERS}/*") if _ANSWERS_NAME.fullmatch(path.name)]
        for path in (*self._record_files(), *answers):
            path.unlink()

    def load(self, job_ids: Iterable[str]) -> dict[str, Record]:
        """The records of these jobs. A damaged one counts as missing."""
        records = {}
        for job_id in job_ids:
            with contextlib.suppress(FileNotFoundError, ValueError, TypeError):
                record = Record(**json.loads((self._jobs / f"{job_id}.json").read_bytes()))
                if record.id == job_id:
                    records[job_id] = replace(record, result=migrations.job_result(record.result))
        return records

    def answers_of(self, job: Job) -> Path | None:
        """The file of a job's answers. One that was cut short counts as missing."""
        if job.rescoring is None:
            return None
        path = self._answers / f"{job.rescoring.answers_id}.parquet"
        if not path.is_file() or path.stat().st_size < len(_PARQUET_END):
            return None
        with path.open("rb") as file:
            file.seek(-len(_PARQUET_END), os.SEEK_END)
            return path if file.read() == _PARQUET_END else None

    def save(self, job: Job, record: Record) -> None:
        """Any answers are taken out of the record, into their own file."""
        if job.rescoring and ANSWERS in record.result:
            self._answers.mkdir(exist_ok=True)
            write_atomically(
                self._answers / f"{job.rescoring.answers_id}.parquet", record.result.pop(ANSWERS)
            )
        write_atomically(self._jobs / f"{record.id}.json", json.dumps(vars(record), separators=(",", ":")))

    def publish(self, manifest: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> None:
        """The manifest comes first, to mark the folder as ours. It gets the row counts once they are true."""
        for name in set(self._tables) - tables.keys():
            (self.folder / name).unlink(missing_ok=True)
        self._tables = sorted(tables)
        texts = {name: to_csv(tables[name], FLOAT_FORMAT) for name in self._tables}
        headers = {name: text.partition("\n")[0] for name, text in texts.items()}
        whole = {"format_version": FORMAT_VERSION, **manifest, "tables": headers}
        self._write_manifest(whole)
        for name, text in texts.items():
            write_atomically(self.folder / name, text)
        self._write_manifest(whole | {"table_rows": {name: len(tables[name]) for name in self._tables}})

    def _write_manifest(self, manifest: Mapping[str, Any]) -> None:
        write_atomically(self.folder / MANIFEST, json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")

    def _record_files(self) -> list[Path]:
        return [path for path in self._jobs.glob("*.json") if _RECORD_NAME.fullmatch(path.name)]
