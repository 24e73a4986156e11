"""Opens a saved forest under another version of scikit-learn than the one that saved it."""

import os
import sys
import warnings
import zipfile
from typing import Any
from unittest import mock

import joblib
from sklearn.base import is_classifier
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.tree import DecisionTreeRegressor

from xrf_core._common import ForestInputError
from xrf_core._estimators import XRFClassifier, XRFRegressor
from xrf_core._trees.sklearn_layout import make_estimator, make_tree

_TREE_MODULE = "sklearn.tree._tree"
"""Saved files name scikit-learn's tree as `Tree` in this module."""
_TRUSTED_TYPES = {
    "numpy.dtype",
    f"{_TREE_MODULE}.Tree",
    *(f"{kind.__module__}.{kind.__name__}" for kind in (XRFClassifier, XRFRegressor)),
}


class _SavedTree:
    """Takes a tree's arrays from the file, in whatever layout they have."""

    def __init__(self, n_features: int, *other_arguments: Any) -> None:
        self._n_features = n_features

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._state = state

    def rebuilt(self) -> Any:
        state = self._state
        return make_tree(state["nodes"], state["values"][:, 0], state["max_depth"], self._n_features)


def load_forest(path: str | os.PathLike[str]) -> Any:
    """Load a forest that joblib or skops saved by itself, even under another version of scikit-learn.

    scikit-learn 1.10 changed how trees are stored, so joblib and skops by themselves cannot load a forest
    across that change. A joblib file runs code, so load only what you trust. No other thread may load or
    save trees meanwhile.
    """
    load = _skops_loader(path) if zipfile.is_zipfile(path) else joblib.load
    with mock.patch.object(sys.modules[_TREE_MODULE], "Tree", _SavedTree), warnings.catch_warnings():
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        forest = load(path)
    if not isinstance(forest, XRFClassifier | XRFRegressor):
        raise ForestInputError(f"{path} holds a {type(forest).__name__}, and no XRF.")
    if hasattr(forest, "estimators_"):
        forest.estimators_ = [_rebuilt(saved) for saved in forest.estimators_]
    return forest


def _skops_loader(path: str | os.PathLike[str]) -> Any:
    import skops.io

    if foreign := set(skops.io.get_untrusted_types(file=path)) - _TRUSTED_TYPES:
        raise ForestInputError(f"{path} holds {', '.join(sorted(foreign))}, which no XRF does.")
    return lambda file: skops.io.load(file, trusted=list(_TRUSTED_TYPES))


def _rebuilt(saved: Any) -> Any:
    known = DecisionTreeRegressor().get_params()
    parameters = {name: value for name, value in vars(saved).items() if name in known}
    return make_estimator(saved.tree_.rebuilt(), is_classifier(saved), saved.max_features_, parameters)
