"""The layers of a ReLU network that follow its first, which is linear."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array


@dataclass(frozen=True)
class Network:
    layers: tuple[tuple[Array, Array], ...]
    """Each has weights and intercepts, and takes the ReLU of the layer before."""

    def __call__(self, units: Array) -> Array:
        for weights, intercepts in self.layers:
            units = np.maximum(units, 0) @ weights + intercepts
        return units

    def scaled(self, factor: float, offset: float) -> Network:
        weights, intercepts = self.layers[-1]
        return Network((*self.layers[:-1], (weights * factor, intercepts * factor + offset)))

    def size_after(self, size: float) -> float:
        """The largest sum of terms in the last layer, if that in the first is this."""
        for weights, intercepts in self.layers:
            size = float((size * np.abs(weights).sum(axis=0) + np.abs(intercepts)).max())
        return size
