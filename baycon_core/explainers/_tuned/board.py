"""How a search stands: its best answer, and the best attempts with fewer changes."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._scores import changed, feature_distances
from baycon_core._search import Search

_REAL_GAIN = 0.004  # a share of the cost
_REAL_APPROACH = 0.03  # a share of the distance that is left to the target


class Board:
    """A view of the candidates that leave the `avoided` features alone. Call `update` after asking."""

    def __init__(self, search: Search, avoided: list[int]) -> None:
        self.search, self.avoided = search, list(avoided)
        self._marks = np.sqrt(np.arange(2, len(search.x) + 2) + np.pi)
        self.sets = np.empty(0)
        """A number that two candidates share if they change the same features."""
        self.open = np.empty(0, bool)
        self.best: int | None = None
        self.steering = False
        """Whether outliers have stood in the way, so that candidates are screened for them."""
        self._last_cost, self._last_margins = np.inf, dict[int, float]()
        self.update()

    def update(self) -> None:
        search = self.search
        if len(self.sets) == len(search):
            return
        differs = changed(search.rows[len(self.sets) :], search.x)
        self.sets = np.concatenate([self.sets, (differs @ self._marks).round(8)])
        self.open = np.concatenate([self.open, ~differs[:, self.avoided].any(axis=1)])
        self.margin = np.minimum(search.response - search.goal.low, search.goal.high - search.response)
        self._calibrate()
        self._ranked = search.best_first(search.valid & self.open & (search.closeness >= self.to_beat))
        best = search.plausible(self._ranked, 1)
        self.best = int(best[0]) if len(best) else None

    def _calibrate(self) -> None:
        """Shift the margins if the model's `predict` does not switch where its scores do."""
        search = self.search
        self.shift = 0.0
        if search.problem.box.scores_decide:
            return
        missed = ~search.valid & (search.n_changed <= search.domain.max_changed)
        highest_miss = self.margin[missed].max()
        lowest_hit = self.margin[search.valid].min(initial=np.inf)
        self.shift = float(highest_miss if highest_miss > 0 else min(lowest_hit, 0))
        self.margin -= self.shift

    @property
    def to_beat(self) -> float:
        return -1.0 if self.best is None else float(self.search.closeness[self.best])

    @property
    def best_size(self) -> int | None:
        return None if self.best is None else int(self.search.n_changed[self.best])

    def progressed(self) -> bool:
        """Whether, since the last call, the cost fell or a sparser attempt came nearer to the target."""
        search, cost = self.search, 1 - self.to_beat
        blocked = len(self._ranked) and 1 - search.closeness[self._ranked[0]] < 0.98 * cost
        if blocked and not self.steering:
            self.steering, self._last_cost, self._last_margins = True, np.inf, {}
        progress = cost < self._last_cost * (1 - _REAL_GAIN)
        self._last_cost = cost
        size = (self.best_size or 0) - 1
        if size not in (0, 1):
            margin = self.margin[self.nearest(None if size < 0 else size, 1)].max(initial=-np.inf)
            last = self._last_margins.get(size)
            progress |= last is None or margin - last > _REAL_APPROACH * abs(margin)
            self._last_margins[size] = max(margin, last or margin)
        return bool(progress)

    def nearest(self, size: int | None, most: int) -> Array:
        """The misses nearest to the target that have this many changes, or any allowed number."""
        search = self.search
        fits = search.n_changed <= search.domain.max_changed if size is None else search.n_changed == size
        positions = np.flatnonzero(fits & self.open & ~search.valid)
        order = np.lexsort((-search.closeness[positions], -self.margin[positions]))
        return self.leaders(self.screened(positions[order], 10 * most), most)

    def screened(self, ranked: Array, most: int) -> Array:
        return self.search.plausible(ranked, most) if self.steering else ranked

    def leaders(self, ranked: Array, most: int) -> Array:
        """The first candidate of each set of changed features, in the given order."""
        return np.asarray(ranked[np.sort(np.unique(self.sets[ranked], return_index=True)[1])[:most]])

    def main_feature(self, position: int) -> int:
        search = self.search
        row = search.rows[position]
        return int((feature_distances(row, search.x, search.space) + changed(row, search.x)).argmax())

    def without_each_change(self, positions: Array) -> Array:
        """For every change of every given candidate, the candidate with that change undone."""
        search = self.search
        owners, features = np.nonzero(changed(search.rows[positions], search.x))
        rows = search.rows[positions[owners]]
        rows[np.arange(len(rows)), features] = search.x[features]
        return np.asarray(rows)
