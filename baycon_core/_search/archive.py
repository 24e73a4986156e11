"""Every candidate of one search, with what the model said about it."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed, fingerprints
from baycon_core._objective.prices import PaperPrices
from baycon_core._search.question import Evaluation, Question

REFUSED = -1
"""The position of a row that breaks a constraint, and so is no candidate."""
_FIRST_CAPACITY = 512


def _may_be_capped(question: Question) -> bool:
    """Whether a number may move by more than its training range, where Gower's distance stops growing."""
    domain, space = question.domain, question.space
    farthest = np.fmax(domain.high - question.x, question.x - domain.low)
    return bool(((farthest > space.high - space.low) & ~space.categorical).any())


class Archive:
    """Arrays with one entry a candidate, in the order asked. `Search` documents each."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self._positions: dict[int, int] = {}
        """By fingerprint, so that no row is sent to the model twice."""
        self._buffer = np.empty((_FIRST_CAPACITY, len(question.x)))
        self.rows = self._buffer[:0]
        self.n_changed, self.valid = np.empty(0, int), np.empty(0, bool)
        self.predictions = question.start.predictions[:0]
        self._lag = 0.0
        self._may_be_capped = _may_be_capped(question)
        self.effort = self.cost = self.gower = self.closeness = self.output = self.response = (
            self.asked_at
        ) = np.empty(0)
        self.size = np.empty(0)
        self.n_refused = 0
        self.add(question.x[None], question.start)

    def positions(self, rows: Array) -> Array:
        """Of rows that were added or refused."""
        return np.array([self._positions[key] for key in fingerprints(rows).tolist()], np.intp)

    def unseen(self, rows: Array) -> Array:
        keys = fingerprints(rows).tolist()
        distinct = {key: i for i, key in enumerate(keys) if key not in self._positions}
        return np.asarray(rows[list(distinct.values())])

    def refuse(self, rows: Array) -> None:
        self.n_refused += len(rows)
        self._positions.update(dict.fromkeys(fingerprints(rows).tolist(), REFUSED))

    def add(self, rows: Array, evaluation: Evaluation) -> None:
        question, start, end = self._question, len(self.rows), len(self.rows) + len(rows)
        self._positions.update(zip(fingerprints(rows).tolist(), range(start, end), strict=True))
        if end > len(self._buffer):
            self._buffer = np.empty((2 * end, len(question.x)))
            self._buffer[:start] = self.rows
        self._buffer[start:end] = rows
        self.rows = self._buffer[:end]
        if question.lag != self._lag:  # the rows before the first that passed get it too
            self.response, self._lag = (
                self.response - question.lag * (self.response <= question.goal.high),
                question.lag,
            )
        n_changed, effort = changed(rows, question.x).sum(axis=1), question.prices.terms(rows).sum(axis=1)
        is_gower = isinstance(question.prices, PaperPrices)
        gower = (
            effort / question.distance.n_features if is_gower else question.distance.between(rows, question.x)
        )
        columns = {
            "n_changed": n_changed,
            "gower": gower,
            "size": question.distance.uncapped(rows, question.x) if self._may_be_capped else gower,
            "closeness": question.distance.closeness(gower, n_changed),
            "effort": effort,
            "cost": question.prices.total(effort, n_changed),
            "predictions": evaluation.predictions,
            "output": evaluation.output,
            "response": evaluation.response,
            "valid": evaluation.met & (n_changed <= question.domain.max_changed),
            "asked_at": np.full(len(rows), question.meter.seconds),
        }
        for name, values in columns.items():
            setattr(self, name, np.concatenate([getattr(self, name), values]))
