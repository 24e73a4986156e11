"""From a config to the grid search's jobs and one job a forest."""

from __future__ import annotations

import itertools
from dataclasses import asdict
from functools import partial
from typing import Any

import sklearn

from xaibench.config.schema import Config, Xrf
from xaibench.data.dataset import Dataset
from xaibench.errors import BadInput
from xaibench.experiments.xrf.forests import VERSION, Fit, run_fit
from xaibench.experiments.xrf.grid import search_forests, search_genetic
from xaibench.experiments.xrf.split import make_split
from xaibench.files import digest
from xaibench.running.jobs import Job, Shared


def count_jobs(config: Config) -> int:
    if (section := config.xrf) is None:
        return 0
    return len(_variants(section)) * len(section.forest.n_estimators) * section.repeats


def make_jobs(config: Config, data: Shared) -> list[Job]:
    if (section := config.xrf) is None:
        return []
    dataset: Dataset = data.value
    _check_preferences(section, dataset)
    split_key = digest(data.key, section.test_size, config.seed, sklearn.__version__)
    split = Shared(split_key, "the split", make_split(section.test_size, config.seed, dataset))

    def job(kind: str, labels: dict[str, Any], run: Any, decides: Any, after: list[Job]) -> Job:
        labels, ids = {"dataset": dataset.name, **labels}, tuple(earlier.id for earlier in after)
        return Job(
            digest(VERSION, split_key, labels, decides, ids),
            kind,
            labels,
            run,
            section.time_limit,
            (split,),
            ids,
        )

    grid, step_1 = section.grid_search, []
    if grid:
        for depth in grid.max_depth:
            search = partial(search_forests, grid, depth)
            step_1.append(job("grid", {"step": 1, "max_depth": depth}, search, grid.model_dump(), []))
    searches, fits = list(step_1), []
    for solver, variant in _variants(section):
        named = {"similarity": variant["similarity"], "normalization": variant.get("normalization")}
        earlier = step_1
        if grid and solver == "genetic":
            search = partial(search_genetic, grid, section.preferences, variant)
            decides = section.preferences, variant
            earlier = [
                job(
                    "grid", {"step": 2, **named, "mating_probability": p}, partial(search, p), decides, step_1
                )
                for p in grid.mating_probability
            ]
            searches += earlier
        alphas = tuple(section.alphas) if solver in section.solvers else ()
        if solver == "gradient":
            alphas = tuple(sorted({*alphas, *section.gradient_alphas}))
        for settings, repeat in itertools.product(_settings(section, solver), range(section.repeats)):
            fit = Fit(solver, variant, settings, section.preferences, alphas, config.seed + repeat)
            labels = {"solver": solver, **named, "n_estimators": settings.get("n_estimators")}
            labels |= {"alphas": list(alphas) or None, "repeat": repeat}
            fits.append(job("forest", labels, partial(run_fit, fit), asdict(fit), earlier))
    return searches + fits


def _variants(section: Xrf) -> list[tuple[str, dict[str, Any]]]:
    variants: list[tuple[str, dict[str, Any]]] = []
    for solver, similarity in itertools.product(
        [*dict.fromkeys(section.baselines), *section.solvers], section.similarity
    ):
        variant = {"similarity": similarity, "performance": section.performance}
        ways = [{"normalization": way} for way in section.normalization] if solver == "genetic" else [{}]
        variants += [(solver, variant | way) for way in ways]
    return variants


def _settings(section: Xrf, solver: str) -> list[dict[str, Any]]:
    """With a grid search, only what the config states; one dictionary for each number of trees."""
    parts = [section.forest, section.genetic] if solver == "genetic" else [section.forest]
    settings = {
        k: v for part in parts for k, v in part.model_dump(exclude_unset=bool(section.grid_search)).items()
    }
    return [settings | {"n_estimators": n} for n in settings.get("n_estimators", ())] or [settings]


def _check_preferences(section: Xrf, dataset: Dataset) -> None:
    weights = section.preferences if isinstance(section.preferences, dict) else {}
    for column in weights:
        dataset.check_feature(column, "column in xrf.preferences:")
    if dataset.X.shape[1] < 2 or all(weights.get(column, 0) < 0 for column in dataset.X):
        raise BadInput("An XRF needs at least two features, one of which is not avoided.")
