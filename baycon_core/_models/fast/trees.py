"""Forests, by walking their compiled trees directly."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn import ensemble, tree

from baycon_core._common import Array

_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
_TREES = (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor)


class Forest:
    """Adds the trees up in scikit-learn's order, so that tied votes stay tied."""

    def __init__(self, estimators: list[Any], classifies: bool) -> None:
        self._trees = [estimator.tree_ for estimator in estimators]
        self._classifies = classifies

    def __call__(self, rows: Array) -> Array:
        rows = np.ascontiguousarray(rows, np.float32)
        total = self._trees[0].predict(rows)
        for one in self._trees[1:]:
            total += one.predict(rows)
        total /= len(self._trees)
        return np.asarray(total if self._classifies else total[:, 0])


def compile_forest(model: Any) -> Forest | None:
    if type(model) not in _FORESTS + _TREES or model.n_outputs_ != 1:
        return None
    if getattr(model, "is_categorical_", None) is not None:  # it numbers its levels before the trees see them
        return None
    return Forest(model.estimators_ if type(model) in _FORESTS else [model], hasattr(model, "classes_"))
