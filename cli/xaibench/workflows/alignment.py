"""The user's table in the form that a saved model was trained on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from xaibench.data.dataset import Dataset
from xaibench.errors import BadInput, unknown
from xaibench.io.tables.numbers import MISSING_NUMBER


def model_columns(model: Any, dataset: Dataset) -> pd.DataFrame:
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


def align_levels(model: Any, X: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Levels as the model's encoders know them, and a warning for each column with others.

    The reader strips spaces and keeps "None" as a level, which the user's own code may not have done. An
    encoder that ignores unknown levels would then answer wrongly without a word.
    """
    X, warnings = X.copy(deep=False), []
    for name, known in _encoded_columns(model):
        if name not in X or X[name].dtype.kind in "iuf":
            continue
        spelled = {str(level).strip(): level for level in known if pd.notna(level)}
        gaps = MISSING_NUMBER if pd.isna(known).any() else frozenset()
        levels = {
            level: spelled.get(str(level), np.nan if str(level).lower() in gaps else level)
            for level in X[name].dropna().unique().tolist()
        }
        X[name] = X[name].map(levels)
        if unseen := [level for level in levels.values() if pd.notna(level) and level not in list(known)]:
            warnings.append(
                f"The model has not seen {len(unseen)} of the levels of {name!r}, such as {unseen[0]!r}."
            )
    return X, warnings


def dtype_variants(X: pd.DataFrame, categorical: list[str]) -> Iterator[pd.DataFrame]:
    """XGBoost and LightGBM take text, and perhaps numbered levels, only as the category dtype."""
    yield X
    yield X.astype({name: "category" for name in categorical if X[name].dtype.kind not in "iufb"})
    yield X.astype(dict.fromkeys(categorical, "category"))


def _encoded_columns(step: Any) -> Iterator[tuple[str, Any]]:
    if hasattr(step, "categories_") and hasattr(step, "feature_names_in_"):
        yield from zip(step.feature_names_in_, step.categories_, strict=True)
    for inner in (getattr(step, name, None) for name in ("best_estimator_", "regressor_")):
        if inner is not None:
            yield from _encoded_columns(inner)
    # Only a pipeline's first step sees the table's own values.
    for _, inner, *_ in [*getattr(step, "steps", ())[:1], *getattr(step, "transformers_", ())]:
        yield from _encoded_columns(inner)
