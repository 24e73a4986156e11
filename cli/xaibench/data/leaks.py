"""Finds a column that is the target under another name. A model learns it, and it becomes the advice."""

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
    """Whether its levels tell the class; or whether being filled in does, as with an amount paid out."""
    is_filled_in = column.notna() & (column != 0) if column.dtype.kind in "iuf" else column.notna()
    if _leaves_few_errors(pd.crosstab(is_filled_in, y).to_numpy()):
        return True
    most_levels = y.nunique() * (1 if column.dtype.kind in "iuf" else _LEVELS_A_CLASS)
    if column.nunique() > min(most_levels, len(y) / 3):
        return False
    levels = pd.Series(pd.factorize(column)[0], y.index)
    # Gaps may give the class away themselves, or be rows in which the copy was not filled in.
    counts = pd.crosstab(levels, y)
    return _leaves_few_errors(counts.to_numpy()) or _leaves_few_errors(counts[counts.index >= 0].to_numpy())


def _leaves_few_errors(counts: np.ndarray) -> bool:
    """Whether knowing the level leaves hardly any wrong guess of the class. `counts` is levels × classes."""
    if counts.sum() < _FEWEST_ROWS:
        return False
    errors_without = counts.sum() - counts.sum(axis=0).max()
    errors_with = counts.sum() - counts.max(axis=1).sum()
    return bool(errors_with < (1 - _LEAST_ERRORS_REMOVED) * errors_without)


def _gives_the_order(column: pd.Series, y: pd.Series) -> bool:
    """Whether the column ranks the rows as the target does, as the target in other units would."""
    present = column.notna()
    if column.dtype.kind not in "iuf" or present.sum() < _FEWEST_ROWS:
        return False
    ranks = column[present].rank(), y[present].rank()
    both_vary = all(one.nunique() > 1 for one in ranks)
    return both_vary and bool(abs(np.corrcoef(*ranks)[0, 1]) >= _LEAST_RANK_CORRELATION)
