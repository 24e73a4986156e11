"""Each feature's values as small whole numbers in the same order."""

import numpy as np

from xrf_core._common import Array

MOST_BINS = 1024
_EVEN_BINS = 768
_COMMON_SHARE = 1 / 120
"""A value that fills this share of the rows has a bin to itself."""


class Bins:
    """The table as trees are grown on it.

    A feature with missing values gives two columns: in one they are the lowest bin, and in the other the
    highest. So a split can send them either way, or part them from all the rest.

    Attributes
    ----------
    codes
        Columns × rows: each cell's bin.
    features, n_bins, gap_bins
        For each column: its feature, its number of bins, and the bin of its missing values or -1.
    """

    def __init__(self, X: Array) -> None:
        with_gaps = np.flatnonzero(np.isnan(X.min(axis=0)))
        self.features = np.concatenate([np.arange(X.shape[1]), with_gaps])
        n_columns = len(self.features)
        self.codes = np.empty((n_columns, len(X)), np.uint16)
        self.n_bins = np.zeros(n_columns, int)
        self.gap_bins = np.full(n_columns, -1)
        self._lows, self._highs = np.zeros((2, n_columns, MOST_BINS), np.float32)
        for column, feature in enumerate(self.features):
            gap = -np.inf if column < X.shape[1] else np.inf
            self._fill(column, np.where(np.isnan(X[:, feature]), np.float32(gap), X[:, feature]))

    def _fill(self, column: int, values: Array) -> None:
        distinct, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
        opens = np.ones(len(distinct), bool)
        if len(distinct) > MOST_BINS:
            opens = (counts > _COMMON_SHARE * len(values)) | np.isinf(distinct)
            opens[1:] |= opens[:-1].copy()
            opens[np.arange(_EVEN_BINS) * len(distinct) // _EVEN_BINS] = True
        self.codes[column] = (np.cumsum(opens) - 1)[ranks]
        self.n_bins[column] = n_bins = opens.sum()
        self._lows[column, :n_bins] = distinct[opens]
        self._highs[column, :n_bins] = distinct[np.roll(opens, -1)]
        if np.isinf(distinct[[0, -1]]).any():
            self.gap_bins[column] = 0 if distinct[0] == -np.inf else n_bins - 1

    def thresholds(self, columns: Array, last_left: Array, first_right: Array) -> Array:
        """Halfway between two bins; infinite where one of them holds the missing values."""
        return np.asarray(
            (self._highs[columns, last_left].astype(float) + self._lows[columns, first_right]) / 2
        )
