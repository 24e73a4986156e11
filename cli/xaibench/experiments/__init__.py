"""The two kinds of experiment: config -> jobs; job -> record; records -> tables."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from xaibench.config import Config
from xaibench.config.dataset import DatasetSpec
from xaibench.config.xrf import Grid
from xaibench.data.dataset import Dataset, load_dataset
from xaibench.errors import BadInput, is_bad_input
from xaibench.experiments.counterfactual import plan as counterfactual_plan
from xaibench.experiments.counterfactual.tables import counterfactual_tables
from xaibench.experiments.xrf import plan as xrf_plan
from xaibench.experiments.xrf.tables import xrf_tables
from xaibench.running.jobs import Record, Shared
from xaibench.running.run import Plan

MAX_JOBS = 200_000


def make_plan(config: Config, folder: Path) -> tuple[Plan, list[Dataset]]:
    """Check everything that can be checked before a job runs. `folder` is the config's."""
    n_jobs = len(config.dataset) * (counterfactual_plan.count_jobs(config) + xrf_plan.count_jobs(config))
    if n_jobs > MAX_JOBS:
        raise BadInput(
            f"{config.name} has {n_jobs:,} jobs, past the limit of {MAX_JOBS:,}. Split the config."
        )
    datasets = [load_dataset(spec, folder) for spec in config.dataset]
    for name, count in Counter(dataset.name for dataset in datasets).items():
        if count > 1:
            raise BadInput(
                f"{count} data sets are named {name!r}, so the tables would mix them. Rename a file."
            )
    study = counterfactual_plan.resolve_study(config, folder)
    jobs = []
    for dataset in datasets:
        shared = Shared(dataset.checksum + dataset.name, f"the data set {dataset.name}", dataset)
        try:
            jobs += counterfactual_plan.make_jobs(config, study, shared, folder) if study else []
            jobs += xrf_plan.make_jobs(config, shared, folder)
        except ValueError as error:
            if len(datasets) == 1 or not is_bad_input(error):
                raise
            raise BadInput(f"On {dataset.name}: {error}") from error
    manifest = {
        "name": config.name,
        "config": json.loads(config.model_dump_json()),
        "datasets": [
            _described(dataset, spec) for dataset, spec in zip(datasets, config.dataset, strict=True)
        ],
        **(study.columns.described() if study else {}),
    }
    if len(datasets) == 1:  # as in format 1
        manifest["dataset"], manifest["config"]["dataset"] = (
            manifest["datasets"][0],
            manifest["config"]["dataset"][0],
        )

    ties = ((config.xrf and config.xrf.grid_search) or Grid()).ties

    def tabulate(records: Sequence[Record]) -> dict[str, pd.DataFrame]:
        return (counterfactual_tables(records, study.columns) if study else {}) | xrf_tables(records, ties)

    return Plan(config.name, jobs, tabulate, manifest), datasets


def _described(dataset: Dataset, spec: DatasetSpec) -> dict[str, Any]:
    return {
        "name": dataset.name,
        "catalogue": spec.name,
        "checksum": dataset.checksum,
        "task": dataset.task,
        "rows": len(dataset.X),
        "numeric_features": dataset.X.shape[1] - len(dataset.categorical),
        "categorical_features": len(dataset.categorical),
        "classes": int(dataset.y.nunique()) if dataset.task == "classification" else None,
        "credit": dataset.credit,
    }
