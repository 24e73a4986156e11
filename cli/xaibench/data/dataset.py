"""A table with a target, from any source."""

from __future__ import annotations

import hashlib
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd

from xaibench.config.dataset import DatasetSpec, Task
from xaibench.data.catalogue import Entry, cache_folder, entry_named, find_file, read_raw
from xaibench.data.download import DownloadFailed, download_member, download_openml
from xaibench.errors import BadInput, unknown
from xaibench.io.files import digest, write_atomically
from xaibench.io.tables.reader import read_table
from xaibench.io.terminal import say

_MAX_NUMBERED_CLASSES = 10
_MAX_LISTED = 30


@dataclass(frozen=True)
class Dataset:
    name: str
    X: pd.DataFrame
    y: pd.Series
    """May have gaps: such rows can be explained, but are not trained on.

    Without a target it has only gaps.
    """
    task: Task
    categorical: list[str]
    kinds: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    credit: str | None = None
    ids: pd.Series | None = None
    """The user's own names for the rows, as they are written."""
    entry: Entry | None = None
    """Its place in the catalogue, if it has one."""
    stated_types: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def checksum(self) -> str:
        """A hash of the values, so that saving the same table another way changes nothing."""
        table = pd.concat([self.X, self.y], axis=1)
        values = hashlib.sha256(table.to_csv(index=False, lineterminator="\n").encode()).hexdigest()
        return digest(values, self.task, self.categorical)

    def labelled(self, without: Any = ()) -> tuple[pd.DataFrame, pd.Series]:
        """The rows that have a target, less the given ones."""
        keep = self.y.notna() & ~self.y.index.isin(without)
        y = self.y[keep].infer_objects()
        if self.task == "classification":
            if y.nunique() < 2:
                found = f"the single class {y.tolist()[0]!r}" if len(y) else "no value"
                raise BadInput(f"The target {self.y.name!r} has {found} in the training rows; it needs two.")
            if y.dtype.kind == "f":
                y = y.astype(str if (y % 1).any() else "int64")
        return self.X[keep], y

    def without(self, column: str | None) -> Dataset:
        """Less a feature, if it has one of that name."""
        if column not in self.X:
            return self
        return replace(
            self,
            X=self.X.drop(columns=column),
            categorical=[name for name in self.categorical if name != column],
        )

    def account(self) -> list[str]:
        """How a user's file was read: the inferred column types, and what was left out or skipped."""
        lines = []
        for kind, plural in {
            "integer": "whole numbers",
            "number": "numbers",
            "category": "categories",
        }.items():
            if names := [name for name in self.X if self.kinds.get(name) == kind]:
                more = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
                lines.append(f"{plural}: {', '.join(names[:_MAX_LISTED])}{more}")
        return lines + self.notes

    def check_feature(self, name: str, kind: str) -> None:
        if name not in self.X and name in self.kinds and name != self.y.name:
            raise BadInput(f"{name!r} was left out ({self.kinds[name]}). Set its type to use it.")
        if name not in self.X:
            raise unknown(kind, name, self.X.columns)


def load_dataset(spec: DatasetSpec, folder: Path, id_column: str | None = None) -> Dataset:
    """An `id_column` is no feature."""
    if spec.name is not None:
        if settings := sorted(spec.model_fields_set - {"name", "optional"}):
            raise BadInput(
                f"The catalogue fixes how {spec.name} is read; remove {settings[0]}, or give a path."
            )
        if id_column is not None:
            raise BadInput(f"{spec.name} has no ID column; its rows go by number.")
        return load_named(entry_named(spec.name))
    if spec.path is not None:
        path = folder / Path(spec.path).expanduser()
        if not path.exists():
            path = folder / PureWindowsPath(spec.path).as_posix()
        return _from_file(path.name.partition(".")[0] or path.name, path, spec, spec.target, id_column)
    assert spec.openml is not None
    path, target = _fetch_openml(spec.openml)
    if not (spec.target or target):
        raise BadInput(f"OpenML {spec.openml} has no known target column; give one with `target`.")
    declared = path.with_suffix(".nominal")
    nominal = json.loads(declared.read_bytes()) if declared.is_file() else []
    dataset = _from_file(path.stem, path, spec, spec.target or target, None, nominal)
    if not declared.is_file():
        dataset.notes.append(
            f"{path} has no record of OpenML's column types, so numbered categories read as numbers. Set "
            "them under `types`, or delete the file to download it again"
        )
    return dataset


def load_named(entry: Entry) -> Dataset:
    """Looks in the package, BENCH_DATA_DIR and the cache, and then downloads."""
    if entry.scikit_learn:
        table = entry.prepare(_from_scikit_learn(entry.scikit_learn), "scikit-learn's copy")
    else:
        path = found[1] if (found := find_file(entry.name)) else _fetch(entry)
        table = entry.prepare(read_raw(path), str(path))
    y = table.pop(entry.target)
    categorical = [
        name for name, column in table.items() if name in entry.categorical or column.dtype.kind not in "iuf"
    ]
    return Dataset(entry.name, table, y, entry.task, categorical, credit=entry.credit, entry=entry)


def _from_scikit_learn(name: str) -> pd.DataFrame:
    from sklearn import datasets

    if name == "diabetes":
        return datasets.load_diabetes(as_frame=True, scaled=False).frame
    bunch = getattr(datasets, f"load_{name}")(as_frame=True)
    return bunch.frame.assign(target=bunch.target_names[bunch.target])


def _fetch(entry: Entry) -> Path:
    path = cache_folder() / f"{entry.name}.csv"
    say(f"Downloading {entry.name} from {entry.source}.", err=True)
    try:
        download = (
            download_openml(entry.openml)
            if entry.openml
            else download_member(str(entry.url), str(entry.member))
        )
    except DownloadFailed as error:
        wanted = f"{entry.member} from {entry.url}" if entry.member else f"{entry.source} as CSV"
        raise _not_available(entry.name, error, wanted, path) from None
    entry.prepare(read_raw(io.StringIO(download.csv)), f"The download from {entry.source}")
    _store(path, download.csv)
    return path


def _fetch_openml(number: int) -> tuple[Path, str]:
    name = f"openml_{number}"
    if found := find_file(name):
        note = found[1].with_suffix(".target")
        return found[1], note.read_text("utf-8") if note.is_file() else ""
    path = cache_folder() / f"{name}.csv"
    say(f"Downloading OpenML {number}.", err=True)
    try:
        download = download_openml(number)
    except DownloadFailed as error:
        raise _not_available(name, error, f"OpenML {number} as CSV", path) from None
    _store(path.with_suffix(".target"), download.target or "")
    _store(path.with_suffix(".nominal"), json.dumps(download.nominal))
    _store(path, download.csv)
    return path, download.target or ""


def _store(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text)


def _not_available(name: str, error: Exception, wanted: str, path: Path) -> DownloadFailed:
    return DownloadFailed(
        f"Could not download {name} ({error}). Save {wanted} to {path}, "
        f"or as {path.name} in a folder that BENCH_DATA_DIR names."
    )


def _from_file(
    name: str,
    path: Path,
    spec: DatasetSpec,
    target: str | None,
    id_column: str | None,
    nominal: Sequence[str] = (),
) -> Dataset:
    usual = dict.fromkeys(nominal, "category") | ({} if id_column is None else {id_column: "ignore"})
    table = read_table(path, spec.read_options(), target, [] if id_column is None else [id_column], usual)
    X = table.frame.drop(columns=[] if target is None else [target])
    notes = list(table.notes)
    if X.empty:
        raise BadInput(
            f"{path} has no usable column{f' besides {target!r}' * bool(target)}. {'; '.join(notes)}"
        )
    y = pd.Series(float("nan"), X.index) if target is None else table.frame[target]
    y = y.astype(object) if isinstance(y.dtype, pd.CategoricalDtype) else y
    numbers = target is None or table.kinds[target] != "category"
    few = not numbers or (y.nunique() <= _MAX_NUMBERED_CLASSES and not (y.dropna() % 1).any())
    task: Task = spec.task or ("classification" if few else "regression")
    if task == "regression" and not numbers:
        raise BadInput(f"The target {target!r} holds categories, so the task cannot be regression.")
    if target is not None and y.isna().any():
        notes.append(f"{y.isna().sum()} rows have no {target!r} and are not trained on")
    categorical = [column for column in X if table.kinds[column] == "category"]
    ids = next(iter(table.verbatim.values()), None)
    return Dataset(name, X, y, task, categorical, table.kinds, notes, ids=ids, stated_types=spec.types)
