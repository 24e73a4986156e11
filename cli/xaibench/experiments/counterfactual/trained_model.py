"""A black box on a worker, with all that its searches share."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, r2_score

from baycon_core import (
    Explainer,
    FeatureSpace,
    InputWarning,
    Judge,
    ModelAdapter,
    Target,
    adapt_model,
    retrained,
)
from xaibench.config.components import MethodSpec, ModelSpec
from xaibench.config.constraints import ConstraintsSpec, CostSpec
from xaibench.config.counterfactuals import TargetSpec
from xaibench.data.dataset import Dataset
from xaibench.data.labels import class_target, match_label, recourse_settings
from xaibench.errors import BadInput
from xaibench.io.imports import call_with
from xaibench.registry.metrics import Reference
from xaibench.registry.survival import future_models, meets
from xaibench.registry.training import explainable, train_model


@dataclass(frozen=True)
class Conditions:
    """What may change on one data set, and at what cost."""

    constraints: ConstraintsSpec
    cost: CostSpec | None
    leeway: float = 0

    @cached_property
    def key(self) -> str:
        return f"{self.constraints.model_dump_json()} {self.cost!r} {self.leeway}"


@dataclass(frozen=True)
class PlannedSearch:
    """What one job is to do: a method on a row and its target."""

    method: MethodSpec
    conditions: Conditions
    row: int
    """Its number in the table. Below 0, it is the first, second and so on that the model declines."""
    target: TargetSpec
    seed: int
    time_limit: float
    trace: bool
    answers_id: str
    knows_the_cost: bool
    """Whether the method searched under the cost of `conditions`, by which it is scored."""


@dataclass(frozen=True)
class ResolvedCase:
    number: int
    row: pd.DataFrame
    prediction: Any
    target: Target
    already_met: bool


@dataclass(frozen=True)
class TrainedModel:
    dataset: Dataset
    held_out: list[int]
    model: Any
    tuned: dict[str, Any]
    must_hold: list[Any]
    score: float | None = None
    """Accuracy or R² on the test rows, if there are any."""
    tested: Sequence[int] = ()
    """The test rows, in the random order in which they were drawn."""
    _kept: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def training(self) -> tuple[pd.DataFrame, pd.Series]:
        return self.dataset.labelled(self.held_out)

    @cached_property
    def numbers(self) -> FeatureSpace:
        """The range and precision of each training column of numbers, even if those stand for levels."""
        return FeatureSpace.from_table(self.training[0].select_dtypes("number"), [], {})

    def _once(self, key: Any, make: Callable[[], Any]) -> Any:
        """What `make` gives, made once a worker."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def construct(self, kind: Callable[..., Any], model: Any, conditions: Conditions, **params: Any) -> Any:
        """A method or a judge. It gets the keywords that it declares."""
        X, y = (part.copy(deep=False) for part in self.training)
        offered: dict[str, Any] = {"categorical": self.dataset.categorical}
        offered |= recourse_settings(conditions.constraints, conditions.cost, X)
        if not (isinstance(kind, type) and issubclass(kind, Explainer | Judge)):
            # Any other method is told what the judge of its answers assumes.
            offered["constraints"] = offered.pop("constraints").inferred(X, **offered)
        offered |= {"leeway": conditions.leeway} if conditions.leeway else {}
        offered |= {"must_hold": self.must_hold} if self.must_hold else {}
        if "y_train" in inspect.signature(kind).parameters:  # by name only: `**options` would refuse it
            offered["y_train"] = y
        with warnings.catch_warnings(action="ignore", category=InputWarning):  # the plan has shown these
            return call_with(kind, model, X, **offered, **params)

    def judge(self, conditions: Conditions) -> Judge:
        judge: Judge = self._once(
            ("judge", conditions.key), lambda: self.construct(Judge, explainable(self.model), conditions)
        )
        return judge

    def reference(self, conditions: Conditions, future: Sequence[ModelAdapter]) -> Reference:
        parts = self.model, *self.training, self.dataset.categorical, conditions.constraints.one_hot, future
        reference: Reference = self._once(
            ("reference", conditions.key, len(future)), lambda: Reference(*parts)
        )
        return reference

    def closeness_by_the_program(self, row: pd.DataFrame, rows: pd.DataFrame) -> Any:
        """S_x as the BayCon authors' program has it, and so the paper's Table 3. It can fall below 0.

        A number's change is divided by its 95th less its 5th percentile, plus 1, and is not capped.
        """
        numbers = self.training[0].drop(columns=self.dataset.categorical).select_dtypes("number").columns
        units = self._once(
            "units", lambda: self.training[0][numbers].quantile([0.05, 0.95]).diff().iloc[1] + 1
        )
        is_changed = (
            rows[row.columns].astype(object).ne(row.astype(object).iloc[0].fillna(np.nan))
            & rows[row.columns].notna()
        )
        changes = (rows[numbers].astype(float) - row[numbers].astype(float).iloc[0]).abs() / units
        terms = changes.reindex(columns=row.columns).fillna(is_changed.astype(float))
        return 1 - terms.mean(axis=1).to_numpy()

    def declined(self, spec: TargetSpec) -> list[int]:
        """The test rows that miss the target. All miss a target that is set by a row's own prediction."""

        def find() -> list[int]:
            rows = self.dataset.X.iloc[list(self.tested)]
            if spec.rule is not None or spec.shift is not None:
                return list(self.tested)
            target = resolve_target(spec, None, self.dataset.labelled()[1])
            is_met = meets(adapt_model(explainable(self.model), self.training[0]), rows, target, None)
            if is_met.all():
                raise BadInput(
                    f"All {len(rows)} held-out rows meet the target {spec.shown!r}: none is declined."
                )
            return [number for number, met in zip(self.tested, is_met, strict=True) if not met]

        declined: list[int] = self._once(("declined", spec.shown), find)
        return declined

    def resolve(self, planned: PlannedSearch) -> ResolvedCase | None:
        """None if the model declines too few rows for this case to have one."""
        if planned.row < 0 and -planned.row > len(self.declined(planned.target)):
            return None
        number = planned.row if planned.row >= 0 else self.declined(planned.target)[-planned.row - 1]

        def resolved() -> ResolvedCase:
            row = self.dataset.X.iloc[[number]]
            prediction = np.ravel(self.model.predict(row.copy())).tolist()[0]
            target = resolve_target(planned.target, prediction, self.dataset.labelled()[1])
            return ResolvedCase(
                number, row, prediction, target, self.judge(planned.conditions).meets(row, target)
            )

        result: ResolvedCase = self._once((number, planned.target.shown), resolved)
        return result


def train_black_box(
    specs: list[tuple[ModelSpec, Any]],
    n_retrained: int,
    explained: list[int],
    tested: list[int],
    seed: int,
    dataset: Dataset,
) -> TrainedModel:
    """Train the model to explain, and then those that must hold too. Each spec comes with its class."""
    held_out = sorted({*explained, *tested})
    X, y = dataset.labelled(held_out)
    (model, tuned), *others = (train_model(*spec, X.copy(), y, dataset.task, seed) for spec in specs)
    copies = retrained(explainable(model), X, y, n_retrained, seed) if n_retrained else []
    score = None
    if tested:
        metric = accuracy_score if dataset.task == "classification" else r2_score
        score = float(metric(dataset.y.iloc[tested], model.predict(dataset.X.iloc[tested])))
    must_hold = [*(explainable(other) for other, _ in others), *copies]
    return TrainedModel(dataset, held_out, model, tuned, must_hold, score, tested)


def train_copies(n: int, seed: int, trained: TrainedModel) -> list[Any]:
    return list(retrained(explainable(trained.model), *trained.training, n, seed)) if n else []


def train_future_models(trained: TrainedModel) -> list[ModelAdapter]:
    return future_models(explainable(trained.model), *trained.training)


def resolve_target(spec: TargetSpec, prediction: Any, y: pd.Series) -> Target:
    """The protocol's ranges lie a = 0.5 q and b = 0.75 q from the prediction, q being the first quartile."""
    if spec.label is not None:
        return class_target(spec.label, y.unique().tolist(), spec.probability)
    if spec.any_of is not None:
        return Target.any_of(match_label(label, y.unique().tolist()) for label in spec.any_of)
    if spec.shift is not None:
        return Target.shift(spec.shift).resolve(prediction)
    if spec.rule is None:
        return Target.between(*spec.bounds)
    if spec.rule == "other_class":
        return Target.other_class()
    # A target that reaches zero or below has no useful quartile; its spread stands in.
    q = y.quantile(0.25) if y.quantile(0.25) > 0 else y.std()
    a = 0.5 * q
    b = 0.75 * q
    low, high = {"increase": (a, np.inf), "decrease": (-np.inf, -a), "above": (a, b), "below": (-b, -a)}[
        spec.rule
    ]
    return Target.between(prediction + low, prediction + high)
