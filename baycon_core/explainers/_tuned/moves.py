"""The single-feature changes from which candidates are built."""

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._objective.prices import Prices

# Both lists run from the most telling probe to the least. A step is a share of the way to a range's end;
# quantiles add values where a skewed feature's data, and so a tree model's thresholds, lie.
_STEPS = np.array([1, 0.3, 0.1, 0.6, 0.03, 0.18, 0.45, 0.8, 0.01])
_QUANTILES = np.array([0.1, 0.9, 0.5, 0.3, 0.7, 0.97, 0.03])
_STEP_RANKS = np.array([0, 1, 3, 3, 4, 5, 5, 5, 5])
_QUANTILE_RANKS = np.array([2, 2, 2, 4, 4, 4, 4])
_MEDIAN = 2  # its place in _QUANTILES
_EAGER_LEVELS, _LATE_LEVEL_RANK = 32, 3
"""A feature's first levels are probed first of all, and any further ones at this rank."""


def training_quantiles(sample: Array) -> Array:
    ordered = np.sort(sample, axis=0)
    counts = (~np.isnan(sample)).sum(axis=0)
    return np.take_along_axis(ordered, (_QUANTILES[:, None] * counts).astype(int), axis=0)


class Moves:
    """Flat arrays with one entry a move, ordered by feature and value.

    Every feature has one move to its value in x (`stays`), which undoes a change. A lower `rank` is
    probed earlier.
    """

    def __init__(self, domain: Domain, prices: Prices, quantiles: Array) -> None:
        x, steps = domain.x, _STEPS[:, None]
        start = np.clip(np.where(domain.has_no_path, quantiles[_MEDIAN], x), domain.low, domain.high)
        grid = np.vstack([x, start + (domain.high - start) * steps, start - (start - domain.low) * steps])
        grid = domain.snap(np.vstack([grid, quantiles]))
        ranks = np.concatenate([[-1], _STEP_RANKS, _STEP_RANKS, _QUANTILE_RANKS])

        numbers = np.array([i for i in domain.free if i not in domain.choices], np.intp)
        feature, value = [np.tile(numbers, len(grid))], [grid[:, numbers].ravel()]
        rank = [np.repeat(ranks, len(numbers))]
        for i in np.setdiff1d(domain.free, numbers):
            codes = domain.choices[i]
            feature.append(np.full(len(codes) + 1, i))
            value.append(np.append(x[i], codes))
            rank.append(np.append(-1, np.where(np.arange(len(codes)) < _EAGER_LEVELS, 0, _LATE_LEVEL_RANK)))
        features = np.concatenate(feature)
        values = np.concatenate(value)
        all_ranks = np.concatenate(rank)

        key = np.where(np.isnan(values), -np.inf, values)
        order = np.lexsort((all_ranks, key, features))
        repeats = (np.diff(features[order]) == 0) & (key[order][1:] == key[order][:-1])
        order = order[np.append(True, ~repeats)]
        self.feature, self.value, self.rank = features[order], values[order], all_ranks[order]
        self.stays = self.rank < 0
        self.starts = np.flatnonzero(np.diff(self.feature, prepend=-1))
        """Where each free feature's moves begin."""
        self.group = np.searchsorted(domain.free, self.feature)
        self.effort = prices.terms(self.value, self.feature)

    def __len__(self) -> int:
        return len(self.feature)
