"""What an ONNX graph shows about its model: the task, the classes and the levels."""

from typing import Any

from baycon_core._common import InputError

_LEVEL_LISTS = ("cats_strings", "keys_strings", "classes_strings")
_CLASS_LISTS = ("classlabels_strings", "classlabels_int64s", "classlabels_ints")
_KEEP_THE_VALUES = ("Identity", "Cast", "Reshape", "Squeeze", "Unsqueeze", "Flatten")
"""Operators that change only the shape or the type of their first input."""
_LOOK_UP = ("ArrayFeatureExtractor", "Gather")


def read_graph(source: bytes) -> Any:
    try:
        import onnx
    except ImportError:
        raise InputError(
            "Reading an ONNX model's classes and levels needs a package: pip install onnx"
        ) from None
    return onnx.load_model_from_string(source).graph


def level_lists(graph: Any) -> list[list[Any]]:
    return [values for node in graph.node for values in _lists(node, _LEVEL_LISTS)]


def encoded_inputs(graph: Any) -> set[str]:
    """The inputs whose values reach an encoder of levels as they are."""
    producers = {name: node for node in graph.node for name in node.output}

    def sources(name: str) -> set[str]:
        node = producers.get(name)
        if node is None:
            return {name}
        if node.op_type == "Concat":  # the encoders' columns are joined first, and then taken one by one
            return set().union(*map(sources, node.input))
        return sources(node.input[0]) if node.op_type in (*_KEEP_THE_VALUES, *_LOOK_UP) else set()

    encoders = [node for node in graph.node if node.op_type in ("OneHotEncoder", "LabelEncoder")]
    return set().union(*(sources(node.input[0]) for node in encoders))


def is_regression(graph: Any) -> bool:
    operators = [node.op_type for node in graph.node]
    regresses = any(operator.endswith("Regressor") for operator in operators)
    return regresses and len(graph.output) == 1 and label_list(graph) is None


def label_list(graph: Any) -> list[Any] | None:
    """The classes from which the graph's first output is chosen; None if it is made in another way.

    The way is followed back from that output, as the members of an ensemble have classes of their own.
    """
    from onnx import numpy_helper

    producers = {name: node for node in graph.node for name in node.output}
    constants = {tensor.name: tensor for tensor in graph.initializer}
    node = producers.get(graph.output[0].name)
    while node is not None and node.op_type in _KEEP_THE_VALUES:
        node = producers.get(node.input[0])
    if node is None:
        return None
    if node.op_type in _LOOK_UP and node.input[0] in constants:
        return list(numpy_helper.to_array(constants[node.input[0]]).ravel().tolist())
    return next(iter(_lists(node, _CLASS_LISTS)), None)


def _lists(node: Any, names: tuple[str, ...]) -> list[list[Any]]:
    return [
        [text.decode() for text in attribute.strings] or list(attribute.ints)
        for attribute in node.attribute
        if attribute.name in names
    ]
