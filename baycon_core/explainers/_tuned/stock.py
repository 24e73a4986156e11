"""Candidates that need no surrogate: training rows as a way in, and variations on good answers."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._scores import changed
from baycon_core.explainers._tuned.board import Board

_EXAMPLE_BATCHES = (48, 200, 800)
_MOST_TOP_UPS = 3


def nearest_examples(board: Board, effort: float) -> None:
    """Ask about the training rows nearest to x, bent into the constraints, until some meet the target."""
    search = board.search
    rows = search.problem.sample.copy()
    rows[:, board.avoided] = search.x[board.avoided]
    rows = search.domain.snap(rows)
    order, start = np.argsort(-search.closeness_of(rows), kind="stable"), 0
    for size in _EXAMPLE_BATCHES:
        size = max(int(size * effort), 16)
        rest = order[start:]
        # Only the first batch is the very nearest: if those all fail, the target lies further out.
        chosen = rest[:size] if start == 0 else rest[:: max(len(rest) // size, 1)][:size]
        positions, start = search.ask(rows[chosen]), _EXAMPLE_BATCHES[0]
        positions = positions[positions >= 0]
        if (search.response[positions] >= search.goal.low).any():
            return


def variations(board: Board, wanted: int, rng: np.random.Generator) -> None:
    """Top the answers up to `wanted`, with other values for the best ones' features."""
    search = board.search
    for attempt in range(_MOST_TOP_UPS):
        board.update()
        if board.best_size is None:
            return
        # Answers that change more features than the best are found in passing; they count only at the end.
        good = search.valid & (search.n_changed <= board.best_size + attempt)
        found = search.plausible(search.best_first(good), wanted)
        if len(found) >= wanted:
            return
        leaders = board.leaders(found, 4)
        n_rows = int((1.2 + 0.4 * attempt) * (wanted - len(found))) + 8
        rows = _varied(board, leaders[rng.integers(len(leaders), size=n_rows)], attempt > 0, rng)
        search.ask(rows[changed(rows, search.x).sum(axis=1) <= search.domain.max_changed])


def _varied(board: Board, parents: Array, add_change: bool, rng: np.random.Generator) -> Array:
    search, domain = board.search, board.search.domain
    rows = search.rows[parents]
    stretched = search.x + (rows - search.x) * (1 + 0.5 * rng.random(rows.shape) ** 2)
    rows = np.where(search.space.categorical | np.isnan(search.x), rows, stretched)
    if add_change:
        line, features = np.arange(len(rows)), rng.choice(domain.free, len(rows))
        own, other = rows[line, features], domain.uniform(len(rows), rng)[line, features]
        nudged = own + (other - own) * rng.uniform(0.02, 0.2, len(rows))
        rows[line, features] = np.where(search.space.categorical[features] | np.isnan(own), other, nudged)
    return domain.snap(rows)
