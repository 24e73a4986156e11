"""The paper's candidate generation (section 3.4)."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtr, ndtri

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._features.rows import changed


class Sampler:
    """Draws rows on the 100-bin grid. `width` is the normal's deviation, as a share of the range."""

    def __init__(self, domain: Domain, width: float, rng: np.random.Generator) -> None:
        self._domain, self._width, self._rng = domain, width, rng

    def neighbourhood(self, centres: Array, n: int) -> Array:
        """Rows around the centres: a truncated normal for numbers, any level for categories."""
        domain = self._domain
        centres = centres[self._rng.integers(len(centres), size=n)]
        rows = self._truncated_normal(centres, domain.low, domain.high, domain.high - domain.low)
        rows = np.where(domain.space.categorical | np.isnan(centres), domain.uniform(n, self._rng), rows)
        rows = domain.to_grid(np.where(self._features_to_change(n, domain.max_changed), rows, centres))
        return np.asarray(rows[changed(rows, domain.x).sum(axis=1) <= domain.max_changed])

    def around(self, best: Array, n: int) -> Array:
        """Rows near good candidates: a quarter as the paper describes, the rest as its program does."""
        if not len(best):
            return best
        return np.vstack([self.neighbourhood(best, n // 4), self._towards_x(best, n - n // 4)])

    def _towards_x(self, centres: Array, n: int) -> Array:
        """Rows between the centres and x. Some changes are undone."""
        domain, x = self._domain, self._domain.x
        centres = centres[self._rng.integers(len(centres), size=n)]
        low, high = np.fmin(centres, x), np.fmax(centres, x)
        rows = self._truncated_normal(centres, low, high, (high - low) / self._width)
        rows = np.where(domain.space.categorical, centres, rows)
        redrawn = self._features_to_change(n, len(x), among=changed(centres, x))
        rows = np.where(redrawn & (self._rng.random(rows.shape) < 0.25), x, np.where(redrawn, rows, centres))
        return domain.to_grid(rows)

    def random(self, n: int, max_changed: int) -> Array:
        """Rows whose changed features are uniform over their ranges."""
        domain = self._domain
        chosen = self._features_to_change(n, min(max_changed, domain.max_changed))
        return domain.to_grid(np.where(chosen, domain.uniform(n, self._rng), domain.x))

    def _features_to_change(self, n: int, max_count: int, among: Array | None = None) -> Array:
        """A mask a row. Changing k features is twice as likely as changing k + 1."""
        chances = 0.5 ** np.arange(max_count)
        counts = self._rng.choice(max_count, size=n, p=chances / chances.sum()) + 1
        if among is None:
            among = np.isin(np.arange(len(self._domain.x)), self._domain.free)
        draws = np.where(among, self._rng.random((n, len(self._domain.x))), 2)
        cut = np.take_along_axis(np.sort(draws, axis=1), counts[:, None] - 1, axis=1)
        return np.asarray((draws <= cut) & among)

    def _truncated_normal(self, centres: Array, low: Array, high: Array, span: Array) -> Array:
        centres = np.clip(centres, low, high)
        deviation = np.where(span > 0, self._width * span, 1)
        first, last = ndtr((low - centres) / deviation), ndtr((high - centres) / deviation)
        draws = centres + deviation * ndtri(first + (last - first) * self._rng.random(centres.shape))
        return np.asarray(np.clip(draws, low, high))
