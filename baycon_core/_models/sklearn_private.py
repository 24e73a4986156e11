"""The private parts of scikit-learn that this library reads. After an upgrade, check these first.

Each function gives None for a layout that it does not recognise. The model itself is then asked.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from baycon_core._common import Array

_NODE_FIELDS = {
    "left_child",
    "right_child",
    "feature",
    "threshold",
    "impurity",
    "n_node_samples",
    "weighted_n_node_samples",
    "missing_go_to_left",
    "left_cat_bitset",
    "split_kind",
}
_BOOSTING_NODE_FIELDS = {
    "value",
    "count",
    "feature_idx",
    "num_threshold",
    "missing_go_to_left",
    "left",
    "right",
    "gain",
    "depth",
    "is_leaf",
    "bin_threshold",
    "is_categorical",
    "bitset_idx",
}
_LEAF, _BY_THRESHOLD, _BY_LEVEL = -1, 0, 1
"""The values of `split_kind` that we know. Extra trees have another, which routes a level by a hash."""


def fitted_gamma(svm: Any) -> float | None:
    """The kernel's coefficient as a number, also where it was given as "scale" or "auto"."""
    return float(svm._gamma) if hasattr(svm, "_gamma") else None


def level_encoder(model: Any) -> Any:
    """The `ColumnTransformer` with which a model that splits on categories numbers their levels.

    Histogram boosting keeps its order of columns, which has the categories first.
    """
    return getattr(model, "_preprocessor", None) if hasattr(model, "is_categorical_") else None


def tree_inputs(model: Any) -> Callable[[Any], Array] | None:
    """For a tree or forest that splits on categories: the function from rows to what its trees see."""
    return partial(model._preprocess_X, reset=False) if hasattr(model, "_preprocess_X") else None


def level_splits(tree: Any) -> dict[int, Array] | None:
    """For each node of a `tree_` that splits by level, the bits of the levels that go left."""
    nodes = tree.__getstate__().get("nodes")
    if nodes is None or not set(nodes.dtype.names) <= _NODE_FIELDS:
        return None
    if "split_kind" not in nodes.dtype.names:
        return {}
    kinds = nodes["split_kind"]
    if ((kinds != _LEAF) & (kinds != _BY_THRESHOLD) & (kinds != _BY_LEVEL)).any():
        return None
    return {
        node: nodes["left_cat_bitset"][node].copy() for node in (kinds == _BY_LEVEL).nonzero()[0].tolist()
    }


def boosting_parts(model: Any) -> tuple[Array, Any] | None:
    """Histogram boosting's starting values, and its trees as rounds × classes."""
    try:
        base = model._baseline_prediction.ravel()
        is_known = set(model._predictors[0][0].nodes.dtype.names) == _BOOSTING_NODE_FIELDS
    except (AttributeError, IndexError, TypeError):
        return None
    return (base, model._predictors) if is_known else None


def tuned_class(model: Any, by_default: Any) -> Any:
    """The class on whose score a `TunedThresholdClassifierCV` has set its threshold."""
    try:
        positive = model._curve_scorer._get_pos_label()
    except AttributeError:
        return None
    return by_default if positive is None else positive
