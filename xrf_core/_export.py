"""A weighted forest as an ordinary one, whose trees all count the same."""

import copy
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from xrf_core._common import Array

_GRAIN = 2.0**-40
"""Scales are multiples of this, so that they sum without rounding and no probability ends below 0."""


def to_ordinary(forest: Any, ordinary: Any) -> Any:
    """Fill an unfitted scikit-learn forest with copies of the trees, their weights moved into their leaves.

    SHAP rescales a classifier's leaves to sum to 1, which would undo a weight. So every class but
    the first is scaled, and the first takes the rest of 1. The mean over trees is then the weighted mean.
    """
    trees = [copy.deepcopy(tree) for tree in forest.estimators_]
    for tree, scale in zip(trees, _scales(forest.tree_weights_), strict=True):
        if scale == 1:
            continue
        values = tree.tree_.value[:, 0]
        values *= scale
        if is_classifier(forest):
            values[:, 0] += 1 - scale
    ordinary.set_params(n_estimators=len(trees))
    ordinary.estimators_, ordinary.estimator_, ordinary.n_outputs_ = trees, ordinary.estimator, 1
    for name in ("n_features_in_", "feature_names_in_", "classes_"):
        if hasattr(forest, name):
            setattr(ordinary, name, copy.copy(getattr(forest, name)))
    if is_classifier(forest):
        ordinary.n_classes_ = len(forest.classes_)
    return ordinary


def _scales(weights: Array) -> Array:
    """The weights, with a mean of exactly 1."""
    running = np.cumsum(weights)
    return np.asarray(np.diff(np.round(running / running[-1] * len(weights) / _GRAIN), prepend=0) * _GRAIN)
