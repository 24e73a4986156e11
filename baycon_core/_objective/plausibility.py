"""Outlier filters by Local Outlier Factor (Breunig et al., 2000)."""

import numpy as np
from sklearn.neighbors import LocalOutlierFactor

from baycon_core._common import Array, unknown
from baycon_core._features.space import FeatureSpace
from baycon_core._objective.neighbours import neighbour_search

NEIGHBOURS = 20
OUTLIER_FACTOR = 1.5
EXPLAINED_ROW_ALLOWANCE = 1.05


class UnitFreeLof:
    """LOF in a space where a feature's whole range and a changed category both measure 1.

    It equals scikit-learn's in novelty mode, at a fraction of the cost of a call.
    """

    def __init__(self, space: FeatureSpace, sample: Array) -> None:
        self._numeric = ~space.categorical
        self._scale = space.inverse_span[self._numeric]
        self._centre = _medians(sample)[self._numeric]
        self._search = neighbour_search(*self._split(sample))
        self._k = min(NEIGHBOURS, len(sample) - 1)
        distances, neighbours = self._search.nearest(*self._split(sample), self._k + 1)
        order = np.argsort(distances, axis=1, kind="stable")[:, 1:]  # a row is not its own neighbour
        distances, neighbours = (np.take_along_axis(a, order, axis=1) for a in (distances, neighbours))
        self._k_distance = distances[:, -1]
        self._density = self._local_density(distances, neighbours)

    def factors(self, space: FeatureSpace, rows: Array) -> Array:
        distances, neighbours = self._search.nearest(*self._split(rows), self._k)
        return np.asarray(self._density[neighbours].mean(axis=1) / self._local_density(distances, neighbours))

    def limit(self, factor_of_x: float) -> float:
        """An unusual row may have counterfactuals as unusual as itself."""
        return max(OUTLIER_FACTOR, EXPLAINED_ROW_ALLOWANCE * factor_of_x)

    def _split(self, rows: Array) -> tuple[Array, Array]:
        """The scaled numbers, with the median for a missing one; and the levels."""
        numbers = (rows[:, self._numeric] - self._centre) * self._scale
        numbers[~np.isfinite(numbers)] = 0
        return numbers, rows[:, ~self._numeric]

    def _local_density(self, distances: Array, neighbours: Array) -> Array:
        return np.asarray(1 / (np.maximum(distances, self._k_distance[neighbours]).mean(axis=1) + 1e-10))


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
    ordered = np.sort(rows, axis=0)
    counts = (~np.isnan(rows)).sum(axis=0)
    return np.asarray(np.nan_to_num(ordered[counts // 2, np.arange(rows.shape[1])], posinf=0, neginf=0))
