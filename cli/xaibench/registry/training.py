"""Trains a black box, built-in or imported, on a table as it is."""

import warnings
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, RandomizedSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from baycon_core import StatedModel
from xaibench.config.components import ModelSpec
from xaibench.config.dataset import Task
from xaibench.errors import BadInput, unknown
from xaibench.registry.models import MODELS
from xaibench.registry.sklearn_private import check_parameters

VERSION = 1
"""Raised whenever a built-in black box changes, so that stored results are not reused."""

SVM_GRID = {"C": [0.1, 1, 10, 100], "gamma": [0.01, 0.1, 1], "kernel": ["rbf", "poly", "sigmoid"]}
_SVM_DRAWS = 10
_MAX_LEVELS = 64


def make_estimator(spec: ModelSpec, imported: Callable[..., Any] | None, task: Task, seed: int) -> Any:
    """The bare estimator. `imported` is the user's class, for a model given by import path."""
    if imported is None:
        entry = MODELS[spec.name]
        estimator = resolve_name(entry.classifier if task == "classification" else entry.regressor)(
            **entry.settings
        )
        if foreign := [name for name in spec.params if name not in estimator.get_params()]:
            raise unknown(f"parameter of {spec.name}:", foreign[0], estimator.get_params())
        check_parameters(estimator.set_params(**spec.params))
    else:
        try:
            estimator = imported(**spec.params)
        except TypeError as error:
            raise BadInput(f"{spec.name} does not take these parameters: {error}") from None
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise BadInput(f"{spec.name} is no estimator: it needs fit and predict.")
    # A pipeline has its steps' seeds, which stay if its author has set them.
    for name, value in getattr(estimator, "get_params", dict)().items():
        is_open = name not in spec.params if name == "random_state" else value is None
        if name.rpartition("__")[2] == "random_state" and is_open:
            estimator.set_params(**{name: seed})
    return estimator


def train_model(
    spec: ModelSpec, imported: Callable[..., Any] | None, X: pd.DataFrame, y: pd.Series, task: Task, seed: int
) -> tuple[Any, dict[str, Any]]:
    """A fitted model that takes the table's own columns, and the settings that tuning chose."""
    estimator = make_estimator(spec, imported, task, seed)
    scaler = None if imported or not (path := MODELS[spec.name].scaler) else resolve_name(path)
    model = estimator
    if isinstance(estimator, Pipeline) or (not imported and MODELS[spec.name].reads_text):
        steps = _leaving_out(X, spec.without, number_levels=not imported)
    else:
        steps = _preparation(X, scaler, spec.without)
    if steps:
        model = Pipeline([*steps, ("model", estimator)])
    if scaler is not None and task == "regression":
        model = TransformedTargetRegressor(model, transformer=StandardScaler())
    if type(estimator).__module__.startswith("xgboost") and task == "classification":
        model = NumberedClasses(model)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        try:
            tuned = _tune_svm(model, spec, X, y, task, seed) if spec.name == "svm" else {}
            if tuned:
                estimator.set_params(**tuned)
            model.fit(X, y)
        except ValueError as error:  # scikit-learn's word for data that an estimator cannot take
            raise BadInput(f"{spec.shown} cannot be trained on this table: {error}") from error
    return model, tuned


class NumberedClasses:
    """Gives a classifier that accepts only the classes 0, 1, ... the table's own labels."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: pd.DataFrame, y: pd.Series) -> None:
        positions, classes = pd.factorize(y, sort=True)
        self.classes_ = classes.to_numpy()
        self.model.fit(X, positions)

    def predict(self, X: pd.DataFrame) -> Any:
        return self.classes_[self.model.predict(X)]

    def predict_proba(self, X: pd.DataFrame) -> Any:
        return self.model.predict_proba(X)


def explainable(model: Any) -> Any:
    """A trained model as `baycon_core` reads it best."""
    return (
        StatedModel(model.model, classes=model.classes_.tolist())
        if isinstance(model, NumberedClasses)
        else model
    )


def _leaving_out(X: pd.DataFrame, without: list[str], number_levels: bool) -> list[tuple[str, Any]]:
    """The other columns keep their names. Levels are numbered as an XRF would number them itself."""
    if not without:
        return []
    text = _text_columns(X.drop(columns=without)) if number_levels else []
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=float("nan"))
    parts = [("without", "drop", without), *([("levels", encoder, text)] if text else [])]
    step = ColumnTransformer(parts, remainder="passthrough", verbose_feature_names_out=False)
    return [("choose", step.set_output(transform="pandas"))]


def _text_columns(X: pd.DataFrame) -> list[str]:
    return [name for name, column in X.items() if column.dtype.kind not in "iufb"]


def _preparation(X: pd.DataFrame, scaler: Any, without: list[str]) -> list[tuple[str, Any]]:
    """Text columns are one-hot encoded. Numbered categories stay numbers, as in the BayCon protocol."""
    steps: list[tuple[str, Any]] = []
    parts: list[tuple[str, Any, list[str]]] = [("without", "drop", without)] if without else []
    if text := _text_columns(X := X.drop(columns=without)):
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=_MAX_LEVELS)
        parts.append(("levels", encoder, text))
    if parts:
        steps.append(("encode", ColumnTransformer(parts, remainder="passthrough")))
    if scaler is not None and X.drop(columns=text).isna().any(axis=None):
        steps.append(("impute", SimpleImputer(strategy="median")))
    return steps if scaler is None else [*steps, ("scale", scaler())]


def _tune_svm(
    model: Any, spec: ModelSpec, X: pd.DataFrame, y: pd.Series, task: Task, seed: int
) -> dict[str, Any]:
    """The protocol's search: 3 folds over draws from the grid, less the settings that the config fixes."""
    prefix = "model__" if task == "classification" else "regressor__model__"
    grid = {prefix + name: values for name, values in SVM_GRID.items() if name not in spec.params}
    if not grid:
        return {}
    if spec.tuning_rows is not None and len(X) > spec.tuning_rows:
        X = X.sample(spec.tuning_rows, random_state=seed)
        y = y[X.index]
    folds = (StratifiedKFold if task == "classification" else KFold)(3, shuffle=True, random_state=seed)
    draws = min(_SVM_DRAWS, len(pd.MultiIndex.from_product(list(grid.values()))))
    search = RandomizedSearchCV(model, grid, n_iter=draws, cv=folds, refit=False, random_state=seed).fit(X, y)
    return {name.removeprefix(prefix): value for name, value in search.best_params_.items()}
