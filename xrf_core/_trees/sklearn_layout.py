"""Our trees as scikit-learn's, which has no public way to build one.

Its private layout differs between versions, so nothing of it is written down here. The installed version
fits a stump, and we copy that stump with our nodes in place of its own.
"""

import copy
from functools import cache, lru_cache
from typing import Any

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from xrf_core._common import Array, ForestInputError

LEAF = -1
"""Both children of a leaf."""
UNDEFINED = -2
"""The feature and the threshold of a leaf."""
NODE = np.dtype(
    [
        ("left_child", np.intp),
        ("right_child", np.intp),
        ("feature", np.intp),
        ("threshold", float),
        ("impurity", float),
        ("n_node_samples", np.intp),
        ("weighted_n_node_samples", float),
        ("missing_go_to_left", np.uint8),
    ],
    align=True,
)
_ROWS_A_CLASS = 3
"""With fewer, scikit-learn warns that the classes look like a regression target."""


def make_tree(nodes: Array, values: Array, depth: int, n_features: int) -> Any:
    """An estimator's `tree_`, from an array with the fields of `NODE` and its values, as nodes × outputs."""
    _check_layout()
    return _filled_tree(nodes, values, depth, n_features)


def make_estimator(tree: Any, classifies: bool, max_features: int, parameters: dict[str, Any]) -> Any:
    """A decision tree that holds this `tree_`, as if it had been fitted with these parameters."""
    estimator = copy.copy(_stump(tree.n_features, tree.max_n_classes if classifies else 0))
    vars(estimator).update({"max_depth": None, "random_state": None} | parameters)
    estimator.tree_ = tree
    estimator.max_features_ = max_features
    return estimator


def nodes_of(tree: Any) -> Array:
    """The array of nodes in a `tree_`."""
    return np.asarray(tree.__getstate__()["nodes"])


@lru_cache(maxsize=32)
def _stump(n_features: int, n_classes: int) -> Any:
    """A tree with one split, fitted by scikit-learn. Without classes it is a regressor."""
    y = np.repeat(np.arange(n_classes or 2), _ROWS_A_CLASS)
    X = np.zeros((len(y), n_features))
    X[:, 0] = y
    kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    return kind(max_depth=1, random_state=0).fit(X, y)


def _filled_tree(nodes: Array, values: Array, depth: int, n_features: int) -> Any:
    n_outputs = values.shape[1]
    kind, arguments, state = _stump(n_features, n_outputs if n_outputs > 1 else 0).tree_.__reduce__()
    split_and_leaf = nodes_of(_stump(1, 0).tree_)[:2]
    if nodes.dtype != split_and_leaf.dtype:
        # A field that we do not have keeps the value that the stump gave it, in a split or in a leaf.
        ours = nodes
        nodes = split_and_leaf[(ours["left_child"] == LEAF).astype(np.intp)]
        for field in NODE.names or ():
            nodes[field] = ours[field]
    state["nodes"] = nodes
    state["values"] = np.ascontiguousarray(values[:, None])
    state["max_depth"] = depth
    state["node_count"] = len(nodes)
    tree = kind(*arguments)
    tree.__setstate__(state)
    return tree


@cache
def _check_layout() -> None:
    """Refuse a version of scikit-learn in which a tree that is built in this way gives wrong answers."""
    nodes = np.zeros(3, NODE)
    nodes["left_child"] = 1, LEAF, LEAF
    nodes["right_child"] = 2, LEAF, LEAF
    nodes["feature"] = 1, UNDEFINED, UNDEFINED
    nodes["threshold"] = 7, UNDEFINED, UNDEFINED
    nodes["missing_go_to_left"] = 1, 0, 0
    values = np.array([[0.0], [10.0], [20.0]])
    rows = np.array([[9, 7], [0, 8], [9, np.nan]], np.float32)
    try:
        outputs = _filled_tree(nodes, values, 1, 2).predict(rows).ravel().tolist()
    except (AttributeError, KeyError, TypeError, ValueError):
        outputs = []
    if outputs != [10, 20, 10]:
        raise ForestInputError(
            f"scikit-learn {sklearn.__version__} stores its trees in a way that this version of xrf_core "
            "does not know. Upgrade xaibench, install an earlier scikit-learn, or use solver='genetic'."
        )
