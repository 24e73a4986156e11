"""From a request to all that its rows need: the table, the model, the constraints and an explainer."""

import math
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from baycon_core import Explainer, ModelAdapter, ReasonCodes, StatedModel, Target, adapt_model, retrained
from xaibench.config.constraints import RecourseSpec
from xaibench.config.dataset import DatasetSpec
from xaibench.config.request import Request, SearchRequest
from xaibench.data.dataset import Dataset, load_dataset
from xaibench.data.labels import match_label, recourse_settings
from xaibench.data.presets import with_catalogue
from xaibench.data.requested import dataset_spec, on_reading
from xaibench.data.rows import ChosenRows
from xaibench.data.training_columns import for_training
from xaibench.errors import BadInput
from xaibench.io.flags import parse_range
from xaibench.registry.methods import method_class
from xaibench.workflows.applicants import Applicants, applicants_of, from_file
from xaibench.workflows.explained_model import (
    ExplainedModel,
    LacksColumns,
    is_trained_here,
    loaded_model,
    open_model,
    remarks_on,
    trained_models,
)
from xaibench.workflows.groups import bands_of, group_starts
from xaibench.workflows.protection import protecting, within_groups

_RANGE_OR_FRACTION = re.compile(r"\.\.|^0?\.\d*[1-9]")
"""Such a --to is about a probability, where that is what the model's own `predict` gives."""
_Note = Callable[[str], object]


@dataclass(frozen=True)
class Fold:
    """A model, and the rows that it judges."""

    explained: ExplainedModel
    rows: pd.DataFrame
    explainer: Explainer
    settings: dict[str, Any]
    """Those of the explainer's arguments that a `Judge` takes too."""


@dataclass(frozen=True)
class Project:
    request: Request
    dataset: Dataset
    applicants: Applicants
    spec: RecourseSpec
    """The request's constraints, with the catalogue's and with what is protected."""
    target: Target
    folds: list[Fold]
    """There are several if rows need models or rules of their own."""
    notes: list[str]
    """All that was noticed or assumed."""

    @property
    def explained(self) -> ExplainedModel:
        """The first fold's. The others have the same columns, classes and quality."""
        return self.folds[0].explained

    @property
    def labels(self) -> dict[str, str]:
        """The plain names that the user has given."""
        return {column: label.name for column, label in self.spec.labels.items() if label.name}


def open_project(
    request: Request, chosen: ChosenRows | None = None, on_note: _Note = str, **tuned_options: Any
) -> Project:
    """It prints nothing. `on_note` gets each note at once, as one may explain an error that follows.

    Without `chosen`, all rows are judged. `tuned_options` are for `BayCon` and `Exact`.
    """
    notes: list[str] = []

    def note(line: str) -> None:
        if line not in notes:
            notes.append(line)
            on_note(line)

    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
        groups = [bands_of(flag)[0] for flag in request.by]
        dataset, applicants, models = _table_and_models(request, chosen, groups, note)
        models = [(rows, _for_target(explained, request.search)) for rows, explained in models]
        first = models[0][1]
        target = _target(request.search, first.classes)
        applicants = applicants.screened(first)
        spec, protections = _constraints(request, dataset, first.X, groups)
        following = [name for name in applicants.groups if request.protects_groups and spec.follows(name)]
        starts = group_starts(applicants.groups[following], request.by)
        options = dict(tuned_options) if request.search.method in ("baycon", "exact") else {}
        if request.reason_codes is not None:
            options["reason_codes"] = _reason_codes(
                request, replace(dataset, X=first.X, categorical=first.categorical)
            )
        usable = applicants.usable
        folds = [
            _fold(request, limits, dataset, explained, part, options, note)
            for rows, explained in models
            for part, limits in within_groups(spec, usable[usable.index.isin(rows)], starts)
        ]
    for sentence in [*protections, *folds[0].explainer.assumptions]:
        note(f"Assumed: {sentence}")
    return Project(request, dataset, applicants, spec, target, folds, notes)


def _table_and_models(
    request: Request, chosen: ChosenRows | None, groups: list[str], note: _Note
) -> tuple[Dataset, Applicants, list[tuple[pd.Index, ExplainedModel]]]:
    trains = is_trained_here(request.model)
    source = dataset_spec(request.table, needs_target=trains)
    dataset = _read(source, request)
    if trains and request.constraints.infer:
        dataset = for_training(dataset, request.constraints.mentions)
    for line in on_reading(dataset):
        note(line)
    in_play = dataset
    if not trains:
        source, dataset, loaded = _with_loaded_model(request, source, dataset, note)
        in_play = replace(dataset, X=loaded.X, categorical=loaded.categorical)
    applicants = applicants_of(in_play, dataset, source, request, groups).taken(chosen)
    for line in applicants.notes:
        note(line)
    if not trains:
        return dataset, applicants, [(applicants.X.index, loaded)]
    seed = request.search.seed
    return (
        dataset,
        applicants,
        trained_models(request.model, dataset, applicants.X, seed, request.holds_rows_out),
    )


def _read(source: DatasetSpec, request: Request) -> Dataset:
    """The table without its ID column. It need not have one if the rows come from another file."""
    id_column = None if request.rows_from else request.id_column
    return load_dataset(source, Path(), id_column).without(request.id_column)


def _with_loaded_model(
    request: Request, source: DatasetSpec, dataset: Dataset, note: _Note
) -> tuple[DatasetSpec, Dataset, ExplainedModel]:
    """The table is read again for numbers that looked like keys, but are features to the model."""
    while True:
        try:
            return source, dataset, loaded_model(request.model, dataset, request.constraints.relates)
        except LacksColumns as error:
            keys = [key for key in error.keys if key != request.id_column and key not in source.types]
            if not keys or source.path is None:
                raise
            source = source.model_copy(update={"types": source.types | dict.fromkeys(keys, "number")})
            try:
                dataset = replace(_read(source, request), stated_types=dataset.stated_types)
            except BadInput:  # a key of text
                raise error from None
            note(f"  kept {', '.join(map(repr, keys))} for the model")


def _constraints(
    request: Request, dataset: Dataset, in_play: pd.DataFrame, groups: list[str]
) -> tuple[RecourseSpec, list[str]]:
    """A column that the search does not get cannot change, so what is said about it holds already."""
    idle = {*dataset.kinds, *dataset.X, *groups} - {*in_play, dataset.y.name, *request.constraints.one_hot}
    idle -= request.constraints.actions.keys()
    spec = with_catalogue(request.constraints, replace(dataset, X=in_play))
    unused = [
        f"The model does not take `{name}`." for name in sorted(idle) if request.constraints.mentions(name)
    ]
    spec, protections = protecting(
        spec.without(idle), list(in_play), groups if request.protects_groups else []
    )
    return spec, [*unused, *protections]


def _reason_codes(request: Request, in_play: Dataset) -> ReasonCodes:
    given, reference = request.reason_codes, None
    assert given is not None
    if given.reference is not None:
        source = dataset_spec(request.table, needs_target=False)
        reference = from_file(Path(given.reference), in_play, source, None, []).X
    return ReasonCodes(given.codes, reference)


def _fold(
    request: Request,
    spec: RecourseSpec,
    dataset: Dataset,
    explained: ExplainedModel,
    rows: pd.DataFrame,
    extra_options: dict[str, Any],
    note: _Note,
) -> Fold:
    search, must_hold = request.search, []
    for name in spec.must_hold:
        other = further_model(name, request, dataset, explained)
        must_hold.append(other)
        for remark in remarks_on(other, explained.X):
            note(f"Note on {name}: {remark}")
    if spec.retrain:
        must_hold += retrained(explained.model, *training_rows(explained, dataset), spec.retrain, search.seed)
    settings = recourse_settings(spec, spec.cost, explained.X)
    settings |= {"categorical": explained.categorical, "must_hold": must_hold, "leeway": spec.leeway}
    options = dict(extra_options)
    if search.plausibility is not None:
        options["plausibility"] = None if search.plausibility == "none" else search.plausibility
    explainer = method_class(search.method)(
        explained.model, explained.background, random_state=search.seed, **settings, **options
    )
    return Fold(explained, rows, explainer, settings)


def further_model(name: str, request: Request, dataset: Dataset, first: ExplainedModel) -> ModelAdapter:
    """A model that must hold, or a challenger. It is read as the first: with its cut-off, or as a number."""
    model = open_model(request.model.model_copy(update={"model": name}), replace(dataset, X=first.X))
    if first.classes is not None or model.classes is None:
        return model
    if not model.predicts_probability:
        raise BadInput(f"{name} predicts classes, but the first model predicts a number.")
    return adapt_model(StatedModel(model, "number"), first.background)


def training_rows(explained: ExplainedModel, dataset: Dataset) -> tuple[Any, Any]:
    if not len(explained.training_rows):
        raise BadInput("--retrain trains on DATA, so it needs the column to predict: --target.")
    return explained.X.loc[explained.training_rows], dataset.labelled()[1].loc[explained.training_rows]


def _for_target(explained: ExplainedModel, search: SearchRequest) -> ExplainedModel:
    wants_a_number = search.shift is not None or any(map(_RANGE_OR_FRACTION.search, search.to))
    if not (explained.model.predicts_probability and wants_a_number):
        return explained
    as_number = adapt_model(StatedModel(explained.model, "number"), explained.background)
    return replace(explained, model=as_number, classes=None)


def _target(search: SearchRequest, classes: list[Any] | None) -> Target:
    if search.shift is not None and (search.to or classes is not None):
        raise BadInput("--shift is for a model that predicts a number, and stands in place of --to.")
    for flag, value in (("--probability", search.probability), ("--aim", search.aim)):
        if value is not None and (len(search.to) != 1 or classes is None):
            raise BadInput(f"{flag} needs a classifier, and a class in --to.")
    if search.aim is not None and search.probability is not None:
        raise BadInput("--aim cannot go with --probability. State the model's cut-off with --threshold.")
    if search.shift is not None:
        return Target.shift(search.shift)
    if classes is not None:
        labels = [match_label(typed, classes) for typed in search.to]
        if len(labels) != 1:
            return Target.any_of(labels) if labels else Target.other_class()
        if search.probability is not None:
            return Target.probability(labels[0], search.probability)
        return Target.label(labels[0], search.aim)
    if len(search.to) != 1:
        raise BadInput(
            "The model predicts a number: say which you want in one --to, such as 100, 100..120 or ..80."
        )
    (to,) = search.to
    low, high = parse_range(to if ".." in to else f"{to}..")
    if ".." in to or low is None:
        return Target.between(-math.inf if low is None else low, math.inf if high is None else high)
    return Target.reach(low)
