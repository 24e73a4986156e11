"""Copies of a model as it might be after its next training."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator

from baycon_core._common import Array, InputError, InputWarning, check_count, unknown
from baycon_core._features.tables import as_table, to_pandas
from baycon_core._models.adapters import adapt_model
from baycon_core._models.adapters.alignment import holds_text
from baycon_core._models.adapters.base import ModelAdapter
from baycon_core._models.adapters.estimator import EstimatorAdapter
from baycon_core._models.adapters.stated import StatedAdapter

MAX_RETRAINED = 1000
_MOST_LEVELS_KEPT = 200


def retrained(
    model: Any, X_train: Any, y_train: Any, n: int = 19, random_state: int | np.random.Generator | None = None
) -> list[Any]:
    """Refit clones of a model on bootstrap samples, each with its own seed, for `must_hold`.

    If a future model is like these, it is the one among n + 1 that is hardest on a given row with a chance
    of 1 / (n + 1). So 19 models aim at 95%. A sample that lacks a class or a level gets one row of it.

    Parameters
    ----------
    model
        A fitted estimator that scikit-learn's `clone` takes.
    X_train, y_train
        What it was trained on.
    n
        The number of models, up to 1,000.
    random_state
        Seeds the samples and the models.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)
        adapter = inner = adapt_model(model, X_train)
    while isinstance(inner, StatedAdapter):
        inner = inner.inner
    if not (hasattr(inner.model, "fit") and hasattr(inner.model, "get_params")):
        raise InputError(
            f"A {type(inner.model).__name__} does not keep how it was trained, so it cannot be retrained. "
            "Train further models yourself, and give them as must_hold."
        )
    parts = [inner.model, *inner.model.get_params().values()]
    if any(isinstance(part, FrozenEstimator) and hasattr(part, "predict") for part in parts):
        raise InputError(
            "The model holds a FrozenEstimator, which stays as it is when it is fitted again, so it cannot "
            "be retrained. Train further models yourself, and give them as must_hold."
        )
    table = as_table(X_train)
    y = _targets(y_train, adapter, inner)
    if len(y) != len(table):
        raise InputError(f"Got {len(y)} targets for {len(table)} rows.")
    groups = [pd.factorize(column)[0] for _, column in table.items() if holds_text(column)]
    groups = [codes for codes in groups if codes.max() < _MOST_LEVELS_KEPT]
    groups += [] if inner.classes is None else [pd.factorize(y)[0]]
    models = []
    for rng in np.random.default_rng(random_state).spawn(check_count("n", n, most=MAX_RETRAINED)):
        rows = _bootstrap(len(y), groups, rng)
        sample = (
            table.iloc[rows] if isinstance(to_pandas(X_train), pd.DataFrame) else np.asarray(X_train)[rows]
        )
        fitted = _fitted(inner.model, _as_trained(inner, sample), y[rows], int(rng.integers(2**31)))
        models.append(_stated_again(adapter, fitted))
    return models


def _stated_again(adapter: ModelAdapter, fitted: Any) -> Any:
    """The new model, with all that the user has stated about the old one."""
    if not isinstance(adapter, StatedAdapter):
        return fitted
    return replace(adapter.stated, model=_stated_again(adapter.inner, fitted))


def _targets(y_train: Any, adapter: ModelAdapter, inner: ModelAdapter) -> Array:
    y = np.asarray(y_train).ravel()
    if adapter.classes is None or inner.classes is None:
        return y
    positions = pd.Index(adapter.classes, dtype=object).get_indexer(y.astype(object))
    if (positions < 0).any():
        raise unknown("class among the targets to retrain on:", y[positions < 0][0], adapter.classes)
    return np.asarray(inner.classes[positions])


def _bootstrap(n_rows: int, groups: list[Array], rng: np.random.Generator) -> Array:
    rows = rng.integers(n_rows, size=n_rows)
    for codes in groups:
        distinct, first = np.unique(codes, return_index=True)
        rows = np.append(rows, first[~np.isin(distinct, codes[rows])])
    return rows


def _as_trained(adapter: ModelAdapter, rows: Any) -> Any:
    if isinstance(adapter, EstimatorAdapter):
        return adapter.prepared(rows)
    if not isinstance(rows, pd.DataFrame):
        return rows
    return adapter.alignment.table(rows).astype(dict.fromkeys(adapter.alignment.levels, "category"))


def _fitted(model: Any, X: Any, y: Array, seed: int) -> Any:
    try:
        if type(model).__module__.startswith("catboost"):  # its lists do not survive `clone`
            settings = {name: value for name, value in model.get_params().items() if name != "random_state"}
            twin = type(model)(
                **settings | {"random_seed": seed, "cat_features": model.get_cat_feature_indices()}
            )
        else:
            twin = clone(model)
            twin.set_params(**{name: seed for name in twin.get_params() if name.endswith("random_state")})
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            twin.fit(X, y)
    except Exception as error:
        raise InputError(f"Retraining the model raised {type(error).__name__}: {error}") from error
    return twin
