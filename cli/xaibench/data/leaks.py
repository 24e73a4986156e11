"""Finds a column that is the target under another name. A model learns it, and it becomes the advice."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

_SAMPLED_ROWS, _FEWEST_ROWS = 2000, 20
_LEAST_ERRORS_REMOVED = 0.95
"""Of the errors of always guessing the commonest class (Goodman and Kruskal's λ)."""
_LEVELS_A_CLASS = 3
"""Text may divide each class further, as a loan's status does. A number with more values is a measurement."""
_LEAST_RANK_CORRELATION = 0.9995


def copies_of_target(X: pd.DataFrame, y: pd.Series, classifies: bool) -> Iterator[str]:
    y = y.dropna()
    if len(y) > _SAMPLED_ROWS:
        y = y.sample(_SAMPLED_ROWS, random_state=0)
    if len(y) < _FEWEST_ROWS or y.nunique() < 2:
        return
    is_copy = _gives_the_class if classifies else _gives_the_order
    for name, column in X.loc[y.index].items():
        if is_copy(column, y):
            yield name


def _gives_the_class(column: pd.Series, y: pd.Series) -> bool:
    levels, distinct = pd.factorize(column, use_na_sentinel=False)
    classes, names = pd.factorize(y)
    most_levels = len(names) * (1 if column.dtype.kind in "iuf" else _LEVELS_A_CLASS)
    if pd.notna(distinct).sum() > min(most_levels, len(y) / 3):
        return False
    counts = np.zeros((len(distinct), len(names)))
    np.add.at(counts, (levels, classes), 1)
    # Gaps may give the class away themselves, or be rows in which the copy was not filled in.
    return _leaves_few_errors(counts) or _leaves_few_errors(counts[pd.notna(distinct)])


def _leaves_few_errors(counts: np.ndarray) -> bool:
    """`counts` is levels × classes."""
    if counts.sum() < _FEWEST_ROWS:
        return False
    errors_without = counts.sum() - counts.sum(axis=0).max()
    errors_with = counts.sum() - counts.max(axis=1).sum()
    return bool(errors_with < (1 - _LEAST_ERRORS_REMOVED) * errors_without)


def _gives_the_order(column: pd.Series, y: pd.Series) -> bool:
    """It finds the target in other units too, or as its logarithm."""
    present = column.notna()
    if column.dtype.kind not in "iuf" or present.sum() < _FEWEST_ROWS:
        return False
    ranks = column[present].rank(), y[present].rank()
    both_vary = all(one.nunique() > 1 for one in ranks)
    return both_vary and bool(abs(np.corrcoef(*ranks)[0, 1]) >= _LEAST_RANK_CORRELATION)
