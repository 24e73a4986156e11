"""From a config to one job a search."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sklearn

from xaibench.config.components import MethodSpec, ModelSpec, Variant
from xaibench.config.counterfactuals import Counterfactuals, Instances, TargetSpec
from xaibench.config.schema import Config
from xaibench.data.dataset import Dataset
from xaibench.data.labels import match_label, recourse_settings
from xaibench.data.presets import with_catalogue
from xaibench.data.rows import ChosenRows
from xaibench.errors import BadInput
from xaibench.experiments.counterfactual.columns import ExtraColumns
from xaibench.experiments.counterfactual.search import EXTERNAL_METHOD_VERSION, VERSION, run_search
from xaibench.experiments.counterfactual.tables import FIXED_COLUMNS
from xaibench.experiments.counterfactual.trained_method import is_explainer, train_method
from xaibench.experiments.counterfactual.trained_model import (
    Conditions,
    PlannedSearch,
    train_black_box,
    train_future_models,
)
from xaibench.io.files import digest
from xaibench.io.imports import code_version, import_object, is_import_path
from xaibench.registry import training
from xaibench.registry.methods import NotInstalled, resolve_method
from xaibench.registry.metrics import resolve_metric
from xaibench.running.jobs import Job, Shared

TEST_SIZE_FOR_DECLINED = 0.2


@dataclass(frozen=True)
class ResolvedMethod:
    spec: MethodSpec
    kind: Any
    version: Any


@dataclass(frozen=True)
class ResolvedStudy:
    """What a config's searches share on all its data sets."""

    methods: list[ResolvedMethod]
    metrics: Shared
    columns: ExtraColumns
    left_out: list[str]
    """A sentence for each optional method that is not installed."""


def count_jobs(config: Config, dataset: str) -> int:
    """The number of searches on one data set, with one seed."""
    if config.counterfactuals is None:
        return 0
    section = config.counterfactuals.for_dataset(dataset)
    n_models = sum(spec.n_variants for spec in section.models)
    searches_per_case = sum(spec.n_variants * (spec.repeats or section.repeats) for spec in section.methods)
    return n_models * section.instances.count * len(section.targets or [0]) * searches_per_case


def resolve_study(config: Config, folder: Path) -> ResolvedStudy | None:
    """Import and check the methods and metrics."""
    if (section := config.counterfactuals) is None:
        return None
    methods, variants, left_out = [], [], []
    for variant in _variants(section.methods):
        try:
            kind, version = resolve_method(variant.spec, folder)
        except NotInstalled as reason:
            if not variant.spec.optional:
                raise
            left_out.append(f"{variant.spec.shown} is left out. {reason}")
            continue
        if is_import_path(variant.spec.name) or not is_explainer(kind):
            version = [version, EXTERNAL_METHOD_VERSION]
        methods.append(ResolvedMethod(variant.spec, kind, version))
        variants.append(variant)
    if not methods:
        raise BadInput(" ".join(["No method is left to run.", *left_out]))
    functions, versions = {}, {}
    for name in section.metrics or ():
        column, function, version = resolve_metric(name, folder)
        if column in functions or column in FIXED_COLUMNS:
            raise BadInput(
                f"The metric {name} would be a second column named {column!r}. Rename the function."
            )
        functions[column], versions[column] = function, version
    metrics = Shared(digest("metrics", versions), "the metrics", functions)
    columns = ExtraColumns(_variants(section.models), variants, list(functions), FIXED_COLUMNS)
    return ResolvedStudy(methods, metrics, columns, left_out)


def _variants(specs: Sequence[ModelSpec | MethodSpec]) -> list[Variant]:
    variants = [variant for spec in specs for variant in spec.variants()]
    for label, count in Counter(variant.spec.shown for variant in variants).items():
        if count > 1:
            raise BadInput(f"{label!r} is listed twice. Give one of them another `label`.")
    return variants


class SearchPlanner:
    """The jobs of one data set and seed."""

    def __init__(self, config: Config, study: ResolvedStudy, data: Shared, seed: int, folder: Path) -> None:
        assert config.counterfactuals is not None
        dataset: Dataset = data.value
        self._section = section = config.counterfactuals.for_dataset(dataset.name)
        self._study = study
        self._data = data
        self._seed = seed
        self._folder = folder
        self._explained = _rows(section.instances, dataset, seed)
        n_declined = section.instances.declined or 0
        self._rows = self._explained or [-place for place in range(1, n_declined + 1)]
        self._targets = _targets(section, dataset, self._explained)
        self._test_size = section.test_size or (TEST_SIZE_FOR_DECLINED if n_declined else None)
        self._tested = _tested_rows(self._test_size, dataset, seed)
        self._conditions = Conditions(
            with_catalogue(section.constraints, dataset), section.cost, section.leeway
        )

        X_train = dataset.labelled([*self._explained, *self._tested])[0]
        settings = recourse_settings(self._conditions.constraints, section.cost, X_train)
        self.assumptions = settings.pop("constraints").check(X_train, dataset.categorical, **settings)

    def jobs(self) -> Iterator[Job]:
        for variant in self._study.columns.models:
            trained = self._trained_model(variant.spec)
            for_metrics = [self._study.metrics]
            if "survival" in (self._section.metrics or ()):
                name = f"the retraining of {variant.spec.shown}"
                for_metrics.append(
                    self._built(digest("future", trained.key), name, train_future_models, trained)
                )
            for method in self._study.methods:
                yield from self._searches(variant.spec, trained, method, for_metrics)

    def _searches(
        self, model: ModelSpec, trained: Shared, method: ResolvedMethod, for_metrics: list[Shared]
    ) -> Iterator[Job]:
        section, spec, conditions = self._section, method.spec, self._conditions
        priced = [] if conditions.cost is None else [conditions.cost.model_dump()]
        priced += [{"leeway": conditions.leeway}] if conditions.leeway else []
        method_key = digest(
            spec.identity(), method.version, conditions.constraints.identity(), *priced, *self.assumptions
        )
        measured = [self._study.metrics.key] if self._study.metrics.value else []
        set_ups = [
            self._trained_method(trained, Shared(method_key, spec.shown, method.kind), spec, repeat)
            for repeat in range(spec.repeats or section.repeats)
        ]
        # The figure of the objective needs a few runs' candidates only; a closed range shows the most.
        traced = self._rows[0], next((one for one in self._targets if one.rule == "above"), self._targets[0])
        for row, target, (repeat, set_up) in itertools.product(self._rows, self._targets, enumerate(set_ups)):
            seed = _seed_of(self._seed, row, target.shown, repeat)
            trace = (row, target) == traced and repeat == 0
            planned = PlannedSearch(spec, conditions, row, target, seed, section.time_limit, trace)
            labels = {"dataset": self._data.value.name, "model": model.shown, "method": spec.shown}
            labels |= {"row": row, "target": target.shown, "repeat": repeat}
            identity = digest(VERSION, trained.key, method_key, labels, seed, *measured)
            labels["seed"] = self._seed
            needs = trained, set_up, *for_metrics
            yield Job(identity, "search", labels, partial(run_search, planned), section.time_limit, needs)

    def _built(self, key: str, name: str, build: Any, *needs: Shared) -> Shared:
        return Shared(key, name, build=build, needs=needs, time_limit=self._section.training_time_limit)

    def _trained_method(self, trained: Shared, kind: Shared, spec: MethodSpec, repeat: int) -> Shared:
        build = partial(train_method, spec, self._conditions, _seed_of(self._seed, "set-up", repeat))
        shared = self._built(
            digest(trained.key, kind.key, repeat), f"the set-up of {spec.shown}", build, trained, kind
        )
        return replace(shared, may_be_rebuilt=True)

    def _trained_model(self, spec: ModelSpec) -> Shared:
        section, dataset = self._section, self._data.value
        specs, versions = [], []
        for one in (spec, *(variant.spec for variant in _variants(section.must_hold))):
            imported = import_object(one.name, self._folder) if is_import_path(one.name) else None
            try:
                for column in one.without:
                    dataset.check_feature(column, "column in without:")
                training.make_estimator(one, imported, dataset.task, self._seed)
            except BadInput as error:
                raise BadInput(f"Model {one.shown}: {error}") from None
            specs.append((one, imported))
            versions.append(
                [one.identity(), [training.VERSION, sklearn.__version__, imported and code_version(imported)]]
            )
        held: list[object] = [section.retrain, *versions[1:]] if section.retrain or section.must_hold else []
        held += [{"test_size": self._test_size}] if self._tested else []
        key = digest(self._data.key, *versions[0], sorted(self._explained), self._seed, *held)
        build = partial(train_black_box, specs, section.retrain, self._explained, self._tested, self._seed)
        return self._built(key, f"the training of {spec.shown}", build, self._data)


def _seed_of(*parts: Any) -> int:
    """The same seed for every method and model, whatever else the config holds."""
    return int(digest(*parts)[:7], 16)


def _rows(instances: Instances, dataset: Dataset, seed: int) -> list[int]:
    """Empty for declined rows: only the trained model knows those."""
    if instances.declined is not None:
        return []
    if instances.rows is not None:
        return ChosenRows(instances.rows).among(len(dataset.X))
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
    """The held-out rows. They are drawn in the order of random instances, so that those are among them."""
    order = np.random.default_rng(seed).permutation(len(dataset.X))
    labelled = order[dataset.y.notna().to_numpy()[order]]
    return list(labelled[: math.ceil((share or 0) * len(labelled))].tolist())


def _targets(section: Counterfactuals, dataset: Dataset, rows: list[int]) -> list[TargetSpec]:
    classifies, y = dataset.task == "classification", dataset.labelled(rows)[1]
    defaults = (
        [TargetSpec(rule="other_class")]
        if classifies
        else [TargetSpec(rule="increase"), TargetSpec(rule="decrease")]
    )
    for target in section.targets or ():
        labels = target.any_of or ([] if target.label is None else [target.label])
        if (target.rule == "other_class" or bool(labels)) != classifies:
            raise BadInput(
                f"The target {target.shown!r} does not fit {dataset.name}, which is {dataset.task}."
            )
        for label in labels:
            match_label(label, y.unique().tolist())
    return section.targets or defaults
