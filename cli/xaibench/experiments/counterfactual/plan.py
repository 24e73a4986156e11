"""From a config to one job a search."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sklearn

from xaibench.config.components import MethodSpec, ModelSpec
from xaibench.config.constraints import CostSpec
from xaibench.config.counterfactuals import Counterfactuals, Instances, OtherCost, TargetSpec
from xaibench.config.schema import Config
from xaibench.data.dataset import Dataset
from xaibench.data.labels import match_label, recourse_settings
from xaibench.data.presets import with_catalogue
from xaibench.data.rows import ChosenRows
from xaibench.errors import BadInput
from xaibench.experiments.counterfactual.published import PortableJob
from xaibench.experiments.counterfactual.search import VERSION, run_search, score_stored
from xaibench.experiments.counterfactual.study import ResolvedMethod, ResolvedStudy, all_variants
from xaibench.experiments.counterfactual.trained_method import train_method
from xaibench.experiments.counterfactual.trained_model import (
    Conditions,
    PlannedSearch,
    train_black_box,
    train_copies,
    train_future_models,
)
from xaibench.io.files import digest
from xaibench.io.imports import code_version, import_object, is_import_path
from xaibench.registry import training
from xaibench.registry.methods import installed_versions, takes_a_cost
from xaibench.running.jobs import Job, Rescoring, Shared

TEST_SIZE_FOR_DECLINED = 0.2
_NO_FUTURE_MODELS = Shared("no future models", "the retraining", ())


def count_jobs(config: Config, dataset: str) -> int:
    """The number of searches on one data set, with one seed."""
    if config.counterfactuals is None:
        return 0
    section = config.counterfactuals.for_dataset(dataset)
    n_models = sum(spec.n_variants for spec in section.models)
    searches_per_case = sum(spec.n_variants * (spec.repeats or section.repeats) for spec in section.methods)
    n_cases = n_models * section.instances.count * len(section.targets or [0])
    return n_cases * searches_per_case * (1 + len(section.other_costs))


class SearchPlanner:
    """The jobs of one data set and seed."""

    def __init__(
        self, section: Counterfactuals, study: ResolvedStudy, data: Shared, seed: int, folder: Path
    ) -> None:
        dataset: Dataset = data.value
        self._section = section = section.for_dataset(dataset.name)
        self._study = study
        self._data = data
        self._seed = seed
        self._folder = folder
        self._explained = _rows(section.instances, dataset, seed)
        n_declined = section.instances.declined or 0
        self._rows = self._explained or [-place for place in range(1, n_declined + 1)]
        self._targets = _targets(section, dataset, self._explained)
        self._test_size = section.test_size or (TEST_SIZE_FOR_DECLINED if n_declined else None)
        self._conditions = Conditions(
            with_catalogue(section.constraints, dataset), section.cost, section.leeway
        )

        X_train = dataset.labelled([*self._explained, *_tested_rows(self._test_size, dataset, seed)])[0]
        for cost in (*map(_cost_of, section.other_costs.values()), section.cost):
            settings = recourse_settings(self._conditions.constraints, cost, X_train)
            self.assumptions = settings.pop("constraints").check(X_train, dataset.categorical, **settings)

    def jobs(self, other_cost: OtherCost | None) -> Iterator[PortableJob]:
        """The jobs under the section's own cost, or under one of its others."""
        judged = told = self._conditions
        if other_cost is not None:
            judged = replace(judged, cost=_cost_of(other_cost))
            told = judged if other_cost.search_again else told
        for variant in self._study.columns.models:
            trained, portable_key = self._trained_model(variant.spec)
            for method in self._study.methods:
                searched = told if takes_a_cost(method.spec, method.kind) else replace(told, cost=None)
                for job in self._searches(variant.spec, trained, method, searched, judged):
                    key = digest(
                        portable_key, self._identity(method, searched, judged), job.labels, job.time_limit
                    )
                    yield PortableJob(job, key, trained)

    def _searches(
        self,
        model: ModelSpec,
        trained: Shared,
        method: ResolvedMethod,
        searched: Conditions,
        judged: Conditions,
    ) -> Iterator[Job]:
        section, spec = self._section, method.spec
        time_limit = section.track_budgets.reading_seconds if spec.track == "reading" else section.time_limit
        method_key = self._method_key(method, searched)
        set_ups = [
            self._trained_method(trained, Shared(method_key, spec.shown, method.kind), spec, searched, repeat)
            for repeat in range(spec.repeats or section.repeats)
        ]
        future = _NO_FUTURE_MODELS
        if "survival" in method.metrics.value:
            name = f"the retraining of {model.shown}"
            future = self._built(digest("future", trained.key), name, train_future_models, trained)
        for_scoring = trained, method.metrics, future
        judged_key, *other_keys = self._identity(method, searched, judged)
        installed = installed_versions(method.kind)
        # The figure of the objective needs a few runs' candidates only; a closed range shows the most.
        traced_target = next((one for one in self._targets if one.rule == "above"), self._targets[0])
        for row, target, (repeat, set_up) in itertools.product(self._rows, self._targets, enumerate(set_ups)):
            seed = _seed_of(self._seed, row, target.shown, repeat)
            trace = (row, target, repeat) == (self._rows[0], traced_target, 0) and not spec.track
            labels = {"dataset": self._data.value.name, "model": model.shown, "method": spec.shown}
            labels |= {"row": row, "target": target.shown, "repeat": repeat}
            answers_id = digest(VERSION, trained.key, method_key, labels, seed, time_limit, *installed)
            planned = PlannedSearch(
                spec, judged, row, target, seed, time_limit, trace, answers_id, searched.cost == judged.cost
            )
            yield Job(
                digest(VERSION, trained.key, judged_key, labels, seed, *other_keys, *installed),
                "search",
                labels | {"seed": self._seed},
                partial(run_search, planned),
                time_limit,
                needs=(set_up, *for_scoring),
                rescoring=Rescoring(answers_id, partial(score_stored, planned), for_scoring),
            )

    def _method_key(self, method: ResolvedMethod, conditions: Conditions) -> str:
        stated: list[Any] = [] if conditions.cost is None else [conditions.cost.model_dump()]
        stated += [{"leeway": conditions.leeway}] if conditions.leeway else []
        budgets = self._section.track_budgets
        stated += [budgets.reading_seconds] if method.spec.track == "reading" else []
        stated += [budgets.lasting_models] if method.spec.track == "lasting" else []
        constraints = conditions.constraints.identity()
        return digest(method.spec.identity(), method.version, constraints, *stated, *self.assumptions)

    def _identity(self, method: ResolvedMethod, searched: Conditions, judged: Conditions) -> list[str]:
        """What names a job beside its model and its case: the method, the costs and the metrics."""
        keys = [self._method_key(method, judged)]
        if method.metrics.value:
            keys.append(method.metrics.key)
        if searched.cost != judged.cost and takes_a_cost(method.spec, method.kind):
            keys.append(self._method_key(method, searched))
        return keys

    def _built(self, key: str, name: str, build: Any, *needs: Shared) -> Shared:
        return Shared(key, name, build=build, needs=needs, time_limit=self._section.training_time_limit)

    def _trained_method(
        self, trained: Shared, kind: Shared, spec: MethodSpec, conditions: Conditions, repeat: int
    ) -> Shared:
        needs = [trained, kind]
        if spec.track == "lasting":
            train = partial(train_copies, self._section.track_budgets.lasting_models, self._seed)
            needs.append(self._built(digest("copies", trained.key), "the retrained copies", train, trained))
        build = partial(train_method, spec, conditions, _seed_of(self._seed, "set-up", repeat))
        shared = self._built(
            digest(trained.key, kind.key, repeat), f"the set-up of {spec.shown}", build, *needs
        )
        return replace(shared, may_be_rebuilt=True)

    def _trained_model(self, spec: ModelSpec) -> tuple[Shared, str]:
        """The model, and a key for it that holds under any version of scikit-learn."""
        section, dataset = self._section, self._data.value
        specs, versions = [], []
        for one in (spec, *(variant.spec for variant in all_variants(section.must_hold))):
            imported = import_object(one.name, self._folder) if is_import_path(one.name) else None
            try:
                for column in one.without:
                    dataset.check_feature(column, "column in without:")
                training.make_estimator(one, imported, dataset.task, self._seed)
            except BadInput as error:
                raise BadInput(f"Model {one.shown}: {error}") from None
            specs.append((one, imported))
            code = imported and code_version(imported, one.name)
            versions.append([one.identity(), [training.VERSION, sklearn.__version__, code]])
        split_seed = _seed_of(self._seed, spec.name) if section.instances.own_split else self._seed
        tested = _tested_rows(self._test_size, dataset, split_seed)
        held: list[object] = [section.retrain, *versions[1:]] if section.retrain or section.must_hold else []
        held += [{"test_size": self._test_size}] if tested else []
        held += ["own split"] if section.instances.own_split else []
        key = digest(self._data.key, *versions[0], sorted(self._explained), self._seed, *held)
        build = partial(train_black_box, specs, section.retrain, self._explained, tested, self._seed)
        portable_key = digest(VERSION, self._data.key, spec.identity(), sorted(self._explained), *held)
        return self._built(key, f"the training of {spec.shown}", build, self._data), portable_key


def _cost_of(other: OtherCost) -> CostSpec:
    return CostSpec(**other.model_dump(exclude={"search_again"}))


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
