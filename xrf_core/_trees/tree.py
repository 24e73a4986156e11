"""A grown tree: small while it waits in the pool, and a scikit-learn estimator once it is kept."""

from __future__ import annotations

import heapq
from typing import Any

import numpy as np
from scipy import sparse

from xrf_core._common import Array
from xrf_core._trees.sklearn_layout import LEAF, UNDEFINED, make_estimator, make_tree, nodes_of


class GrownTree:
    def __init__(self, nodes: Array, values: Any, depth: int, n_features: int) -> None:
        """`values` is nodes × outputs, and may be sparse."""
        self._shape, self._values = make_tree(nodes, np.zeros((len(nodes), 1)), depth, n_features), values

    def outputs(self, X: Array) -> Array:
        """Rows × outputs."""
        return _dense(self._values[self._shape.apply(X)])

    def importances(self) -> Array:
        """Unscaled impurity decrease, by feature."""
        return np.asarray(self._shape.compute_feature_importances(normalize=False))

    def estimator(self, n_classes: int, max_features: int, parameters: dict[str, Any]) -> Any:
        """The same tree, as if scikit-learn had fitted it with these parameters."""
        shape = self._shape
        tree = make_tree(nodes_of(shape), _dense(self._values), shape.max_depth, shape.n_features)
        return make_estimator(tree, n_classes > 0, max_features, parameters)


def best_first(nodes: Array, scores: Array, n_leaves: int) -> tuple[Array, Array]:
    """Split the best leaf until there are `n_leaves`. Gives those nodes, and their old numbers."""
    is_split, leaves = np.zeros(len(nodes), bool), [(0.0, 0)]
    while leaves and n_leaves > 1:
        node = nodes[position := heapq.heappop(leaves)[1]]
        if node["left_child"] != LEAF:
            is_split[position], n_leaves = True, n_leaves - 1
            for child in (node["left_child"], node["right_child"]):
                heapq.heappush(leaves, (-scores[child], child))
    kept = np.sort(np.concatenate([[0], nodes["left_child"][is_split], nodes["right_child"][is_split]]))
    pruned, is_split = nodes[kept], is_split[kept]
    for side in ("left_child", "right_child"):
        pruned[side] = np.where(is_split, np.searchsorted(kept, pruned[side]), LEAF)
    pruned["feature"][~is_split] = pruned["threshold"][~is_split] = UNDEFINED
    return pruned, kept


def _dense(values: Any) -> Array:
    return np.asarray(values.toarray() if sparse.issparse(values) else values)
