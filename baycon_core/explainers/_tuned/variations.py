"""The last step: more answers, as variations on the best ones."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._search.search import Search
from baycon_core.explainers._tuned.progress import SearchProgress

_MAX_TOP_UPS = 3
_VARIED_ANSWERS = 4
_ROWS_PER_ANSWER, _MORE_EACH_ATTEMPT, _SPARE_ROWS = 1.2, 0.4, 8
"""Some variations miss the target, so more are tried than are wanted."""
_MAX_STRETCH = 0.5
"""A variation makes each change up to this share larger."""
_NUDGE = (0.02, 0.2)
"""A further change goes this share of the way to a random value."""


def variations(search: Search, wanted: int, rng: np.random.Generator) -> None:
    """Top the answers up to `wanted`, with other values for the best ones' features."""
    cheapest = search.plausible(search.best_first(search.valid), wanted)
    if len(cheapest) == wanted and (search.n_changed[cheapest] <= search.n_changed[cheapest[0]]).all():
        return
    progress = SearchProgress(search, [])
    for attempt in range(_MAX_TOP_UPS):
        progress.update()
        if progress.best_size is None:
            return
        # Answers that change more features than the best are found in passing; they count only at the end.
        good = search.valid & (search.n_changed <= progress.best_size + attempt)
        found = search.plausible(search.best_first(good), wanted)
        if len(found) >= wanted:
            return
        leaders = progress.leaders(found, _VARIED_ANSWERS)
        n_rows = int((_ROWS_PER_ANSWER + _MORE_EACH_ATTEMPT * attempt) * (wanted - len(found))) + _SPARE_ROWS
        rows = _varied(search, search.rows[rng.choice(leaders, n_rows)], attempt > 0, rng)
        search.ask(rows[search.domain.within_cap(rows)])


def varied_leaders(search: Search, ways: Array, wanted: int, rng: np.random.Generator) -> Array:
    """A first batch of variations, on rows that come cheapest first and are still to be asked about."""
    n_changed = changed(ways, search.x).sum(axis=1)
    leaders = ways[n_changed <= n_changed[0]][:_VARIED_ANSWERS]
    n_rows = int(_ROWS_PER_ANSWER * (wanted - 1)) + _SPARE_ROWS * (wanted > 1)
    return _varied(search, leaders[rng.integers(len(leaders), size=n_rows)], False, rng)


def _varied(search: Search, rows: Array, add_change: bool, rng: np.random.Generator) -> Array:
    domain = search.domain
    stretched = search.x + (rows - search.x) * (1 + _MAX_STRETCH * rng.random(rows.shape) ** 2)
    rows = np.where(domain.has_no_path, rows, stretched)
    if add_change:
        line = np.arange(len(rows))
        features = rng.choice(domain.free, len(rows))
        present, other = rows[line, features], domain.uniform(len(rows), rng)[line, features]
        nudged = present + (other - present) * rng.uniform(_NUDGE[0], _NUDGE[1], len(rows))
        rows[line, features] = np.where(search.space.categorical[features] | np.isnan(present), other, nudged)
    return domain.snap(rows)
