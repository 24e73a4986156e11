"""Columns that determine each other: one thing under two names, or a total beside its parts."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd
from scipy import linalg

from baycon_core._common import Array
from baycon_core._constraints.rules import LinearRule

_ROWS_PER_LEVEL = 5
_FEWEST_ROWS = 5
"""With fewer rows for each level, or beside the commonest one, two columns could match by chance."""
_SAMPLED_ROWS, _MOST_COLUMNS, _MOST_TERMS = 2000, 300, 8
_FEWEST_VALUES = 3
_EXACT = 1e-9


def twins(X: pd.DataFrame) -> list[list[Hashable]]:
    """Groups of columns whose values go one to one, such as a level and its number."""
    by_partition = defaultdict(list)
    for name, column in X.items():
        if (partition := _partition(column[:_SAMPLED_ROWS])) is not None:
            by_partition[partition].append(name)
    # What the first rows suggest must hold in all of them.
    confirmed = defaultdict(list)
    for name in (name for names in by_partition.values() if len(names) > 1 for name in names):
        confirmed[_partition(X[name])].append(name)
    return [names for partition, names in confirmed.items() if partition is not None and len(names) > 1]


def _partition(column: pd.Series) -> bytes | None:
    """Equal for two columns that determine each other. None if chance could make it so."""
    column = column.astype(float) if column.dtype == np.float16 else column  # pandas cannot index those
    positions, levels = pd.factorize(column, use_na_sentinel=False)  # numbered as they first appear
    if len(levels) <= len(column) / _ROWS_PER_LEVEL:
        is_telling = len(column) - np.bincount(positions).max() >= _FEWEST_ROWS
        return bytes(positions.tobytes()) if is_telling else None
    if column.dtype.kind not in "iuf" or len(levels) < _ROWS_PER_LEVEL * _FEWEST_ROWS:
        return None
    # Hardly a value repeats, so the order must agree too. Columns that are merely sorted do that anyway.
    if column.is_monotonic_increasing or column.is_monotonic_decreasing:
        return None
    rising, falling = (column.rank(method="dense", ascending=way).to_numpy(float) for way in (True, False))
    return bytes(min(rising.tobytes(), falling.tobytes()))


def exact_sums(X: pd.DataFrame) -> Iterator[LinearRule]:
    """Linear equations among columns of numbers that every row meets, such as `total == salary + bonus`."""
    sample = X[:: max(len(X) // _SAMPLED_ROWS, 1)]
    names = [name for name, column in sample.items() if _can_be_a_term(column)]
    values = sample[names].to_numpy(float)
    if not 2 <= len(names) <= _MOST_COLUMNS or len(np.unique(values, axis=0)) < 2 * len(names) + 10:
        return
    # After a pivoted QR decomposition, the columns that add nothing come last, as sums of the earlier ones.
    means, spreads = values.mean(axis=0), values.std(axis=0)
    triangle, order = linalg.qr((values - means) / spreads, mode="r", pivoting=True)
    rank = int((np.abs(np.diag(triangle)) > _EXACT * abs(triangle[0, 0])).sum())
    for last in range(rank, len(names)):
        weights = np.zeros(len(names))
        weights[order[:rank]] = linalg.solve_triangular(triangle[:rank, :rank], triangle[:rank, last])
        weights[order[last]] = -1
        weights = np.where(np.abs(weights) > np.sqrt(_EXACT), weights / spreads, 0)
        if np.count_nonzero(weights) <= _MOST_TERMS:
            rule = LinearRule.parse(_equation(names, weights, means))
            if rule(X).all():
                yield rule


def _can_be_a_term(column: pd.Series) -> bool:
    """A rule must be able to name it, and it must vary in more than a few rows."""
    if not isinstance(column.name, str) or "`" in column.name or not column.name.strip():
        return False
    values = column.to_numpy(float, na_value=np.nan)
    counts = np.unique(values, return_counts=True)[1]
    return bool(
        np.isfinite(values).all()
        and len(counts) >= _FEWEST_VALUES
        and len(values) - counts.max() >= 2 * _FEWEST_ROWS
    )


def _equation(names: list[str], weights: Array, means: Array) -> str:
    """`weights @ (row - means) == 0` as text, solved for the total: the term whose sign is the rarer."""
    terms = np.flatnonzero(weights)
    is_positive = weights[terms] > 0
    rarer = terms[is_positive == (is_positive.mean() < 0.5)]
    candidates = terms if len(terms) == 2 or not len(rarer) else rarer
    total = candidates[np.abs(weights[candidates]).argmin()]
    factors = np.array([float(f"{factor:.9g}") for factor in -weights / weights[total]])
    constant = -factors @ means
    parts = [f"{factors[i]:.9g} * `{names[i]}`" for i in terms if i != total]
    if abs(constant) > _EXACT * np.abs(factors * means).sum():
        parts.append(f"{constant:.9g}")
    text = f"`{names[total]}` == {' + '.join(parts)}"
    return text.replace("+ -", "- ").replace(" 1 * ", " ")
