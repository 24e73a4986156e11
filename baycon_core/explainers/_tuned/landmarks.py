"""The last word on the numbers: try the values at which the model, or the data, has something to show."""

from __future__ import annotations

import contextlib

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._models.plain.joint import JointForm
from baycon_core._models.plain.structure import Unreadable
from baycon_core._search.search import Search
from baycon_core.explainers._tuned.standings import Standings

_SCANNED_ANSWERS = 3
_ROWS, _ROWS_WHILE_LOST = 240, 600
"""Model rows for a scan: around the best answers, and along every number if there is none."""
_KEPT_VALUES = 1000
_EDGE_ROUNDS, _EDGE_VALUES = 3, 16
_CLOSE_ENOUGH = 0.002
"""The edge is found once it is known to this share of the change."""


class Landmarks:
    """For each number: the cuts of the model's trees where they can be read, and else the training values."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._form: JointForm | None = None
        with contextlib.suppress(Unreadable):
            self._form = search._archive.oracle.margins().form
        self.are_cuts = self._form is not None and not self._form.sliding and not search.space.derived.any()

    def within(self, i: int, effort: float) -> Array:
        """Allowed values below this effort. For a cut, that is the first one past it."""
        search = self._search
        if self._form is not None and self.are_cuts:
            values = search.domain.values.run_starts(i, self._form.cuts_of(i))
        else:
            values = np.unique(search.training_rows[:, i])
            values = _thinned(
                values[(values >= search.domain.low[i]) & (values <= search.domain.high[i])], _KEPT_VALUES
            )
        return np.asarray(values[search.prices.terms(values, i) < effort])


def scan(standings: Standings, batch_share: float) -> None:
    """Move each number of the best answers to its cheaper landmarks; with no answer, each number of x."""
    search = standings.search
    landmarks = Landmarks(search)
    standings.update()
    if standings.best is None:
        lines = [(0, i, np.inf) for i in search.domain.free.tolist()]
    else:
        leaders = standings.leaders(search.best_first(search.valid & standings.eligible), _SCANNED_ANSWERS)
        lines = []
        for position in dict.fromkeys([standings.best, *leaders.tolist()]):
            row, limit = (
                search.rows[position],
                search.prices.affordable(standings.to_beat, search.n_changed[position]),
            )
            spare = (
                0 if position == standings.best else limit - search.effort[position]
            ) + search.prices.terms(row)
            lines += [
                (position, i, spare[i])
                for i in np.flatnonzero(changed(row, search.x)).tolist()
                if spare[i] > 0
            ]
    lines = [
        line for line in lines if not search.space.categorical[line[1]] and line[1] not in standings.frozen
    ]
    if not lines:
        return
    each = int(batch_share * (_ROWS_WHILE_LOST if standings.best is None else _ROWS) / len(lines)) + 1
    values = [landmarks.within(i, spare) for _, i, spare in lines]
    _ask_along(
        search,
        [(position, i, _thinned(some, each)) for (position, i, _), some in zip(lines, values, strict=True)],
    )
    if not landmarks.are_cuts or any(len(some) > each for some in values):
        _find_edges(standings)


def _find_edges(standings: Standings) -> None:
    """Narrow the gap between each number of the best answer and the nearest value, towards x, that
    was tried.
    """
    search = standings.search
    for _ in range(_EDGE_ROUNDS):
        standings.update()
        if standings.best is None:
            return
        row, lines = search.rows[standings.best], []
        differs = changed(search.rows, row)
        alone = differs.sum(axis=1) == 1
        for i in np.flatnonzero(
            changed(row, search.x) & ~search.space.categorical & ~np.isnan(search.x)
        ).tolist():
            shares = (search.rows[alone & differs[:, i], i] - search.x[i]) / (row[i] - search.x[i])
            if (share := shares[shares < 1].max(initial=0)) < 1 - _CLOSE_ENOUGH:
                lines.append(
                    (
                        standings.best,
                        i,
                        search.x[i] + (row[i] - search.x[i]) * np.linspace(share, 1, _EDGE_VALUES),
                    )
                )
        if not lines or not _ask_along(search, lines):
            return


def _ask_along(search: Search, lines: list[tuple[int, int, Array]]) -> bool:
    """Ask about each (candidate, feature, values), and say whether any row was new."""
    counts = [len(values) for _, _, values in lines]
    before = len(search)
    rows = search.rows[np.repeat([position for position, _, _ in lines], counts)]
    rows[np.arange(len(rows)), np.repeat([i for _, i, _ in lines], counts)] = np.concatenate(
        [values for _, _, values in lines]
    )
    search.ask(search.domain.snap(rows))
    return len(search) > before


def _thinned(values: Array, n: int) -> Array:
    return (
        values
        if len(values) <= n
        else np.asarray(values[np.linspace(0, len(values) - 1, n).round().astype(int)])
    )
