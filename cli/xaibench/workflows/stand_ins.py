"""The columns through which a forest still sees one that it was told to avoid."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

_BINS = 8
_LEAST_OVERLAP, _LEAST_USE, _LEAST_RISE = 0.1, 0.02, 0.002
_MOST_NAMED = 3


def stand_ins(X: pd.DataFrame, avoided: Sequence[str], before: pd.Series, after: pd.Series) -> Iterator[str]:
    """A sentence for each. `before` and `after` are the columns' shares of importance in both forests."""
    used = [name for name in X if name not in avoided and after[name] >= _LEAST_USE]
    groups = {name: _grouped(X[name]) for name in (*avoided, *used)}
    for name in avoided:
        overlaps = pd.Series({other: _overlap(groups[name], groups[other]) for other in used}, dtype=float)
        overlaps = overlaps[overlaps >= _LEAST_OVERLAP].nlargest(_MOST_NAMED)
        if overlaps.empty:
            yield f"No single column that the forest uses tells much about `{name}`."
        for other, overlap in overlaps.items():
            rose = after[other] - before[other] >= _LEAST_RISE and after[name] < before[name]
            yield (
                f"`{other}` {'took over from' if rose else 'can stand in for'} `{name}`: it holds "
                f"{overlap:.0%} of that column's information, and its importance went from "
                f"{before[other]:.3f} to {after[other]:.3f}."
            )


def _grouped(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iuf" and column.nunique() > _BINS:
        column = np.ceil(column.rank(pct=True) * _BINS)
    return pd.Series(pd.factorize(column)[0])


def _overlap(avoided: pd.Series, other: pd.Series) -> float:
    """The share of a column's entropy that another removes, less what a shuffled one seems to remove."""
    by_chance = mutual_info_score(avoided, other.sample(frac=1, random_state=0))
    return float((mutual_info_score(avoided, other) - by_chance) / (entropy(avoided.value_counts()) or 1))
