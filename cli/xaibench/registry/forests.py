"""Preference forests, built-in or imported: how each is made, and how all are measured."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any, get_args

import numpy as np
import pandas as pd
from sklearn import metrics

from xaibench.config.xrf import BuiltInSolver
from xaibench.data.split import Split
from xaibench.errors import BadInput
from xrf_core import (
    XRFClassifier,
    XRFRegressor,
    as_distribution,
    explainability_score,
    forest_importances,
    inverted_preferences,
    reliance,
)

SOLVERS = get_args(BuiltInSolver)


def make_forest(split: Split, **params: Any) -> Any:
    """An unfitted XRF for the split's task. Without preferences it is an ordinary forest."""
    if not split.classifies:
        params.pop("performance", None)
    return (XRFClassifier if split.classifies else XRFRegressor)(**{"random_state": split.seed, **params})


def takes_alpha(kind: Callable[..., Any]) -> bool:
    """Whether an imported estimator is steered. Elsewhere `alpha` means other things, as in `Ridge`."""
    return {"alpha", "preferences"} <= inspect.signature(kind).parameters.keys()


def make_imported(kind: Callable[..., Any], params: dict[str, Any], **offered: Any) -> Any:
    """A user's estimator, with its `params` and those of the offered settings that it names."""
    named = inspect.signature(kind).parameters
    try:
        estimator = kind(
            **{name: value for name, value in offered.items() if name in named and value is not None} | params
        )
    except TypeError as error:
        raise BadInput(f"{kind.__name__} does not take these parameters: {error}") from None
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise BadInput(f"{kind.__name__} is no estimator: it needs fit and predict.")
    return estimator


def with_numbered_levels(split: Split) -> Split:
    """Text columns as an XRF reads them: one column each, of positions in their declared or sorted order."""

    def numbered(X: pd.DataFrame) -> pd.DataFrame:
        X = X.copy(deep=False)
        for name, column in split.X_train.select_dtypes(exclude=["number", "bool"]).items():
            is_ordered = getattr(column.dtype, "ordered", False)
            levels = column.cat.categories if is_ordered else sorted(column.dropna().unique(), key=str)
            codes = pd.Index(levels, dtype=object).get_indexer(X[name].astype(object))
            X[name] = np.where(codes < 0, np.nan, codes)
        return X

    return dataclasses.replace(split, X_train=numbered(split.X_train), X_test=numbered(split.X_test))


def signed_preferences(split: Split, given: str | dict[str, float], size: dict[str, Any]) -> Any:
    """One signed number a feature. The inverted scheme is fixed by the split's seed, not a repeat's."""
    if isinstance(given, dict):
        return np.array([given.get(name, 0.0) for name in split.X_train])
    key = f"inverted preferences of {size}"
    if key not in split.remembered:
        plain = make_forest(split, **size).fit(split.X_train, split.y_train)
        split.remembered[key] = inverted_preferences(plain.feature_importances_)
    return split.remembered[key]


def for_similarity(preferences: Any, similarity: str) -> Any:
    return as_distribution(preferences) if similarity == "cross_entropy" else preferences


def measure(forest: Any, split: Split, used: Any, signed: Any, variant: dict[str, Any]) -> dict[str, Any]:
    """Performance, XS and reliance of a forest that was fitted on the `used` columns."""
    X, y, similarity = split.X_test.loc[:, used], split.y_test, variant["similarity"]
    predicted = forest.predict(X)
    if split.classifies:
        result = {
            "accuracy": metrics.accuracy_score(y, predicted),
            "f1": metrics.f1_score(y, predicted, average="macro"),
        } | (
            roc_auc(forest, X, y)
            if "roc_auc" in (variant["performance"], getattr(forest, "performance", None))
            else {}
        )
    else:
        result = {"r2": metrics.r2_score(y, predicted)}
    vectors = np.zeros((3, len(signed)))
    vectors[:, used] = [
        *(_importances(forest, X.shape[1], scaled) for scaled in (True, False)),
        reliance(forest, X),
    ]
    wanted = for_similarity(signed, similarity)
    names = ("importance", "importance_unscaled", "shuffle_effect")
    return {
        **{name: float(value) for name, value in result.items()},
        "xs": explainability_score(wanted, vectors[0], similarity),
        "xs_unscaled": explainability_score(wanted, vectors[1], similarity),
        "reliance": explainability_score(signed, vectors[2]),
        **dict(zip(names, vectors.round(8).tolist(), strict=True)),
    }


def roc_auc(forest: Any, X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    """The mean over the classes in `y`, each against the rest."""
    if y.nunique() < 2 or not hasattr(forest, "predict_proba"):
        return {}
    by_class = zip(forest.classes_, forest.predict_proba(X).T, strict=True)
    areas = [metrics.roc_auc_score(y == label, scores) for label, scores in by_class if (y == label).any()]
    return {"roc_auc": float(np.mean(areas))}


def _importances(forest: Any, n_features: int, scaled: bool) -> Any:
    """The importances that the estimator states. If they are its trees', the trees give both kinds."""
    stated = np.asarray(getattr(forest, "feature_importances_", np.full(n_features, np.nan)), float)
    stated = stated / (stated.sum() or 1)
    trees = getattr(forest, "estimators_", None)
    if not isinstance(trees, list) or not all(
        hasattr(tree, "tree_") and tree.tree_.n_features == n_features for tree in trees
    ):
        return stated
    by_kind = {kind: forest_importances(forest, scaled=kind) for kind in (True, False)}
    speaks_for_its_trees = np.isnan(stated).all() or any(np.allclose(stated, one) for one in by_kind.values())
    return by_kind[scaled] if speaks_for_its_trees else stated
