"""Preference vectors, and the similarities (XS) between them and feature importances."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from xrf_core._common import Array, ForestInputError

SIMILARITIES = ("cosine", "unit_cosine", "cross_entropy")
_TINY, _NUDGE = 1e-12, 1e-6


def read_preferences(
    preferences: Any, names: Sequence[Any] | None, n_features: int, parameter: str = "preferences"
) -> Array:
    """One number a feature, from a list or from a mapping of column names or positions."""
    if preferences is None:
        return np.zeros(n_features)
    if isinstance(preferences, Mapping | pd.Series):
        values: Any = [0] * n_features
        for key, weight in preferences.items():
            values[_position(key, list(names or ()), n_features, parameter)] = weight
    else:
        values = preferences
    try:
        vector = np.array(values, float)
    except (TypeError, ValueError):
        raise ForestInputError(f"{parameter} must be numbers; got {preferences!r}.") from None
    if vector.shape != (n_features,):
        raise ForestInputError(
            f"{parameter} needs one number for each of {n_features} features; got {vector.size}."
        )
    if not np.isfinite(vector).all():
        raise ForestInputError(f"{parameter} must be finite; got {preferences!r}.")
    return vector


def read_directions(given: Any, names: Sequence[Any] | None, n_features: int, n_classes: int) -> Array | None:
    """`monotonic_cst` as -1, 0 or 1 for each feature; None if it constrains nothing."""
    directions = read_preferences(given, names, n_features, "monotonic_cst")
    if not np.isin(directions, (-1, 0, 1)).all():
        raise ForestInputError(f"monotonic_cst takes -1, 0 or 1 for each feature; got {given!r}.")
    if directions.any() and n_classes > 2:
        raise ForestInputError(f"monotonic_cst needs a numeric target or two classes; there are {n_classes}.")
    # Not int8: for a classifier, scikit-learn would negate such an array in place, once a tree.
    return directions.astype(int) if directions.any() else None


def read_barred(given: Any, names: Sequence[Any] | None, preferences: Array) -> Array:
    """`never` as one boolean a feature."""
    keys = [] if given is None else [given] if np.isscalar(given) else list(given)
    barred = read_preferences(dict.fromkeys(keys, 1), names, len(preferences), "never") > 0
    if barred.all():
        raise ForestInputError("never bars every column, so nothing is left to split on.")
    is_preferred = (preferences > 0) & (preferences > preferences.min())
    if (barred & is_preferred).any():
        i = int((barred & is_preferred).argmax())
        raise ForestInputError(f"Column {i if names is None else names[i]!r} is both preferred and in never.")
    return np.asarray(barred)


def _position(key: Any, names: list[Any], n_features: int, parameter: str) -> int:
    if key in names:
        return names.index(key)
    if isinstance(key, int | np.integer) and 0 <= key < n_features:
        return int(key)
    hint = f"The data has no column names; use positions from 0 to {n_features - 1}."
    if names:
        nearest = difflib.get_close_matches(str(key), map(str, names), n=1, cutoff=0)
        hint = f"Did you mean {nearest[0]!r}?"
    raise ForestInputError(f"{parameter} names the unknown column {key!r}. {hint}")


def inverted_preferences(importances: Any) -> Array:
    """The paper's challenge: -1 for a forest's k most important features, and 1 for the k least.

    k is 1 for up to five features, else 2.

    >>> inverted_preferences([0.15, 0.3, 0.2, 0.35]).tolist()
    [1.0, 0.0, 0.0, -1.0]
    """
    order = np.argsort(importances, kind="stable")
    k = 1 if len(order) <= 5 else 2
    preferences = np.zeros(len(order))
    preferences[order[:k]], preferences[order[-k:]] = 1, -1
    return preferences


def as_distribution(preferences: Any) -> Array:
    """Signed preferences as the distribution that `cross_entropy` needs: shifted to start at 0, then scaled.

    >>> as_distribution([-1, 0, 0, 1]).tolist()
    [0.0, 0.25, 0.25, 0.5]
    """
    shifted = np.asarray(preferences, float) - min(np.min(preferences), 0)
    return np.asarray(shifted / shifted.sum()) if shifted.any() else np.full(len(shifted), 1 / len(shifted))


def check_similarity(similarity: Any, preferences: Array) -> None:
    if not callable(similarity) and similarity not in SIMILARITIES:
        raise ForestInputError(f"similarity must be one of {SIMILARITIES}; got {similarity!r}.")
    distribution = (preferences >= 0).all() and np.isclose(preferences.sum(), 1)
    if similarity == "cross_entropy" and preferences.any() and not distribution:
        raise ForestInputError(
            "similarity='cross_entropy' needs preferences that are at least 0 and sum to 1; "
            "xrf_core.as_distribution converts signed ones."
        )


def explainability_score(preferences: Any, importances: Any, similarity: Any = "cosine") -> Any:
    """XS of one importance vector, or of each row of a matrix of them. Higher means more alike.

    `similarity` is `"cosine"`, `"unit_cosine"`, `"cross_entropy"`, or a function of the preferences and of
    importances that sum to 1.

    >>> round(explainability_score([1, -1], [0.8, 0.2]), 3)
    0.514
    """
    preferences = np.asarray(preferences, float)
    importances = np.asarray(importances, float)
    check_similarity(similarity, preferences)
    shares = importances / (importances.sum(axis=-1, keepdims=True) + _TINY)
    if callable(similarity):
        score = np.apply_along_axis(lambda one: float(similarity(preferences, one)), -1, shares)
        if not np.isfinite(score).all():
            raise ForestInputError("The similarity must give a finite number for any importances, even 0.")
    elif similarity == "cross_entropy":
        score = 1 / (1 - np.log2(np.maximum(shares, _TINY)) @ preferences)
    else:
        lengths = np.linalg.norm(preferences) * np.linalg.norm(importances, axis=-1)
        cosine = importances @ preferences / np.where(lengths > 0, lengths, 1)
        score = cosine if similarity == "cosine" else (1 + cosine) / 2
    return float(score) if importances.ndim == 1 else score


def explainability_gradient(preferences: Array, importances: Array, similarity: Any) -> Array:
    """The derivative of XS by each importance."""
    if callable(similarity):
        nudged = np.vstack([importances, importances + _NUDGE * np.eye(len(importances))])
        before, *after = explainability_score(preferences, nudged, similarity)
        return np.asarray((np.array(after) - before) / _NUDGE)
    if similarity == "cross_entropy":
        total = importances.sum() + _TINY
        score = explainability_score(preferences, importances, similarity)
        return np.asarray(
            score**2 * (preferences / np.maximum(importances, 1e-6 * total) - 1 / total) / np.log(2)
        )
    length = np.linalg.norm(importances) + _TINY
    direction = preferences / np.linalg.norm(preferences)
    gradient = (direction - importances * (importances @ direction) / length**2) / length
    return np.asarray(gradient if similarity == "cosine" else gradient / 2)
