"""From a config to the grid search's jobs and one job a forest."""

import inspect
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import sklearn

from xaibench.config.components import SolverSpec
from xaibench.config.schema import Config
from xaibench.config.xrf import AUTO_SOLVER, Alternative, Baseline, Grid, Xrf
from xaibench.data.dataset import Dataset
from xaibench.data.split import make_split
from xaibench.errors import BadInput
from xaibench.experiments.xrf.forests import (
    GRADIENT_VERSION,
    VERSION,
    Choices,
    Fit,
    ImportedSolver,
    run_alternative,
    run_fit,
)
from xaibench.experiments.xrf.grid import GENETIC_KEYS, search_forests, search_genetic
from xaibench.io.files import digest
from xaibench.io.imports import code_version, import_object, is_import_path
from xaibench.registry.forests import SOLVERS, make_imported, takes_alpha
from xaibench.running.jobs import Job, Shared

_STEP_2_VERSION = 2
_Variant = dict[str, Any]
"""A similarity, a performance and, for the genetic solver, a normalization."""


def count_jobs(config: Config) -> int:
    """On one data set, at most."""
    if (section := config.xrf) is None:
        return 0
    n_forests = len(_variants(section)) * (1 + len(section.alternatives or ()))
    return n_forests * len(section.forest.n_estimators) * section.repeats


def make_jobs(config: Config, data: Shared, seed: int, folder: Path) -> list[Job]:
    if config.xrf is None:
        return []
    _check_preferences(config.xrf, data.value)
    planner = _Planner(config.xrf, seed, data, folder)
    variants = _variants(config.xrf)
    main_fits = [list(planner.fits(spec, variant, None)) for spec, variant in variants]
    fits = [job for jobs in main_fits for job in jobs]
    for alternative in config.xrf.alternatives or ():
        for (spec, variant), main_jobs in zip(variants, main_fits, strict=True):
            if spec.name in ("plain", "genetic"):
                fits += planner.fits(spec, variant, alternative, main_jobs)
    return [*planner.searches.values(), *fits]


class _Planner:
    def __init__(self, section: Xrf, seed: int, data: Shared, folder: Path) -> None:
        self._section, self._seed, self._folder, self._dataset = section, seed, folder, data.value.name
        key = digest(data.key, section.test_size, seed, sklearn.__version__)
        self._split = Shared(key, "the split", make_split(section.test_size, seed, data.value))
        self.searches: dict[str, Job] = {}
        """The grid search's jobs that the fits so far need."""
        self._step_1 = self._forest_search()

    def fits(
        self,
        spec: SolverSpec,
        variant: _Variant,
        alternative: Alternative | None,
        main_jobs: Sequence[Job] = (),
    ) -> Iterator[Job]:
        """An alternative's jobs each wait for their twin among `main_jobs`, whose result may serve again."""
        section, grid = self._section, self._section.grid_search
        other = alternative or Alternative(label="")
        imported, decides = _imported(spec, self._folder)
        earlier, choices = self._step_1, Choices(split_per_repeat=other.split_per_repeat)
        if grid and spec.name == "genetic":
            earlier = self._genetic_search(grid, variant)
            if grid.shared if other.shared is None else other.shared:
                first = next(first for solver, first in _variants(section) if solver.name == "genetic")
                earlier = self._genetic_search(grid, first)
            choices = replace(choices, ties=other.ties or grid.ties)
        if choices != Choices():
            decides |= asdict(choices)
        if other.similarity and variant["similarity"] == section.similarity[0]:
            variant = variant | {"similarity": other.similarity}
        steered = spec.name in SOLVERS or (imported and takes_alpha(imported[0]))
        alphas = section.numbers_for(spec.name) if steered else ()
        if spec.name in ("gradient", AUTO_SOLVER):
            decides |= {"gradient": GRADIENT_VERSION}
        cases = itertools.product(_settings(section, spec.name, other), range(section.repeats))
        for position, (settings, repeat) in enumerate(cases):
            fit = Fit(spec.name, variant, settings, section.preferences, alphas, self._seed + repeat)
            labels = {"solver": spec.shown, **_named(variant), "n_estimators": settings.get("n_estimators")}
            labels |= {"alphas": list(alphas) or None, "repeat": repeat}
            labels |= {"alternative": alternative.label} if alternative else {}
            job = self._job(
                "forest", labels, partial(run_fit, fit, choices, imported), asdict(fit) | decides, earlier
            )
            if alternative:
                twin = main_jobs[position]
                job = replace(job, run=partial(run_alternative, fit, choices), after=(twin.id, *job.after))
            yield job

    def _forest_search(self) -> list[Job]:
        if (grid := self._section.grid_search) is None:
            return []
        values = grid.model_dump(exclude={"ties", "shared"})
        return [
            self._job(
                "grid", {"step": 1, "max_depth": depth}, partial(search_forests, grid, depth), values, []
            )
            for depth in grid.max_depth
        ]

    def _genetic_search(self, grid: Grid, variant: _Variant) -> list[Job]:
        search = partial(search_genetic, grid, self._section.preferences, variant)
        decides = self._section.preferences, variant, _STEP_2_VERSION
        return [
            self._job(
                "grid",
                {"step": 2, **_named(variant), "mating_probability": p},
                partial(search, p),
                decides,
                self._step_1,
            )
            for p in grid.mating_probability
        ]

    def _job(self, kind: str, labels: dict[str, Any], run: Any, decides: Any, after: list[Job]) -> Job:
        labels, ids = {"dataset": self._dataset, **labels}, tuple(earlier.id for earlier in after)
        identity = digest(VERSION, self._split.key, labels, decides, ids)
        job = Job(
            identity, kind, labels | {"seed": self._seed}, run, self._section.time_limit, (self._split,), ids
        )
        return self.searches.setdefault(identity, job) if kind == "grid" else job


def _named(variant: _Variant) -> dict[str, Any]:
    return {"similarity": variant["similarity"], "normalization": variant.get("normalization")}


def _imported(spec: SolverSpec, folder: Path) -> tuple[ImportedSolver | None, dict[str, Any]]:
    """A user's estimator, and what must be the same for its stored results to be reused."""
    if not is_import_path(spec.name):
        if spec.params or spec.label:
            raise BadInput(f"{spec.name} takes no params or label; its settings are keys of the xrf section.")
        return None, {}
    if spec.shown in (*SOLVERS, AUTO_SOLVER, *get_args(Baseline)):
        raise BadInput(f"The label {spec.shown!r} is that of a built-in forest. Choose another.")
    kind = import_object(spec.name, folder)
    if unknown_names := spec.params.keys() - inspect.signature(kind).parameters.keys():
        make_imported(kind, {name: spec.params[name] for name in unknown_names})  # it may take **kwargs
    return (kind, spec.params), {"params": spec.params, "code": code_version(kind, spec.name)}


def _variants(section: Xrf) -> list[tuple[SolverSpec, dict[str, Any]]]:
    variants: list[tuple[SolverSpec, dict[str, Any]]] = []
    baselines = [SolverSpec(name=name) for name in dict.fromkeys(section.baselines)]
    solvers = [spec for spec in section.solvers if section.numbers_for(spec.name)]
    solvers += [SolverSpec(name=AUTO_SOLVER)] if section.has_auto else []
    for spec, similarity in itertools.product([*baselines, *solvers], section.similarity):
        variant: _Variant = {"similarity": similarity, "performance": section.performance}
        if spec.name == AUTO_SOLVER:  # unless one measure is named, it guards them all
            is_named = "performance" in section.model_fields_set
            variant |= {
                "max_loss": section.max_loss,
                "performance": section.performance if is_named else None,
            }
        ways = [{"normalization": way} for way in section.normalization] if spec.name == "genetic" else [{}]
        variants += [(spec, variant | way) for way in ways]
    return variants


def _settings(section: Xrf, solver: str, alternative: Alternative) -> list[dict[str, Any]]:
    """The forest's settings for each number of trees. With a grid search, only those in the config."""
    parts = [section.forest, section.genetic] if solver == "genetic" else [section.forest]
    settings = {
        k: v for part in parts for k, v in part.model_dump(exclude_unset=bool(section.grid_search)).items()
    }
    fixed = alternative.settings.model_dump(
        exclude_none=True, exclude=None if solver == "genetic" else set(GENETIC_KEYS)
    )
    # A list of sizes is what such a run studies, so an alternative leaves it alone.
    sizes = settings.pop("n_estimators", [])
    sizes = sizes if len(sizes) > 1 or "n_estimators" not in fixed else []
    return [settings | fixed | {"n_estimators": n} for n in sizes] or [settings | fixed]


def _check_preferences(section: Xrf, dataset: Dataset) -> None:
    weights = section.preferences if isinstance(section.preferences, dict) else {}
    for column in weights:
        dataset.check_feature(column, "column in xrf.preferences:")
    if dataset.X.shape[1] < 2 or all(weights.get(column, 0) < 0 for column in dataset.X):
        raise BadInput("An XRF needs at least two features, one of which is not avoided.")
