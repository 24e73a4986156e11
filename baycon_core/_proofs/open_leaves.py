"""The leaves that one row can still reach."""

from collections.abc import Collection, Sequence

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._models.plain.conditions import Intervals
from baycon_core._models.plain.trees import cells_of
from baycon_core._objective.margins import TargetMargins
from baycon_core._proofs.leaves import Axis, Leaves
from baycon_core._proofs.outcome import LimitReached
from baycon_core._search.destinations import Destinations

_BYTES_PER_CELL = 32
"""What a search keeps for each leaf and free feature."""


class OpenLeaves:
    """A leaf is closed if it needs a frozen feature to change, or more changes than the cap.

    A `costless` feature moves without counting as a change. The conditions on `ignored` features are left
    out, so that several leaves of a tree may hold.
    """

    def __init__(
        self,
        margins: TargetMargins,
        domain: Domain,
        cap: int,
        costless: Collection[int],
        ignored: Collection[int],
    ) -> None:
        self._margins = margins
        self._conditions = {i: one for i, one in margins.form.conditions.items() if i not in ignored}
        self._failing: dict[int, Array] = {}
        """For each feature, the leaves whose condition x's value fails."""
        n_changes = np.zeros(len(margins.form.leaves), np.int32)
        for i, conditions in self._conditions.items():
            holds = conditions.hold(cells_of(conditions.cuts, domain.x[[i]]))[0]
            self._failing[i] = conditions.leaves[~holds]
            if i not in costless:
                n_changes[self._failing[i]] += cap + 1 if domain.values.frozen[i] else 1
        self._is_open = n_changes <= cap

    def cuts(self, i: int) -> Array:
        """The thresholds of feature i that border an open leaf."""
        conditions = self._conditions.get(i)
        if not isinstance(conditions, Intervals):
            return np.empty(0) if conditions is None else conditions.cuts
        is_open = self._is_open[conditions.leaves]
        starts_a_stretch = np.zeros(len(conditions.cuts) + 2, bool)
        starts_a_stretch[conditions.first[is_open]] = True
        starts_a_stretch[conditions.last[is_open] + 1] = True
        return np.asarray(conditions.cuts[starts_a_stretch[1:-1]])

    def over(self, destinations: Sequence[Destinations], max_bytes: float) -> Leaves:
        """The open leaves, restated over the destinations. Raises `LimitReached`."""
        is_open = self._is_open.copy()
        for nowhere in (one for one in destinations if not len(one)):  # such a feature is as good as frozen
            is_open[self._failing.get(nowhere.feature, [])] = False
        destinations = [one for one in destinations if len(one)]
        leaves, tree, value, margin_of_tree = self._copies_by_margin(np.flatnonzero(is_open))
        if len(leaves) * max(len(destinations), 1) * _BYTES_PER_CELL > max_bytes:
            raise LimitReached("the model's leaves need more than max_megabytes")
        stays = np.ones((len(leaves), len(destinations)), bool)
        for column, one in enumerate(destinations):
            holds_at_x = np.ones(len(is_open), bool)
            holds_at_x[self._failing.get(one.feature, [])] = False
            stays[:, column] = holds_at_x[leaves]
        axes = [self._axis(one, is_open).taken(leaves) for one in destinations]
        return Leaves(axes, tree, value, stays, margin_of_tree, self._margins.base)

    def _copies_by_margin(self, leaves: Array) -> tuple[Array, Array, Array, Array]:
        """Each margin gets its own copy of the trees that bear on it.

        It returns each copied leaf's original, tree and value, and each copied tree's margin.
        """
        trees = self._margins.form.trees
        nodes = self._margins.form.leaves[leaves]
        tree_of_leaf = np.searchsorted(trees.roots, nodes, "right") - 1
        weights = self._margins.tree_weights
        bears = np.transpose(weights.any(axis=1))  # margins × trees
        copied_tree = (np.cumsum(bears) - 1).reshape(bears.shape)
        margin, leaf = np.nonzero(bears[:, tree_of_leaf])
        tree = tree_of_leaf[leaf]
        value = (trees.values[nodes[leaf]] * weights[tree, :, margin]).sum(axis=1)
        return leaves[leaf], copied_tree[margin, tree], value, np.nonzero(bears)[0]

    def _axis(self, destinations: Destinations, is_open: Array) -> Axis:
        """The destinations at which each leaf holds. One without a condition on the feature holds at all."""
        first = np.zeros(len(is_open), np.int32)
        last = np.full(len(is_open), len(destinations) - 1, np.int32)
        if (conditions := self._conditions.get(destinations.feature)) is None:
            return Axis(destinations, first, last, None)
        cells = cells_of(conditions.cuts, destinations.values)
        kept = is_open[conditions.leaves]
        leaves = conditions.leaves[kept]
        if isinstance(conditions, Intervals):
            first[leaves] = np.searchsorted(cells, conditions.first[kept])
            last[leaves] = np.searchsorted(cells, conditions.last[kept], "right") - 1
            return Axis(destinations, first, last, None)
        first[leaves] = np.arange(len(leaves)) + 1
        masks = np.vstack([np.ones(len(cells), bool), conditions.masks[kept][:, cells]])
        return Axis(destinations, first, last, masks)
