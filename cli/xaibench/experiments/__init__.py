"""The two papers' experiments: config -> jobs; job -> record; records -> tables."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from xaibench.config import Config
from xaibench.data.dataset import Dataset, load_dataset
from xaibench.errors import BadInput
from xaibench.experiments.counterfactual import plan as counterfactual_plan
from xaibench.experiments.counterfactual.tables import counterfactual_tables
from xaibench.experiments.xrf import plan as xrf_plan
from xaibench.experiments.xrf.tables import xrf_tables
from xaibench.running.jobs import Record, Shared
from xaibench.running.run import Plan

MOST_JOBS = 200_000


def make_plan(config: Config, folder: Path) -> tuple[Plan, Dataset]:
    """Check everything that can be checked before a job runs. `folder` is the config's."""
    n_jobs = counterfactual_plan.count_jobs(config) + xrf_plan.count_jobs(config)
    if n_jobs > MOST_JOBS:
        raise BadInput(
            f"{config.name} has {n_jobs:,} jobs, past the limit of {MOST_JOBS:,}. Split the config."
        )
    dataset = load_dataset(config.dataset, folder)
    shared = Shared(dataset.checksum + dataset.name, f"the data set {dataset.name}", dataset)
    jobs = [*counterfactual_plan.make_jobs(config, shared, folder), *xrf_plan.make_jobs(config, shared)]
    n_features = dataset.X.shape[1]
    described = {
        "name": dataset.name,
        "checksum": dataset.checksum,
        "task": dataset.task,
        "rows": len(dataset.X),
        "numeric_features": n_features - len(dataset.categorical),
        "categorical_features": len(dataset.categorical),
        "classes": int(dataset.y.nunique()) if dataset.task == "classification" else None,
        "credit": dataset.credit,
    }
    manifest = {"name": config.name, "config": json.loads(config.model_dump_json()), "dataset": described}
    return Plan(config.name, jobs, _tabulate, manifest), dataset


def _tabulate(records: Sequence[Record]) -> dict[str, pd.DataFrame]:
    return counterfactual_tables(records) | xrf_tables(records)
