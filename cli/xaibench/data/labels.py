"""Values that users type, matched to the values that a table or model has."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

from baycon_core import Constraints, Target
from xaibench.config.constraints import ConstraintsSpec
from xaibench.errors import BadInput, unknown


def match_label(typed: Any, labels: Iterable[Any], kind: str = "class") -> Any:
    """The label that is written like `typed`: "1" finds 1 and 1.0, and true finds "true"."""
    labels = list(labels)
    for spell in (str, _spelling):
        for label in labels:
            if spell(label) == spell(typed):
                return label
    raise unknown(kind, typed, labels)


def class_target(typed: Any, labels: Iterable[Any], probability: float | None) -> Target:
    label = match_label(typed, labels)
    return Target.label(label) if probability is None else Target.probability(label, probability)


def _spelling(value: Any) -> str:
    try:
        return repr(float(str(value)))
    except ValueError:
        return str(value).strip().lower()


def build_constraints(spec: ConstraintsSpec, X: pd.DataFrame) -> Constraints:
    """In a file or flag, an allowed level that the table lacks is taken for a typing error."""
    allowed = dict(spec.allowed)
    for column, values in spec.allowed.items():
        if column in X and X[column].dtype.kind not in "iuf":
            levels = X[column].dropna().unique().tolist()
            allowed[column] = [match_label(value, levels, f"level of {column!r}:") for value in values]
        elif column in X:
            allowed[column] = pd.to_numeric(pd.Series(values), errors="coerce").tolist()
            if pd.isna(allowed[column]).any():
                raise BadInput(f"Column {column!r} holds numbers, so it cannot be one of {values}.")
    return Constraints(**{**spec.model_dump(), "allowed": allowed})
