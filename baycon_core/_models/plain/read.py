"""Finds the reader for a model, through the wrappers and pipeline steps that keep it readable."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import compose, impute, model_selection, preprocessing
from sklearn.pipeline import Pipeline

from baycon_core._features.tables import to_pandas
from baycon_core._models.adapters.base import ModelAdapter, is_unchanged
from baycon_core._models.adapters.catboost import CatBoostAdapter
from baycon_core._models.adapters.estimator import EstimatorAdapter
from baycon_core._models.adapters.lightgbm import LightGbmAdapter
from baycon_core._models.adapters.stated import StatedAdapter
from baycon_core._models.adapters.xgboost import XgBoostAdapter
from baycon_core._models.plain.read_boosters import read_catboost, read_lightgbm, read_xgboost
from baycon_core._models.plain.read_sklearn import read_estimator
from baycon_core._models.plain.structure import Structure, Unreadable

_SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
)
_ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder)


def read_structure(adapter: ModelAdapter, example: Any) -> Structure:
    """`example` is rows that hold every level. Raises `Unreadable`."""
    if isinstance(adapter, StatedAdapter) and adapter.output in (None, "number"):
        return read_structure(adapter.inner, example)
    if isinstance(adapter, LightGbmAdapter):
        return read_lightgbm(adapter)
    if isinstance(adapter, XgBoostAdapter):
        return read_xgboost(adapter)
    if isinstance(adapter, CatBoostAdapter):
        return read_catboost(adapter, example)
    if isinstance(adapter, EstimatorAdapter):
        return _after(adapter.prepared, adapter.model, example)
    raise Unreadable("it is a function, an ONNX graph or a result of statsmodels")


def _after(prepare: Callable[[Any], Any], model: Any, example: Any) -> Structure:
    structure = _read(model, to_pandas(prepare(example)))
    return replace(structure, inputs=lambda rows: structure.inputs(to_pandas(prepare(rows))))


def _read(model: Any, example: Any) -> Structure:
    if is_unchanged(model, "sklearn"):
        if isinstance(model, model_selection.GridSearchCV | model_selection.RandomizedSearchCV):
            return _read(model.best_estimator_, example)
        if isinstance(model, compose.TransformedTargetRegressor):
            return _unscaled(_read(model.regressor_, example), model.transformer_)
        if isinstance(model, Pipeline):
            *steps, last = (step for _, step in model.steps)
            for step in steps:
                _check_step(step)
            return _after(model[:-1].transform if steps else lambda rows: rows, last, example)
    sparse = hasattr(example, "toarray")
    for kind in (LightGbmAdapter, XgBoostAdapter, CatBoostAdapter):
        if kind.accepts(model):
            dense = example.toarray() if sparse else example
            adapter = kind(model, dense)
            structure = (
                read_xgboost(adapter, sparse)
                if isinstance(adapter, XgBoostAdapter)
                else read_structure(adapter, dense)
            )
            return _from_sparse(structure) if sparse else structure
    return read_estimator(model, example)


def _from_sparse(structure: Structure) -> Structure:
    return replace(structure, inputs=lambda rows: structure.inputs(rows.toarray()))


def _check_step(step: Any) -> None:
    """Each output of these follows from one column; a number's by a straight line, but where it is
    missing.
    """
    if step is None or isinstance(step, str) or type(step) in _ENCODERS:
        return
    if type(step) in (Pipeline, compose.ColumnTransformer):
        for _, inner, *_ in getattr(step, "steps", None) or step.transformers_:
            _check_step(inner)
        return
    scales = type(step) in _SCALERS and not getattr(step, "clip", False)
    passes = type(step) is preprocessing.FunctionTransformer and step.func is None
    fills = type(step) is impute.SimpleImputer and (
        pd.isna(step.missing_values) or isinstance(step.missing_values, str)
    )
    if not (scales or passes or fills):
        raise Unreadable(f"its step {type(step).__name__} is no plain scaler, imputer or encoder")


def _unscaled(structure: Structure, scaler: Any) -> Structure:
    if type(scaler) not in _SCALERS or structure.link != "identity":
        raise Unreadable("its target is transformed by more than a scaler")
    offset, at_one = scaler.inverse_transform(np.array([[0.0], [1.0]]))[:, 0]
    factor = at_one - offset
    if structure.head is not None:
        return replace(structure, head=structure.head.scaled(factor, offset))
    return replace(
        structure,
        is_exact=False,
        base=structure.base * factor + offset * structure.divisor,
        trees=[replace(tree, values=tree.values * factor) for tree in structure.trees],
        weights=None if structure.weights is None else structure.weights * factor,
    )
