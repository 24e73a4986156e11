"""Finds the reader for a model, through the wrappers and pipeline steps that keep it readable."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np
import sklearn
from scipy.special import logit
from sklearn import compose, preprocessing
from sklearn.calibration import CalibratedClassifierCV

from baycon_core._common import Array
from baycon_core._features.tables import to_pandas
from baycon_core._models.adapters.base import ModelAdapter, is_unchanged
from baycon_core._models.adapters.catboost import CatBoostAdapter
from baycon_core._models.adapters.estimator import EstimatorAdapter
from baycon_core._models.adapters.lightgbm import LightGbmAdapter
from baycon_core._models.adapters.pytorch import TorchAdapter, is_module
from baycon_core._models.adapters.stated import StatedAdapter
from baycon_core._models.adapters.wrappers import is_scorecard, steps_of, wrapped_by
from baycon_core._models.adapters.xgboost import XgBoostAdapter
from baycon_core._models.plain.bends import SCALERS, Branches, bends_of
from baycon_core._models.plain.folds import mean_of_folds
from baycon_core._models.plain.read_additive import read_explainable_boosting
from baycon_core._models.plain.read_boosters import read_catboost, read_lightgbm, read_xgboost
from baycon_core._models.plain.read_pytorch import read_holder, read_module
from baycon_core._models.plain.read_sklearn import read_estimator
from baycon_core._models.plain.structure import Structure, Unreadable

_CALIBRATES_PROBABILITIES = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 10)
"""Since scikit-learn 1.10, a calibrator gets probabilities if the model has them; a sigmoid, as log-odds."""


def read_structure(adapter: ModelAdapter, example: Any, columns_apart: bool = False) -> Structure:
    """`example` holds every level, and `columns_apart` is as in `StatedModel`. Raises `Unreadable`."""
    if isinstance(adapter, StatedAdapter) and adapter.output in (None, "number"):
        return read_structure(adapter.inner, example, adapter.columns_apart or columns_apart)
    if isinstance(adapter, StatedAdapter) and isinstance(adapter.inner, TorchAdapter) and adapter.output:
        return read_module(adapter.model, adapter.output, example)
    if isinstance(adapter, TorchAdapter):
        return read_module(adapter.model, "number", example)
    if isinstance(adapter, LightGbmAdapter):
        return read_lightgbm(adapter)
    if isinstance(adapter, XgBoostAdapter):
        return read_xgboost(adapter)
    if isinstance(adapter, CatBoostAdapter):
        return read_catboost(adapter, example)
    if isinstance(adapter, StatedAdapter) and isinstance(adapter.inner, EstimatorAdapter):
        raise Unreadable(f"its output is stated to be {adapter.output}")
    if not isinstance(adapter, EstimatorAdapter):
        raise Unreadable("it is a function, an ONNX graph or a result of statsmodels")
    steps: list[Any] = []
    structure = _behind(adapter.prepared, adapter.model, example, steps)
    return replace(structure, bends=bends_of(steps, structure.bends, columns_apart))


def _behind(prepare: Callable[[Any], Any], model: Any, example: Any, steps: list[Any]) -> Structure:
    structure = _read(model, to_pandas(prepare(example)), steps)
    return replace(structure, inputs=lambda rows: structure.inputs(to_pandas(prepare(rows))))


def _transformed(steps: Sequence[Any], rows: Any) -> Any:
    return reduce(lambda table, step: step.transform(table), steps, rows)


def _read(model: Any, example: Any, steps: list[Any]) -> Structure:
    """It adds the steps that it passes on the way to `steps`."""
    if pipeline := steps_of(model):
        steps += pipeline[:-1]
        return _behind(partial(_transformed, pipeline[:-1]), pipeline[-1], example, steps)
    if is_scorecard(model):
        steps.append(model.binning_process_)
        metrics = {name: getattr(model, f"_{name}", 0) for name in ("metric_special", "metric_missing")}
        binned = partial(model.binning_process_.transform, **metrics)
        names = model.binning_process_.variable_names
        return _behind(lambda rows: binned(rows[names]), model.estimator_, example, steps)
    if (inner := wrapped_by(model)) is not None:
        return _read(inner, example, steps)
    if is_unchanged(model, "sklearn") and isinstance(model, compose.TransformedTargetRegressor):
        return _in_the_targets_unit(_read(model.regressor_, example, steps), model.transformer_)
    if is_unchanged(model, "sklearn") and isinstance(model, CalibratedClassifierCV):
        return _calibrated(model, example, steps)
    if is_unchanged(model, "interpret") and hasattr(model, "term_scores_"):
        return read_explainable_boosting(model, example)
    if is_module(getattr(model, "module_", None)):
        return read_holder(model, example)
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


def _calibrated(model: Any, example: Any, steps: list[Any]) -> Structure:
    if len(model.classes_) > 2 or model.method not in ("sigmoid", "isotonic"):
        raise Unreadable("its calibration is no sigmoid or isotonic one of two classes")
    if len(model.calibrated_classifiers_) == 1:
        return _fold(model.calibrated_classifiers_[0], example, steps)
    steps.append(own_steps := Branches([[] for _ in model.calibrated_classifiers_]))
    folds = zip(model.calibrated_classifiers_, own_steps.of_steps, strict=True)
    structures = [_fold(fold, example, own) for fold, own in folds]
    return mean_of_folds(structures, example)


def _fold(fold: Any, example: Any, steps: list[Any]) -> Structure:
    """The calibrator takes the model's decision value, or the second class's probability."""
    model, calibrate = fold.estimator, fold.calibrators[0].predict
    structure = _read(model, example, steps)
    if structure.folds:
        raise Unreadable("it calibrates a mean of calibrated models")
    prefers_probabilities = _CALIBRATES_PROBABILITIES and hasattr(model, "predict_proba")
    if hasattr(model, "decision_function") and not prefers_probabilities:
        structure = replace(structure, link="identity")
    elif structure.link == "identity" and structure.trees and len(structure.base) == 2:  # a forest's votes
        trees = [replace(tree, values=tree.values[:, 1:]) for tree in structure.trees]
        structure = replace(structure, trees=trees, base=structure.base[1:])
    if prefers_probabilities and fold.method == "sigmoid":
        least = float(np.finfo(model.predict_proba(example).dtype).eps)
        calibrate = partial(_of_log_odds, calibrate, least)
    return replace(structure, after=[*structure.after, calibrate])


def _of_log_odds(calibrate: Callable[[Array], Array], least: float, probability: Array) -> Array:
    return calibrate(logit(np.clip(probability, least, 1 - least)))


def _in_the_targets_unit(structure: Structure, transformer: Any) -> Structure:
    inverse = transformer.inverse_func if type(transformer) is preprocessing.FunctionTransformer else False
    if inverse is None:
        return structure
    if inverse in (np.exp, np.expm1):
        return replace(structure, after=[*structure.after, inverse], is_exact=False)
    if type(transformer) not in SCALERS or structure.link != "identity" or structure.after:
        raise Unreadable("its target is transformed by more than a scaler or a logarithm")
    offset, at_one = transformer.inverse_transform(np.array([[0.0], [1.0]]))[:, 0]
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
