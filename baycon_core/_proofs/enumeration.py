"""Tries every set of k changed features, but for those that a bound rules out."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._proofs.boxes import BoxSearch
from baycon_core._proofs.incumbent import Incumbent
from baycon_core._proofs.leaves import Leaves
from baycon_core._proofs.requirement import Requirement


class Enumeration:
    """A leaf is *marked* in each feature that must change to reach it."""

    def __init__(self, leaves: Leaves, requirement: Requirement, incumbent: Incumbent) -> None:
        self._leaves, self._requirement, self._incumbent = leaves, requirement, incumbent
        self._marks = ~leaves.stays
        self._if_changed = np.array([axis.cheapest() for axis in leaves.axes]).reshape(
            len(leaves.axes), len(leaves.tree)
        )
        """Axes × leaves: the least term with which a changed feature reaches the leaf."""
        self._least_terms = np.array([axis.options.terms.min() for axis in leaves.axes])
        self._n_marks = self._marks.sum(axis=1)
        self._efforts = np.where(self._marks, self._if_changed.T, 0).sum(axis=1)
        self._margin_starts = np.searchsorted(leaves.margin_of_tree, np.arange(len(leaves.base)))

    def least_cost(self, n_changed: int) -> float:
        """Of any row with this many changes or more."""
        if n_changed > len(self._least_terms):
            return np.inf
        return float(
            self._incumbent.question.prices.total(np.sort(self._least_terms)[:n_changed].sum(), n_changed)
        )

    def within(self, budget: float) -> Array:
        return np.flatnonzero(self._efforts < budget + 1e-12)

    def any_may_win(self, n_changed: int) -> bool:
        """Whether the best affordable leaves of all trees together would do, with this many changes
        or more.
        """
        best = self._leaves.best_of_trees(self.within(self._incumbent.budget(n_changed)))
        return bool(self._requirement.may_be_met(self._leaves.margins(best)))

    def run(self, n_changed: int) -> None:
        """Afterwards no row with exactly this many changes costs less than the incumbent."""
        if n_changed > len(self._least_terms):  # too few features have a value that is cheap enough
            return
        self._size = n_changed
        alive = self.within(self._incumbent.budget(n_changed))
        alive = alive[self._n_marks[alive] <= n_changed]
        self._extend(
            [], np.ones(len(self._least_terms), bool), alive, self._n_marks[alive], self._efforts[alive]
        )

    def _extend(
        self, chosen: list[int], is_open: Array, alive: Array, n_lacking: Array, efforts: Array
    ) -> None:
        """For each of the `alive` leaves: its marks outside `chosen`, and the least effort that
        reaches it.
        """
        self._incumbent.step()
        n_left, spent = self._size - len(chosen), self._least_terms[chosen].sum()
        if not n_left:
            BoxSearch(self._leaves, self._requirement, self._incumbent, chosen).run(alive)
            return
        base, gains = self._bounds(alive, n_lacking, is_open)
        order = np.flatnonzero(is_open)
        order, is_open = order[np.argsort(-gains[:, order].sum(axis=0), kind="stable")], is_open.copy()
        for place, axis in enumerate(order[: len(order) - n_left + 1].tolist()):
            is_open[axis], others = False, order[place + 1 :]
            budget = self._incumbent.budget(self._size)
            rest = (
                np.sort(gains[:, others], axis=1)[:, len(others) - n_left + 1 :].sum(axis=1)
                if n_left > 1
                else 0
            )
            may_win = self._requirement.may_be_met(base + gains[:, axis] + rest)
            if not may_win and len(base) == 1:
                return  # the later features gain no more
            marked = self._marks[alive, axis]
            if (
                may_win
                and spent + self._least_terms[axis] + np.sort(self._least_terms[others])[: n_left - 1].sum()
                < budget
            ):
                lacking, effort = (
                    n_lacking - marked,
                    efforts + np.where(marked, 0, self._if_changed[axis, alive]),
                )
                kept = (lacking < n_left) & (effort < budget + 1e-12)
                self._extend([*chosen, axis], is_open, alive[kept], lacking[kept], effort[kept])
            alive, n_lacking, efforts = alive[~marked], n_lacking[~marked], efforts[~marked]

    def _bounds(self, alive: Array, n_lacking: Array, is_open: Array) -> tuple[Array, Array]:
        """The highest margins that the chosen features allow, and margins × axes: what each other can add.

        A leaf's gain over its tree's best is shared equally among the features that it lacks. Whatever leaf a
        tree ends in, its gain is then at most the sum of those features' largest shares in that tree.
        """
        leaves, n_axes = self._leaves, len(is_open)
        best = leaves.best_of_trees(alive[n_lacking == 0])
        best = np.where(best > -1e99, best, leaves.value.min(initial=0))
        gain = leaves.value[alive] - best[leaves.tree[alive]]
        gaining = np.flatnonzero(gain > 0)
        rows, axes = np.nonzero(self._marks[alive[gaining]] & is_open)
        rows = gaining[rows]
        shares = np.zeros((len(best) + 1) * n_axes)
        np.maximum.at(shares, leaves.tree[alive[rows]] * n_axes + axes, gain[rows] / n_lacking[rows])
        return leaves.margins(best), np.add.reduceat(shares.reshape(-1, n_axes), self._margin_starts)
