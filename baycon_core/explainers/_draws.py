"""Random draws that several methods need."""

import numpy as np
from scipy.special import ndtr, ndtri

from baycon_core._common import Array


def truncated_normal(
    centres: Array, deviation: Array, low: Array, high: Array, rng: np.random.Generator
) -> Array:
    centres = np.clip(centres, low, high)
    deviation = np.where(deviation > 0, deviation, 1)
    first, last = ndtr((low - centres) / deviation), ndtr((high - centres) / deviation)
    draws = centres + deviation * ndtri(first + (last - first) * rng.random(centres.shape))
    return np.asarray(np.clip(draws, low, high))
