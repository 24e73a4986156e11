"""Leaves as boxes over the destinations of the free features."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array
from baycon_core._search.destinations import Destinations

NO_LEAF = -1e100
"""The value of a tree that has no leaf left. Infinity would give NaN in sums."""


@dataclass(frozen=True)
class Axis:
    """One feature's destinations, and for each leaf those at which it holds.

    These run from `first` to `last`; or, where they are no run, they are the row `first` of `masks`.
    """

    destinations: Destinations
    first: Array
    last: Array
    masks: Array | None

    def taken(self, leaves: Array) -> Axis:
        return Axis(self.destinations, self.first[leaves], self.last[leaves], self.masks)

    def cheapest(self) -> Array:
        """For each leaf, the least term of a destination at which it holds; infinite if there is none."""
        terms = self.destinations.terms
        if self.masks is not None:
            return np.asarray(np.where(self.masks, terms, np.inf).min(axis=1)[self.first])
        nearest = np.minimum(np.maximum(terms.argmin(), self.first), self.last)
        return np.where(self.first <= self.last, terms[nearest], np.inf)


@dataclass(frozen=True)
class Leaves:
    """Each margin has its own copy of every tree that bears on it, so that a leaf holds one number.

    margin = base + the sum over its trees of the one leaf that holds.
    """

    axes: list[Axis]
    tree: Array
    value: Array
    stays: Array
    """Leaves × axes: whether the leaf holds at x's value."""
    margin_of_tree: Array
    base: Array

    def least_terms(self) -> Array:
        """Axes × leaves: the least term with which a changed feature reaches the leaf."""
        return np.reshape([axis.cheapest() for axis in self.axes], (len(self.axes), len(self.tree)))

    def best_of_trees(self, leaves: Array) -> Array:
        """For each tree, the highest of the given leaves; far below any, if it has none."""
        best = np.full(len(self.margin_of_tree), NO_LEAF)
        np.maximum.at(best, self.tree[leaves], self.value[leaves])
        return best

    def margins(self, of_trees: Array) -> Array:
        return np.asarray(self.base + np.bincount(self.margin_of_tree, of_trees, len(self.base)))
