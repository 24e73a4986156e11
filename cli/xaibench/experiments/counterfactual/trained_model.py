"""A black box on a worker, with all that its searches share."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, r2_score

from baycon_core import Judge, Target, retrained
from xaibench.config.components import MethodSpec, ModelSpec
from xaibench.config.constraints import ConstraintsSpec, CostSpec
from xaibench.config.counterfactuals import TargetSpec
from xaibench.data.dataset import Dataset
from xaibench.data.labels import class_target, recourse_settings
from xaibench.io.imports import call_with
from xaibench.registry.metrics import Reference
from xaibench.registry.training import explainable, train_model


@dataclass(frozen=True)
class Case:
    method: MethodSpec
    constraints: ConstraintsSpec
    row: int
    target: TargetSpec
    seed: int
    time_limit: float
    trace: bool
    cost: CostSpec | None = None


@dataclass(frozen=True)
class ResolvedCase:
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
    _kept: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def training(self) -> tuple[pd.DataFrame, pd.Series]:
        return self.dataset.labelled(self.held_out)

    def once(self, key: Any, case: Case, make: Callable[[], Any]) -> Any:
        """What `make` gives, made once a worker for these constraints and costs."""
        if (key := (key, case.constraints.model_dump_json(), repr(case.cost))) not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def set_up(self, kind: Callable[..., Any], model: Any, case: Case, **params: Any) -> tuple[Any, float]:
        """A method or a judge, and the seconds that its constructor took."""
        X, y = (part.copy(deep=False) for part in self.training)
        offered = {
            "categorical": self.dataset.categorical,
            **recourse_settings(case.constraints, case.cost, X),
        }
        offered |= {"must_hold": self.must_hold} if self.must_hold else {}
        if "y_train" in inspect.signature(kind).parameters:  # by name only: `**options` would refuse it
            offered["y_train"] = y
        started = time.perf_counter()
        made = call_with(kind, model, X, **offered, random_state=case.seed, **params)
        return made, time.perf_counter() - started

    def judge(self, case: Case) -> Judge:
        judge: Judge = self.once("judge", case, lambda: self.set_up(Judge, explainable(self.model), case)[0])
        return judge

    def reference(self, case: Case) -> Reference:
        parts = self.model, *self.training, self.dataset.categorical, case.constraints.one_hot
        reference: Reference = self.once("reference", case, lambda: Reference(*parts))
        return reference

    def resolve(self, case: Case) -> ResolvedCase:
        def resolved() -> ResolvedCase:
            row = self.dataset.X.iloc[[case.row]]
            prediction = np.ravel(self.model.predict(row)).tolist()[0]
            target = resolve_target(case.target, prediction, self.dataset.labelled()[1])
            return ResolvedCase(row, prediction, target, self.judge(case).meets(row, target))

        result: ResolvedCase = self.once((case.row, case.target.shown), case, resolved)
        return result


def train_black_box(
    specs: list[tuple[ModelSpec, Any]],
    n_retrained: int,
    explained: list[int],
    tested: list[int],
    seed: int,
    dataset: Dataset,
) -> TrainedModel:
    """From each spec with its imported class: the model to explain, and then those that must hold too."""
    held_out = sorted({*explained, *tested})
    X, y = dataset.labelled(held_out)
    (model, tuned), *others = (train_model(*spec, X, y, dataset.task, seed) for spec in specs)
    copies = retrained(explainable(model), X, y, n_retrained, seed) if n_retrained else []
    score = None
    if tested:
        metric = accuracy_score if dataset.task == "classification" else r2_score
        score = float(metric(dataset.y.iloc[tested], model.predict(dataset.X.iloc[tested])))
    must_hold = [*(explainable(other) for other, _ in others), *copies]
    return TrainedModel(dataset, held_out, model, tuned, must_hold, score)


def resolve_target(spec: TargetSpec, prediction: Any, y: pd.Series) -> Target:
    """The protocol's ranges lie a = 0.5 q and b = 0.75 q from the prediction, q being the first quartile."""
    if spec.label is not None:
        return class_target(spec.label, y.unique().tolist(), spec.probability)
    if spec.rule is None:
        return Target.between(*spec.bounds)
    if spec.rule == "other_class":
        return Target.other_class()
    # A target that reaches zero or below has no useful quartile; its spread stands in.
    q = y.quantile(0.25) if y.quantile(0.25) > 0 else y.std()
    a, b = 0.5 * q, 0.75 * q
    low, high = {"increase": (a, np.inf), "decrease": (-np.inf, -a), "above": (a, b), "below": (-b, -a)}[
        spec.rule
    ]
    return Target.between(prediction + low, prediction + high)
