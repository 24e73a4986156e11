"""The acquisition step: known candidates plus one move, by chance of being valid times gain."""

from functools import cached_property

import numpy as np
from scipy.special import log_ndtr

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core.explainers._tuned.progress import SMALL_BATCHES, SearchProgress
from baycon_core.explainers._tuned.surrogate import Surrogate

_BATCH, _SMALLEST_BATCH = 80, 12
"""Proposals a round for each number of changes, in a full batch and in the smallest."""
_PARENTS = 14
"""Candidates to add a move to, for each number of changes."""
_PARENT_SPREAD = 3
"""One parent in this many is simply among the most promising; the others differ in their features."""
_LEADERS = 3
"""The nearest misses in which one change is swapped for another."""
_LAST_FRONTIER_WITH_SINGLES = 3
"""While nothing is found, single changes are still tried until the frontier passes this size."""
_LADDER = 32
"""The most rungs of the ladder."""
_HOPELESS = np.log(1e-4)
"""Once there is an answer, a single change with a smaller log chance is not tried."""
_OUTLIER_DEVIATION = 0.08
"""How far a row's outlier ratio tends to lie from its parent's plus its move's."""
_JITTER = 0.1
"""Noise on the log acquisition, which breaks ties at random."""


class Proposer:
    def __init__(
        self,
        progress: SearchProgress,
        surrogate: Surrogate,
        batch_share: float,
        rng: np.random.Generator,
        guided: bool,
    ) -> None:
        self._progress, self._search, self._surrogate = progress, progress.search, surrogate
        self._moves, self._rng, self._guided = surrogate.moves, rng, guided
        self._batch = max(int(_BATCH * batch_share), _SMALLEST_BATCH)
        self._n_leaders = _LEADERS if batch_share > SMALL_BATCHES else 1
        self._usable = ~self._moves.stays & ~np.isin(self._moves.feature, progress.frozen)
        self._tried: dict[int, Array] = {}
        self._frontier, self._avoided_outliers = 1, False

    def propose(self) -> None:
        """Ask about one batch, shared among the numbers of changes that are worth a try."""
        search, sizes = self._search, self._sizes()
        swaps = {size: self._swap_parents(size) for size in sizes if size > 2}
        pairs = [self._choose(size, self._parents(size, swaps.get(size))) for size in sizes]
        parents, moves = (np.concatenate(part) for part in zip(*pairs, strict=True))
        rows = self._children(parents, moves)
        positions = search.ask(np.vstack([rows, self._ladder()]))
        self._surrogate.learn(parents, moves, positions[: len(rows)])

    def _sizes(self) -> list[int]:
        """As many changes as the best answer has, one fewer, and a frontier that grows from two."""
        progress, search = self._progress, self._search
        if progress.avoids_outliers and not self._avoided_outliers:
            self._frontier, self._avoided_outliers = 1, True
        self._frontier += 1
        if progress.best_size is None:
            nearest = int(search.n_changed[progress.nearest(None, 1)].max(initial=0))
            sizes = {
                nearest,
                nearest + 1,
                self._frontier,
                1 if self._frontier <= _LAST_FRONTIER_WITH_SINGLES else 0,
            }
        else:
            sizes = {
                progress.best_size,
                progress.best_size - 1,
                min(self._frontier, progress.largest_size),
            }
            sizes.add(min(progress.best_size + 1, progress.largest_size))
        return sorted({min(size, search.domain.max_changed) for size in sizes if size >= 1})

    def _swap_parents(self, size: int) -> Array:
        """The best attempts of this size with one change undone, so that another can take its place."""
        progress = self._progress
        leaders = progress.nearest(size, self._n_leaders)
        if size == progress.best_size:
            leaders = np.array([progress.best])
        positions = self._search.ask(progress.without_each_change(leaders)) if len(leaders) else leaders
        progress.update()
        positions = positions[positions >= 0]
        return np.asarray(positions[np.argsort(-progress.margin[positions], kind="stable")[:_PARENTS]])

    def _parents(self, size: int, swaps: Array | None) -> Array:
        """Candidates with one change fewer, by how far the best move that they can afford would get."""
        progress, search, moves = self._progress, self._search, self._moves
        if size == 1:
            return np.zeros(1, np.intp)
        positions = np.flatnonzero((search.n_changed == size - 1) & progress.eligible)
        effort_left = search.prices.affordable(progress.to_beat, size) - search.effort[positions]
        positions, effort_left = positions[effort_left > 0], effort_left[effort_left > 0]
        order = np.argsort(moves.effort, kind="stable")
        best_effect = np.maximum.accumulate(self._surrogate.belief(alone=False)[0][order])
        promise = (
            progress.margin[positions]
            + best_effect[np.searchsorted(moves.effort[order], effort_left, "right") - 1]
        )
        if not self._guided:
            promise = self._rng.random(len(positions))
        ranked = positions[np.lexsort((self._rng.random(len(positions)), -promise))]
        ranked = progress.screened(ranked, _PARENT_SPREAD * _PARENTS)
        chosen = [ranked[: _PARENTS // _PARENT_SPREAD], progress.leaders(ranked, _PARENTS)]
        return np.unique(np.concatenate(chosen if swaps is None else [*chosen, swaps]))

    def _choose(self, size: int, parents: Array) -> tuple[Array, Array]:
        """The (parent, move) pairs of the highest acquisition, one value a parent and feature."""
        if not len(parents):
            return parents, parents
        progress, search, moves = self._progress, self._search, self._moves
        value = self._acquisition(size, parents)
        if size > 1:
            value[value < np.maximum.reduceat(value, moves.starts, axis=1)[:, moves.group]] = -np.inf
        cells = np.flatnonzero(value > -np.inf)
        cells = cells[
            np.argsort(-value.ravel()[cells])[: self._batch * (2 if progress.avoids_outliers else 1)]
        ]
        rows, chosen = np.divmod(cells, len(moves))
        if progress.avoids_outliers:
            outlier = search.outlier_ratio_of(self._children(parents[rows], chosen)) > 1
            settled = outlier | (np.cumsum(~outlier) <= self._batch)
            rows, chosen, outlier = rows[settled], chosen[settled], outlier[settled]
        else:
            outlier = np.zeros(len(rows), bool)
        # An outlier counts as tried, though the model never saw it. Else it would top every later batch too.
        for row, parent in enumerate(parents.tolist()):
            self._tried[parent][chosen[rows == row]] = True
        return parents[rows[~outlier]], chosen[~outlier]

    def _acquisition(self, size: int, parents: Array) -> Array:
        """log(chance of being valid * saving in cost) of every parent and move; -inf if pointless."""
        progress, search, moves = self._progress, self._search, self._moves
        cost = search.prices.total(search.effort[parents, None] + moves.effort, size)
        gain = 1 / (1 + cost) if progress.best is None else progress.to_beat - cost
        tried = np.array([self._tried.setdefault(p, ~self._usable) for p in parents.tolist()])
        worth = (gain > 0) & ~tried & ~changed(search.rows[parents], search.x)[:, moves.feature]
        if size == 1:
            worth &= ~self._surrogate.known
        rows, chosen = np.nonzero(worth)
        value = np.full(worth.shape, -np.inf)
        if not self._guided:
            value[rows, chosen] = self._rng.random(len(rows))
            return value
        effect, deviation = self._surrogate.belief(alone=size == 1)
        mean = search.response[parents][rows] + effect[chosen] - progress.shift
        deviation = deviation[chosen] + 1e-300
        chance = log_ndtr((mean - search.goal.low) / deviation)
        if np.isfinite(search.goal.high):
            # Refinement draws back a number that overshoots, but not a level, nor a parent that is past.
            firm = search.space.categorical[moves.feature[chosen]]
            firm |= search.response[parents][rows] > search.goal.high
            chance[firm] += log_ndtr((search.goal.high - mean[firm]) / deviation[firm])
        if progress.avoids_outliers:
            ratio = search.outlier_ratio(parents)[rows] + self._outlier_effects[chosen]
            chance += log_ndtr((1 - ratio) / _OUTLIER_DEVIATION)
        if size == 1 and progress.best is not None:
            chance[chance < _HOPELESS] = -np.inf
        value[rows, chosen] = chance + np.log(gain[rows, chosen]) + _JITTER * self._rng.random(len(rows))
        return value

    @cached_property
    def _outlier_effects(self) -> Array:
        """What each move alone adds to the outlier ratio. It costs no model rows."""
        search, moves = self._search, self._moves
        ratios = search.outlier_ratio_of(search.domain.moved(moves.feature, moves.value))
        return np.asarray(ratios - search.outlier_ratio(np.zeros(1, np.intp)))

    def _children(self, parents: Array, moves: Array) -> Array:
        rows = self._search.rows[parents]
        rows[np.arange(len(rows)), self._moves.feature[moves]] = self._moves.value[moves]
        return np.asarray(rows)

    def _ladder(self) -> Array:
        """While nothing is found: the nearest attempt with ever more of the strongest moves on top."""
        progress, search, moves = self._progress, self._search, self._moves
        if progress.best is not None or progress.avoids_outliers or not self._guided:
            return search.rows[:0]
        start = search.rows[progress.nearest(None, 1).max(initial=0)]
        taken = changed(start, search.x)
        effect = np.where(self._usable & ~taken[moves.feature], self._surrogate.belief(alone=False)[0], 0)
        order = np.lexsort((moves.effort, -effect))
        order = order[np.sort(np.unique(moves.feature[order], return_index=True)[1])]
        order = order[effect[order] > 0][: search.domain.max_changed - int(taken.sum())]
        lengths = np.unique(np.geomspace(1, max(len(order), 1), min(_LADDER, self._batch // 2)).round())
        rows = np.tile(start, (len(lengths), 1))
        on = np.arange(len(order)) < lengths[:, None]
        rows[:, moves.feature[order]] = np.where(on, moves.value[order], start[moves.feature[order]])
        return rows
