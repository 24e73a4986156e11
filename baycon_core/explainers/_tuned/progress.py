"""How a search stands: its best answer, and the best attempts with fewer changes."""

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._search.search import Search

SMALL_BATCHES = 0.5
"""At this share of the full batches or less, proposals and refinement use their short forms."""
_REAL_GAIN = 0.004
"""A round makes progress if the cost falls by this share."""
_REAL_APPROACH = 0.03
"""It also does if a sparser attempt covers this share of its remaining way to the target."""
_BLOCKED_COST = 0.98
"""Outliers stand in the way if one would cost less than this share of the best answer."""
_SCREENED_PER_LEADER = 10
"""Attempts to check for outliers, for each one that is wanted."""


class SearchProgress:
    """A view of the candidates that leave the `frozen` features alone. Call `update` after asking."""

    def __init__(self, search: Search, frozen: list[int]) -> None:
        self.search, self.frozen = search, list(frozen)
        # Irrational weights, so that two different sets of features do not have the same sum.
        self._marks = np.sqrt(np.arange(2, len(search.x) + 2) + np.pi)
        self.sets = np.empty(0)
        """A number that two candidates share if they change the same features."""
        self.eligible = np.empty(0, bool)
        """Whether a candidate leaves the frozen features alone."""
        self.best: int | None = None
        self.avoids_outliers = False
        """Whether outliers have stood in the way, so that candidates are screened for them."""
        self._last_cost, self._last_margins = np.inf, dict[int, float]()
        self.update()

    def update(self) -> None:
        search = self.search
        if len(self.sets) == len(search):
            return
        differs = changed(search.rows[len(self.sets) :], search.x)
        self.sets = np.concatenate([self.sets, (differs @ self._marks).round(8)])
        self.eligible = np.concatenate([self.eligible, ~differs[:, self.frozen].any(axis=1)])
        self.margin = np.minimum(search.response - search.goal.low, search.goal.high - search.response)
        self._calibrate()
        self._ranked = search.best_first(search.valid & self.eligible & (search.cost <= self.to_beat))
        best = search.plausible(self._ranked, 1)
        self.best = int(best[0]) if len(best) else None

    def _calibrate(self) -> None:
        """Shift the margins if the model's `predict` does not switch where its scores do."""
        search = self.search
        self.shift = 0.0
        if search.goal.edge_is_known:
            return
        missed = ~search.valid & (search.n_changed <= search.domain.max_changed)
        highest_miss = self.margin[missed].max(initial=-np.inf)
        lowest_hit = self.margin[search.valid].min(initial=np.inf)
        self.shift = float(highest_miss if highest_miss > 0 else min(lowest_hit, 0))
        self.margin -= self.shift

    @property
    def to_beat(self) -> float:
        """The best answer's cost."""
        return np.inf if self.best is None else float(self.search.cost[self.best])

    @property
    def best_size(self) -> int | None:
        return None if self.best is None else int(self.search.n_changed[self.best])

    @property
    def largest_size(self) -> int:
        """The most changes with which a row could still cost less than the best answer."""
        sizes = np.arange(1, self.search.domain.max_changed + 1)
        return int((self.search.prices.total(0, sizes) < self.to_beat).sum())

    def progressed(self) -> bool:
        """Whether, since the last call, the cost fell or a sparser attempt came nearer to the target."""
        search, cost = self.search, self.to_beat
        blocked = len(self._ranked) and search.cost[self._ranked[0]] < _BLOCKED_COST * cost
        if blocked and not self.avoids_outliers:
            self.avoids_outliers, self._last_cost, self._last_margins = True, np.inf, {}
        has_gained = cost < self._last_cost * (1 - _REAL_GAIN)
        self._last_cost = cost
        size = (self.best_size or 0) - 1
        if size not in (0, 1):
            margin = self.margin[self.nearest(None if size < 0 else size, 1)].max(initial=-np.inf)
            last = self._last_margins.get(size)
            # With no attempt of this size the margin is -inf, which must not be subtracted from itself.
            has_gained |= last is None or (margin > last and margin - last > _REAL_APPROACH * abs(margin))
            self._last_margins[size] = max(margin, last or margin)
        return bool(has_gained)

    def nearest(self, size: int | None, limit: int) -> Array:
        """The misses nearest to the target that have this many changes, or any allowed number."""
        search = self.search
        fits = search.n_changed <= search.domain.max_changed if size is None else search.n_changed == size
        positions = np.flatnonzero(fits & self.eligible & ~search.valid)
        order = np.lexsort((search.cost[positions], -self.margin[positions]))
        return self.leaders(self.screened(positions[order], _SCREENED_PER_LEADER * limit), limit)

    def screened(self, ranked: Array, limit: int) -> Array:
        return self.search.plausible(ranked, limit) if self.avoids_outliers else ranked

    def leaders(self, ranked: Array, limit: int) -> Array:
        """The first candidate of each set of changed features, in the given order."""
        return np.asarray(ranked[np.sort(np.unique(self.sets[ranked], return_index=True)[1])[:limit]])

    def dearest_changes(self, position: int) -> list[int]:
        """The features that a candidate changes, dearest first."""
        search = self.search
        row = search.rows[position]
        features = np.flatnonzero(changed(row, search.x))
        return list(features[np.argsort(-search.prices.terms(row)[features], kind="stable")].tolist())

    def without_each_change(self, positions: Array) -> Array:
        """For every change of every given candidate, the candidate with that change undone."""
        search = self.search
        owners, features = np.nonzero(changed(search.rows[positions], search.x))
        rows = search.rows[positions[owners]]
        rows[np.arange(len(rows)), features] = search.x[features]
        return np.asarray(rows)
