"""Whether answers still hold once the model is retrained."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from baycon_core import InputWarning, ModelAdapter, Target, adapt_model, retrained

N_FUTURE_MODELS = 10
_FUTURE_SEED = 2**32
"""Beyond any seed of a config or a flag, so that no search has seen these models."""


def future_models(model: Any, X: pd.DataFrame, y: pd.Series) -> list[ModelAdapter]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)
        return [adapt_model(one, X) for one in retrained(model, X, y, N_FUTURE_MODELS, _FUTURE_SEED)]


def meets(model: ModelAdapter, rows: pd.DataFrame, target: Target, before: Any) -> Any:
    """One boolean a row. `before` is the prediction that another class or a shift is from.

    Without it, the rows are the explained ones themselves.
    """
    if target.kind == "probability":
        assert model.classes is not None
        return np.asarray(model.scores(rows))[:, model.classes.tolist().index(target.wanted)] >= target.low
    predicted = np.ravel(model.predict(rows))
    if target.kind == "any_of":
        return np.any([predicted == label for label in target.wanted], axis=0)
    if target.kind == "shift":
        return np.zeros(len(rows), bool) if before is None else (predicted - before) / target.wanted >= 1
    if target.kind == "range":
        return (predicted >= target.low) & (predicted <= target.high)
    return predicted != before if target.kind == "other_class" else predicted == target.wanted


def survival_shares(
    future: Sequence[ModelAdapter], answers: pd.DataFrame, target: Target, before: Any
) -> Any:
    """For each answer, the share of the future models under which it meets the target."""
    return np.mean([meets(model, answers, target, before) for model in future], axis=0)
