"""Outlier filters by Local Outlier Factor (Breunig et al., 2000)."""

from __future__ import annotations

import numpy as np
from sklearn.neighbors import LocalOutlierFactor

from baycon_core._common import Array, unknown
from baycon_core._features.kinds import Numeric
from baycon_core._features.space import FeatureSpace

NEIGHBOURS = 20
OUTLIER_FACTOR = 1.5
EXPLAINED_ROW_ALLOWANCE = 1.05
_BLOCK_CELLS = 500_000
_MAX_LEVELS, _FEWEST_FOR_AN_AXIS = 64, 10 * NEIGHBOURS
_GROUP = 16


class UnitFreeLof:
    """LOF in a space where a feature's whole range and a changed category both measure 1.

    It equals scikit-learn's in novelty mode, at a fraction of the cost of a call.
    """

    def __init__(self, space: FeatureSpace, sample: Array) -> None:
        self._numeric = ~space.categorical
        self._scale = space.inverse_span[self._numeric]
        self._centre = _medians(sample)[self._numeric]
        self._levels = {
            i: _common_levels(sample[:, i])
            for i, feature in enumerate(space.features)
            if not isinstance(feature, Numeric)
        }
        points = self._embed(sample)
        self._points = points
        # A last row of squared lengths lets one product rank all neighbours.
        self._folded = np.vstack([-2 * points.T, (points**2).sum(axis=1)]).astype(np.float32)
        self._k = min(NEIGHBOURS, len(sample) - 1)
        distances, neighbours = self._nearest(points, self._k + 1)
        order = np.argsort(distances, axis=1, kind="stable")[:, 1:]  # a row is not its own neighbour
        distances, neighbours = (np.take_along_axis(a, order, axis=1) for a in (distances, neighbours))
        self._k_distance = distances[:, -1]
        self._density = self._local_density(distances, neighbours)

    def factors(self, space: FeatureSpace, rows: Array) -> Array:
        distances, neighbours = self._nearest(self._embed(rows), self._k)
        return np.asarray(self._density[neighbours].mean(axis=1) / self._local_density(distances, neighbours))

    def limit(self, factor_of_x: float) -> float:
        """An unusual row may have counterfactuals as unusual as itself."""
        return max(OUTLIER_FACTOR, EXPLAINED_ROW_ALLOWANCE * factor_of_x)

    def _embed(self, rows: Array) -> Array:
        numbers = (rows[:, self._numeric] - self._centre) * self._scale
        numbers[~np.isfinite(numbers)] = 0
        levels = [(rows[:, [i]] == codes) * np.sqrt(0.5) for i, codes in self._levels.items()]
        return np.hstack([numbers, *levels])

    def _local_density(self, distances: Array, neighbours: Array) -> Array:
        return np.asarray(1 / (np.maximum(distances, self._k_distance[neighbours]).mean(axis=1) + 1e-10))

    def _nearest(self, points: Array, k: int) -> tuple[Array, Array]:
        """Ranks in float32, then measures the chosen neighbours in float64."""
        padded = np.column_stack([points, np.ones(len(points))]).astype(np.float32)
        distances, neighbours = np.empty((len(points), k)), np.empty((len(points), k), np.intp)
        size = max(_BLOCK_CELLS // len(self._points), 1)
        for start in range(0, len(points), size):
            block = slice(start, start + size)
            neighbours[block] = _smallest(padded[block] @ self._folded, k)
            gaps = self._points[neighbours[block]] - points[block, None]
            distances[block] = np.sqrt(np.einsum("ijk,ijk->ij", gaps, gaps))
        return distances, neighbours


class RawLof:
    """The paper's filter: scikit-learn's defaults on the unscaled columns."""

    def __init__(self, space: FeatureSpace, sample: Array) -> None:
        self._fill = _medians(self._raw(space, sample))
        self._model = LocalOutlierFactor(min(NEIGHBOURS, len(sample) - 1), novelty=True)
        self._model.fit(self._filled(space, sample))

    def factors(self, space: FeatureSpace, rows: Array) -> Array:
        return np.asarray(-self._model.score_samples(self._filled(space, rows)))

    def limit(self, factor_of_x: float) -> float:
        return OUTLIER_FACTOR

    def _filled(self, space: FeatureSpace, rows: Array) -> Array:
        values = self._raw(space, rows)
        return np.where(np.isfinite(values), values, self._fill)

    @staticmethod
    def _raw(space: FeatureSpace, rows: Array) -> Array:
        return space.matrix(rows) if space.all_numbers else rows


OutlierFilter = UnitFreeLof | RawLof
_FILTERS: dict[str, type[OutlierFilter]] = {"lof": UnitFreeLof, "lof_raw": RawLof}


def build_filter(name: str | None, space: FeatureSpace, sample: Array) -> OutlierFilter | None:
    if name is not None and name not in _FILTERS:
        raise unknown("plausibility", name, [*_FILTERS, None])
    return None if name is None or len(sample) < 2 else _FILTERS[name](space, sample)


def _medians(rows: Array) -> Array:
    """Each column's middle value, 0 if it has none."""
    ordered, counts = np.sort(rows, axis=0), (~np.isnan(rows)).sum(axis=0)
    return np.asarray(np.nan_to_num(ordered[counts // 2, np.arange(rows.shape[1])], posinf=0, neginf=0))


def _common_levels(codes: Array) -> Array:
    """The levels that get an axis. Rarer ones share the origin, which bounds the memory.

    Among very many levels, one with few rows would make a thin cloud of its own, in which most rows look
    like outliers.
    """
    levels, counts = np.unique(codes, return_counts=True)
    if len(levels) > _MAX_LEVELS:
        levels, counts = levels[counts >= _FEWEST_FOR_AN_AXIS], counts[counts >= _FEWEST_FOR_AN_AXIS]
    return np.asarray(levels[np.argsort(-counts, kind="stable")[:_MAX_LEVELS]])


def _smallest(values: Array, k: int) -> Array:
    """Positions of each row's k smallest values."""
    n_rows, n = values.shape
    width = n // _GROUP
    if width < 8 * k:
        return np.argpartition(values, k - 1, axis=1)[:, :k]
    # The k smallest lie in the k groups with the smallest minima, and minima are far cheaper to find.
    minima = values[:, : width * _GROUP].reshape(n_rows, _GROUP, width).min(axis=1)
    groups = np.argpartition(minima, k - 1, axis=1)[:, :k]
    members = (groups[:, :, None] + width * np.arange(_GROUP)).reshape(n_rows, -1)
    members = np.hstack([members, np.tile(np.arange(width * _GROUP, n), (n_rows, 1))])
    best = np.argpartition(np.take_along_axis(values, members, axis=1), k - 1, axis=1)[:, :k]
    return np.take_along_axis(members, best, axis=1)
