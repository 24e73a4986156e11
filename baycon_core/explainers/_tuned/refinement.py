"""Makes rows that reach the target cheaper: undo changes, then shrink the rest towards x."""

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core.explainers._tuned.progress import SMALL_BATCHES, SearchProgress

_CANDIDATES = 4
"""Rows to refine in the first pass; later passes take half as many."""
_QUEUED_PER_CANDIDATE = 4
"""Many sets of features have been refined already, so more are lined up than are needed."""
_MAX_PASSES = 4
_REAL_GAIN = 0.003
"""A set of features is refined again only once its cost has fallen by this share."""
_LEAST_SHARE_NEEDED = 0.3
"""However far a row overshoots, it is expected to keep this share of its distance."""
_PAST_THE_EDGE = 1e-9
_MAX_CHANGES_TO_SHRINK = 12
_SHARES = np.array([0, 0.15, 0.35, 0.55, 0.72, 0.86, 0.95, 0.99, 1, 1.2, 1.7])
_FEW_SHARES = np.array([0, 0.3, 0.6, 0.82, 0.95, 1, 1.4])
"""The shares of a change at which the response is traced, with full and with small batches."""
_SHARE_JITTER = 0.05
"""The shares shift a little each time, so that a second pass sees new values."""
_CUTS, _FEW_CUTS = 6, 3
"""Further values between the last share that misses the target and the first that reaches it."""
_EXCHANGE_RATES = np.geomspace(0.05, 50, 48)
"""What a unit of response is worth in distance, as multiples of what the row pays for it now."""
_REFUSED = 1e100
"""A refused row's loss of response. Infinity would give NaN in sums."""
_TRADES_AT_THE_EDGE = 2
"""Trades to try on each side of the one that is expected to just reach the target."""


class Refiner:
    def __init__(self, progress: SearchProgress, batch_share: float, rng: np.random.Generator) -> None:
        self._progress, self._search, self._rng = progress, progress.search, rng
        self._n_candidates = max(round(_CANDIDATES * batch_share), 1)
        self._shares = _SHARES if batch_share > SMALL_BATCHES else _FEW_SHARES
        self._cuts = _CUTS if batch_share > SMALL_BATCHES else _FEW_CUTS
        self._done: dict[tuple[float, bool], float] = {}
        """The cost at which each set of features was last refined, apart for outliers."""

    def refine(self) -> None:
        for number in range(_MAX_PASSES):
            self._progress.update()
            chosen = self._choose(self._n_candidates if number == 0 else max(self._n_candidates // 2, 1))
            if not len(chosen):
                return
            chosen = self._undo(chosen)
            self._shrink(chosen[self._search.n_changed[chosen] <= _MAX_CHANGES_TO_SHRINK])

    def _reaches(self, positions: Array) -> Array:
        """Valid, or past the target, or over the cap on changes: refinement may mend the last two."""
        search = self._search
        beyond = search.response[positions] > search.goal.low + self._progress.shift + _PAST_THE_EDGE
        return np.asarray((positions >= 0) & (search.valid[positions] | beyond))

    def _choose(self, limit: int) -> Array:
        """The best answer, and the rows that a straight line says would cost least once shrunk."""
        progress, search = self._progress, self._search
        positions = np.flatnonzero(self._reaches(np.arange(len(search))) & progress.eligible)
        rise = search.response[positions] - search.response[0]
        needed = np.clip(
            (search.goal.low + progress.shift - search.response[0]) / np.maximum(rise, 1e-300),
            _LEAST_SHARE_NEEDED,
            1,
        )
        # If the response were a straight line, a row would need only this share of its effort. `hope` is its
        # cost then. `at_best` halves that again, and a row that still cannot win is not worth refining.
        hope = search.prices.total(search.effort[positions] * needed, search.n_changed[positions])
        at_best = search.prices.total(search.effort[positions] * needed / 2, search.n_changed[positions])
        order = np.argsort(hope, kind="stable")
        ranked = positions[order][at_best[order] < progress.to_beat]
        if progress.avoids_outliers:
            ranked = np.concatenate([search.plausible(ranked, 2 * limit), ranked])
        cheapest = positions[np.argsort(search.cost[positions], kind="stable")]
        of_set = {progress.sets[p]: p for p in progress.leaders(cheapest, len(cheapest)).tolist()}
        # The queue has the best answer, and then one row for each hopeful set of features: its cheapest.
        queue = [] if progress.best is None else [progress.best]
        queue += [
            p if progress.avoids_outliers else of_set[progress.sets[p]]
            for p in progress.leaders(ranked, _QUEUED_PER_CANDIDATE * limit)
        ]
        chosen: list[int] = []
        for position in queue:
            key = progress.sets[position], position == progress.best and progress.avoids_outliers
            cost = search.cost[position]
            if len(chosen) < limit and position not in chosen and cost < self._done.get(key, np.inf):
                self._done[key] = cost * (1 - _REAL_GAIN)
                chosen.append(position)
        return np.array(chosen, np.intp)

    def _undo(self, positions: Array) -> Array:
        """Drop changes while the row still reaches the target: each alone, then the least useful together."""
        search, settled = self._search, []
        while True:
            settled += positions[search.n_changed[positions] <= 2].tolist()
            positions = positions[search.n_changed[positions] > 2]
            if not len(positions):
                return np.unique(np.array(settled, np.intp))
            singly = self._ask_each(
                [self._progress.without_each_change(positions[[i]]) for i in range(len(positions))]
            )
            together = self._ask_each(
                [self._undo_ladder(p, undone) for p, undone in zip(positions, singly, strict=True)]
            )
            smaller = []
            for position, *tried in zip(positions, singly, together, strict=True):
                options = np.concatenate(tried)
                # An equality rule may have brought an undone change back.
                options = options[
                    self._reaches(options) & (search.n_changed[options] < search.n_changed[position])
                ]
                if self._progress.avoids_outliers and search.outlier_ratio(np.array([position]))[0] <= 1:
                    options = search.plausible(options)
                if len(options):
                    smaller.append(
                        options[np.lexsort((-search.response[options], search.n_changed[options]))[0]]
                    )
                else:
                    settled.append(position)
            positions = np.unique(np.array(smaller, np.intp))

    def _undo_ladder(self, position: int, without_each: Array) -> Array:
        search, row = self._search, self._search.rows[position]
        features = np.flatnonzero(changed(row, search.x))
        spare = self._reaches(without_each)
        if self._progress.avoids_outliers:
            spare[spare] = search.outlier_ratio(without_each[spare]) <= 1
        noise = self._rng.random(spare.sum())
        features = features[spare][np.lexsort((noise, -search.response[without_each[spare]]))]
        counts = np.unique(np.geomspace(2, max(len(features), 2), 2 * self._cuts).round())
        counts = counts[counts <= len(features)]
        rows = np.tile(row, (len(counts), 1))
        undone = np.arange(len(features)) < np.reshape(counts, (-1, 1))
        rows[:, features] = np.where(undone, search.x[features], row[features])
        return rows

    def _shrink(self, positions: Array) -> None:
        """Trace the response along each changed number, then cut finer where it crosses into the target."""
        search, x = self._search, self._search.x
        if not len(positions):
            return
        shares = self._shares
        shares = shares + np.isin(shares, (0, 1), invert=True) * self._rng.uniform(
            -_SHARE_JITTER, _SHARE_JITTER
        ) * (1 - shares)
        # `lines` is changes × shares × features: a copy of each row for each of its changes and each share.
        owners, features = np.nonzero(changed(search.rows[positions], x))
        lines = np.repeat(search.rows[positions[owners]], len(shares), axis=0).reshape(
            len(owners), len(shares), -1
        )
        line = np.arange(len(owners))
        start, end = x[features, None], lines[line, :, features]
        along = np.where(shares == 1, end, start + (end - start) * shares)
        stepwise = search.domain.has_no_path[features, None]
        lines[line, :, features] = np.where(stepwise, np.where(shares == 0, start, end), along)
        lines = search.domain.snap(lines)
        asked = search.ask(lines.reshape(-1, len(x))).reshape(len(owners), -1)

        first = self._reaches(asked).argmax(axis=1)
        crossing = (first > 0) & ~stepwise[:, 0]
        before, after = lines[line, first - 1][crossing, None], lines[line, first][crossing, None]
        cuts = (np.arange(1, self._cuts + 1) / (self._cuts + 1))[:, None]
        batches = [(before + (after - before) * cuts).reshape(-1, len(x))]
        for owner, position in enumerate(positions):
            its_lines = owners == owner
            if its_lines.sum() > 1:
                batches.append(
                    self._trades(position, features[its_lines], lines[its_lines], asked[its_lines])
                )
        search.ask(search.domain.snap(np.vstack(batches)))

    def _trades(self, position: int, features: Array, lines: Array, asked: Array) -> Array:
        """Rows that move all numbers at once: at each rate, each takes the value with the best net gain."""
        search, row = self._search, self._search.rows[position]
        line = np.arange(len(features))
        distance = search.prices.terms(lines)[line, :, features]
        effect = np.where(asked >= 0, search.response[asked] - search.response[position], -_REFUSED)
        rise = max(search.response[position] - search.response[0], 1e-12)
        # A Lagrangian sweep. With a price on the response, each feature can choose its value alone. As the
        # price rises the row reaches further, and those near the price that just meets the target are tried.
        rates = _EXCHANGE_RATES * max(search.effort[position], 1e-12) / rise
        picks = (distance - rates[:, None, None] * effect).argmin(axis=2)
        picks = picks[np.append(True, np.diff(picks, axis=0).any(axis=1))]
        rows = np.tile(row, (len(picks), 1))
        rows[:, features] = lines[line, picks, features]
        margin = (
            search.response[position]
            + effect[line, picks].sum(axis=1)
            - search.goal.low
            - self._progress.shift
        )
        edge = int(np.searchsorted(margin, 0))
        rows = rows[max(edge - _TRADES_AT_THE_EDGE, 0) : edge + _TRADES_AT_THE_EDGE + 1]
        smooth = np.where(search.space.categorical, rows[1:], (rows[1:] + rows[:-1]) / 2)
        return np.vstack([rows, smooth])

    def _ask_each(self, batches: list[Array]) -> list[Array]:
        positions = self._search.ask(np.vstack(batches))
        return np.split(positions, np.cumsum([len(batch) for batch in batches])[:-1])
