"""One adapter for each kind of model. To add a kind, write a `ModelAdapter` and list it here."""

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import InputError, InputWarning
from baycon_core._features.tables import as_table, to_pandas
from baycon_core._models.adapters.base import ModelAdapter, several_outputs
from baycon_core._models.adapters.catboost import CatBoostAdapter
from baycon_core._models.adapters.estimator import EstimatorAdapter
from baycon_core._models.adapters.lightgbm import LightGbmAdapter
from baycon_core._models.adapters.onnx import OnnxAdapter
from baycon_core._models.adapters.pytorch import TorchAdapter
from baycon_core._models.adapters.stated import StatedAdapter, StatedModel
from baycon_core._models.adapters.statsmodels import StatsmodelsAdapter
from baycon_core._models.adapters.xgboost import XgBoostAdapter

ADAPTERS: tuple[type[ModelAdapter], ...] = (
    LightGbmAdapter,
    XgBoostAdapter,
    CatBoostAdapter,
    OnnxAdapter,
    StatsmodelsAdapter,
    TorchAdapter,
    EstimatorAdapter,
)
"""The first that accepts a model gets it, so the most general comes last."""


def adapt_model(model: Any, X_train: Any) -> ModelAdapter:
    """Put any model behind one interface, as every explainer does. The result can stand for the model.

    An `InputWarning` names each column with levels that the model has not seen, and says if columns go by
    position although the model or the table names them. A model with several outputs is an `InputError`.
    """
    if isinstance(model, ModelAdapter):
        return model
    if StatedAdapter.accepts(model):
        adapter: ModelAdapter = _stated(model, X_train)
    else:
        adapter = _adapter_of(model, X_train)
    _refuse_several_outputs(adapter, X_train)
    return adapter


def _adapter_of(model: Any, X_train: Any) -> ModelAdapter:
    kind = next((kind for kind in ADAPTERS if kind.accepts(model)), None)
    if kind is None:
        raise InputError(f"The model needs a predict method or must be callable; got {model!r}.")
    adapter = kind(model, X_train)
    for remark in adapter.remarks(as_table(X_train)):
        warnings.warn(remark, InputWarning, stacklevel=3)
    if adapter._position_is_doubtful:
        message = "The model or the table names no columns, so the model gets them in the table's order."
        warnings.warn(message, InputWarning, stacklevel=3)
    return adapter


def _stated(model: StatedModel, X_train: Any) -> StatedAdapter:
    inner = adapt_model(model.model, X_train)
    try:
        return StatedAdapter(model, inner, _example(X_train))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The model's predict raised {type(error).__name__}: {error}") from error


def _refuse_several_outputs(adapter: ModelAdapter, X_train: Any) -> None:
    """A model that says nothing of itself may give one probability a class, so it is not judged here."""
    if not adapter.is_regressor and adapter.score_kind is None:
        return
    try:
        shape = np.shape(adapter.predict(_example(X_train)))
    except Exception:  # it refuses these rows, which is reported when it is asked about them in earnest
        return
    if (n_outputs := math.prod(shape[1:])) > 1:
        raise several_outputs(n_outputs)


def _example(X_train: Any) -> Any:
    data = to_pandas(X_train)
    return data[:2] if isinstance(data, pd.DataFrame) else np.asarray(data)[:2]
