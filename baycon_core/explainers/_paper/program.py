"""The search of the authors' program, from which the paper's tables come.

It departs from the printed algorithm in five ways:

A. The share of rows that change n features falls as 1/n, and not as 1/2ⁿ, so wide changes are drawn too.
B. It samples around the whole batch that was evaluated last, also around rows that scored 0.
C. A neighbour starts from the explained row. Its numbers lie between that row's and the centre's, and its
   categories are drawn afresh.
D. It keeps candidates that cannot beat the best score.
E. It samples and rounds between the 5th and the 95th percentile of the training rows.

The program also drops candidates that lie much closer to the row than their centre does. That is left out
here, since our version then matches the program's best answers less well.
"""

import warnings
from collections.abc import Callable

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import GRID_BINS
from baycon_core._search.search import Search
from baycon_core.explainers._draws import truncated_normal

PROGRAM_XI = 0.001
_PERCENTILES = (5, 95)
_INITIAL, _RANDOM, _NEIGHBOURS = 200, 1000, 100
"""How many rows of each kind change one feature. By rule A, half as many change two."""
_ENOUGH_CANDIDATES = 100
_LEAST_S_Y = 0.1


def program_search(
    search: Search,
    rank: Callable[[Array], Array],
    *,
    max_iterations: int,
    patience: int,
    batch_size: int,
    rows_kept_for_pool: float,
    rng: np.random.Generator,
) -> None:
    """`rank` orders candidates, the most promising first."""
    sampler = ProgramSampler(search, rng)
    initial = rng.permutation(sampler.initial())
    search.ask(initial[: int(min(len(initial), search.meter.rows_left / 4 + 1))])
    centres = search.rows[[search.score().argmax()]]
    promising = [search.rows[:0]]
    stale = 0
    for _ in range(max_iterations):
        best_score = search.score().max()
        neighbours = sampler.neighbours(centres)
        promising.append(neighbours)
        candidates = search.unseen(np.vstack([neighbours, sampler.random()]))
        if not len(candidates):
            break
        centres = candidates[rank(candidates)[:batch_size]]
        search.ask(centres)

        stale = 0 if search.score().max() > best_score else stale + 1
        settled = stale >= patience and (search.s_y() > _LEAST_S_Y).sum() >= _ENOUGH_CANDIDATES
        if settled or search.meter.rows_left <= rows_kept_for_pool:
            break
    search.ask(np.vstack(promising[::-1]))


class ProgramSampler:
    """Draws rows as the authors' program does. Its widths are roots of values, so they depend on units."""

    def __init__(self, search: Search, rng: np.random.Generator) -> None:
        self._domain = domain = search.domain
        self._rng = rng
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a column may hold only gaps
            percentiles = np.nanpercentile(search.training_rows, _PERCENTILES, axis=0)
        low, high = np.clip(np.nan_to_num(percentiles), domain.low, domain.high)
        # Where the user's range reaches beyond the training rows, it takes the percentile's place.
        self._low = np.where(domain.low < search.space.low, domain.low, low)
        self._high = np.where(domain.high > search.space.high, domain.high, high)
        self._step = (self._high - self._low) / GRID_BINS

    def initial(self) -> Array:
        """Numbers come from a normal distribution around the explained row's."""
        rows, features = self._changes(_INITIAL)
        low, high = self._low[features], self._high[features]
        width = np.sqrt(np.abs(low + high) / 2)
        start = np.where(np.isnan(self._domain.x[features]), low, self._domain.x[features])
        return self._built(rows, features, truncated_normal(start, width, low, high, self._rng))

    def random(self) -> Array:
        rows, features = self._changes(_RANDOM)
        return self._built(rows, features, self._rng.uniform(self._low[features], self._high[features]))

    def neighbours(self, centres: Array) -> Array:
        """Rule C."""
        rows, features = self._changes(max(_NEIGHBOURS // len(centres), 1), times=len(centres))
        own, theirs = self._domain.x[features], centres[rows % len(centres), features]
        low = np.fmin(own, theirs)
        high = np.fmax(own, theirs)
        values = truncated_normal(theirs, np.sqrt(np.abs(theirs)), low, high, self._rng)
        return self._built(rows, features, values)

    def _changes(self, n_single: int, times: int = 1) -> tuple[Array, Array]:
        """Rule A, as the row and the feature of each change. A row picks its features with replacement."""
        free = self._domain.free
        widest = max(min(len(free) - 1, self._domain.max_changed), 1)
        sizes = np.arange(1, widest + 1)
        picks_per_row = np.repeat(sizes, np.maximum(n_single // sizes, 1) * times)
        rows = np.repeat(np.arange(len(picks_per_row)), picks_per_row)
        return rows, self._rng.choice(free, size=len(rows))

    def _built(self, rows: Array, features: Array, values: Array) -> Array:
        """Copies of x with these changes. Numbers are rounded by rule E, and categories are drawn afresh."""
        domain, step = self._domain, self._step[features]
        values = np.where(step > 0, np.rint(values / np.where(step > 0, step, 1)) * step, values)
        values = np.where(np.abs(values - domain.x[features]) < step, domain.x[features], values)
        for feature in np.intersect1d(domain.free, list(domain.choices)):
            drawn = features == feature
            values[drawn] = self._rng.choice(domain.choices[feature], size=drawn.sum())
        built = np.tile(domain.x, (rows[-1] + 1, 1))
        built[rows, features] = values
        return domain.snap(built)
