"""Measures of a method's answers beyond BayCon's own scores. docs/reference/metrics.md defines each.

A metric is a function of the explained row and the method's valid answers. It may also declare any of the
keywords that `measure_answers` offers.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baycon_core import FeatureSpace, Gower, Target, median_deviations
from xaibench.errors import unknown
from xaibench.io.imports import call_with, code_version, import_object, is_import_path
from xaibench.registry.survival import survival_shares

VERSION = 1
"""Raised whenever a built-in metric changes, so that stored results are not reused."""
FIRST_ANSWERS = 10
"""`agreement` and `diversity` look at this many of a method's answers."""
NEIGHBOURS = 5
_MAX_REFERENCE_ROWS = 20_000

Metric = Callable[..., Any]


@dataclass(frozen=True)
class Reference:
    """The training data and the model, with what the metrics derive from them once."""

    model: Any
    X_train: pd.DataFrame
    y_train: pd.Series
    categorical: list[str]
    one_hot: Mapping[str, Any]
    future: Sequence[Any] = ()
    """The retrained models that `survival` needs."""

    @cached_property
    def space(self) -> FeatureSpace:
        return FeatureSpace.from_table(self.X_train, self.categorical, self.one_hot)

    @cached_property
    def _sample(self) -> pd.DataFrame:
        X = self.X_train
        return X if len(X) <= _MAX_REFERENCE_ROWS else X.sample(_MAX_REFERENCE_ROWS, random_state=0)

    @cached_property
    def codes(self) -> Any:
        return self.space.encode(self._sample)

    @cached_property
    def predictions(self) -> Any:
        return np.ravel(self.model.predict(self._sample))

    @cached_property
    def median_deviations(self) -> Any:
        return median_deviations(self.codes)

    def changes(self, row: pd.DataFrame, answers: pd.DataFrame, unit: Any) -> Any:
        """Answers × features: a number's change over its unit; 1 for another level or a filled gap."""
        space, x = self.space.read_row(row)
        codes = space.encode(answers)
        differs = (codes != x) & ~(np.isnan(codes) & np.isnan(x))
        measurable = ~space.categorical & ~np.isnan(codes - x) & (unit > 0)
        return np.where(measurable, np.abs(codes - x) / np.where(unit > 0, unit, 1), differs)

    def range_shares(self, row: pd.DataFrame, answers: pd.DataFrame) -> Any:
        return self.changes(row, answers, self.space.high - self.space.low)


def l0(row: pd.DataFrame, answers: pd.DataFrame, reference: Reference) -> Any:
    return (reference.range_shares(row, answers) > 0).sum(axis=1).min()


def l1(row: pd.DataFrame, answers: pd.DataFrame, reference: Reference) -> Any:
    return reference.range_shares(row, answers).sum(axis=1).min()


def l2(row: pd.DataFrame, answers: pd.DataFrame, reference: Reference) -> Any:
    return np.linalg.norm(reference.range_shares(row, answers), axis=1).min()


def l1_mad(row: pd.DataFrame, answers: pd.DataFrame, reference: Reference) -> Any:
    return reference.changes(row, answers, reference.median_deviations).sum(axis=1).min()


def agreement(row: pd.DataFrame, answers: pd.DataFrame, reference: Reference, target: Target) -> Any:
    answers, space = answers[:FIRST_ANSWERS], reference.space.read_row(row)[0]
    distances = np.array([Gower(space).between(reference.codes, codes) for codes in space.encode(answers)])
    nearest = reference.predictions[np.argsort(distances, axis=1, kind="stable")[:, :NEIGHBOURS]]
    if target.kind == "range":
        return ((nearest >= target.low) & (nearest <= target.high)).mean()
    new_class = (
        np.ravel(reference.model.predict(answers))[:, None]
        if target.kind in ("other_class", "any_of")
        else target.wanted
    )
    return (nearest == new_class).mean()


def diversity(row: pd.DataFrame, answers: pd.DataFrame, reference: Reference) -> Any:
    space = reference.space.read_row(row)[0]
    codes = space.encode(answers[:FIRST_ANSWERS])
    first, second = np.triu_indices(len(codes), 1)
    return Gower(space).between(codes[first], codes[second]).mean() if len(first) else 0


def survival(row: pd.DataFrame, answers: pd.DataFrame, reference: Reference, target: Target) -> Any:
    return survival_shares(reference.future, answers[:1], target, np.ravel(reference.model.predict(row))[0])


METRICS: dict[str, Metric] = {
    "l0": l0,
    "l1": l1,
    "l2": l2,
    "l1_mad": l1_mad,
    "agreement": agreement,
    "diversity": diversity,
    "survival": survival,
}


def resolve_metric(name: str, folder: Path) -> tuple[str, Metric, Any]:
    """The metric's column in the tables, its function, and its version."""
    if is_import_path(name):
        function = import_object(name, folder)
        return re.split("[.:]", name)[-1], function, [name, code_version(function, name)]
    if name not in METRICS:
        raise unknown("metric", name, METRICS)
    return name, METRICS[name], VERSION


def measure_answers(
    metrics: Mapping[str, Metric],
    row: pd.DataFrame,
    answers: pd.DataFrame,
    target: Target,
    reference: Reference,
) -> tuple[dict[str, float | None], list[str]]:
    """Each metric's value, and a sentence on each that raised. A number for each answer is averaged."""
    offered = {name: getattr(reference, name) for name in ("model", "X_train", "y_train", "categorical")}
    values, faults = {}, []
    for name, metric in metrics.items():
        try:
            given = call_with(
                metric, row.copy(), answers.copy(), **offered, target=target, reference=reference
            )
            value = np.mean(np.asarray(given, float))
        except Exception as error:
            value = np.nan
            faults.append(f"The metric {name} raised {type(error).__name__}: {error}")
        values[name] = float(value) if np.isfinite(value) else None
    return values, faults
