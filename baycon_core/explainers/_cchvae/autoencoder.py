"""A small conditional variational autoencoder for tables. It needs only NumPy."""

import numpy as np

from baycon_core._common import Array

_BATCH = 64
_LEARNING_RATE = 3e-3
_MOMENTUM, _MEMORY, _EPSILON = 0.9, 0.999, 1e-8
"""Adam's usual settings."""
_NOISE = 0.3
"""The deviation of a decoded number, in deviations of that number."""


class _Perceptron:
    """One hidden layer of tanh units."""

    def __init__(self, n_inputs: int, n_hidden: int, n_outputs: int, rng: np.random.Generator) -> None:
        self.parameters = [
            rng.normal(0, 1 / np.sqrt(n_inputs), (n_inputs, n_hidden)),
            np.zeros(n_hidden),
            rng.normal(0, 1 / np.sqrt(n_hidden), (n_hidden, n_outputs)),
            np.zeros(n_outputs),
        ]

    def forward(self, inputs: Array) -> tuple[Array, Array]:
        """The hidden units and the outputs."""
        first, first_bias, second, second_bias = self.parameters
        hidden = np.tanh(inputs @ first + first_bias)
        return hidden, hidden @ second + second_bias

    def backward(self, inputs: Array, hidden: Array, by_outputs: Array) -> tuple[Array, list[Array]]:
        """Turn a gradient by the outputs into the gradient by the inputs, and those by the parameters."""
        first, _, second, _ = self.parameters
        by_sums = (by_outputs @ second.T) * (1 - hidden**2)
        by_parameters = [
            inputs.T @ by_sums,
            by_sums.sum(axis=0),
            hidden.T @ by_outputs,
            by_outputs.sum(axis=0),
        ]
        return by_sums @ first.T, by_parameters


class Autoencoder:
    """It encodes whole points, and decodes a latent code together with the point's fixed coordinates.

    A number's likelihood is Gaussian, and a categorical feature's is a softmax over its levels.
    """

    def __init__(
        self,
        features: Array,
        is_level: Array,
        is_fixed: Array,
        n_latent: int,
        n_hidden: int,
        rng: np.random.Generator,
    ) -> None:
        """The arrays have one entry a coordinate, as in `Embedding`."""
        self._features = features
        self._firsts = np.flatnonzero(np.diff(features, prepend=-1))
        self._is_level = is_level
        self._is_fixed = is_fixed
        self._n_latent = n_latent
        self._encoder = _Perceptron(len(features), n_hidden, 2 * n_latent, rng)
        self._decoder = _Perceptron(n_latent + is_fixed.sum(), n_hidden, len(features), rng)
        self.parameters = [*self._encoder.parameters, *self._decoder.parameters]

    def encode(self, points: Array) -> Array:
        """The mean of each point's latent code."""
        return self._encoder.forward(points)[1][:, : self._n_latent]

    def decode(self, codes: Array, point: Array) -> Array:
        """The likeliest numbers, and each level's probability, for codes beside one point's fixed part."""
        fixed = np.tile(point[self._is_fixed], (len(codes), 1))
        outputs = self._decoder.forward(np.hstack([codes, fixed]))[1]
        return np.where(self._is_level, np.exp(self._log_probabilities(outputs)), outputs)

    def fit(self, points: Array, n_steps: int, rng: np.random.Generator) -> None:
        """Adam on the negative evidence lower bound."""
        means = [np.zeros_like(values) for values in self.parameters]
        squares = [np.zeros_like(values) for values in self.parameters]
        for step in range(1, n_steps + 1):
            batch = points[rng.integers(len(points), size=_BATCH)]
            _, gradients = self.loss(batch, rng.normal(size=(_BATCH, self._n_latent)))
            rate = _LEARNING_RATE * np.sqrt(1 - _MEMORY**step) / (1 - _MOMENTUM**step)
            for values, gradient, mean, square in zip(
                self.parameters, gradients, means, squares, strict=True
            ):
                mean += (1 - _MOMENTUM) * (gradient - mean)
                square += (1 - _MEMORY) * (gradient**2 - square)
                values -= rate * mean / (np.sqrt(square) + _EPSILON)

    def loss(self, points: Array, noise: Array) -> tuple[float, list[Array]]:
        """The negative evidence lower bound of some points, less a constant, and its gradient by
        `parameters`.
        """
        encoder_units, encoded = self._encoder.forward(points)
        mean, log_deviation = np.hsplit(encoded, 2)
        deviation = np.exp(log_deviation)
        given = np.hstack([mean + deviation * noise, points[:, self._is_fixed]])
        decoder_units, outputs = self._decoder.forward(given)

        log_probabilities = self._log_probabilities(outputs)
        errors = (outputs - points) / _NOISE
        misfit = np.where(self._is_level, -points * log_probabilities, errors**2 / 2) * ~self._is_fixed
        divergence = (mean**2 + deviation**2) / 2 - log_deviation

        by_outputs = np.where(self._is_level, np.exp(log_probabilities) - points, errors / _NOISE)
        by_given, of_decoder = self._decoder.backward(given, decoder_units, by_outputs * ~self._is_fixed)
        by_code = by_given[:, : self._n_latent]
        by_encoded = np.hstack([by_code + mean, by_code * noise * deviation + deviation**2 - 1])
        _, of_encoder = self._encoder.backward(points, encoder_units, by_encoded)
        return float(misfit.sum() + divergence.sum()), [*of_encoder, *of_decoder]

    def _log_probabilities(self, outputs: Array) -> Array:
        totals = np.logaddexp.reduceat(outputs, self._firsts, axis=1)
        return np.asarray(outputs - totals[:, self._features])
