"""Makes rows that reach the target cheaper: undo changes, then shrink the rest towards x."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._scores import changed, closeness, feature_distances
from baycon_core.explainers._tuned.board import Board

_CANDIDATES = 4
_SHARES = np.array([0, 0.15, 0.35, 0.55, 0.72, 0.86, 0.95, 0.99, 1, 1.2, 1.7])
_FEW_SHARES = np.array([0, 0.3, 0.6, 0.82, 0.95, 1, 1.4])
_PRICES = 12
_MOST_PASSES = 4
_MOST_CHANGES_TO_SHRINK = 12
_REAL_GAIN = 0.003


class Refiner:
    def __init__(self, board: Board, effort: float, rng: np.random.Generator) -> None:
        self._board, self._search, self._rng = board, board.search, rng
        self._n_candidates = max(round(_CANDIDATES * effort), 1)
        self._shares = _SHARES if effort > 0.5 else _FEW_SHARES
        self._cuts = 6 if effort > 0.5 else 3
        self._done: dict[tuple[float, bool], float] = {}
        """The cost at which each set of features was last refined, apart for outliers."""

    def refine(self) -> None:
        for number in range(_MOST_PASSES):
            self._board.update()
            chosen = self._choose(self._n_candidates if number == 0 else max(self._n_candidates // 2, 1))
            if not len(chosen):
                return
            chosen = self._undo(chosen)
            self._shrink(chosen[self._search.n_changed[chosen] <= _MOST_CHANGES_TO_SHRINK])

    def _reaches(self, positions: Array) -> Array:
        """Valid, or past the target, or over the cap on changes: refinement may mend the last two."""
        search = self._search
        beyond = search.response[positions] > search.goal.low + self._board.shift + 1e-9
        return np.asarray((positions >= 0) & (search.valid[positions] | beyond))

    def _choose(self, most: int) -> Array:
        """The best answer, and the rows that a straight line says would cost least once shrunk."""
        board, search = self._board, self._search
        n_features = len(search.x)
        positions = np.flatnonzero(self._reaches(np.arange(len(search))) & board.open)
        rise = search.response[positions] - search.response[0]
        needed = np.clip(
            (search.goal.low + board.shift - search.response[0]) / np.maximum(rise, 1e-300), 0.3, 1
        )
        hope = closeness(search.gower[positions] * needed, search.n_changed[positions], n_features)
        ceiling = closeness(search.gower[positions] * needed / 2, search.n_changed[positions], n_features)
        ranked = positions[np.argsort(-hope, kind="stable")]
        ranked = ranked[np.isin(ranked, positions[ceiling > board.to_beat])]
        if board.steering:
            ranked = np.concatenate([search.plausible(ranked, 2 * most), ranked])
        cheapest = positions[np.argsort(-search.closeness[positions], kind="stable")]
        of_set = {board.sets[p]: p for p in board.leaders(cheapest, len(cheapest)).tolist()}
        queue = [] if board.best is None else [board.best]
        queue += [p if board.steering else of_set[board.sets[p]] for p in board.leaders(ranked, 4 * most)]
        chosen: list[int] = []
        for position in queue:
            key = board.sets[position], position == board.best and board.steering
            cost = 1 - search.closeness[position]
            if len(chosen) < most and position not in chosen and cost < self._done.get(key, np.inf):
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
                [self._board.without_each_change(positions[[i]]) for i in range(len(positions))]
            )
            together = self._ask_each(
                [self._undo_ladder(p, own) for p, own in zip(positions, singly, strict=True)]
            )
            smaller = []
            for position, *tried in zip(positions, singly, together, strict=True):
                options = np.concatenate(tried)
                options = options[self._reaches(options)]
                if self._board.steering and search.outlier_ratio(np.array([position]))[0] <= 1:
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
        features, spare = np.flatnonzero(changed(row, search.x)), self._reaches(without_each)
        if self._board.steering:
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
        shares = shares + np.isin(shares, (0, 1), invert=True) * self._rng.uniform(-0.05, 0.05) * (1 - shares)
        owners, features = np.nonzero(changed(search.rows[positions], x))
        lines = np.repeat(search.rows[positions[owners]], len(shares), axis=0).reshape(
            len(owners), len(shares), -1
        )
        line = np.arange(len(owners))
        start, end = x[features, None], lines[line, :, features]
        along = np.where(shares == 1, end, start + (end - start) * shares)
        stepwise = (search.space.categorical | np.isnan(x))[features, None]
        lines[line, :, features] = np.where(stepwise, np.where(shares == 0, start, end), along)
        lines = search.domain.snap(lines)
        asked = search.ask(lines.reshape(-1, len(x))).reshape(len(owners), -1)

        first = self._reaches(asked).argmax(axis=1)
        crossing = (first > 0) & ~stepwise[:, 0]
        before, after = lines[line, first - 1][crossing, None], lines[line, first][crossing, None]
        cuts = (np.arange(1, self._cuts + 1) / (self._cuts + 1))[:, None]
        batches = [(before + (after - before) * cuts).reshape(-1, len(x))]
        for owner, position in enumerate(positions):
            own = owners == owner
            if own.sum() > 1:
                batches.append(self._trades(position, features[own], lines[own], asked[own]))
        search.ask(search.domain.snap(np.vstack(batches)))

    def _trades(self, position: int, features: Array, lines: Array, asked: Array) -> Array:
        """Rows that move all numbers at once: at some price of response, each takes its best buy."""
        search, row = self._search, self._search.rows[position]
        line = np.arange(len(features))
        distance = feature_distances(lines, search.x, search.space)[line, :, features]
        effect = np.where(asked >= 0, search.response[asked] - search.response[position], -np.inf)
        rise = max(search.response[position] - search.response[0], 1e-12)
        prices = np.geomspace(0.05, 50, 4 * _PRICES) * search.gower[position] * len(row) / rise
        picks = (distance - prices[:, None, None] * effect).argmin(axis=2)
        picks = picks[np.append(True, np.diff(picks, axis=0).any(axis=1))]
        rows = np.tile(row, (len(picks), 1))
        rows[:, features] = lines[line, picks, features]
        margin = (
            search.response[position] + effect[line, picks].sum(axis=1) - search.goal.low - self._board.shift
        )
        edge = int(np.searchsorted(margin, 0))
        rows = rows[max(edge - 2, 0) : edge + 3]
        smooth = np.where(search.space.categorical, rows[1:], (rows[1:] + rows[:-1]) / 2)
        return np.vstack([rows, smooth])

    def _ask_each(self, batches: list[Array]) -> list[Array]:
        positions = self._search.ask(np.vstack(batches))
        return np.split(positions, np.cumsum([len(batch) for batch in batches])[:-1])
