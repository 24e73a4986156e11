"""The two kinds of experiment: config -> jobs; job -> record; records -> tables."""

import itertools
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from xaibench.config.counterfactuals import OtherCost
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


@dataclass
class _Jobs:
    searches: dict[str | None, list[PortableJob]]
    """By the name of their cost. None stands for the config's own."""
    forests: list[Job]
    assumptions: list[str]


def make_experiment(config: Config, folder: Path) -> Experiment:
    """Check everything that can be checked before a job runs. `folder` is the config's."""
    datasets, specs, left_out = _available_datasets(config, folder)
    section = config.counterfactuals
    _check_size(config, datasets)
    study = resolve_study(section, folder) if section else None
    jobs = _all_jobs(config, study, datasets, folder)
    searches = [search for under_one_cost in jobs.searches.values() for search in under_one_cost]
    published = {}
    if section and section.published:
        published = Published(Path(section.published)).records(searches)
    # An optional method that is not installed keeps only its published results.
    lacking = {method.spec.shown: method.lacks for method in study.methods if method.lacks} if study else {}
    dropped = {
        search.job.id: method
        for search in searches
        if (method := search.job.labels["method"]) in lacking and search.job.id not in published
    }
    left_out += [f"{method} is left out. {lacking[method]}" for method in dict.fromkeys(dropped.values())]
    if searches and len(dropped) == len(searches):
        raise BadInput(" ".join(["No method is left to run.", *left_out]))
    manifest = {
        "name": config.name,
        "config": json.loads(config.model_dump_json(exclude={"counterfactuals": {"published"}})),
        "datasets": [_described(dataset, spec) for dataset, spec in zip(datasets, specs, strict=True)],
        "studies": [config.study],
        "assumptions": list(dict.fromkeys(jobs.assumptions)),
        "left_out": left_out,
        **(study.columns.described() if study else {}),
    }
    ties = ((config.xrf and config.xrf.grid_search) or Grid()).ties

    def tabulate(records: Sequence[Record]) -> dict[str, pd.DataFrame]:
        return (counterfactual_tables(records, study.columns) if study else {}) | xrf_tables(records, ties)

    plans = []
    for cost, under_it in jobs.searches.items():
        kept = [search.job for search in under_it if search.job.id not in dropped]
        if cost is None:
            plans.append(Plan(config.name, [*kept, *jobs.forests], tabulate, manifest, published))
        else:
            name = f"{config.name}/{cost}"
            own = manifest | {"name": name, "other_cost": cost, "studies": [None]}
            plans.append(Plan(name, kept, tabulate, own, published))
    return Experiment(datasets, plans, searches)


def _check_size(config: Config, datasets: list[Dataset]) -> None:
    n_searches = sum(count_jobs(config, dataset.name) for dataset in datasets)
    n_jobs = len(config.seed) * (n_searches + len(datasets) * xrf_plan.count_jobs(config))
    if n_jobs > MAX_JOBS:
        raise BadInput(
            f"{config.name} has {n_jobs:,} jobs, past the limit of {MAX_JOBS:,}. Split the config."
        )


def _all_jobs(config: Config, study: ResolvedStudy | None, datasets: list[Dataset], folder: Path) -> _Jobs:
    section = config.counterfactuals
    costs: dict[str | None, OtherCost | None] = {None: None}
    costs.update(section.other_costs.items() if section else ())
    jobs = _Jobs({name: [] for name in costs}, [], [])
    for dataset, seed in itertools.product(datasets, config.seed):
        shared = Shared(dataset.checksum + dataset.name, f"the data set {dataset.name}", dataset)
        try:
            if section and study:
                planner = SearchPlanner(section, study, shared, seed, folder)
                for name, cost in costs.items():
                    jobs.searches[name] += planner.jobs(cost)
                jobs.assumptions += [f"On {dataset.name}, {one}" for one in planner.assumptions]
            jobs.forests += xrf_plan.make_jobs(config, shared, seed, folder)
        except ValueError as error:
            if len(datasets) == 1 or not is_bad_input(error):
                raise
            raise BadInput(f"On {dataset.name}: {error}") from error
    return jobs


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
