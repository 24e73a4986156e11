"""A forest as an ONNX graph. skl2onnx would send every missing value to the right."""

from typing import Any

import numpy as np

from xrf_core._common import Array

_OPSETS = {"": 15, "ai.onnx.ml": 3}
_IR_VERSION = 8


def to_onnx(forest: Any) -> Any:
    from onnx import TensorProto, helper, numpy_helper

    # As in the forest's own vote, equal weights are exactly 1, so that ties fall the same way.
    weights = forest.tree_weights_ / forest.tree_weights_.max()
    trees = [
        _attributes(number, tree.tree_, weights[number]) for number, tree in enumerate(forest.estimators_)
    ]
    joined = {name: np.concatenate([tree[name] for tree in trees]) for name in trees[0]}
    attributes = {
        name: numpy_helper.from_array(values) if name.endswith("_as_tensor") else values.tolist()
        for name, values in joined.items()
    }
    n_outputs, classes = int(forest.estimators_[0].tree_.max_n_classes), getattr(forest, "classes_", None)
    mean = "prediction" if classes is None else "probabilities"
    nodes = [
        helper.make_node("Cast", ["X"], ["doubles"], to=TensorProto.DOUBLE),
        helper.make_node(
            "TreeEnsembleRegressor",
            ["doubles"],
            ["votes"],
            domain="ai.onnx.ml",
            n_targets=n_outputs,
            **attributes,
        ),
        helper.make_node("Div", ["votes", "total"], [mean]),
    ]
    constants = [numpy_helper.from_array(np.array(weights.sum(), np.float32), "total")]
    outputs = [helper.make_tensor_value_info(mean, TensorProto.FLOAT, [None, n_outputs])]
    if classes is not None:
        labels = np.array(classes.tolist())
        constants.append(
            numpy_helper.from_array(labels.astype(object) if labels.dtype.kind == "U" else labels, "classes")
        )
        nodes.append(helper.make_node("ArgMax", ["votes"], ["winner"], axis=1, keepdims=0))
        nodes.append(helper.make_node("Gather", ["classes", "winner"], ["label"]))
        outputs.insert(0, helper.make_tensor_value_info("label", constants[-1].data_type, [None]))
    rows = helper.make_tensor_value_info("X", TensorProto.FLOAT, [None, forest.n_features_in_])
    graph = helper.make_graph(nodes, type(forest).__name__, [rows], outputs, constants)
    opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="xrf_core")


def _attributes(number: int, tree: Any, weight: float) -> dict[str, Array]:
    """One tree's part of the ensemble's lists: an entry a node, and an entry for each output of a leaf."""
    is_leaf = tree.children_left < 0
    leaves, n_outputs = np.flatnonzero(is_leaf), tree.max_n_classes
    return {
        "nodes_treeids": np.full(tree.node_count, number),
        "nodes_nodeids": np.arange(tree.node_count),
        "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
        "nodes_featureids": np.maximum(tree.feature, 0),
        "nodes_values_as_tensor": tree.threshold,
        "nodes_truenodeids": np.maximum(tree.children_left, 0),
        "nodes_falsenodeids": np.maximum(tree.children_right, 0),
        "nodes_missing_value_tracks_true": (tree.missing_go_to_left * ~is_leaf).astype(int),
        "target_treeids": np.full(len(leaves) * n_outputs, number),
        "target_nodeids": np.repeat(leaves, n_outputs),
        "target_ids": np.tile(np.arange(n_outputs), len(leaves)),
        "target_weights_as_tensor": weight * tree.value[leaves, 0].ravel(),
    }
