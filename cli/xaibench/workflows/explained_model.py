"""The model to explain, trained or loaded, and the table in the form that it takes."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from xaibench.config.components import ModelSpec
from xaibench.data.dataset import Dataset
from xaibench.errors import BadInput, unknown
from xaibench.registry.models import MODELS
from xaibench.registry.training import train_model
from xaibench.workflows.alignment import align_levels, dtype_variants, model_columns
from xaibench.workflows.model_files import load_model

_TUNING_ROWS = 2000
_SCORED_ROWS = 5000
_TEST_SHARE = 0.2


@dataclass(frozen=True)
class ExplainedModel:
    model: Any
    X: pd.DataFrame
    categorical: list[str]
    classes: list[Any] | None
    """None for regression."""
    quality: str
    """A sentence on how good the model is."""


def prepare_model(name: str, dataset: Dataset, rows: list[int], seed: int, trust: bool) -> ExplainedModel:
    name = "random_forest" if name == "rf" else name
    if name in MODELS:
        return _trained(name, dataset, rows, seed)
    if not Path(name).is_file():
        raise (
            BadInput(f"There is no model file {name!r}.")
            if Path(name).suffix
            else unknown("model", name, ["rf", *MODELS])
        )
    return _loaded(Path(name), dataset, trust)


def _trained(name: str, dataset: Dataset, rows: list[int], seed: int) -> ExplainedModel:
    """The explained rows are held out too, unless they are most of the table."""
    X, y = dataset.labelled()
    held = X.sample(frac=_TEST_SHARE, random_state=seed).index
    if len(rows) <= len(X) // 2:
        held = held.union(X.index.intersection(rows))
    if not len(held) or len(X) - len(held) < 2:
        raise BadInput(f"{len(X)} rows with a target are too few to train and test a model.")
    train = dataset.labelled(held)
    model, _ = train_model(ModelSpec(name=name, tuning_rows=_TUNING_ROWS), None, *train, dataset.task, seed)
    classes = model.classes_.tolist() if dataset.task == "classification" else None
    figures = _figures(model, X.loc[held], y.loc[held], classes)
    quality = f"Trained a {name} model on {len(train[0]):,} rows. On {len(held):,} held-out rows: {figures}."
    return ExplainedModel(model, dataset.X, dataset.categorical, classes, quality)


def _loaded(path: Path, dataset: Dataset, trust: bool) -> ExplainedModel:
    model = load_model(path, trust)
    # A model that was fitted on an array has no names to check; the column count is checked instead.
    warnings.filterwarnings("ignore", "X has feature names")
    X, remarks = align_levels(model, model_columns(model, dataset))
    categorical = [name for name in dataset.categorical if name in X]
    X = _accepted(model, dtype_variants(X, categorical))
    y = dataset.y.dropna().iloc[:_SCORED_ROWS]
    classes = np.asarray(model.classes_).tolist() if hasattr(model, "classes_") else None
    if classes is None and dataset.task == "classification" and not hasattr(model, "score"):
        classes = y.unique().tolist()
    if classes is not None and not set(y) <= set(classes):
        listed = ", ".join(map(repr, classes[:12]))
        quality = (
            f"Its classes ({listed}) are not those of {y.name!r}, so it is not scored. --to and the answers "
            "use the model's classes."
        )
    elif not len(y) or (classes is None and y.dtype.kind not in "iuf"):
        quality = f"It predicts numbers and {y.name!r} holds none, so it is not scored."
    else:
        figures = _figures(model, X.loc[y.index], y, classes)
        quality = f"On {len(y):,} rows of the table, which it may have been trained on: {figures}."
    return ExplainedModel(model, X, categorical, classes, " ".join([f"Loaded {path}.", quality, *remarks]))


def _accepted(model: Any, tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    errors = []
    for X in tables:
        try:
            _predict(model, X.iloc[:5])
            return X
        except BadInput as error:
            errors.append(error)
    raise errors[0]


def _predict(model: Any, X: pd.DataFrame) -> Any:
    try:
        predicted = np.asarray(getattr(model, "predict", model)(X))
    except Exception as error:
        cause = str(error).partition("Stack trace:")[0].strip()  # XGBoost appends its native one
        raise BadInput(f"The model's predict raised {type(error).__name__}: {cause}") from None
    if pd.isna(predicted).any():
        raise BadInput("The model's predict returned NaN for rows of the table.")
    return predicted


def _figures(model: Any, X: pd.DataFrame, y: pd.Series, classes: list[Any] | None) -> str:
    predicted = _predict(model, X)
    if classes is None:
        error = metrics.mean_absolute_error(y, predicted)
        return f"R² {metrics.r2_score(y, predicted):.2f}, mean absolute error {error:.4g}"
    predicted = (
        predicted.argmax(axis=1) if predicted.ndim == 2 and predicted.shape[1] > 1 else predicted.ravel()
    )
    commonest = y.value_counts(normalize=True).iloc[0]
    return f"accuracy {(y == predicted).mean():.1%} (always guessing the commonest class: {commonest:.1%})"
