"""Comparisons of coded rows."""

import numpy as np

from baycon_core._common import Array

_MIXERS = np.random.default_rng(0).integers(2**63, size=4096, dtype=np.uint64) * 2 + 1


def changed(rows: Array, x: Array) -> Array:
    """Which features differ from x. A value that stays missing is unchanged."""
    differs: Array = rows != x
    if np.isnan(x).any():
        differs &= ~(np.isnan(rows) & np.isnan(x))
    return differs


def fingerprints(rows: Array) -> Array:
    """A 64-bit hash of each row."""
    bits = (rows + 0.0).view(np.uint64)  # adding 0.0 turns -0.0 into 0.0
    mixers = np.resize(_MIXERS, rows.shape[1]) if rows.shape[1] > len(_MIXERS) else _MIXERS[: rows.shape[1]]
    bits ^= bits >> np.uint64(32)
    bits *= mixers
    bits ^= bits >> np.uint64(29)
    return np.asarray(bits @ mixers)
