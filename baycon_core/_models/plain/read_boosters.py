"""LightGBM's text, XGBoost's JSON and CatBoost's JSON."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from baycon_core._common import Array
from baycon_core._models.adapters.alignment import Alignment, Levels
from baycon_core._models.adapters.catboost import CatBoostAdapter
from baycon_core._models.adapters.lightgbm import LightGbmAdapter
from baycon_core._models.adapters.xgboost import XgBoostAdapter
from baycon_core._models.plain.structure import (
    LEAF,
    Link,
    MissingCode,
    Structure,
    Tree,
    Unreadable,
    before_float32,
    set_bits,
)

_LINKS: dict[str, Link] = {
    **dict.fromkeys(
        ("binary", "multiclassova", "cross_entropy", "binary:logistic", "reg:logistic"), "sigmoid"
    ),
    **dict.fromkeys(("Logloss", "CrossEntropy", "MultiClassOneVsAll"), "sigmoid"),
    **dict.fromkeys(("multiclass", "multi:softprob", "multi:softmax", "MultiClass"), "softmax"),
    **dict.fromkeys(("poisson", "gamma", "tweedie", "count:poisson", "reg:gamma", "reg:tweedie"), "exp"),
}
"""By the three libraries' names for their objectives. Any other has the identity."""
_LIGHTGBM_ZERO = float(np.float32(1e-35))
"""LightGBM takes a number of at most this size for 0."""
_BY_LEVEL, _DEFAULT_LEFT, _ZERO_MISSING, _NAN_MISSING = 1, 2, 4, 8
"""The bits of LightGBM's `decision_type`."""


def read_lightgbm(adapter: LightGbmAdapter) -> Structure:
    head, *blocks = adapter.booster.model_to_string().partition("end of trees")[0].split("\nTree=")
    kind, *settings = adapter.objective.split()
    n_outputs = adapter.booster.num_model_per_iteration()
    factor = next((float(setting[8:]) for setting in settings if setting.startswith("sigmoid:")), 1)
    factor /= len(blocks) // n_outputs if "average_output" in head else 1
    fields = [dict(line.split("=", 1) for line in block.splitlines() if "=" in line) for block in blocks]
    if "sqrt" in settings or any(tree.get("is_linear") == "1" for tree in fields):
        raise Unreadable("it has linear trees or a square-root target")
    if adapter.shortcuts.get("pred_early_stop") or kind == "cross_entropy_lambda":
        raise Unreadable("it skips trees when it predicts, or has the link of cross_entropy_lambda")
    zero_is_missing = any(
        int(bits) & _ZERO_MISSING for tree in fields for bits in tree["decision_type"].split()
    )
    trees = [_lightgbm_tree(tree, factor, number % n_outputs) for number, tree in enumerate(fields)]
    link = _LINKS.get(kind, "identity")
    return Structure(
        adapter.alignment.matrix,
        np.zeros(n_outputs),
        link,
        trees,
        missing_code=MissingCode(-_LIGHTGBM_ZERO, _LIGHTGBM_ZERO, False) if zero_is_missing else None,
    )


def _lightgbm_tree(fields: dict[str, str], factor: float, output: int) -> Tree:
    """LightGBM numbers leaves apart from splits, as -1, -2 and so on. Here they follow the splits."""

    def array(name: str, kind: type = int) -> Array:
        return np.array(fields.get(name, "").split(), kind)

    values = array("leaf_value", float)
    threshold = array("threshold", float)
    bits = array("decision_type")
    left, right = (
        np.where((child := array(side)) < 0, len(bits) + ~child, child)
        for side in ("left_child", "right_child")
    )
    threshold = np.where(threshold == -_LIGHTGBM_ZERO, np.nextafter(threshold, -np.inf), threshold)
    # Without a rule for them, missing values count as 0. Among levels they go right.
    missing_left = np.where(
        bits & (_ZERO_MISSING | _NAN_MISSING), bits & _DEFAULT_LEFT, threshold >= 0
    ).astype(bool)
    missing_left &= (bits & _BY_LEVEL) == 0
    starts = array("cat_boundaries")
    words = array("cat_threshold")
    levels = {
        int(node): set_bits(words[starts[int(threshold[node])] : starts[int(threshold[node]) + 1]])
        for node in np.flatnonzero(bits & _BY_LEVEL)
    }
    splits = (left, right, array("split_feature"), threshold, missing_left)
    padded = [np.append(part, np.full(len(values), LEAF).astype(part.dtype)) for part in splits]
    node_values = np.append(np.zeros(len(bits)), factor * values)[:, None]
    return Tree(padded[0], padded[1], padded[2], padded[3], padded[4], node_values, output, levels)


def read_xgboost(adapter: XgBoostAdapter, sparse_input: bool = False) -> Structure:
    learner = json.loads(adapter.booster.save_raw("json"))["learner"]
    booster, settings = learner["gradient_booster"], learner["learner_model_param"]
    link = _LINKS.get(adapter.objective, "identity")
    n_outputs = max(int(settings["num_class"]), 1)
    start = np.broadcast_to(np.array(settings["base_score"].strip("[]").split(","), float), n_outputs)
    base = logit(start) if link == "sigmoid" else np.log(start) if link == "exp" else start
    if booster["name"] == "gblinear":
        if np.nan_to_num(adapter.missing):
            raise Unreadable("it is linear, and has its own code for missing values")
        weights = np.reshape(booster["model"]["weights"], (-1, n_outputs))
        return Structure(
            lambda rows: np.nan_to_num(adapter.alignment.matrix(rows)),
            base + weights[-1],
            link,
            (),
            weights[:-1],
            True,
        )
    model = booster.get("gbtree", booster)["model"]
    factors = booster.get("weight_drop") or model.get("weight_drop") or [1] * len(model["trees"])
    trees = [_xgboost_tree(*parts) for parts in zip(model["trees"], factors, model["tree_info"], strict=True)]
    code = _float32_code(0 if sparse_input else adapter.missing)
    return Structure(adapter.alignment.matrix, base, link, trees, in_float32=True, missing_code=code)


def _float32_code(code: float) -> MissingCode | None:
    """The numbers that round to the code."""
    if np.isnan(code):
        return None
    below, high = before_float32([np.nextafter(np.float32(code), np.float32(-np.inf)), np.float32(code)])
    return MissingCode(float(np.nextafter(below, np.inf)), high, True)


def _xgboost_tree(fields: dict[str, Any], factor: float, output: int) -> Tree:
    """A number goes left if it is below the threshold. The listed levels go right, so those nodes
    are turned.
    """
    if int(fields["tree_param"]["size_leaf_vector"]) > 1:
        raise Unreadable("its leaves hold several outputs")
    left, right, turned = (
        np.array(fields[name]) for name in ("left_children", "right_children", "split_type")
    )
    conditions = np.array(fields["split_conditions"], np.float32)
    spans = zip(
        fields["categories_nodes"], fields["categories_segments"], fields["categories_sizes"], strict=True
    )
    return Tree(
        np.where(turned, right, left),
        np.where(turned, left, right),
        np.array(fields["split_indices"]),
        before_float32(np.nextafter(conditions, np.float32(-np.inf))),
        np.array(fields["default_left"]) != turned,
        factor * conditions[:, None].astype(float),
        output,
        {node: np.array(fields["categories"][start : start + size]) for node, start, size in spans},
    )


def read_catboost(adapter: CatBoostAdapter, example: Any) -> Structure:
    """`example` holds every level. Which way a level goes hangs on hashes, so the model is asked that."""
    with tempfile.TemporaryDirectory() as folder:
        adapter.model.save_model(path := f"{folder}/model.json", format="json")
        model = json.loads(Path(path).read_bytes())
    if "oblivious_trees" not in model:
        raise Unreadable("its trees are not symmetric")
    table, columns, info = adapter.alignment.table(example), adapter.alignment.columns, model["features_info"]
    first_rows = {
        name: np.flatnonzero(~table[name].duplicated() & table[name].notna()) for name in adapter.categorical
    }
    alignment = Alignment(
        columns, {name: Levels(table[name].iloc[rows]) for name, rows in first_rows.items()}
    )
    leaves = adapter.model.calc_leaf_indexes(adapter.pool(table))
    numbers = info.get("float_features", [])
    sources = _catboost_level_splits(info)
    scale, bias = model["scale_and_bias"]
    trees = []
    for number, fields in enumerate(model["oblivious_trees"]):
        splits: list[Any] = []
        for bit, split in enumerate(fields["splits"] or ()):
            if split["split_type"] == "FloatFeature":
                feature = numbers[split["float_feature_index"]]
                missing_left = feature["nan_value_treatment"] != "AsTrue"
                splits.append(
                    (
                        feature["flat_feature_index"],
                        before_float32(np.float32(split["border"])),
                        missing_left,
                        None,
                    )
                )
                continue
            if (position := sources.get(split["split_index"])) is None:
                raise Unreadable("it splits on combinations of columns; train it with max_ctr_complexity=1")
            # A symmetric tree has one split a depth, and bit k of a leaf's number says how split k went.
            goes_left, name = (leaves[:, number] >> bit) & 1 == 0, columns[position]
            splits.append(
                (
                    position,
                    np.array(0.0),
                    goes_left[pd.isna(table[name])].any(),
                    np.flatnonzero(goes_left[first_rows[name]]),
                )
            )
        # The last split is the highest bit, and so belongs at the root if the leaves are to stay in order.
        trees.append(
            _symmetric_tree(splits[::-1], scale * np.reshape(fields["leaf_values"], (2 ** len(splits), -1)))
        )
    base = np.broadcast_to(np.array(bias or 0, float), trees[0].values.shape[1])
    return Structure(alignment.matrix, base, _catboost_link(adapter), trees)


def _catboost_link(adapter: CatBoostAdapter) -> Link:
    """Only `CatBoostRegressor` undoes a log link. The general `CatBoost` predicts the raw sum."""
    if type(adapter.model).__name__ == "CatBoostRegressor" and adapter.loss in ("Poisson", "Tweedie"):
        return "exp"
    return _LINKS.get(adapter.loss, "identity")


def _catboost_level_splits(info: dict[str, Any]) -> dict[int, int]:
    """The column of each split on one column's levels. Splits count through borders, one-hot values
    and CTRs.
    """
    features = info.get("categorical_features", [])
    columns: list[int | None] = [None] * sum(
        len(one["borders"] or ()) for one in info.get("float_features", [])
    )
    for feature in features:
        columns += [feature["flat_feature_index"]] * len(feature.get("values") or ())
    for counter in info.get("ctrs", []):
        first, *others = counter["elements"]
        alone = not others and first["combination_element"] == "cat_feature_value"
        columns += [features[first["cat_feature_index"]]["flat_feature_index"] if alone else None] * len(
            counter["borders"]
        )
    return {split: column for split, column in enumerate(columns) if column is not None}


def _symmetric_tree(splits: list[Any], values: Array) -> Tree:
    """Build one of CatBoost's trees, whose nodes at one depth all share a split.

    A split is (column, threshold, missing goes left, levels that go left). `values` are the leaves in order.
    """
    n_splits = len(values) - 1
    nodes = np.arange(n_splits + len(values))
    depths = np.log2(np.arange(n_splits) + 1).astype(int)
    column, threshold, missing_left = (
        np.append(np.array([split[part] for split in splits], kind)[depths], np.zeros(len(values), kind))
        for part, kind in enumerate((int, float, bool))
    )
    return Tree(
        np.where(nodes < n_splits, 2 * nodes + 1, LEAF),
        np.where(nodes < n_splits, 2 * nodes + 2, LEAF),
        column,
        threshold,
        missing_left,
        np.vstack([np.zeros((n_splits, values.shape[1])), values]),
        left_levels={
            node: splits[depth][3] for node, depth in enumerate(depths) if splits[depth][3] is not None
        },
    )
