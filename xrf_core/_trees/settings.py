"""scikit-learn's tree parameters, as plain counts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from xrf_core._common import Array


@dataclass(frozen=True)
class TreeSettings:
    n_classes: int
    """0 for regression."""
    max_features: int
    max_depth: float = math.inf
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    max_leaf_nodes: int | None = None
    directions: Array | None = None
    """For each feature: 1 if the output may only rise with it, -1 if only fall, else 0."""

    @classmethod
    def of(cls, forest: dict[str, Any], n_classes: int, n_rows: int, n_features: int) -> TreeSettings:
        """Read a forest's parameters. Shares are of all training rows, as in scikit-learn."""
        split, leaf = (
            int(size) if isinstance(size, int | np.integer) else math.ceil(size * n_rows)
            for size in (forest["min_samples_split"], forest["min_samples_leaf"])
        )
        n_leaves = forest["max_leaf_nodes"]
        return cls(
            n_classes,
            _feature_count(forest["max_features"], n_features),
            min(forest["max_depth"] or math.inf, n_leaves - 1 if n_leaves else math.inf),
            max(split, 2 * leaf),
            leaf,
            n_leaves,
            forest["monotonic_cst"],
        )


def _feature_count(max_features: Any, n_features: int) -> int:
    if max_features is None or isinstance(max_features, int | np.integer):
        return int(max_features or n_features)
    if isinstance(max_features, str):
        return max(int(math.sqrt(n_features) if max_features == "sqrt" else math.log2(n_features)), 1)
    return max(int(max_features * n_features), 1)
