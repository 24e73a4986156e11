"""The last word on the numbers: try the values at which the model, or the data, has something to show."""

import contextlib

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._models.plain.joint import JointForm
from baycon_core._models.plain.structure import Unreadable
from baycon_core._search.edge import narrow
from baycon_core._search.search import REFUSED, Search
from baycon_core.explainers._tuned.progress import SearchProgress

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
            self._form = search.oracle.margins().form
        self.are_cuts = (
            self._form is not None and not self._form.continuous_features and not search.space.derived.any()
        )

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


def scan(progress: SearchProgress, batch_share: float) -> None:
    """Move each number of the best answers to its cheaper landmarks; with no answer, each number of x."""
    search = progress.search
    landmarks = Landmarks(search)
    progress.update()
    if progress.best is None:
        lines = [(0, i, np.inf) for i in search.domain.free.tolist()]
    else:
        leaders = progress.leaders(search.best_first(search.valid & progress.eligible), _SCANNED_ANSWERS)
        lines = []
        for position in dict.fromkeys([progress.best, *leaders.tolist()]):
            row = search.rows[position]
            limit = search.prices.affordable(progress.to_beat, search.n_changed[position])
            unspent = 0 if position == progress.best else limit - search.effort[position]
            spare = unspent + search.prices.terms(row)
            lines += [
                (position, i, spare[i])
                for i in np.flatnonzero(changed(row, search.x)).tolist()
                if spare[i] > 0
            ]
    lines = [
        line for line in lines if not search.space.categorical[line[1]] and line[1] not in progress.frozen
    ]
    if not lines:
        return
    each = int(batch_share * (_ROWS_WHILE_LOST if progress.best is None else _ROWS) / len(lines)) + 1
    values = [landmarks.within(i, spare) for _, i, spare in lines]
    _ask_along(
        search,
        [(position, i, _thinned(some, each)) for (position, i, _), some in zip(lines, values, strict=True)],
    )
    if not landmarks.are_cuts or any(len(some) > each for some in values):
        _find_edges(progress)


def _find_edges(progress: SearchProgress) -> None:
    """Narrow the gap between each number of the best answer and the nearest tried value towards x."""
    search = progress.search

    def works(rows: Array) -> Array:
        asked = search.ask(rows)
        return np.asarray((asked != REFUSED) & search.valid[asked])

    # After each round the best answer may be another, so the gaps are found anew.
    for _ in range(_EDGE_ROUNDS):
        progress.update()
        if progress.best is None:
            return
        row = search.rows[progress.best]
        numbers = np.flatnonzero(changed(row, search.x) & ~search.space.categorical & ~np.isnan(search.x))
        differs = changed(search.rows, row)
        is_on_the_line = differs[:, numbers] & (differs.sum(axis=1) == 1)[:, None]
        start, change = search.x[numbers], (row - search.x)[numbers]
        shares = (search.rows[:, numbers] - start) / change
        nearest = np.where(is_on_the_line & (shares < 1), shares, 0).max(axis=0, initial=0)
        is_wide = nearest < 1 - _CLOSE_ENOUGH
        rows, outside = np.tile(row, (is_wide.sum(), 1)), (start + change * nearest)[is_wide]
        if len(rows):
            narrow(search.domain.snap, rows, numbers[is_wide], outside, works, _EDGE_VALUES, n_rounds=1)


def _ask_along(search: Search, lines: list[tuple[int, int, Array]]) -> None:
    """Ask about each (candidate, feature, values)."""
    counts = [len(values) for _, _, values in lines]
    rows = search.rows[np.repeat([position for position, _, _ in lines], counts)]
    rows[np.arange(len(rows)), np.repeat([i for _, i, _ in lines], counts)] = np.concatenate(
        [values for _, _, values in lines]
    )
    search.ask(search.domain.snap(rows))


def _thinned(values: Array, n: int) -> Array:
    return (
        values
        if len(values) <= n
        else np.asarray(values[np.linspace(0, len(values) - 1, n).round().astype(int)])
    )
