"""The tables and manifests of some runs, merged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from xaibench.errors import BadInput
from xaibench.files import unescape
from xaibench.running.store import MANIFEST, read_manifest

_TEXT = ("dataset", "model", "method", "method_a", "method_b", "target", "feature", "prediction", "error")
XRF_DATASETS = ("yeast", "adult", "german_credit", "nursery", "iris", "breast_cancer")


def published(number: int) -> pd.DataFrame:
    """A table of the BayCon paper, with this project's names for methods and models."""
    table = pd.read_csv(Path(__file__).parent / "published" / f"baycon_table{number}.csv", dtype={"p": str})
    return table.replace({"method": {"baycon": "baycon_paper"}, "model": {"rf": "random_forest"}})


@dataclass(frozen=True)
class Results:
    """Runs by label: a run's name, or its folder where two share a name."""

    folders: dict[str, Path]
    manifests: dict[str, dict[str, Any]]
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def table(self, name: str, runs: Sequence[str] | None = None) -> pd.DataFrame:
        """One table of all runs that have it, or of the given ones, with the label in `run`."""
        if name not in self._tables:
            parts = [
                _read(self.folders[run] / f"{name}.csv", header).assign(run=run)
                for run, manifest in self.manifests.items()
                if (header := manifest["tables"].get(f"{name}.csv"))
            ]
            filled = [part for part in parts if len(part)] or parts
            self._tables[name] = pd.concat(filled, ignore_index=True) if parts else pd.DataFrame({"run": []})
        table = self._tables[name]
        return table if runs is None else table[table.run.isin(runs)]

    def section(self, run: str, name: str) -> dict[str, Any]:
        return self.manifests[run]["config"].get(name) or {}

    def on_catalogue(self, names: Sequence[str]) -> dict[str, str]:
        """The runs on these catalogue data sets, each with its data set."""
        datasets = {run: manifest["config"]["dataset"]["name"] for run, manifest in self.manifests.items()}
        return {run: name for run, name in datasets.items() if name in names}

    def baycon_runs(self) -> dict[str, str]:
        found = self.on_catalogue(published(1).dataset.tolist())
        return {run: name for run, name in found.items() if self.section(run, "counterfactuals")}

    def equal_rows_methods(self, run: str) -> dict[str, str]:
        """The labels of `baycon_paper` and `random` where a run also holds both to one budget."""
        specs = self.section(run, "counterfactuals").get("methods", [])
        held = [
            s for s in specs if s["name"] in ("baycon_paper", "random") and s["max_model_rows"] and s["label"]
        ]
        fair = (
            len(held) == len({s["name"] for s in held}) == 2 and len({s["max_model_rows"] for s in held}) == 1
        )
        return {spec["name"]: spec["label"] for spec in held} if fair else {}

    def main_methods(self, name: str) -> pd.DataFrame:
        """A table without the methods that exist only for the comparison at equal model rows."""
        table = self.table(name)
        extra = {(run, label) for run in self.manifests for label in self.equal_rows_methods(run).values()}
        for column in {"method", "method_a", "method_b"} & set(table):
            table = table.loc[[pair not in extra for pair in zip(table.run, table[column], strict=True)]]
        return table

    def xrf_runs(self, study: str) -> list[str]:
        """The runs of one kind: `trees` varies the size, `ablation` the variant, and `main` neither."""
        kinds = {}
        for run in self.manifests:
            if section := self.section(run, "xrf"):
                variants = len(section["similarity"]) * len(section["normalization"])
                sizes = len(section["forest"]["n_estimators"])
                kinds[run] = "trees" if sizes > 1 else "ablation" if variants > 1 else "main"
        return [run for run, kind in kinds.items() if kind == study]


def load_results(roots: Sequence[Path]) -> Results:
    found: dict[Path, tuple[Path, dict[str, Any]]] = {}
    for root in roots:
        if not root.is_dir():
            raise BadInput(
                f"There is no folder {str(root)!r}. Make results first, such as with: bench run smoke"
            )
        for path in sorted(root.rglob(MANIFEST)):
            if (manifest := read_manifest(path.parent)) and {"name", "config", "tables"} <= manifest.keys():
                found.setdefault(path.parent.resolve(), (path.parent, manifest))
    if not found:
        raise BadInput(
            f"There is no run under {', '.join(map(str, roots))}. Make one, such as with: bench run smoke"
        )
    order = [*published(1).dataset, *XRF_DATASETS]
    runs = sorted(
        found.values(), key=lambda run: order.index(n) if (n := run[1]["name"]) in order else len(order)
    )
    names = Counter(manifest["name"] for _, manifest in runs)
    labels = [
        manifest["name"] if names[manifest["name"]] == 1 else folder.as_posix() for folder, manifest in runs
    ]
    folders, manifests = zip(*runs, strict=True)
    return Results(dict(zip(labels, folders, strict=True)), dict(zip(labels, manifests, strict=True)))


def _read(path: Path, header: str) -> pd.DataFrame:
    try:
        text = dict.fromkeys(_TEXT, object)
        table = pd.read_csv(
            path, usecols=header.split(","), keep_default_na=False, na_values=[""], dtype=text
        )
    except (FileNotFoundError, ValueError):
        raise BadInput(
            f"{path} is missing or damaged. Run its config again to rebuild it from the records."
        ) from None
    for name in table.columns.intersection(_TEXT):
        table[name] = table[name].map(unescape).astype(object)
    return table
