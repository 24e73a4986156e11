"""The model to explain, trained or loaded, and the table in the form that it takes."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from xaibench.config.schema import MODELS, ModelSpec
from xaibench.data.dataset import Dataset
from xaibench.errors import BadInput, unknown
from xaibench.models import train_model
from xaibench.own_table.model_files import load_model

_TUNING_ROWS = 2000
_SCORED_ROWS = 5000
_TEST_SHARE = 0.2


@dataclass(frozen=True)
class Subject:
    model: Any
    X: pd.DataFrame
    categorical: list[str]
    classes: list[Any] | None
    """None for regression."""
    quality: str
    """A sentence on how good the model is."""


def prepare_subject(name: str, dataset: Dataset, rows: list[int], seed: int, trust: bool) -> Subject:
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


def _trained(name: str, dataset: Dataset, rows: list[int], seed: int) -> Subject:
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
    return Subject(model, dataset.X, dataset.categorical, classes, quality)


def _loaded(path: Path, dataset: Dataset, trust: bool) -> Subject:
    model = load_model(path, trust)
    # A model that was fitted on an array has no names to check; the column count is checked instead.
    warnings.filterwarnings("ignore", "X has feature names")
    X = _columns_for(model, dataset)
    categorical = [name for name in dataset.categorical if name in X]
    try:
        _predict(model, X.iloc[:5])
    except BadInput as first:
        # XGBoost and LightGBM take text only as the category dtype.
        X = X.astype({name: "category" for name in categorical if X[name].dtype.kind not in "iufb"})
        try:
            _predict(model, X.iloc[:5])
        except BadInput:
            raise first from None
    y = dataset.y.dropna().iloc[:_SCORED_ROWS]
    classes = np.asarray(model.classes_).tolist() if hasattr(model, "classes_") else None
    if classes is None and dataset.task == "classification" and not hasattr(model, "score"):
        classes = y.unique().tolist()
    if (
        (classes is not None and not y.isin(classes).any())
        or (classes is None and y.dtype.kind not in "iuf")
        or not len(y)
    ):
        quality = (
            f"Loaded {path}. It does not predict the values of {dataset.y.name!r} as written, so it is not "
            "scored."
        )
    else:
        figures = _figures(model, X.loc[y.index], y, classes)
        quality = (
            f"Loaded {path}. On {len(y):,} rows of the table, which it may have been trained on: {figures}."
        )
    return Subject(model, X, categorical, classes, quality)


def _columns_for(model: Any, dataset: Dataset) -> pd.DataFrame:
    X = dataset.X
    # LightGBM writes spaces in names as underscores, and names an array's columns Column_0 and so on.
    known = {name.replace(" ", "_"): name for name in X} | {name: name for name in X}
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    if not names or names[0] == "Column_0":
        if (expected := getattr(model, "n_features_in_", X.shape[1])) != X.shape[1]:
            raise BadInput(
                f"The model takes {expected} columns; the table gives {X.shape[1]}. Use --type COLUMN=ignore."
            )
        return X
    for name in names:
        if name not in known and name in dataset.kinds:
            raise BadInput(f"The model needs {name!r}, which was left out. Set its type with --type.")
        if name not in known:
            raise BadInput(f"The table lacks a column of the model. {unknown('column', name, X.columns)}")
    return X[[known[name] for name in names]]


def _predict(model: Any, X: pd.DataFrame) -> Any:
    try:
        predicted = np.asarray(getattr(model, "predict", model)(X))
    except Exception as error:
        raise BadInput(f"The model's predict raised {type(error).__name__}: {error}") from None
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
