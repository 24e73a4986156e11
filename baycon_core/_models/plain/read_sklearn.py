"""scikit-learn's trees, ensembles and linear models, and XRF."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, neural_network, svm, tree

from baycon_core._common import Array
from baycon_core._models.adapters.base import is_unchanged, library_class
from baycon_core._models.plain.kernel_machine import KERNELS, KernelMachine
from baycon_core._models.plain.network import Network
from baycon_core._models.plain.structure import (
    LEAF,
    Link,
    Structure,
    Tree,
    Unreadable,
    before_float32,
    set_bits,
)
from baycon_core._models.sklearn_private import (
    boosting_parts,
    fitted_gamma,
    level_encoder,
    level_splits,
    tree_inputs,
)

_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
_BOOSTING = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_HISTOGRAM_BOOSTING = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)
_UNKNOWN_LAYOUT = "scikit-learn stores its trees in a way that is not known here"
_LINEAR_SVMS = (svm.LinearSVC, svm.LinearSVR)
_KERNEL_SVMS = (svm.SVC, svm.NuSVC, svm.SVR, svm.NuSVR)


def read_estimator(model: Any, example: Any) -> Structure:
    """`example` is some rows as the model takes them."""
    if is_unchanged(model, "xrf_core"):
        return _forest(model.estimators_, model.tree_weights_, _xrf_inputs(model), is_exact=False)
    if is_unchanged(model, "sklearn"):
        if isinstance(model, (*_FORESTS, tree.BaseDecisionTree)):
            trees = getattr(model, "estimators_", [model])
            return _forest(trees, np.ones(len(trees)), _forest_inputs(model), is_exact=True)
        if isinstance(model, _BOOSTING):
            return _boosting(model, example)
        if isinstance(model, _HISTOGRAM_BOOSTING):
            return _histogram_boosting(model)
        if isinstance(model, neural_network.MLPClassifier | neural_network.MLPRegressor):
            return _network(model)
        if isinstance(model, _KERNEL_SVMS):
            return _kernel_svm(model)
        is_linear = library_class(model, "sklearn").__module__.startswith(
            "sklearn.linear_model"
        ) or isinstance(model, _LINEAR_SVMS)
        if is_linear and hasattr(model, "coef_") and hasattr(model, "intercept_"):
            return _linear(model, example)
    raise Unreadable(f"{getattr(model, '__name__', type(model).__name__)} is no kind of model that is read")


def numbers(rows: Any) -> Array:
    rows = rows.toarray() if hasattr(rows, "toarray") else rows
    return np.asarray(
        rows.to_numpy(float, na_value=np.nan) if isinstance(rows, pd.DataFrame) else rows, float
    )


def _tree(estimator: Any, factor: float, first_output: int = 0) -> Tree:
    nodes = estimator.tree_
    level_bits = level_splits(nodes)
    if level_bits is None:
        raise Unreadable(f"{_UNKNOWN_LAYOUT}, such as the random splits of extra trees on categories")
    return Tree(
        nodes.children_left,
        nodes.children_right,
        nodes.feature,
        before_float32(nodes.threshold),
        nodes.missing_go_to_left.astype(bool),
        factor * nodes.value[:, 0],
        first_output,
        {node: set_bits(bits) for node, bits in level_bits.items()},
    )


def _forest(estimators: Any, weights: Array, inputs: Callable[[Any], Array], is_exact: bool) -> Structure:
    trees = [_tree(one, weight) for one, weight in zip(estimators, weights, strict=True)]
    base = np.zeros(trees[0].values.shape[1])
    return Structure(inputs, base, "identity", trees, divisor=weights.sum(), is_exact=is_exact)


def _forest_inputs(model: Any) -> Callable[[Any], Array]:
    if getattr(model, "is_categorical_", None) is None:
        return numbers
    encode = tree_inputs(model)
    if encode is None:
        raise Unreadable(_UNKNOWN_LAYOUT)
    return lambda rows: numbers(encode(rows))


def _xrf_inputs(model: Any) -> Callable[[Any], Array]:
    def inputs(rows: Any) -> Array:
        table = pd.DataFrame(rows).copy(deep=False)
        for position, known in model.levels_.items():
            codes = pd.Index(known, dtype=object).get_indexer(table.iloc[:, position].astype(object))
            table.isetitem(position, np.where(codes < 0, np.nan, codes))
        return numbers(table)

    return inputs


def _class_link(n_outputs: int) -> Link:
    return "sigmoid" if n_outputs == 1 else "softmax"


def _boosting(model: Any, example: Any) -> Structure:
    if model.init not in (None, "zero"):
        raise Unreadable("its boosting starts from another model")
    classifies, row = hasattr(model, "classes_"), example[:1]
    raw = np.ravel(model.decision_function(row) if classifies else model.predict(row))
    leaves = np.array([[one.predict(numbers(row))[0] for one in stage] for stage in model.estimators_])
    scale = 2 if model.loss == "exponential" else 1
    trees = [
        _tree(one, scale * model.learning_rate, k)
        for stage in model.estimators_
        for k, one in enumerate(stage)
    ]
    base = scale * (raw - model.learning_rate * leaves.sum(axis=0))
    return Structure(numbers, base, _class_link(len(base)) if classifies else "identity", trees)


def _histogram_boosting(model: Any) -> Structure:
    parts = boosting_parts(model)
    preprocessor = level_encoder(model)
    if parts is None or (preprocessor is None and model.is_categorical_ is not None):
        raise Unreadable(_UNKNOWN_LAYOUT)
    base, stages = parts
    trees = []
    for k, one in ((k, one) for stage in stages for k, one in enumerate(stage)):
        nodes = one.nodes
        left, right = (
            np.where(nodes["is_leaf"], LEAF, nodes[side].astype(int)) for side in ("left", "right")
        )
        levels = {
            int(node): set_bits(one.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
            for node in np.flatnonzero(nodes["is_categorical"] & (left != LEAF))
        }
        splits = nodes["feature_idx"], nodes["num_threshold"], nodes["missing_go_to_left"].astype(bool)
        trees.append(Tree(left, right, *splits, nodes["value"][:, None], k, levels))
    link: Link = "exp" if model.loss in ("poisson", "gamma") else "identity"
    return Structure(
        numbers if preprocessor is None else lambda rows: numbers(preprocessor.transform(rows)),
        base,
        _class_link(len(base)) if hasattr(model, "classes_") else link,
        trees,
    )


def _linear(model: Any, example: Any) -> Structure:
    weights = np.atleast_2d(numbers(model.coef_)).T
    base = np.broadcast_to(np.ravel(model.intercept_), weights.shape[1]).astype(float)
    link: Link = _class_link(len(base)) if hasattr(model, "predict_proba") else "identity"
    if getattr(model, "loss", None) == "modified_huber" and link == "sigmoid":
        link = "huber"
    if not hasattr(model, "classes_"):  # a generalised linear model has no public word for its link
        straight = np.ravel(numbers(example[:1]) @ weights + base)
        link = (
            "identity" if np.allclose(np.ravel(model.predict(example[:1])), straight, 1e-3, 1e-3) else "exp"
        )
    return Structure(numbers, base, link, weights=weights, in_float32=model.coef_.dtype == np.float32)


def _kernel_svm(model: Any) -> Structure:
    gamma = fitted_gamma(model)
    has_one_output = len(getattr(model, "classes_", ())) <= 2 and not hasattr(model, "predict_proba")
    is_dense = isinstance(model.support_vectors_, np.ndarray) and len(model.support_vectors_) > 0
    if gamma is None or not (has_one_output and is_dense) or model.kernel not in KERNELS:
        raise Unreadable(f"{type(model).__name__} is no kind of model that is read")
    if model.kernel == "linear":
        return Structure(numbers, model.intercept_, "identity", weights=model.coef_.T)
    n_inputs = model.support_vectors_.shape[1]
    return Structure(
        numbers, np.zeros(n_inputs), "identity", weights=np.eye(n_inputs), head=KernelMachine(model, gamma)
    )


def _network(model: Any) -> Structure:
    (weights, base), *layers = zip(model.coefs_, model.intercepts_, strict=True)
    link: Any = {"logistic": "sigmoid"}.get(model.out_activation_, model.out_activation_)
    head = Network(tuple(layers), model.activation) if layers else None
    return Structure(numbers, base, link, weights=weights, in_float32=weights.dtype == np.float32, head=head)
