"""Every candidate of one search, with what the model said about it."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed, fingerprints
from baycon_core._models.black_box import Reply
from baycon_core._search.question import Question

REFUSED = -1
"""The position of a row that breaks a constraint, and so is no candidate."""
_FIRST_CAPACITY = 512


class Archive:
    """Arrays with one entry a candidate, in the order asked. `Search` documents each."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self._positions: dict[int, int] = {}
        """By fingerprint, so that no row is sent to the model twice."""
        self._buffer = np.empty((_FIRST_CAPACITY, len(question.x)))
        self.rows = self._buffer[:0]
        self.n_changed, self.valid = np.empty(0, int), np.empty(0, bool)
        self.predictions = question.reply.predictions[:0]
        self.gower = self.closeness = self.output = self.response = self.asked_at = np.empty(0)
        self.n_refused = 0
        self.add(question.x[None], question.reply)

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

    def add(self, rows: Array, reply: Reply) -> None:
        question, start, end = self._question, len(self.rows), len(self.rows) + len(rows)
        self._positions.update(zip(fingerprints(rows).tolist(), range(start, end), strict=True))
        if end > len(self._buffer):
            self._buffer = np.empty((2 * end, len(question.x)))
            self._buffer[:start] = self.rows
        self._buffer[start:end] = rows
        self.rows = self._buffer[:end]
        n_changed, gower = changed(rows, question.x).sum(axis=1), question.distance.between(rows, question.x)
        columns = {
            "n_changed": n_changed,
            "gower": gower,
            "closeness": question.distance.closeness(gower, n_changed),
            "predictions": reply.predictions,
            "output": question.goal.output(reply),
            "response": question.goal.response(reply),
            "valid": question.goal.met(reply) & (n_changed <= question.domain.max_changed),
            "asked_at": np.full(len(rows), question.meter.seconds),
        }
        for name, values in columns.items():
            setattr(self, name, np.concatenate([getattr(self, name), values]))
