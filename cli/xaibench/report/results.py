"""The tables and manifests of some runs, merged."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from xaibench import migrations
from xaibench.errors import BadInput
from xaibench.io.files import unescape
from xaibench.running.store import MANIFEST, read_manifest

_SWEPT = ("model", "method", "method_a", "method_b")
_TEXT = (
    *("dataset", *_SWEPT, "target", "feature", "prediction"),
    *("error", "why_rejected", "solver", "alternative"),
)
_LARGE_TABLES = ("counterfactuals.csv", "candidates.csv")
"""A folder may be shared without these. No table of a report needs them, and only one kind of figure."""
_REBUILD = "Run its config again to rebuild it from the records."


@dataclass(frozen=True)
class Run:
    """The part of a result folder that is about one data set."""

    folder: Path
    manifest: dict[str, Any]
    dataset: dict[str, Any]

    def section(self, name: str) -> dict[str, Any]:
        """As it holds for this data set."""
        section = self.manifest["config"].get(name) or {}
        return dict(section | section.get("by_dataset", {}).get(self.dataset["name"], {}))

    @property
    def cost(self) -> dict[str, Any] | None:
        """The cost by which its searches are scored. None is the paper's."""
        section = self.section("counterfactuals")
        name = self.manifest.get("other_cost")
        cost: dict[str, Any] | None = section["other_costs"][name] if name else section.get("cost")
        return cost

    @property
    def tracks(self) -> dict[str, str]:
        """Each method's track. It is empty for a run without tracks."""
        return {method: one["track"] for method, one in self.variants("method").items() if "track" in one}

    @property
    def seeds(self) -> list[int]:
        return list(self.manifest["config"]["seed"])

    def variants(self, kind: str) -> dict[str, dict[str, Any]]:
        """Each model or method by its full label, with its `name`, `params`, `family` and `swept` values."""
        return dict(self.manifest.get("variants", {}).get(kind, {}))


@dataclass(frozen=True)
class Results:
    runs: dict[str, Run]
    """By label: the data set's name or, where that is not enough, the config's or its folder's."""
    copies: dict[Path, Path] = field(default_factory=dict)
    """Folders that are left out, each with the one that holds the same jobs."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def manifests(self) -> dict[Path, dict[str, Any]]:
        return {run.folder: run.manifest for run in self.runs.values()}

    def table(self, name: str, runs: Iterable[str] | None = None) -> pd.DataFrame:
        """One table of all runs that have it, or of the given ones, with the label in `run`.

        A swept model or method has its full label here, such as "moc (population_size=10)".
        """
        table = self.tables.get(f"{name}.csv", pd.DataFrame({"run": []}))
        return table if runs is None else table[table.run.isin(list(runs))]

    def without_tracks(self) -> "Results":
        runs = {shown: run for shown, run in self.runs.items() if not run.tracks}
        tables = {name: table[table.run.isin(list(runs))] for name, table in self.tables.items()}
        return replace(self, runs=runs, tables=tables)


def load_results(roots: Sequence[Path]) -> Results:
    found: dict[Path, tuple[Path, dict[str, Any]]] = {}
    for root in roots:
        if not root.is_dir():
            raise BadInput(
                f"There is no folder {str(root)!r}. Make results first, such as with: bench run smoke"
            )
        for path in sorted(root.rglob(MANIFEST)):
            if (manifest := read_manifest(path.parent)) and _is_a_run(manifest, path.parent):
                found.setdefault(path.parent.resolve(), (path.parent, manifest))
    if not found:
        raise BadInput(
            f"There is no run under {', '.join(map(str, roots))}. Make one, such as with: bench run smoke"
        )
    manifests = dict(found.values())
    copies = _copies(manifests)
    manifests = {folder: manifest for folder, manifest in manifests.items() if folder not in copies}
    runs = [Run(folder, one, dataset) for folder, one in manifests.items() for dataset in one["datasets"]]
    n_runs_on = Counter(map(_short_label, runs))
    names = [
        run.manifest["name"]
        if n_runs_on[_short_label(run)] > 1 and len(run.manifest["datasets"]) == 1
        else _short_label(run)
        for run in runs
    ]
    labels = [
        name if names.count(name) == 1 else _long_label(run) for name, run in zip(names, runs, strict=True)
    ]
    labelled = dict(zip(labels, runs, strict=True))
    parts = defaultdict[str, list[pd.DataFrame]](list)
    for folder, manifest in manifests.items():
        own = {run.dataset["name"]: shown for shown, run in labelled.items() if run.folder == folder}
        for name, table in _tables(folder, manifest).items():
            parts[name].append(table.assign(run=table.dataset.map(own)))
    filled = {name: [table for table in tables if len(table)] or tables for name, tables in parts.items()}
    return Results(
        labelled, copies, {name: pd.concat(one, ignore_index=True) for name, one in filled.items()}
    )


def _is_a_run(manifest: dict[str, Any], folder: Path) -> bool:
    """An audit is none. Nor is the subfolder of a cost that the config no longer has."""
    if "other_cost" in manifest and (above := read_manifest(folder.parent)) and "config" in above:
        return manifest["other_cost"] in (above["config"]["counterfactuals"] or {}).get("other_costs", ())
    return {"name", "config", "tables"} <= manifest.keys()


def _short_label(run: Run) -> str:
    name, other_cost = run.dataset["name"], run.manifest.get("other_cost")
    return f"{name} ({other_cost})" if other_cost else str(name)


def _long_label(run: Run) -> str:
    return run.folder.as_posix() + (f"/{run.dataset['name']}" if len(run.manifest["datasets"]) > 1 else "")


def _copies(manifests: dict[Path, dict[str, Any]]) -> dict[Path, Path]:
    """The folders to leave out: where several hold the same jobs, all but the one that got furthest."""
    originals: dict[str, Path] = {}
    copies = {}
    for folder, manifest in sorted(manifests.items(), key=lambda item: -item[1]["jobs"]["done"]):
        original = originals.setdefault(manifest["plan"], folder)
        if original != folder:
            copies[folder] = original
    return copies


def _tables(folder: Path, manifest: dict[str, Any]) -> dict[str, pd.DataFrame]:
    kept = [name for name in manifest["tables"] if name not in _LARGE_TABLES or (folder / name).exists()]
    tables = {name: _read(folder, manifest, name) for name in kept}
    migrations.check_all_jobs_show(tables, manifest, folder)
    return tables


def _read(folder: Path, manifest: dict[str, Any], name: str) -> pd.DataFrame:
    path, text = folder / name, [*_TEXT, *(f"{column}_variant" for column in _SWEPT)]
    try:
        content = path.read_bytes()
        table = pd.read_csv(
            io.BytesIO(content), keep_default_na=False, na_values=[""], dtype=dict.fromkeys(text, object)
        )
        table = table[next(csv.reader([manifest["tables"][name]]))]
    except (FileNotFoundError, KeyError, ValueError):
        raise BadInput(f"{path} is missing or damaged. {_REBUILD}") from None
    expected = manifest.get("table_rows", {}).get(name, len(table))
    if len(table) != expected:
        raise BadInput(f"{path} has {len(table):,} rows, but its manifest says {expected:,}. {_REBUILD}")
    if not content.endswith(b"\n"):
        raise BadInput(f"{path} is cut short in its last line. {_REBUILD}")
    table = migrations.table(table, name, manifest)
    for column in table.columns.intersection(text):
        table[column] = table[column].map(unescape).astype(object)
    return table.assign(
        **{column: table[f"{column}_variant"] for column in _SWEPT if f"{column}_variant" in table}
    )
