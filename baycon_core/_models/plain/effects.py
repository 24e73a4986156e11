"""What each feature adds to the outputs of a linear model."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._models.plain.encoding import CONSTANT, Encoding


class Effects:
    """A number's effect is a straight line, but where it is missing. A level's is a row of a table.

    Attributes
    ----------
    features
        The positions of those that have an effect.
    constant
        What the inputs add that follow from no feature.
    """

    def __init__(self, encoding: Encoding, weights: Array) -> None:
        fixed = encoding.source == CONSTANT
        self.constant = encoding.at_base[fixed] @ weights[fixed]
        self.features: list[int] = np.unique(encoding.source[weights.any(axis=1) & ~fixed]).tolist()
        self._tables: dict[int, Array] = {}
        lines = np.zeros((3, len(encoding.space), weights.shape[1]))
        of_inputs = np.nan_to_num([encoding.offset, encoding.slope, encoding.at_missing])
        for i in self.features:
            columns = np.flatnonzero(encoding.source == i)
            if encoding.space.categorical[i]:
                self._tables[i] = encoding.by_level(i)[columns].T @ weights[columns]
            else:
                lines[:, i] = of_inputs[:, columns] @ weights[columns]
        self._at_zero, self._per_unit, self._at_missing = lines

    def of(self, i: int, values: Array) -> Array:
        """Values of feature i × outputs."""
        if i in self._tables:
            return np.asarray(self._tables[i][values.astype(np.intp)])
        line = self._at_zero[i] + values[:, None] * self._per_unit[i]
        return np.asarray(np.where(np.isnan(values)[:, None], self._at_missing[i], line))

    def total(self, rows: Array) -> Array:
        """Rows × outputs."""
        total = self.constant + self._at_zero.sum(axis=0)
        if (missing := np.isnan(rows)).any():
            total = total + missing @ (self._at_missing - self._at_zero)
            rows = np.where(missing, 0, rows)
        total = total + rows @ self._per_unit
        for i, table in self._tables.items():
            total += table[rows[:, i].astype(np.intp)]
        return np.asarray(total)

    def size(self, probed: list[Array]) -> float:
        """The sum of the largest terms that the model adds up, given each feature's probed values."""
        largest = sum(np.abs(self.of(i, probed[i])).max() for i in self.features)
        return float(largest + np.abs(self._at_zero).max(axis=1).sum() + np.abs(self.constant).max())
