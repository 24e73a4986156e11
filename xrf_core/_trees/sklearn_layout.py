"""The private parts of scikit-learn that this library uses. After an upgrade, check these first."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree._tree import NODE_DTYPE as NODE
from sklearn.tree._tree import TREE_LEAF as LEAF
from sklearn.tree._tree import TREE_UNDEFINED as UNDEFINED
from sklearn.tree._tree import Tree
from sklearn.utils._param_validation import Interval, InvalidParameterError, StrOptions
from sklearn.utils.validation import _check_sample_weight as check_sample_weight

from xrf_core._common import Array, ForestInputError

__all__ = [
    "LEAF",
    "NODE",
    "UNDEFINED",
    "Interval",
    "StrOptions",
    "check_sample_weight",
    "forest_constraints",
    "make_tree",
    "nodes_of",
    "validate_parameters",
]


class _InvalidForestParameter(ForestInputError, InvalidParameterError):  # type: ignore[misc]
    """Bad input to this library, and the error that scikit-learn's tools expect of an estimator."""


def forest_constraints(names: Iterable[str]) -> dict[str, Any]:
    """What scikit-learn's own forest accepts for these parameters."""
    return {name: RandomForestRegressor._parameter_constraints[name] for name in names}


def validate_parameters(estimator: Any) -> None:
    """Check an estimator's parameters against its `_parameter_constraints`."""
    try:
        estimator._validate_params()
    except InvalidParameterError as error:
        raise _InvalidForestParameter(str(error)) from None


def make_tree(nodes: Array, values: Array, depth: int, n_features: int) -> Any:
    """An estimator's `tree_`, from an array of `NODE` and its nodes × outputs."""
    tree = Tree(n_features, np.array([values.shape[1]], np.intp), 1)
    state = {"nodes": nodes, "values": np.ascontiguousarray(values[:, None])}
    tree.__setstate__(state | {"max_depth": depth, "node_count": len(nodes)})
    return tree


def nodes_of(tree: Any) -> Array:
    """The array of `NODE` in a `tree_`."""
    return np.asarray(tree.__getstate__()["nodes"])
