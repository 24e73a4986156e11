"""One adapter for each kind of model. To add a kind, write a `ModelAdapter` and list it here."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import InputError, InputWarning
from baycon_core._features.tables import as_table, to_pandas
from baycon_core._models.adapters.base import ModelAdapter
from baycon_core._models.adapters.catboost import CatBoostAdapter
from baycon_core._models.adapters.estimator import EstimatorAdapter
from baycon_core._models.adapters.lightgbm import LightGbmAdapter
from baycon_core._models.adapters.onnx import OnnxAdapter
from baycon_core._models.adapters.stated import StatedAdapter
from baycon_core._models.adapters.xgboost import XgBoostAdapter

ADAPTERS: tuple[type[ModelAdapter], ...] = (
    LightGbmAdapter,
    XgBoostAdapter,
    CatBoostAdapter,
    OnnxAdapter,
    EstimatorAdapter,
)
"""The first that accepts a model gets it, so the most general comes last."""


def adapt_model(model: Any, X_train: Any) -> ModelAdapter:
    """Put any model behind one interface, as every explainer does.

    An `InputWarning` names each column with levels that the model has not seen.

    Parameters
    ----------
    model, X_train
        As for `Explainer`.

    Returns
    -------
    ModelAdapter
        It takes rows of `X_train`, and can stand for the model anywhere in this library.
    """
    if isinstance(model, ModelAdapter):
        return model
    if StatedAdapter.accepts(model):
        inner, data = adapt_model(model.model, X_train), to_pandas(X_train)
        try:
            return StatedAdapter(
                model, inner, data[:2] if isinstance(data, pd.DataFrame) else np.asarray(data)[:2]
            )
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"The model's predict raised {type(error).__name__}: {error}") from error
    kind = next((kind for kind in ADAPTERS if kind.accepts(model)), None)
    if kind is None:
        raise InputError(f"The model needs a predict method or must be callable; got {model!r}.")
    adapter = kind(model, X_train)
    for remark in adapter.remarks(as_table(X_train)):
        warnings.warn(remark, InputWarning, stacklevel=2)
    return adapter
