"""The two kinds of experiment: config -> jobs; job -> record; records -> tables."""

import itertools
import json
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from xaibench.config.dataset import DatasetSpec
from xaibench.config.schema import Config
from xaibench.config.xrf import Grid
from xaibench.data.catalogue import catalogue
from xaibench.data.dataset import Dataset, load_dataset
from xaibench.data.download import DownloadFailed
from xaibench.data.training_columns import for_training
from xaibench.errors import BadInput, is_bad_input, unknown
from xaibench.experiments.counterfactual.plan import SearchPlanner, count_jobs
from xaibench.experiments.counterfactual.published import PortableJob, Published
from xaibench.experiments.counterfactual.study import ResolvedStudy, resolve_study
from xaibench.experiments.counterfactual.tables import counterfactual_tables
from xaibench.experiments.xrf import plan as xrf_plan
from xaibench.experiments.xrf.tables import xrf_tables
from xaibench.running.jobs import Job, Record, Shared
from xaibench.running.run import Plan

MAX_JOBS = 200_000


@dataclass(frozen=True)
class Experiment:
    datasets: list[Dataset]
    plans: list[Plan]
    """The config's own, and then one for each of its other costs."""
    searches: list[PortableJob]


def make_experiment(config: Config, folder: Path) -> Experiment:
    """Check everything that can be checked before a job runs. `folder` is the config's."""
    datasets, specs, left_out = _available_datasets(config, folder)
    section = config.counterfactuals
    costs = {"": None, **(section.other_costs if section else {})}
    n_searches = len(costs) * sum(count_jobs(config, dataset.name) for dataset in datasets)
    n_jobs = len(config.seed) * (n_searches + len(datasets) * xrf_plan.count_jobs(config))
    if n_jobs > MAX_JOBS:
        raise BadInput(
            f"{config.name} has {n_jobs:,} jobs, past the limit of {MAX_JOBS:,}. Split the config."
        )
    study = section and resolve_study(section, folder)
    searches: dict[str, list[PortableJob]] = {name: [] for name in costs}
    forests: list[Job] = []
    assumptions: dict[str, None] = {}
    for dataset, seed in itertools.product(datasets, config.seed):
        shared = Shared(dataset.checksum + dataset.name, f"the data set {dataset.name}", dataset)
        try:
            if section and study:
                planner = SearchPlanner(section, study, shared, seed, folder)
                for name, cost in costs.items():
                    searches[name] += planner.jobs(cost)
                assumptions |= {f"On {dataset.name}, {one}": None for one in planner.assumptions}
            forests += xrf_plan.make_jobs(config, shared, seed, folder)
        except ValueError as error:
            if len(datasets) == 1 or not is_bad_input(error):
                raise
            raise BadInput(f"On {dataset.name}: {error}") from error

    every_search = [search for name in costs for search in searches[name]]
    published = (
        Published(Path(section.published)).records(every_search) if section and section.published else {}
    )
    lacking = _methods_left_out(study, every_search, published) if study else {}
    manifest = {
        "name": config.name,
        "config": json.loads(config.model_dump_json(exclude={"counterfactuals": {"published"}})),
        "datasets": [_described(dataset, spec) for dataset, spec in zip(datasets, specs, strict=True)],
        "studies": [config.study],
        "assumptions": list(assumptions),
        "left_out": [*left_out, *lacking.values()],
        **(study.columns.described() if study else {}),
    }
    ties = ((config.xrf and config.xrf.grid_search) or Grid()).ties

    def tabulate(records: Sequence[Record]) -> dict[str, pd.DataFrame]:
        return (counterfactual_tables(records, study.columns) if study else {}) | xrf_tables(records, ties)

    plans = []
    for name in costs:
        jobs = [search.job for search in searches[name] if search.job.labels["method"] not in lacking]
        if name:
            own = manifest | {"name": f"{config.name}/{name}", "other_cost": name, "studies": [None]}
            plans.append(Plan(f"{config.name}/{name}", jobs, tabulate, own, published))
        else:
            plans.append(Plan(config.name, [*jobs, *forests], tabulate, manifest, published))
    return Experiment(datasets, plans, every_search)


def _methods_left_out(
    study: ResolvedStudy, searches: list[PortableJob], published: Container[str]
) -> dict[str, str]:
    """A sentence for each optional method that is not installed, unless all its results are published."""
    must_run = {search.job.labels["method"] for search in searches if search.job.id not in published}
    sentences = {
        method.spec.shown: f"{method.spec.shown} is left out. {method.lacks}"
        for method in study.methods
        if method.lacks and method.spec.shown in must_run
    }
    if len(sentences) == len(study.methods):
        raise BadInput(" ".join(["No method is left to run.", *sentences.values()]))
    return sentences


def _available_datasets(config: Config, folder: Path) -> tuple[list[Dataset], list[DatasetSpec], list[str]]:
    """The data sets with their specs, and a sentence for each optional one that cannot be had."""
    datasets, specs, left_out = [], [], []
    for spec in config.dataset:
        try:
            datasets.append(_as_trained_on(load_dataset(spec, folder), config))
        except DownloadFailed as reason:
            if not spec.optional:
                raise
            left_out.append(f"{spec.shown} is left out. {reason}")
        else:
            specs.append(spec)
    if not datasets:
        raise BadInput(" ".join(["No data set is left to run on.", *left_out]))
    for name, count in Counter(dataset.name for dataset in datasets).items():
        if count > 1:
            raise BadInput(
                f"{count} data sets are named {name!r}, so the tables would mix them. Rename a file."
            )
    names = [dataset.name for dataset in datasets] + [
        spec.shown for spec in config.dataset if spec not in specs
    ]
    for name in config.counterfactuals.by_dataset if config.counterfactuals else ():
        if name not in names and name not in catalogue():  # so that --set dataset=... can choose some
            raise unknown("data set in by_dataset:", name, names)
    return datasets, specs, left_out


def _as_trained_on(dataset: Dataset, config: Config) -> Dataset:
    section = config.counterfactuals and config.counterfactuals.for_dataset(dataset.name)
    if section and not section.constraints.infer:
        return dataset
    sections = config.model_dump_json(include={"counterfactuals", "xrf"}, exclude_defaults=True)

    def is_mentioned(column: str) -> bool:
        in_a_rule = section is not None and section.constraints.mentions(column)
        return in_a_rule or json.dumps(column, ensure_ascii=False) in sections

    return for_training(dataset, is_mentioned)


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
