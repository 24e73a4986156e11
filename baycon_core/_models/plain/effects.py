"""What each feature adds to the outputs of a linear model."""

import numpy as np

from baycon_core._common import Array
from baycon_core._models.plain.encoding import CONSTANT, Encoding


class Effects:
    """A level's effect is a row of a table. A number's is a straight line, or else a curve through knots.

    Attributes
    ----------
    features
        The positions of those that have an effect.
    constant
        What the inputs add that follow from no feature.
    jumps, knots
        For a number whose effect is flat between a few jumps, the values after which it jumps. For one with
        any other curve, the values at which that is exact.
    """

    def __init__(self, encoding: Encoding, weights: Array) -> None:
        fixed = encoding.source == CONSTANT
        self.constant = encoding.at_base[fixed] @ weights[fixed]
        self.features: list[int] = np.unique(encoding.source[weights.any(axis=1) & ~fixed]).tolist()
        self.jumps: dict[int, Array] = {}
        self.knots: dict[int, Array] = {}
        self._tables: dict[int, Array] = {}
        # Three kinds of effect: a level's is looked up; a plain number's is a line; and a number that a step
        # bends has a table, by its cells if it is flat between jumps, and else by the knots of its curve.
        lines = np.zeros((3, len(encoding.space), weights.shape[1]))
        of_inputs = np.nan_to_num([encoding.offset, encoding.slope, encoding.at_missing])
        for i in self.features:
            columns = np.flatnonzero(encoding.source == i)
            if encoding.space.categorical[i]:
                self._tables[i] = encoding.by_level(i)[columns].T @ weights[columns]
                continue
            lines[:, i] = of_inputs[:, columns] @ weights[columns]
            if (table := encoding.tables.get(i)) is None:
                continue
            lines[0, i] = 0
            if table.is_stepped:
                self.jumps[i] = table.jumps(np.asarray)
                self._tables[i] = encoding.by_cell(i, self.jumps[i])[columns].T @ weights[columns]
            else:
                self.knots[i] = table.values
                self._tables[i] = np.asfortranarray(table.inputs @ weights[columns])
        self._at_zero, self._per_unit, self._at_missing = lines

    def of(self, i: int, values: Array) -> Array:
        """Values of feature i × outputs."""
        if i in self.knots:
            effect = np.column_stack([np.interp(values, self.knots[i], curve) for curve in self._tables[i].T])
        elif i in self.jumps:
            effect = self._tables[i][np.searchsorted(self.jumps[i], values)]
        elif i in self._tables:
            return np.asarray(self._tables[i][values.astype(np.intp)])
        else:
            effect = self._at_zero[i] + values[:, None] * self._per_unit[i]
        return np.asarray(np.where(np.isnan(values)[:, None], self._at_missing[i], effect))

    def n_levels(self, i: int) -> int:
        return len(self._tables.get(i, ()))

    def total(self, rows: Array) -> Array:
        """Rows × outputs."""
        total = self.constant + self._at_zero.sum(axis=0) + sum(self.of(i, rows[:, i]) for i in self._tables)
        if (missing := np.isnan(rows)).any():
            rows = np.where(missing, 0, rows)
            missing[:, list(self._tables)] = False
            total = total + missing @ (self._at_missing - self._at_zero)
        return np.asarray(total + rows @ self._per_unit)

    def size(self, probed: list[Array]) -> float:
        """The sum of the largest terms that the model adds up, given each feature's probed values."""
        largest = sum(np.abs(self._tables.get(i, self.of(i, probed[i]))).max() for i in self.features)
        return float(largest + np.abs(self._at_zero).max(axis=1).sum() + np.abs(self.constant).max())
