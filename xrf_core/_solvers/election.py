"""A quick count of many weighted votes of the same trees."""

import numpy as np

from xrf_core._common import Array
from xrf_core._training import winners

_CACHED_ROWS = 512
"""The votes of this many rows stay in the processor's cache."""
_ROUNDING, _SPARE_RADIUS = 1e-5, 1.05


class Election:
    """The classes that weighted trees vote for. Only the rows that the weights could turn are counted again.

    By Cauchy–Schwarz, weights at a distance r from equal ones move a class's vote by at most r times the
    length of the trees' centred votes for it.
    """

    def __init__(self, outputs: Array) -> None:
        self._outputs, votes = outputs, outputs.mean(axis=0)
        lengths = (
            np.array([outputs[:, label].std(axis=0) for label in range(len(votes))]) * len(outputs) ** 0.5
        )
        self._usual = votes.argmax(axis=0)
        rows = np.arange(votes.shape[1])
        safe = (votes.max(axis=0) - votes - _ROUNDING) / (lengths + lengths[self._usual, rows] + _ROUNDING)
        safe[self._usual, rows] = np.inf
        self._safe_distance, self._radius = safe.min(axis=0), -1.0

    def winners(self, weights: Array) -> Array:
        distance = np.linalg.norm(weights - 1 / weights.shape[1], axis=1).max()
        if distance > self._radius:
            self._radius = _SPARE_RADIUS * distance
            open_rows = np.flatnonzero(self._safe_distance <= self._radius)
            blocks = np.array_split(open_rows, len(open_rows) // _CACHED_ROWS + 1)
            self._blocks = [self._outputs.take(rows, axis=2) for rows in blocks]
            self._source = self._usual.copy()
            self._source[open_rows] = self._outputs.shape[1] + np.arange(len(open_rows))
        # After one column for each class come the open rows' winners; `_source` says where each row looks.
        labels = np.tile(np.arange(self._outputs.shape[1]), (len(weights), 1))
        counted = [winners(np.tensordot(weights.astype(np.float32), block, 1)) for block in self._blocks]
        return np.asarray(
            np.hstack([labels, *counted], dtype=np.int16, casting="unsafe").take(self._source, axis=1)
        )
