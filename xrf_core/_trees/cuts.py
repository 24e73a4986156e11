"""The impurity that every possible cut would remove, for all nodes of a level at once.

Each node looks at one column. Laid end to end, the nodes' bins make one axis of *slots*, and running sums
along it give what lies left of each cut. Impurity is the variance, or Gini's index.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from xrf_core._common import Array

_SLOTS_PER_ROW = 6
"""With more empty slots than this, sorting the rows is quicker than counting into every slot."""


@dataclass(frozen=True)
class Members:
    """The rows in a level's nodes. A row of the table appears once for each tree whose bag holds it."""

    rows: Array
    nodes: Array
    weights: Array
    """How often the row was drawn into the bag."""

    def of(self, chosen: Array) -> Members:
        """Those in the nodes that the mask chooses, which are numbered anew."""
        if chosen.all():
            return self
        kept = np.flatnonzero(chosen.take(self.nodes))
        return Members(self.rows[kept], (np.cumsum(chosen) - 1).take(self.nodes[kept]), self.weights[kept])


def running_sums(slots: Array, n_slots: int, weights: Array, *amounts: Array) -> list[Array]:
    """The slots that hold something, in order; then the sum up to each, of the weights and of each amount."""
    if n_slots <= _SLOTS_PER_ROW * len(slots):
        totals = [np.bincount(slots, amount) for amount in (weights, *amounts)]
        filled = np.flatnonzero(totals[0] > 0)
        return [filled, *(total.take(filled).cumsum() for total in totals)]
    bits = len(slots).bit_length()  # sorting slots with the positions in their low bits beats argsort
    packed = np.sort(slots << bits | np.arange(len(slots)))
    order, ordered = packed & (2**bits - 1), packed >> bits
    ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
    return [ordered.take(ends), *(amount.take(order).cumsum().take(ends) for amount in (weights, *amounts))]


class Cuts:
    """A cut after each filled slot. A node's last cut leaves nothing on the right, and is no split."""

    gains: Array
    """The decrease in impurity, times the node's weight."""
    left_sums: Array
    """With one output: the weighted sum, left of the cut, of the target less the node's mean."""

    def __init__(self, slots: Array, running_weights: Array, offsets: Array, node_weights: Array) -> None:
        self.slots, self.firsts = slots, np.searchsorted(slots, offsets)
        self._counts = np.diff(self.firsts, append=len(slots))
        self.lasts = self.firsts + self._counts - 1
        self.left_weights = self.within_nodes(running_weights, node_weights)
        self.right_weights = self.spread(node_weights) - self.left_weights
        self.right_weights[self.lasts] = 1

    def spread(self, by_node: Array) -> Array:
        """A node's value at each of its cuts."""
        return np.repeat(by_node, self._counts)

    def within_nodes(self, running: Array, node_totals: Array) -> Array:
        """Running sums that start afresh at each node."""
        return np.asarray(running - self.spread(node_totals.cumsum() - node_totals))


class Variance:
    """For a number, or for two classes as 0 and 1, where Gini's index is twice the variance."""

    def __init__(self, members: Members, y: Array) -> None:
        self._members, targets = members, y.take(members.rows)
        self._node_weights = np.bincount(members.nodes, members.weights)
        self.means = np.bincount(members.nodes, members.weights * targets) / self._node_weights
        self._deviations = members.weights * (targets - self.means.take(members.nodes))

    def cuts(self, bins: Array, offsets: Array, n_slots: int) -> Cuts:
        slots = offsets.take(self._members.nodes) + bins
        # Each node's deviations sum to 0, so their running sum starts afresh by itself.
        filled, weights, sums = running_sums(slots, n_slots, self._members.weights, self._deviations)
        cuts = Cuts(filled, weights, offsets, self._node_weights)
        cuts.left_sums, cuts.gains = sums, sums**2 * (1 / cuts.left_weights + 1 / cuts.right_weights)
        return cuts


class Gini:
    """For many classes, in a time that does not grow with their number.

    With class weights L left of the cut and T in the whole node, the gain is
    ΣL²/ΣL + Σ(T − L)²/Σ(T − L) − ΣT²/ΣT. When a weight w brings a class's L up to l, ΣL² grows by w(2l − w)
    and ΣTL by wT, so both are running sums.
    """

    def __init__(self, members: Members, y: Array, n_classes: int, most_bins: int) -> None:
        self._width = int(most_bins)
        self._weights, pairs = members.weights, members.nodes * n_classes + y.take(members.rows)
        totals = np.bincount(pairs, members.weights)
        present = np.flatnonzero(totals > 0)
        # A group is the rows of one class in one node.
        self._group_offsets = (np.cumsum(totals > 0) - 1).take(pairs) * self._width
        self._group_nodes, self._totals = present // n_classes, totals[present]
        self._before = self._totals.cumsum() - self._totals
        self._node_weights = np.bincount(self._group_nodes, self._totals)
        self._node_squares = np.bincount(self._group_nodes, self._totals**2)

    def cuts(self, bins: Array, offsets: Array, n_slots: int) -> Cuts:
        filled, running = running_sums(
            self._group_offsets + bins, len(self._totals) * self._width, self._weights
        )
        groups, added = filled // self._width, np.diff(running, prepend=0)
        slots, weights, squares, products = running_sums(
            offsets.take(self._group_nodes).take(groups) + filled - groups * self._width,
            n_slots,
            added,
            added * (2 * (running - self._before.take(groups)) - added),
            added * self._totals.take(groups),
        )
        cuts = Cuts(slots, weights, offsets, self._node_weights)
        left = cuts.within_nodes(squares, self._node_squares)
        right = cuts.spread(self._node_squares) - 2 * cuts.within_nodes(products, self._node_squares) + left
        uncut = cuts.spread(self._node_squares / self._node_weights)
        cuts.gains = np.maximum(left / cuts.left_weights + right / cuts.right_weights - uncut, 0)
        return cuts
