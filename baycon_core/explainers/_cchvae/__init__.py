"""C-CHVAE: a search in the latent space of an autoencoder."""

from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array
from baycon_core._search.search import Search
from baycon_core.explainers._base import Explainer
from baycon_core.explainers._cchvae.autoencoder import Autoencoder
from baycon_core.explainers._options import Count, Positive


class CCHVAE(Explainer):
    """Pawelczyk, Broelemann and Kasneci, *Learning Model-Agnostic Counterfactual Explanations* (WWW 2020).

    The constructor trains a variational autoencoder whose decoder is given the immutable features. A search
    samples ever wider spherical layers around the row's latent code, decodes them, and takes the nearest row
    that meets the target. Its answers look like the data, and change most features.

    Departures: the prior is one Gaussian, where the paper has a mixture. Every number has a Gaussian
    likelihood, where the paper has one for each kind. Decoded rows are rounded into the constraints.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`. The seed fixes the training too.
    plausibility, max_results, max_near_misses
        As for `Explainer`. The first two default to no filter and 1.
    n_latent, n_hidden, n_training_steps
        The size of the code (8) and of each hidden layer (64), and the steps of 64 rows each (2,000).
    n_per_layer, width, max_layers
        Rows in each layer of the search (300), a layer's width (0.1), and the most layers (60).
    """

    @dataclass(frozen=True)
    class Options(Explainer.Options):
        max_results: Count | None = 1
        n_latent: Count = 8
        n_hidden: Count = 64
        n_training_steps: Count = 2000
        n_per_layer: Count = 300
        width: Positive = 0.1
        max_layers: Count = 60

    def _prepare(self) -> None:
        rng = np.random.default_rng(self.random_state)
        embedding, options = self.embedding, self.options
        points = embedding.points(self.training_rows)
        self._means, self._deviations = embedding.moments(points)
        immutable_parts = self._setup.constraints.limits.immutable
        is_immutable = np.array([immutable_parts[parts].all() for parts in self._setup.space.part_positions])
        self._autoencoder = Autoencoder(
            embedding.features,
            embedding.is_level,
            is_immutable[embedding.features],
            options.n_latent,
            options.n_hidden,
            rng,
        )
        self._autoencoder.fit((points - self._means) / self._deviations, options.n_training_steps, rng)

    def search(self, search: Search, rng: np.random.Generator) -> None:
        options = self.options
        start = (search.embedding.start - self._means) / self._deviations
        code = self._autoencoder.encode(start[None])
        # Under a budget, layers thin out so that all of them fit in.
        size = search.meter.fitted(options.n_per_layer, 1 / options.max_layers, least=2)
        for layer in range(options.max_layers):
            directions = rng.normal(size=(size, options.n_latent))
            directions /= np.linalg.norm(directions, axis=1, keepdims=True)
            radii = options.width * rng.uniform(layer, layer + 1, (size, 1))
            decoded = self._autoencoder.decode(code + radii * directions, start)
            search.ask(search.embedding.rows(self._means + decoded * self._deviations))
            if len(search.plausible(self.select(search), 1)):
                return

    def select(self, search: Search) -> Array:
        valid = np.flatnonzero(search.valid)
        return valid[np.argsort(search.size[valid], kind="stable")]
