"""The layers of a network that follow its first, which is linear."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from baycon_core._common import Array


class _Activation(NamedTuple):
    value: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    """The derivative, given the activation's value."""


ACTIVATIONS = {
    "relu": _Activation(lambda units: np.maximum(units, 0), lambda value: value > 0),
    "tanh": _Activation(np.tanh, lambda value: 1 - value**2),
    "logistic": _Activation(expit, lambda value: value * (1 - value)),
    "identity": _Activation(np.asarray, np.ones_like),
}


@dataclass(frozen=True)
class Network:
    layers: tuple[tuple[Array, Array], ...]
    """Each has weights and intercepts, and takes the activation of the layer before."""
    activation: str = "relu"

    def __call__(self, units: Array) -> Array:
        for weights, intercepts in self.layers:
            units = ACTIVATIONS[self.activation].value(units) @ weights + intercepts
        return units

    def between(self, low: Array, high: Array) -> tuple[Array, Array]:
        """Bounds on the outputs, if the units lie between these. Every activation rises."""
        activated = ACTIVATIONS[self.activation].value
        for weights, intercepts in self.layers:
            low, high = activated(low), activated(high)
            middle, radius = (low + high) / 2 @ weights + intercepts, (high - low) / 2 @ np.abs(weights)
            low, high = middle - radius, middle + radius
        return low, high

    def differentiated(self, units: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The outputs, and the chain rule: it turns a gradient by the outputs into one by these units."""
        activation = ACTIVATIONS[self.activation]
        steps = []
        for weights, intercepts in self.layers:
            activated = activation.value(units)
            steps.append((weights, activation.slope(activated)))
            units = activated @ weights + intercepts

        def backward(gradient: Array) -> Array:
            for weights, slopes in reversed(steps):
                gradient = (gradient @ weights.T) * slopes
            return gradient

        return units, backward

    def scaled(self, factor: float, offset: float) -> Network:
        weights, intercepts = self.layers[-1]
        return replace(self, layers=(*self.layers[:-1], (weights * factor, intercepts * factor + offset)))

    def size_after(self, size: float) -> float:
        """The largest sum of terms in the last layer, if that in the first is this."""
        for weights, intercepts in self.layers:
            size = max(size, 1) if self.activation == "logistic" else size
            size = float((size * np.abs(weights).sum(axis=0) + np.abs(intercepts)).max())
        return size
