"""The last step: more answers, as variations on the best ones."""

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._features.rows import changed
from baycon_core._results.explanation import different_ways
from baycon_core._search.search import Search

MAX_TOP_UPS = 3
_VARIED_ANSWERS = 4
_ROWS_PER_ANSWER, _MORE_EACH_ATTEMPT, _SPARE_ROWS = 1.2, 0.4, 8
"""Some variations miss the target, so more are tried than are wanted."""
_MAX_STRETCH = 0.5
"""A variation makes each change up to this share larger."""
_NUDGE = (0.02, 0.2)
"""A further change goes this share of the way to a random value."""
_RESULTS_PER_LEADER = 4


def n_leaders(n_results: int) -> int:
    """So many of the results are kept for the best row of a set of changed features."""
    return n_results // _RESULTS_PER_LEADER + 1


def variations(search: Search, wanted: int, rng: np.random.Generator) -> None:
    """Top the answers up to `wanted`."""
    for attempt in range(MAX_TOP_UPS):
        ranked = search.best_first(search.valid)
        if not len(best := search.plausible(ranked, 1)):
            return
        # Answers that change more features than the best are found in passing; they count only at the end.
        found = search.plausible(ranked[search.n_changed[ranked] <= search.n_changed[best] + attempt], wanted)
        if len(found) >= wanted:
            return
        search.ask(more_answers(search.domain, search.rows[found], wanted, attempt, rng))


def more_answers(domain: Domain, found: Array, wanted: int, attempt: int, rng: np.random.Generator) -> Array:
    """Rows to try, with other values for the best answers' features. Later attempts add a small change."""
    n_rows = int((_ROWS_PER_ANSWER + _MORE_EACH_ATTEMPT * attempt) * (wanted - len(found)))
    n_rows += _SPARE_ROWS * (wanted > 1)
    leaders = found[different_ways(changed(found, domain.x), minimal=False, limit=_VARIED_ANSWERS)]
    rows = leaders[rng.integers(len(leaders), size=n_rows)]
    stretched = domain.x + (rows - domain.x) * (1 + _MAX_STRETCH * rng.random(rows.shape) ** 2)
    rows = np.where(domain.has_no_path, rows, stretched)
    if not attempt:
        return domain.snap(rows)
    line = np.arange(len(rows))
    features = rng.choice(domain.free, len(rows))
    present, other = rows[line, features], domain.uniform(len(rows), rng)[line, features]
    nudged = present + (other - present) * rng.uniform(_NUDGE[0], _NUDGE[1], len(rows))
    rows[line, features] = np.where(domain.space.categorical[features] | np.isnan(present), other, nudged)
    rows = domain.snap(rows)
    return np.asarray(rows[domain.within_cap(rows)])
