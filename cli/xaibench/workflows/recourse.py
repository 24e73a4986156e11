"""An explainer for the user's table, model and flags, and the target as typed."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from typing import Any

from baycon_core import Explainer, StatedModel, Target, adapt_model, retrained
from xaibench.config.constraints import RecourseSpec
from xaibench.config.ranges import parse_range
from xaibench.data.dataset import Dataset
from xaibench.data.labels import class_target, recourse_settings
from xaibench.errors import BadInput
from xaibench.registry.methods import method_class
from xaibench.workflows.applicants import Applicants
from xaibench.workflows.explained_model import ExplainedModel, ModelRequest, open_model, remarks_on

_RANGE_OR_FRACTION = re.compile(r"\.\.|^0?\.\d*[1-9]")
"""Such a --to is about a probability, where that is what the model's own `predict` gives."""


@dataclass(frozen=True)
class SearchRequest:
    method: str
    to: str | None
    probability: float | None
    plausibility: str | None
    max_seconds: float | None
    max_model_rows: int | None
    seed: int

    @property
    def budget(self) -> dict[str, Any]:
        return {"max_seconds": self.max_seconds, "max_model_rows": self.max_model_rows}


@dataclass(frozen=True)
class Recourse:
    explainer: Explainer
    target: Target | float
    """A bare number is to be reached from whichever side a row is on."""
    applicants: Applicants
    explained: ExplainedModel
    dataset: Dataset
    model: ModelRequest
    spec: RecourseSpec
    search: SearchRequest
    notes: list[str]
    """On the models that must hold."""
    settings: dict[str, Any]
    """Those of the explainer's arguments that a `Judge` takes too."""

    @property
    def labels(self) -> dict[str, str]:
        """The plain names that the user has given."""
        return {column: label.name for column, label in self.spec.labels.items() if label.name}


def set_up_recourse(
    explained: ExplainedModel,
    model: ModelRequest,
    dataset: Dataset,
    applicants: Applicants,
    spec: RecourseSpec,
    search: SearchRequest,
    tuned_options: dict[str, Any],
) -> Recourse:
    if explained.model.predicts_probability and _RANGE_OR_FRACTION.search(search.to or ""):
        as_number = adapt_model(StatedModel(explained.model, "number"), explained.background)
        explained = replace(explained, model=as_number, classes=None)
    target = _target(search, explained.classes)
    options = dict(tuned_options) if search.method in ("baycon", "exact") else {}
    if search.plausibility is not None:
        options["plausibility"] = None if search.plausibility == "none" else search.plausibility
    table = replace(dataset, X=explained.X)
    must_hold = [open_model(replace(model, model=name), table) for name in spec.must_hold]
    notes = [
        f"Note on {name}: {remark}"
        for name, other in zip(spec.must_hold, must_hold, strict=True)
        for remark in remarks_on(other, explained.X)
    ]
    if spec.retrain:
        must_hold += retrained(explained.model, *training_rows(explained, dataset), spec.retrain, search.seed)
    settings = recourse_settings(spec, spec.cost, explained.X)
    settings |= {"categorical": explained.categorical, "must_hold": must_hold}
    explainer = method_class(search.method)(
        explained.model, explained.background, random_state=search.seed, **settings, **options
    )
    return Recourse(explainer, target, applicants, explained, dataset, model, spec, search, notes, settings)


def training_rows(explained: ExplainedModel, dataset: Dataset) -> tuple[Any, Any]:
    if not len(explained.training_rows):
        raise BadInput("--retrain trains on DATA, so it needs the column to predict: --target.")
    return explained.X.loc[explained.training_rows], dataset.labelled()[1].loc[explained.training_rows]


def _target(search: SearchRequest, classes: list[Any] | None) -> Target | float:
    to = search.to
    if search.probability is not None and (to is None or classes is None):
        raise BadInput("--probability needs a classifier, and a class in --to.")
    if classes is not None:
        return Target.other_class() if to is None else class_target(to, classes, search.probability)
    if to is None:
        raise BadInput(
            "The model predicts a number: say which you want, such as --to 100, --to 100..120 or --to ..80."
        )
    low, high = parse_range(to if ".." in to else f"{to}..")
    if ".." in to or low is None:
        return Target.between(-math.inf if low is None else low, math.inf if high is None else high)
    return low
