"""InterpretML's explainable boosting. Each term is a table over the bins of its features, and so a tree."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array
from baycon_core._models.plain.structure import LEAF, Bends, Link, Structure, Tree, Unreadable

_LINKS: dict[str, Link] = {"logit": "sigmoid", "mlogit": "softmax", "identity": "identity", "log": "exp"}
_MISSING_BIN = 0


def read_explainable_boosting(model: Any, example: Any) -> Structure:
    """A feature has its own bins for each size of term, so each such binning is an input column."""
    if model.link_ not in _LINKS:
        raise Unreadable(f"its link {model.link_} is not known here")
    terms = [[(i, min(len(term), len(model.bins_[i])) - 1) for i in term] for term in model.term_features_]
    binnings = sorted({binning for term in terms for binning in term})
    bins = [model.bins_[i][size] for i, size in binnings]

    def inputs(rows: Any) -> Array:
        table = pd.DataFrame(rows)
        return np.column_stack(
            [_input(table.iloc[:, i], own) for (i, _), own in zip(binnings, bins, strict=True)]
        )

    # A value on a cut belongs to the bin above.
    # Levels are numbered from 1, and the last bin is for unseen ones.
    thresholds = [
        np.arange(max(own.values())) + 1.5 if isinstance(own, Mapping) else np.nextafter(own, -np.inf)
        for own in bins
    ]
    base = np.ravel(model.intercept_)
    trees = [
        _table_as_tree(
            [binnings.index(binning) for binning in term],
            thresholds,
            scores.reshape(*scores.shape[: len(term)], -1),
        )
        for term, scores in zip(terms, model.term_scores_, strict=True)
    ]
    dtypes = pd.DataFrame(example).dtypes
    takes_numbers_as_levels = any(
        isinstance(own, Mapping) and dtypes.iloc[i].kind in "iuf"
        for (i, _), own in zip(binnings, bins, strict=True)
    )
    return Structure(inputs, base, _LINKS[model.link_], trees, bends=Bends(is_wavy=takes_numbers_as_levels))


def _input(column: pd.Series, bins: Any) -> Array:
    if not isinstance(bins, Mapping):
        return np.asarray(column.to_numpy(float, na_value=np.nan))
    positions, levels = pd.factorize(column)
    if column.dtype.kind in "iuf":  # the model keeps each level as text
        known = dict(zip(pd.to_numeric(list(bins), errors="coerce"), bins.values(), strict=True))
        found = [known.get(level, np.inf) for level in levels]
    else:
        found = [bins.get(str(level), np.inf) for level in levels]
    return np.asarray(np.append(np.minimum(found, max(bins.values()) + 1), np.nan)[positions])


def _table_as_tree(columns: list[int], thresholds: list[Array], scores: Array) -> Tree:
    """A table of scores as a tree. On each axis in turn, it sets missing values apart and halves the rest."""
    nodes: list[tuple[int, int, int, float]] = []
    values: list[Array] = []

    def node(table: Array, axis: int, bins: range | None) -> int:
        if bins is not None and len(bins) == 1:
            table, axis, bins = table[bins[0]], axis + 1, None
        position = len(nodes)
        nodes.append((LEAF, LEAF, 0, 0.0))
        values.append(table if axis == len(columns) else np.zeros(scores.shape[-1]))
        if axis < len(columns):
            own = thresholds[columns[axis]]
            if bins is None:
                left = range(1, len(own) + 2)
                right = range(_MISSING_BIN, 1)
                threshold = np.inf
            else:
                left, right = bins[: len(bins) // 2], bins[len(bins) // 2 :]
                threshold = own[left[-1] - 1]
            nodes[position] = node(table, axis, left), node(table, axis, right), columns[axis], threshold
        return position

    node(scores, 0, None)
    left, right, column, threshold = map(np.array, zip(*nodes, strict=True))
    return Tree(left, right, column, threshold, np.zeros(len(nodes), bool), np.array(values))
