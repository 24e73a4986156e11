"""A config's methods and metrics, imported and checked."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from xaibench.config.components import MethodSpec, ModelSpec, Variant
from xaibench.config.counterfactuals import Counterfactuals
from xaibench.errors import BadInput
from xaibench.experiments.counterfactual.columns import ExtraColumns
from xaibench.experiments.counterfactual.search import EXTERNAL_METHOD_VERSION
from xaibench.experiments.counterfactual.tables import FIXED_COLUMNS
from xaibench.experiments.counterfactual.trained_method import is_explainer
from xaibench.io.files import digest
from xaibench.io.imports import is_import_path
from xaibench.registry.methods import lacking_package, resolve_method
from xaibench.registry.metrics import resolve_metric
from xaibench.running.jobs import Shared


@dataclass(frozen=True)
class ResolvedMethod:
    spec: MethodSpec
    kind: Any
    version: Any
    metrics: Shared
    """The functions that measure its answers, by their columns."""
    lacks: str | None
    """Why it cannot run here. Its published results may still be shown."""


@dataclass(frozen=True)
class ResolvedStudy:
    """What a config's searches share on all its data sets."""

    methods: list[ResolvedMethod]
    columns: ExtraColumns


def resolve_study(section: Counterfactuals, folder: Path) -> ResolvedStudy:
    names = section.metrics or []
    metrics = _metrics(names, folder)
    with_survival = _metrics(dict.fromkeys([*names, "survival"]), folder) if section.has_tracks else metrics
    methods, variants = [], []
    for variant in all_variants(section.methods):
        spec = variant.spec
        kind, version = resolve_method(spec, folder)
        if (lacks := lacking_package(spec.name, kind)) and not spec.optional:
            raise BadInput(lacks)
        if is_import_path(spec.name) or not is_explainer(kind):
            version = [version, EXTERNAL_METHOD_VERSION]
        if section.has_tracks:
            spec = _on_its_track(spec, kind, section.track_budgets.asking_rows)
        methods.append(
            ResolvedMethod(spec, kind, version, with_survival if spec.track == "lasting" else metrics, lacks)
        )
        variants.append(replace(variant, spec=spec))
    measured = dict.fromkeys(column for method in methods for column in method.metrics.value)
    return ResolvedStudy(
        methods, ExtraColumns(all_variants(section.models), variants, list(measured), FIXED_COLUMNS)
    )


def all_variants(specs: Sequence[ModelSpec | MethodSpec]) -> list[Variant]:
    variants = [variant for spec in specs for variant in spec.variants()]
    for label, count in Counter(variant.spec.shown for variant in variants).items():
        if count > 1:
            raise BadInput(f"{label!r} is listed twice. Give one of them another `label`.")
    return variants


def _on_its_track(spec: MethodSpec, kind: Any, asking_rows: int) -> MethodSpec:
    """A method that names no track takes the first that allows what it needs."""
    reads = getattr(kind, "reads_the_model", False) or getattr(kind, "needs_gradient", False)
    track = spec.track or ("reading" if reads else "asking")
    if reads and track == "asking":
        raise BadInput(
            f"{spec.shown} reads the model, which the asking track hides. Give it `track: reading`."
        )
    budget = asking_rows if track == "asking" else None
    if spec.max_model_rows not in (None, budget):
        raise BadInput(
            f"{spec.shown} cannot have its own max_model_rows, as all methods on the {track} track share one "
            "budget. Remove it, or set track_budgets for all."
        )
    return spec.model_copy(update={"track": track, "max_model_rows": budget})


def _metrics(names: Iterable[str], folder: Path) -> Shared:
    functions, versions = {}, {}
    for name in names:
        column, function, version = resolve_metric(name, folder)
        if column in functions or column in FIXED_COLUMNS:
            raise BadInput(
                f"The metric {name} would be a second column named {column!r}. Rename the function."
            )
        functions[column] = function
        versions[column] = version
    return Shared(digest("metrics", versions), "the metrics", functions)
