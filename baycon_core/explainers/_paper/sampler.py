"""The paper's candidate generation (section 3.4)."""

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._features.rows import changed
from baycon_core.explainers._draws import truncated_normal

_UNDO_CHANCE = 0.25


class Sampler:
    """Draws rows on the 100-bin grid. `PaperBayCon` describes the two widths."""

    def __init__(self, domain: Domain, width: float, inward_width: float, rng: np.random.Generator) -> None:
        self._domain, self._width, self._inward_width, self._rng = domain, width, inward_width, rng

    def neighbourhood(self, centres: Array, n: int) -> Array:
        """Rows around the centres: a truncated normal for numbers, any level for categories."""
        domain = self._domain
        centres = centres[self._rng.integers(len(centres), size=n)]
        rows = truncated_normal(
            centres, self._width * (domain.high - domain.low), domain.low, domain.high, self._rng
        )
        rows = np.where(domain.space.categorical | np.isnan(centres), domain.uniform(n, self._rng), rows)
        rows = domain.to_grid(np.where(self._features_to_change(n, domain.max_changed), rows, centres))
        return np.asarray(rows[changed(rows, domain.x).sum(axis=1) <= domain.max_changed])

    def around(self, best: Array, n: int, inward_share: float) -> Array:
        """Rows near good candidates: a share between them and x, as in the authors' program."""
        if not len(best):
            return best
        n_inward = round(n * min(inward_share, 1))
        return np.vstack([self.neighbourhood(best, n - n_inward), self._towards_x(best, n_inward)])

    def _towards_x(self, centres: Array, n: int) -> Array:
        """Rows between the centres and x. Some changes are undone."""
        domain, x = self._domain, self._domain.x
        centres = centres[self._rng.integers(len(centres), size=n)]
        low, high = np.fmin(centres, x), np.fmax(centres, x)
        rows = truncated_normal(centres, self._inward_width * (high - low), low, high, self._rng)
        rows = np.where(domain.space.categorical, centres, rows)
        redrawn = self._features_to_change(n, len(x), among=changed(centres, x))
        rows = np.where(
            redrawn & (self._rng.random(rows.shape) < _UNDO_CHANCE), x, np.where(redrawn, rows, centres)
        )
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
