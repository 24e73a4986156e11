"""Text and category columns as numbers, one column each."""

from typing import Any

import numpy as np
import pandas as pd

from xrf_core._common import ForestInputError


def learn_levels(X: Any) -> dict[int, list[Any]]:
    """The levels of each non-numeric column of a DataFrame, by position."""
    if not isinstance(X, pd.DataFrame):
        return {}
    levels = {}
    for position, (name, column) in enumerate(X.items()):
        if column.dtype.kind in "mM":
            raise ForestInputError(f"Column {name!r} has dtype {column.dtype}; turn it into a number first.")
        if getattr(column.dtype, "ordered", False):
            levels[position] = column.cat.categories.tolist()
        elif column.infer_objects().dtype.kind not in "fiubc":
            levels[position] = sorted(column.dropna().unique().tolist(), key=_order)
    return levels


def encode(X: Any, levels: dict[int, list[Any]]) -> Any:
    """Levels become their positions. A missing or unseen one becomes NaN, which the trees can route."""
    if not levels:
        return X
    table = pd.DataFrame(X).copy(deep=False)
    for position, known in levels.items():
        if position < table.shape[1]:
            codes = pd.Index(known, dtype=object).get_indexer(table.iloc[:, position].astype(object))
            table.isetitem(position, np.where(codes < 0, np.nan, codes).astype(np.float32))
    return table


def _order(level: Any) -> tuple[float, str]:
    return (level, "") if isinstance(level, int | float) else (np.inf, str(level))
