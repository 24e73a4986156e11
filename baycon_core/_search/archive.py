"""Every candidate of one search, with what the model said about it."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed, fingerprints
from baycon_core._objective.prices import PaperPrices
from baycon_core._search.case import Case
from baycon_core._search.oracle import Evaluation, Oracle

REFUSED = -1
"""The position of a row that breaks a constraint, and so is no candidate."""
_FIRST_CAPACITY = 512


def _may_be_capped(case: Case) -> bool:
    """Whether a number may move by more than its training range, where Gower's distance stops growing."""
    farthest = np.fmax(case.domain.high - case.x, case.x - case.domain.low)
    return bool(((farthest > case.space.high - case.space.low) & ~case.space.categorical).any())


class Archive:
    """Arrays with one entry a candidate, in the order asked. `Search` documents them, and `ask`."""

    effort = cost = gower = size = closeness = output = response = asked_at = _outlier_ratio = np.empty(0)
    n_changed = np.empty(0, int)
    valid = _is_confirmed = np.empty(0, bool)

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.case = case = oracle.case
        self._positions: dict[int, int] = {}
        """By fingerprint, so that no row is sent to the model twice."""
        self._buffer = np.empty((_FIRST_CAPACITY, len(case.x)))
        self.rows = self._buffer[:0]
        self.predictions = oracle.start.predictions[:0]
        self._lag = 0.0
        self._may_be_capped = _may_be_capped(case)
        self.n_refused = 0
        self._add(case.x[None], oracle.start)

    def ask(self, rows: Array) -> Array:
        case = self.case
        rows = case.mender.mended(np.where(case.space.whole, np.rint(rows), rows)) + 0.0  # no -0.0
        new = self.unseen(rows)
        allowed = case.domain.in_bounds(new)
        allowed[allowed] = case.domain.obeys_rules(new[allowed])
        if not allowed.all():
            self.n_refused += int((~allowed).sum())
            self._positions.update(dict.fromkeys(fingerprints(new[~allowed]).tolist(), REFUSED))
            new = new[allowed]
        size = self.oracle.batch_size()
        while len(new):
            self._add(new[:size], self.oracle.ask(new[:size]))
            new = new[size:]
            size = self.oracle.batch_size() if len(new) else 0
        return self._positions_of(rows)

    def adopt(self, row: Array) -> None:
        """Take in an allowed row that the models have confirmed, whatever is left of the budget."""
        if len(new := self.unseen(row[None] + 0.0)):
            self._add(new, self.oracle.ask(new, is_charged=False))
        self.valid[self._positions_of(row[None])] = True  # its form may have rounded it the other way

    def unseen(self, rows: Array) -> Array:
        keys = fingerprints(rows).tolist()
        distinct = {key: i for i, key in enumerate(keys) if key not in self._positions}
        return np.asarray(rows[list(distinct.values())])

    def outlier_ratio(self, positions: Array) -> Array:
        pending = positions[np.isnan(self._outlier_ratio[positions])]
        self._outlier_ratio[pending] = self.case.outliers.ratios(self.rows[pending])
        return np.asarray(self._outlier_ratio[positions])

    def plausible(self, positions: Array, most: int | None = None) -> Array:
        wanted = n_checked = len(positions) if most is None else most
        while True:
            kept = positions[:n_checked][self.outlier_ratio(positions[:n_checked]) <= 1]
            if len(kept) >= wanted or n_checked >= len(positions):
                return np.asarray(kept[:wanted])
            n_checked += max(2 * (wanted - len(kept)), n_checked // 2, 8)

    def by_cost(self, positions: Array) -> Array:
        return np.asarray(positions[np.lexsort((self.size[positions], self.cost[positions]))])

    def answers(self, offered: Array, limit: int | None) -> Array:
        """The first offered candidates that are no outliers and that the models confirm, cheapest first.

        A candidate that they refuse is no longer valid, and the next one on offer takes its place.
        """
        while True:
            found = self.by_cost(self.plausible(offered[self.valid[offered]], limit))
            pending = found[~self._is_confirmed[found]]
            if not len(pending) or not self.oracle.needs_confirming:
                return found
            evaluation = self.oracle.confirm(self.rows[pending])
            self.predictions[pending] = evaluation.predictions
            if self.case.target.kind in ("probability", "range"):
                self.output[pending] = evaluation.output
            self.valid[pending] = self._is_confirmed[pending] = evaluation.met

    def _positions_of(self, rows: Array) -> Array:
        return np.array([self._positions[key] for key in fingerprints(rows).tolist()], np.intp)

    def _add(self, rows: Array, evaluation: Evaluation) -> None:
        case, oracle = self.case, self.oracle
        start = len(self.rows)
        end = len(self.rows) + len(rows)
        self._positions.update(zip(fingerprints(rows).tolist(), range(start, end), strict=True))
        if end > len(self._buffer):
            self._buffer = np.empty((2 * end, len(case.x)))
            self._buffer[:start] = self.rows
        self._buffer[start:end] = rows
        self.rows = self._buffer[:end]
        if oracle.lag != self._lag:  # the rows before the first that passed get it too
            self.response = self.response - oracle.lag * (self.response <= oracle.goal.high)
            self._lag = oracle.lag
        n_changed = changed(rows, case.x).sum(axis=1)
        effort = case.prices.terms(rows).sum(axis=1)
        is_gower = isinstance(case.prices, PaperPrices)
        gower = effort / case.distance.n_features if is_gower else case.distance.between(rows, case.x)
        columns = {
            "n_changed": n_changed,
            "gower": gower,
            "size": case.distance.uncapped(rows, case.x) if self._may_be_capped else gower,
            "closeness": case.distance.closeness(gower, n_changed),
            "effort": effort,
            "cost": case.prices.total(effort, n_changed),
            "predictions": evaluation.predictions,
            "output": evaluation.output,
            "response": evaluation.response,
            "valid": evaluation.met & (n_changed <= case.domain.max_changed),
            "asked_at": np.full(len(rows), oracle.meter.seconds),
            "_outlier_ratio": np.full(len(rows), np.nan if case.outliers.is_on else 0),
            "_is_confirmed": np.zeros(len(rows), bool),
        }
        for name, values in columns.items():
            setattr(self, name, np.concatenate([getattr(self, name), values]))
