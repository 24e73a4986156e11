"""From a config to one job a search."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import sklearn

from xaibench.config.components import MethodSpec, ModelSpec, Variant
from xaibench.config.counterfactuals import Counterfactuals, Instances, TargetSpec
from xaibench.config.schema import Config
from xaibench.data.dataset import Dataset
from xaibench.data.labels import match_label, recourse_settings
from xaibench.errors import BadInput
from xaibench.experiments.counterfactual.columns import ExtraColumns
from xaibench.experiments.counterfactual.search import COUNTING_VERSION, VERSION, is_explainer, run_search
from xaibench.experiments.counterfactual.tables import FIXED_COLUMNS
from xaibench.experiments.counterfactual.trained_model import Case, train_black_box
from xaibench.io.files import digest
from xaibench.io.imports import code_version, import_object, is_import_path
from xaibench.registry import training
from xaibench.registry.methods import resolve_method
from xaibench.registry.metrics import resolve_metric
from xaibench.running.jobs import Job, Shared


@dataclass(frozen=True)
class ResolvedStudy:
    """What a config's searches share on all its data sets."""

    methods: list[tuple[MethodSpec, Shared]]
    metrics: Shared
    columns: ExtraColumns


def count_jobs(config: Config) -> int:
    """On one data set."""
    if (section := config.counterfactuals) is None:
        return 0
    instances = section.instances
    n_rows = instances.random or len(instances.rows or instances.percentiles or ())
    n_models = sum(spec.n_variants for spec in section.models)
    searches_per_case = sum(spec.n_variants * (spec.repeats or section.repeats) for spec in section.methods)
    return n_models * n_rows * len(section.targets or [0]) * searches_per_case


def resolve_study(config: Config, folder: Path) -> ResolvedStudy | None:
    """Import and check the methods and metrics."""
    if (section := config.counterfactuals) is None:
        return None
    models, variants = _variants(section.models), _variants(section.methods)
    methods = []
    for spec in (variant.spec for variant in variants):
        method, version = resolve_method(spec, folder)
        if not is_explainer(method):
            version = [version, COUNTING_VERSION]
        priced = [] if section.cost is None else [section.cost.model_dump()]
        key = digest(spec.identity(), version, section.constraints.identity(), *priced)
        methods.append((spec, Shared(key, spec.shown, method)))
    functions, versions = {}, {}
    for name in section.metrics or ():
        column, function, version = resolve_metric(name, folder)
        if column in functions or column in FIXED_COLUMNS:
            raise BadInput(
                f"The metric {name} would be a second column named {column!r}. Rename the function."
            )
        functions[column], versions[column] = function, version
    metrics = Shared(digest("metrics", versions), "the metrics", functions)
    return ResolvedStudy(methods, metrics, ExtraColumns(models, variants, list(functions), FIXED_COLUMNS))


def _variants(specs: Sequence[ModelSpec | MethodSpec]) -> list[Variant]:
    variants = [variant for spec in specs for variant in spec.variants()]
    for label, count in Counter(variant.spec.shown for variant in variants).items():
        if count > 1:
            raise BadInput(f"{label!r} is listed twice. Give one of them another `label`.")
    return variants


def make_jobs(config: Config, study: ResolvedStudy, data: Shared, folder: Path) -> list[Job]:
    section = config.counterfactuals
    assert section is not None
    dataset: Dataset = data.value
    rows = _rows(section.instances, dataset, config.seed)
    targets = _targets(section, dataset, rows)
    tested = _tested_rows(section.test_size, dataset, config.seed)
    X_train = dataset.labelled([*rows, *tested])[0]
    settings = recourse_settings(section.constraints, section.cost, X_train)
    settings.pop("constraints").check(X_train, dataset.categorical, **settings)
    # The figure of the objective needs a few runs' candidates only; a closed range shows the most.
    traced = rows[0], next((target for target in targets if target.rule == "above"), targets[0])
    measured = [study.metrics.key] if study.metrics.value else []
    searches = [
        (spec, method, row, target, repeat)
        for (spec, method), row, target in itertools.product(study.methods, rows, targets)
        for repeat in range(spec.repeats or section.repeats)
    ]
    jobs = []
    for model in (variant.spec for variant in study.columns.models):
        trained = _trained_model(model, data, rows, tested, config, folder)
        for spec, method, row, target, repeat in searches:
            # The same seed for every method and model, whatever else the config holds.
            seed = int(digest(config.seed, row, target.shown, repeat)[:7], 16)
            trace = (row, target) == traced and repeat == 0
            case = Case(spec, section.constraints, row, target, seed, section.time_limit, trace, section.cost)
            labels = {"dataset": dataset.name, "model": model.shown, "method": spec.shown, "row": row}
            labels |= {"target": target.shown, "repeat": repeat}
            identity = digest(VERSION, trained.key, method.key, labels, seed, *measured)
            needs = trained, method, study.metrics
            jobs.append(Job(identity, "search", labels, partial(run_search, case), section.time_limit, needs))
    return jobs


def _trained_model(
    spec: ModelSpec, data: Shared, rows: list[int], tested: list[int], config: Config, folder: Path
) -> Shared:
    section = config.counterfactuals
    assert section is not None
    specs, versions = [], []
    for one in (spec, *(variant.spec for variant in _variants(section.must_hold))):
        imported = import_object(one.name, folder) if is_import_path(one.name) else None
        try:
            for column in one.without:
                data.value.check_feature(column, "column in without:")
            training.make_estimator(one, imported, data.value.task, config.seed)
        except BadInput as error:
            raise BadInput(f"Model {one.shown}: {error}") from None
        specs.append((one, imported))
        versions.append(
            [one.identity(), [training.VERSION, sklearn.__version__, imported and code_version(imported)]]
        )
    held: list[object] = [section.retrain, *versions[1:]] if section.retrain or section.must_hold else []
    held += [{"test_size": section.test_size}] if tested else []
    return Shared(
        digest(data.key, *versions[0], sorted(rows), config.seed, *held),
        f"the training of {spec.shown}",
        build=partial(train_black_box, specs, section.retrain, rows, tested, config.seed),
        needs=(data,),
        time_limit=section.training_time_limit,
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


def _tested_rows(share: float | None, dataset: Dataset, seed: int) -> list[int]:
    """From the same order as random instances, so that these are among them."""
    order = np.random.default_rng(seed).permutation(len(dataset.X))
    labelled = order[dataset.y.notna().to_numpy()[order]]
    return sorted(labelled[: math.ceil((share or 0) * len(labelled))].tolist())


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
