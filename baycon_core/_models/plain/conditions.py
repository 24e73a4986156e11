"""What the leaves of a model ask of one feature.

A number's cuts divide it into *cells*: cell i holds the values above cut i − 1, up to cut i, and one further
cell holds a missing value. A level is a cell by itself.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from baycon_core._common import Array


def cells_of(cuts: Array | None, values: Array) -> Array:
    if cuts is None:
        return values.astype(np.intp)
    return np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))


@dataclass(frozen=True)
class Intervals:
    """Each of `leaves` needs a cell from `first` to `last`, or else a missing value if `missing` says so."""

    cuts: Array
    leaves: Array
    first: Array
    last: Array
    missing: Array

    def hold(self, cells: Array) -> Array:
        """Cells × leaves."""
        inside = (cells[:, None] >= self.first) & (cells[:, None] <= self.last)
        inside[cells > len(self.cuts)] = self.missing
        return np.asarray(inside)


@dataclass(frozen=True)
class CellSets:
    """Each of `leaves` needs a cell that its row of `masks` marks."""

    cuts: Array | None
    leaves: Array
    masks: Array

    def hold(self, cells: Array) -> Array:
        return np.asarray(self.masks[:, cells].T)


Conditions: TypeAlias = Intervals | CellSets


@dataclass(frozen=True)
class Effect:
    """What a feature adds to a linear model's outputs: a row of `table` a level, or else a straight line."""

    table: Array
    """For a number: at 0, for each unit, and where it is missing."""
    by_level: bool

    def at(self, values: Array) -> Array:
        if self.by_level:
            return np.asarray(self.table[values.astype(np.intp)])
        return np.asarray(
            np.where(
                np.isnan(values)[:, None], self.table[2], self.table[0] + values[:, None] * self.table[1]
            )
        )
