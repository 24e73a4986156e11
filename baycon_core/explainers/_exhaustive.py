"""The paper's brute-force baseline."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array
from baycon_core._search.search import Search
from baycon_core.explainers._base import Explainer
from baycon_core.explainers._options import Count

_BATCH = 4096
_MAX_REFUSED = 1_000_000  # rows that a rule refuses cost no model rows, so they need a bound of their own


class Exhaustive(Explainer):
    """Tries every row of the 100-bin grid with one change, then with two, and so on.

    It stops when more changes cannot beat its best row, which is then the grid's optimum (for a proof, use
    `Exact`), or when the budget ends (100,000 model rows unless one is given). `stats.complete_changes` says
    how far it got.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`.
    plausibility, max_results, max_near_misses
        As for `Explainer`. The first two default to no filter and 1,000.
    """

    default_model_rows = 100_000
    _shortens_answers = True

    @dataclass(frozen=True)
    class Options(Explainer.Options):
        max_results: Count | None = 1000

    def search(self, search: Search, rng: np.random.Generator) -> None:
        axes = search.domain.axes()
        search.complete_changes = 0
        for n_changed in range(1, search.domain.max_changed + 1):
            best = search.plausible(search.best_first(search.valid), 1)
            if len(best) and search.cost[best[0]] <= search.prices.total(0, n_changed):
                break
            for rows in _batches(_grid_rows(search.x, axes, n_changed)):
                search.ask(rows)
                if search.n_refused > _MAX_REFUSED:
                    return
            search.complete_changes = n_changed
        search.finished = True


def _grid_rows(x: Array, axes: dict[int, Array], n_changed: int) -> Iterator[Array]:
    for features in itertools.combinations(axes, n_changed):
        shape = [len(axes[i]) for i in features]
        for start in range(0, math.prod(shape), _BATCH):
            cells = np.unravel_index(np.arange(start, min(start + _BATCH, math.prod(shape))), shape)
            rows = np.tile(x, (len(cells[0]), 1))
            for i, cell in zip(features, cells, strict=True):
                rows[:, i] = axes[i][cell]
            yield rows


def _batches(pieces: Iterator[Array]) -> Iterator[Array]:
    """Joins small pieces, as a model call costs much the same for 10 rows as for 1000."""
    held: list[Array] = []
    size = 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size >= _BATCH:
            yield np.vstack(held)
            held, size = [], 0
    if held:
        yield np.vstack(held)
