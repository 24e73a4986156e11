"""Fast paths: known scikit-learn models evaluated without their per-call overhead.

Only exact types are recognised, as a subclass may predict in its own way.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from baycon_core._common import Array
from baycon_core._features.tables import to_pandas
from baycon_core._models.fast.svm import compile_svm
from baycon_core._models.fast.trees import compile_forest


@dataclass(frozen=True)
class FastModel:
    """Gives a regressor's output, or a classifier's probabilities or else its decision function."""

    prepare: tuple[Any, ...]
    """Pipeline steps that have no fast path; they take the model's usual input."""
    scalings: tuple[tuple[Array, Array], ...]
    core: Callable[[Array], Array]
    output_scaling: tuple[Array, Array] | None

    def __call__(self, rows: Any) -> Array | None:
        """None for rows that only the model itself can accept or refuse."""
        for step in self.prepare:
            rows = step.transform(rows)
        rows = rows.toarray() if hasattr(rows, "toarray") else rows
        if isinstance(rows := to_pandas(rows), pd.DataFrame):
            if any(dtype.kind not in "fiub" for dtype in rows.dtypes):
                return None
            rows = rows.to_numpy(float, na_value=np.nan)
        if rows.dtype.kind not in "fiub" or not np.isfinite(rows).all():
            return None
        for factor, offset in self.scalings:
            rows = rows * factor + offset
        output = self.core(rows)
        if self.output_scaling is not None:
            output = (output - self.output_scaling[1]) / self.output_scaling[0]
        return output


def compile_model(model: Any) -> FastModel | None:
    if _is_patched(model):
        return None
    output_scaling = None
    if type(model) is TransformedTargetRegressor:
        output_scaling, model = _scaling(model.transformer_), model.regressor_
        if output_scaling is None:
            return None
    steps = [step for _, step in model.steps] if type(model) is Pipeline else [model]
    *prepare, last = (step for step in steps if step is not None and not isinstance(step, str))
    core = None if _is_patched(last) else compile_forest(last) or compile_svm(last)
    if core is None:
        return None
    scalings: list[tuple[Array, Array]] = []
    while prepare and (scaling := _scaling(prepare[-1])) is not None:
        scalings.insert(0, scaling)
        prepare.pop()
    return FastModel(tuple(prepare), tuple(scalings), core, output_scaling)


def _is_patched(model: Any) -> bool:
    """A method that was set on the instance, such as a `predict` with another threshold, must be called."""
    return not {"predict", "predict_proba", "decision_function"}.isdisjoint(getattr(model, "__dict__", ()))


def _scaling(step: Any) -> tuple[Array, Array] | None:
    """A scaler as (factor, offset)."""
    if type(step) is MinMaxScaler and not step.clip:
        return step.scale_, step.min_
    if type(step) is StandardScaler and step.with_mean and step.with_std:
        return 1 / step.scale_, -step.mean_ / step.scale_
    return None
