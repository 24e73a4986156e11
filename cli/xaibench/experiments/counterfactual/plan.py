"""From a config to one job a search."""

from __future__ import annotations

import itertools
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sklearn

from baycon_core import RandomSearch
from xaibench import models
from xaibench.config.schema import Config, Counterfactuals, Instances, ModelSpec, TargetSpec
from xaibench.data.dataset import Dataset
from xaibench.data.labels import build_constraints, match_label
from xaibench.errors import BadInput
from xaibench.experiments.counterfactual.search import VERSION, Case, run_search, train_black_box
from xaibench.files import digest
from xaibench.imports import code_version, import_object, is_import_path
from xaibench.methods import resolve_method
from xaibench.running.jobs import Job, Shared


def count_jobs(config: Config) -> int:
    if (section := config.counterfactuals) is None:
        return 0
    instances = section.instances
    n_rows = instances.random or len(instances.rows or instances.percentiles or ())
    return len(section.models) * len(section.methods) * n_rows * len(section.targets or [0]) * section.repeats


def make_jobs(config: Config, data: Shared, folder: Path) -> list[Job]:
    if (section := config.counterfactuals) is None:
        return []
    dataset: Dataset = data.value
    rows = _rows(section.instances, dataset, config.seed)
    targets = _targets(section, dataset, rows)
    _check_constraints(section, dataset, rows)
    constraints = section.constraints.model_dump()
    # Figure 1 needs a few runs' candidates only; a closed range shows the most.
    traced = rows[0], next((target for target in targets if target.rule == "above"), targets[0])
    methods = []
    for spec in section.methods:
        method, version = resolve_method(spec, folder)
        methods.append((spec, Shared(digest(spec.model_dump(), version, constraints), spec.shown, method)))
    jobs = []
    for model in section.models:
        box = _black_box(model, data, rows, config, folder)
        for (spec, method), row, target, repeat in itertools.product(
            methods, rows, targets, range(section.repeats)
        ):
            # The same seed for every method and model, whatever else the config holds.
            seed = int(digest(config.seed, row, target.shown, repeat)[:7], 16)
            trace = (row, target) == traced and repeat == 0
            case = Case(spec, section.constraints, row, target, seed, section.time_limit, trace)
            labels = {"dataset": dataset.name, "model": model.shown, "method": spec.shown, "row": row}
            labels |= {"target": target.shown, "repeat": repeat}
            identity = digest(VERSION, box.key, method.key, labels, seed)
            jobs.append(
                Job(identity, "search", labels, partial(run_search, case), section.time_limit, (box, method))
            )
    return jobs


def _black_box(spec: ModelSpec, data: Shared, rows: list[int], config: Config, folder: Path) -> Shared:
    assert config.counterfactuals is not None
    own = import_object(spec.name, folder) if is_import_path(spec.name) else None
    try:
        models.make_estimator(spec, own, data.value.task, config.seed)
    except ValueError as error:
        raise BadInput(f"Model {spec.shown}: {error}") from None
    version: Any = [models.VERSION, sklearn.__version__, own and code_version(own)]
    return Shared(
        digest(data.key, spec.model_dump(), version, sorted(rows), config.seed),
        f"the training of {spec.shown}",
        build=partial(train_black_box, spec, own, rows, config.seed),
        needs=(data,),
        time_limit=config.counterfactuals.training_time_limit,
    )


def _rows(instances: Instances, dataset: Dataset, seed: int) -> list[int]:
    if instances.rows is not None:
        dataset.check_rows(instances.rows)
        return list(instances.rows)
    if instances.random is not None:
        if instances.random > len(dataset.X) // 2:
            raise BadInput(
                f"Cannot explain {instances.random} of {len(dataset.X)} rows: half must be left to train on."
            )
        return sorted(np.random.default_rng(seed).permutation(len(dataset.X))[: instances.random].tolist())
    if dataset.task != "regression":
        raise BadInput("instances.percentiles needs a regression target; use random or rows.")
    y = dataset.y.dropna()
    nearest = [int((y - y.quantile(share / 100)).abs().idxmin()) for share in instances.percentiles or ()]
    return list(dict.fromkeys(nearest))


def _targets(section: Counterfactuals, dataset: Dataset, rows: list[int]) -> list[TargetSpec]:
    classifies, y = dataset.task == "classification", dataset.labelled(rows)[1]
    defaults = (
        [TargetSpec(rule="other_class")]
        if classifies
        else [TargetSpec(rule="increase"), TargetSpec(rule="decrease")]
    )
    for target in section.targets or ():
        if (target.rule == "other_class" or target.label is not None) != classifies:
            raise BadInput(
                f"The target {target.shown!r} does not fit {dataset.name}, which is {dataset.task}."
            )
        if target.label is not None:
            match_label(target.label, y.unique().tolist())
    return section.targets or defaults


def _check_constraints(section: Counterfactuals, dataset: Dataset, rows: list[int]) -> None:
    """An explainer's constructor checks constraints against the data; any model will do for that."""
    X = dataset.labelled(rows)[0]
    constraints = build_constraints(section.constraints, X)
    RandomSearch(_constant, X, categorical=dataset.categorical, constraints=constraints, plausibility=None)


def _constant(rows: Any) -> Any:
    return np.zeros(len(rows))
