"""Growing Spheres."""

from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._search.search import Search
from baycon_core.explainers._base import Explainer
from baycon_core.explainers._options import Count, Positive

_MAX_HALVINGS = 10
_MAX_LAYERS = 50
"""Layers widen if this many of the usual width would not cover the domain."""


class GrowingSpheres(Explainer):
    """Laugel et al., *Comparison-based Inverse Classification for Interpretability* (IPMU 2018).

    It samples ever wider spherical layers around the row, with every range scaled to 1, and takes the
    nearest row that meets the target. It then undoes the smallest changes while the target stays met.

    The paper has numbers only, and no cap on changes. Here a categorical feature takes a random level if
    its coordinate is beyond 0.5, and under a cap only the largest coordinates are kept.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`.
    plausibility, max_results, max_near_misses
        As for `Explainer`. The first two default to no filter and 1.
    n_per_layer
        Rows in each layer (300).
    radius
        The radius of the first ball, and the width of a layer (0.1). It is halved while that ball holds an
        answer.
    """

    _shortens_answers = True

    @dataclass(frozen=True)
    class Options(Explainer.Options):
        max_results: Count | None = 1
        n_per_layer: Count = 300
        radius: Positive = 0.1

    def search(self, search: Search, rng: np.random.Generator) -> None:
        radius = self.options.radius
        for _ in range(_MAX_HALVINGS):
            if not self._layer_has_answer(search, 0, radius, rng):
                break
            radius /= 2
        farthest = np.sqrt(len(search.domain.free)) + radius
        width = max(radius, farthest / _MAX_LAYERS)
        # A ball that was halved has answers outside it, where its layers begin.
        for inner in np.arange(radius, farthest, width):
            if self._layer_has_answer(search, inner, inner + width, rng):
                break
        for position in search.plausible(self.select(search), 1):
            _undo_small_changes(search, search.rows[position])

    def select(self, search: Search) -> Array:
        valid = np.flatnonzero(search.valid)
        return valid[np.argsort(np.linalg.norm(search.distance.terms(search.rows[valid], search.x), axis=1))]

    def _layer_has_answer(self, search: Search, inner: float, outer: float, rng: np.random.Generator) -> bool:
        domain, n_free = search.domain, len(search.domain.free)
        # Under a budget, layers thin out so that enough of them fit in.
        n = search.meter.fitted(self.options.n_per_layer, 1 / _MAX_LAYERS, least=2)
        steps = np.zeros((n, len(search.x)))
        steps[:, domain.free] = rng.normal(size=(n, n_free))
        steps[np.argsort(np.argsort(-np.abs(steps))) >= domain.max_changed] = 0
        hollow = (inner / outer) ** n_free
        radii = outer * rng.uniform(hollow, 1, (n, 1)) ** (1 / n_free)  # uniform in the layer's volume
        steps *= radii / np.linalg.norm(steps, axis=1, keepdims=True)
        jumps = np.where(np.abs(steps) > 0.5, domain.uniform(n, rng), search.x)
        moved = search.x + steps * (np.fmax(domain.high, search.x) - np.fmin(domain.low, search.x))
        positions = search.ask(
            domain.nearest(np.where(search.space.categorical | np.isnan(search.x), jumps, moved))
        )
        positions = positions[positions >= 0]
        return len(search.plausible(positions[search.valid[positions]], 1)) > 0


def _undo_small_changes(search: Search, row: Array) -> None:
    """The paper's feature selection. It stops at the first change that is needed."""
    features = np.flatnonzero(changed(row, search.x))
    row = row.copy()
    for feature in features[np.argsort(search.distance.terms(row, search.x)[features], kind="stable")]:
        row[feature] = search.x[feature]
        (position,) = search.ask(row[None])
        if position < 0 or not search.valid[position]:
            return
