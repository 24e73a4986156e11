"""A gap that goes with another column's level, as a mortgage is missing for every tenant."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array, plain
from baycon_core._constraints.gap_rules import GapLink

_MOST_LEVELS = 20
_BY_CHANCE = 1e-6
"""A level's rows must be less likely than this to all have a gap, or to all have none, by chance."""
_LEAST_EXPLAINED = 0.5
"""The levels that always have the gap must hold this share of the gaps."""


def gap_links(
    X: pd.DataFrame, deciders: Sequence[Hashable], codes: Mapping[Hashable, Sequence[Any]]
) -> Iterator[GapLink]:
    """For each column with gaps or codes, the one of the `deciders` whose levels explain the most of them."""
    gaps = {name: [None] * column.hasnans + list(codes.get(name, ())) for name, column in X.items()}
    gaps = {name: listed for name, listed in gaps.items() if listed}
    levels = {name: pd.factorize(X[name]) for name in deciders} if gaps else {}
    for name, listed in gaps.items():
        is_gap = (X[name].isna() | X[name].isin(codes.get(name, ()))).to_numpy()
        best, most_explained = None, _LEAST_EXPLAINED * is_gap.sum()
        for decider, (positions, distinct) in levels.items():
            if decider == name or not 2 <= len(distinct) <= _MOST_LEVELS:
                continue
            n_rows = np.bincount(positions + 1, minlength=len(distinct) + 1)[1:]  # -1 is a missing level
            n_gaps = np.bincount(positions + 1, is_gap, len(distinct) + 1)[1:]
            is_known = ~pd.Index(distinct).isin(codes.get(decider, ()))
            without = is_known & (n_gaps == n_rows) & (is_gap.mean() ** n_rows < _BY_CHANCE)
            always = is_known & (n_gaps == 0) & ((1 - is_gap.mean()) ** n_rows < _BY_CHANCE)
            if n_gaps[without].sum() > most_explained:
                most_explained = n_gaps[without].sum()
                usual = (
                    plain(X[name][~is_gap].mode().iloc[0]) if name in deciders else _median(X[name][~is_gap])
                )
                best = GapLink(
                    name, listed, usual, decider, _chosen(distinct, without), _chosen(distinct, always)
                )
        if best is not None:
            yield best


def _median(column: pd.Series) -> float:
    return float(np.median(column.to_numpy(float)))


def _chosen(levels: Any, is_chosen: Array) -> list[Any]:
    return [plain(level) for level in levels[is_chosen]]
