"""Tries every set of k changed features, but for those that a bound rules out."""

import numpy as np

from baycon_core._common import Array
from baycon_core._objective.margins import TargetMargins
from baycon_core._proofs.boxes import BoxSearch
from baycon_core._proofs.incumbent import Incumbent
from baycon_core._proofs.leaves import NO_LEAF, Leaves


class Enumeration:
    """A leaf is *marked* in each feature that must change to reach it."""

    def __init__(self, x: Array, leaves: Leaves, margins: TargetMargins, incumbent: Incumbent) -> None:
        self._x = x
        self._leaves = leaves
        self._margins = margins
        self._incumbent = incumbent
        self._marks = ~leaves.stays
        self._if_changed = leaves.least_terms()
        self._least_terms = np.array([axis.destinations.terms.min() for axis in leaves.axes])
        self._n_marks = self._marks.sum(axis=1)
        self._efforts = np.where(self._marks, self._if_changed.T, 0).sum(axis=1)
        self._margin_starts = np.searchsorted(leaves.margin_of_tree, np.arange(len(leaves.base)))

    def least_cost(self, n_changed: int) -> float:
        """No row with this many changes or more costs less."""
        if n_changed > len(self._least_terms):
            return np.inf
        return float(self._incumbent.prices.total(np.sort(self._least_terms)[:n_changed].sum(), n_changed))

    def affordable_leaves(self, n_changed: int) -> Array:
        return np.flatnonzero(self._efforts < self._incumbent.affordable(n_changed))

    def any_may_win(self, n_changed: int) -> bool:
        """Whether the best affordable leaves of all trees together would do."""
        best = self._leaves.best_of_trees(self.affordable_leaves(n_changed))
        return bool(self._margins.may_be_met(self._leaves.margins(best)))

    def run(self, n_changed: int) -> None:
        """Search the rows with exactly this many changes, so that none costs less than the incumbent."""
        self._size = n_changed
        alive = self.affordable_leaves(n_changed)
        alive = alive[self._n_marks[alive] <= n_changed]
        self._extend(
            [], np.ones(len(self._least_terms), bool), alive, self._n_marks[alive], self._efforts[alive]
        )

    def _extend(
        self, chosen: list[int], is_open: Array, alive: Array, n_lacking: Array, efforts: Array
    ) -> None:
        """Add each open axis to the chosen ones, the most promising first.

        For each of the `alive` leaves, `n_lacking` counts its marks outside `chosen`, and `efforts` is the
        least effort that reaches it. Once an axis has had its turn it is closed, with its marked leaves.
        """
        self._incumbent.countdown.step()
        n_left = self._size - len(chosen)
        if not n_left:
            BoxSearch(self._x, self._leaves, self._margins, self._incumbent, chosen).run(alive)
            return
        base, gains = self._bounds(alive, n_lacking, is_open)
        order = np.flatnonzero(is_open)
        order = order[np.argsort(-gains[:, order].sum(axis=0), kind="stable")]
        is_open = is_open.copy()
        for place, axis in enumerate(order[: len(order) - n_left + 1].tolist()):
            is_open[axis] = False
            others = order[place + 1 :]
            most_gain = np.sort(gains[:, others], axis=1)[:, len(others) - n_left + 1 :].sum(axis=1)
            may_win = self._margins.may_be_met(base + gains[:, axis] + most_gain)
            if not may_win and len(base) == 1:
                return  # the later axes gain no more
            least_effort = (
                self._least_terms[[*chosen, axis]].sum()
                + np.sort(self._least_terms[others])[: n_left - 1].sum()
            )
            affordable = self._incumbent.affordable(self._size)
            marked = self._marks[alive, axis]
            if may_win and least_effort < affordable:
                lacking = n_lacking - marked
                effort = efforts + np.where(marked, 0, self._if_changed[axis, alive])
                kept = (lacking < n_left) & (effort < affordable)
                self._extend([*chosen, axis], is_open, alive[kept], lacking[kept], effort[kept])
            alive, n_lacking, efforts = alive[~marked], n_lacking[~marked], efforts[~marked]

    def _bounds(self, alive: Array, n_lacking: Array, is_open: Array) -> tuple[Array, Array]:
        """The highest margins that the chosen features allow, and margins × axes: what each other can add.

        A leaf's gain over its tree's best is shared equally among the features that it lacks. Whatever leaf a
        tree ends in, its gain is then at most the sum of those features' largest shares in that tree.
        """
        leaves = self._leaves
        n_axes = len(is_open)
        best = leaves.best_of_trees(alive[n_lacking == 0])
        best = np.where(best > NO_LEAF, best, leaves.value.min(initial=0))
        gain = leaves.value[alive] - best[leaves.tree[alive]]
        gaining = np.flatnonzero(gain > 0)
        rows, axes = np.nonzero(self._marks[alive[gaining]] & is_open)
        rows = gaining[rows]
        shares = np.zeros((len(best) + 1) * n_axes)
        np.maximum.at(shares, leaves.tree[alive[rows]] * n_axes + axes, gain[rows] / n_lacking[rows])
        return leaves.margins(best), np.add.reduceat(shares.reshape(-1, n_axes), self._margin_starts)
