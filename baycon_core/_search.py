"""The state of one search: every candidate that the model was asked about."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from baycon_core import _scores
from baycon_core._blackbox import Reply
from baycon_core._common import Array, plain
from baycon_core._domain import Domain
from baycon_core._goal import Goal
from baycon_core._meter import Meter
from baycon_core._problem import Problem
from baycon_core._target import Target

_MIXERS = np.random.default_rng(0).integers(2**63, size=4096, dtype=np.uint64) * 2 + 1


def fingerprints(rows: Array) -> Array:
    """A 64-bit hash of each row."""
    bits = (rows + 0.0).view(np.uint64)  # adding 0.0 turns -0.0 into 0.0
    mixers = np.resize(_MIXERS, rows.shape[1]) if rows.shape[1] > len(_MIXERS) else _MIXERS[: rows.shape[1]]
    bits ^= bits >> np.uint64(32)
    bits *= mixers
    bits ^= bits >> np.uint64(29)
    return np.asarray(bits @ mixers)


class Search:
    """What an explainer works with: it draws rows from `domain` and passes them to `ask`.

    Rows are arrays with one float a feature (a level's position for a categorical one). Candidate 0 is
    the explained row `x`. These arrays have one entry a candidate, in the order asked:

    rows, n_changed, gower
        The candidate, and its distance from `x`.
    closeness
        S_x * S_f.
    predictions, output
        The model's prediction; and the regression output or the wanted class's probability.
    response
        A number that has to rise into `[goal.low, goal.high]`.
    valid
        Whether it meets the target, within the cap on changed features.
    """

    def __init__(
        self, problem: Problem, row: Any, target: Target, max_seconds: float | None, max_rows: int | None
    ) -> None:
        self.problem = problem
        self.space, self.x = problem.space.read_row(row)
        self.meter = Meter(problem.box, self.space, max_seconds, max_rows)
        self.domain = Domain(problem.limits, self.space, self.x)
        reply = self.meter.ask(self.x[None], None)
        self.goal = Goal(target, problem.box, plain(reply.predictions[0]))
        self.complete_changes: int | None = None
        """Set by a brute-force search: every grid row with up to this many changes was tried."""
        self.finished = False
        """Set by a brute-force search: no row that it left out could be better."""
        self.n_refused = 0
        self._positions: dict[int, int] = {int(fingerprints(self.x[None])[0]): 0}
        self._buffer = np.empty((512, len(self.x)))
        self.rows = self._buffer[:0]
        self.n_changed, self.valid = np.empty(0, int), np.empty(0, bool)
        self.predictions = reply.predictions[:0]
        self.gower = self.closeness = self.output = self.response = np.empty(0)
        self.asked_at = self._factors = np.empty(0)
        self._store(self.x[None], reply)

    def __len__(self) -> int:
        return len(self.rows)

    def ask(self, rows: Array) -> Array:
        """Evaluate rows of the domain, and return their positions: -1 for a row that breaks a rule.

        A row is sent to the model once, however often it is asked about. When the budget runs out this
        raises an exception that the explainer's caller catches.
        """
        keys = fingerprints(rows).tolist()
        fresh = {key: i for i, key in enumerate(keys) if key not in self._positions}
        new_rows, new_keys = rows[list(fresh.values())], list(fresh)
        obeys = self.domain.obeys_rules(new_rows)
        if not obeys.all():
            self.n_refused += int((~obeys).sum())
            self._positions.update(dict.fromkeys(new_keys, -1))
            new_rows, new_keys = new_rows[obeys], [key for key, ok in zip(new_keys, obeys, strict=True) if ok]
        size = self.meter.batch_size()
        while len(new_rows):
            self._positions.update(zip(new_keys[:size], range(len(self), len(self) + size), strict=False))
            self._store(new_rows[:size], self.meter.ask(new_rows[:size], self.goal))
            new_rows, new_keys = new_rows[size:], new_keys[size:]
            size = self.meter.batch_size() if len(new_rows) else 0
        return np.array([self._positions[key] for key in keys], np.intp)

    def unseen(self, rows: Array) -> Array:
        """The distinct rows among these that have not been asked about."""
        keys = fingerprints(rows).tolist()
        return np.asarray(rows[list({k: i for i, k in enumerate(keys) if k not in self._positions}.values())])

    def closeness_of(self, rows: Array) -> Array:
        """S_x * S_f of any rows, without the model."""
        n_changed = _scores.changed(rows, self.x).sum(axis=1)
        return _scores.closeness(_scores.gower(rows, self.x, self.space), n_changed, len(self.x))

    def s_y(self) -> Array:
        return self.goal.s_y(self.output, self.valid)

    def score(self) -> Array:
        """The paper's objective F of every candidate."""
        return self.closeness * self.s_y()

    def outlier_ratio_of(self, rows: Array) -> Array:
        """Each row's outlier factor over the limit: above 1 is an outlier. 0 with the filter off."""
        if self.problem.outlier_filter is None or not len(rows):
            return np.zeros(len(rows))
        return self.problem.outlier_filter.factors(self.space, rows) / self._outlier_limit

    def outlier_ratio(self, positions: Array) -> Array:
        """`outlier_ratio_of` candidates, each worked out once."""
        pending = positions[np.isnan(self._factors[positions])]
        self._factors[pending] = self.outlier_ratio_of(self.rows[pending])
        return np.asarray(self._factors[positions])

    def plausible(self, positions: Array, most: int | None = None) -> Array:
        """The first `most` of these candidates that are no outliers, looking at as few as it can."""
        most = len(positions) if most is None else most
        looked = most
        while True:
            kept = positions[:looked][self.outlier_ratio(positions[:looked]) <= 1]
            if len(kept) >= most or looked >= len(positions):
                return np.asarray(kept[:most])
            looked += max(2 * (most - len(kept)), looked // 2, 8)

    def best_first(self, mask: Array) -> Array:
        """Positions of the marked candidates, by falling closeness; ties go to the nearer, then earlier."""
        positions = np.flatnonzero(mask)
        return positions[np.lexsort((self.gower[positions], -self.closeness[positions]))]

    @cached_property
    def _outlier_limit(self) -> float:
        outlier_filter = self.problem.outlier_filter
        assert outlier_filter is not None
        return outlier_filter.limit(float(outlier_filter.factors(self.space, self.x[None])[0]))

    def _store(self, rows: Array, reply: Reply) -> None:
        start, end = len(self), len(self) + len(rows)
        if end > len(self._buffer):
            self._buffer = np.empty((2 * end, len(self.x)))
            self._buffer[:start] = self.rows
        self._buffer[start:end] = rows
        self.rows = self._buffer[:end]
        n_changed, gower = _scores.changed(rows, self.x).sum(axis=1), _scores.gower(rows, self.x, self.space)
        for name, values in (
            ("n_changed", n_changed),
            ("gower", gower),
            ("closeness", _scores.closeness(gower, n_changed, len(self.x))),
            ("predictions", reply.predictions),
            ("output", self.goal.output(reply)),
            ("response", self.goal.response(reply)),
            ("valid", self.goal.met(reply) & (n_changed <= self.domain.max_changed)),
            ("asked_at", np.full(len(rows), self.meter.seconds)),
            ("_factors", np.full(len(rows), np.nan)),
        ):
            setattr(self, name, np.concatenate([getattr(self, name), values]))
