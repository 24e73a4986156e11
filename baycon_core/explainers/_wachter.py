"""Wachter's method, with gradients or without."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._objective.distance import median_deviations
from baycon_core._search.search import Search
from baycon_core.explainers._base import Explainer
from baycon_core.explainers._options import Count

_FIRST_WEIGHT, _WEIGHT_GROWTH, _MAX_WEIGHTS = 1.0, 4.0, 14
"""λ starts here and grows by this factor, so many times at most."""
_POLISHING_WEIGHTS = 3
"""The search goes on for this many values of λ after the first answer."""
_PARENTS = 5
_STEP_SHARES = (0.002, 1.0)
"""A mutation's deviation is log-uniform between these shares of the range."""
_RESET_CHANCE = 0.15
_OVERSHOOTS = 0.05 * 3.0 ** np.arange(7)
"""With gradients: how far past the target's edge it aims in turn, as shares of the way to that edge."""
_SHORTEST_WAY = 1e-6
_MAX_DOUBLINGS = 20
_STANDSTILL = 1e-6


class Wachter(Explainer):
    """Wachter et al., *Counterfactual Explanations without Opening the Black Box* (2017).

    It minimises λ · miss² + d, and raises λ until the target is met. d is the L1 distance, with each
    number over its median absolute deviation (MAD) and 1 for another level. The miss is the way that is
    left to the target, as a share of the explained row's.

    The paper follows gradients with Adam. Here, `gradients=True` takes proximal gradient steps from the row,
    which leave most features exactly as they are. It aims a little past the target's edge, and further each
    time that rounding to a real row falls short. By default an evolution strategy minimises, for any model.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`.
    plausibility, max_results, max_near_misses
        As for `Explainer`. The first two default to no filter and 1.
    distance
        `"mad"` is the paper's d (the default). With `"cost"`, d is the explainer's own cost. Gradient
        steps then follow its price of each number, and ignore `per_change`.
    population_size, n_generations
        Without gradients: rows in a generation (40), and generations for each λ (8).
    gradients, n_steps
        Whether to follow the model's gradient (False), and the most steps for each λ (40).
    """

    _shortens_answers = True

    @dataclass(frozen=True)
    class Options(Explainer.Options):
        max_results: Count | None = 1
        distance: Literal["mad", "cost"] = "mad"
        population_size: Count = 40
        n_generations: Count = 8
        gradients: bool = False
        n_steps: Count = 40

    def _prepare(self) -> None:
        self.needs_gradient = self.needs_gradient or self.options.gradients
        super()._prepare()

    @cached_property
    def _deviations(self) -> Array:
        return median_deviations(self._setup.sample)

    def search(self, search: Search, rng: np.random.Generator) -> None:
        if self.options.gradients:
            self._follow_gradients(search)
        else:
            self._evolve(search, rng)

    def _follow_gradients(self, search: Search) -> None:
        embedding, goal = search.embedding, search.goal
        deviations = np.where(
            embedding.is_level, 1, self._scales(search)[embedding.features] / embedding.units
        )
        way_to_go = max(goal.low - search.response[0], _SHORTEST_WAY)
        middle = (goal.low + goal.high) / 2
        for aim in np.unique(np.minimum(goal.low + way_to_go * _OVERSHOOTS, middle)):
            path = _descent(search, aim, deviations, self.options.n_steps)
            search.ask(embedding.rows(path))
            if len(search.plausible(self.select(search), 1)):
                return

    def _evolve(self, search: Search, rng: np.random.Generator) -> None:
        goal = search.goal
        distances = np.empty(0)
        weights_with_answer = 0
        # Under a budget, generations thin out so that λ can still grow.
        size = search.meter.fitted(self.options.population_size, 1 / 50, least=2)
        for weight in _FIRST_WEIGHT * _WEIGHT_GROWTH ** np.arange(_MAX_WEIGHTS):
            for _ in range(self.options.n_generations):
                distances = np.append(distances, self._distances(search, search.rows[len(distances) :]))
                miss = np.maximum(goal.low - search.response, search.response - goal.high)
                miss = np.where(search.valid, 0, np.maximum(miss / max(miss[0], 1e-12), 1e-3))
                best = np.argsort(weight * miss**2 + distances, kind="stable")[:_PARENTS]
                search.ask(_mutated(search, search.rows[rng.choice(best, size)], rng))
            weights_with_answer += len(search.plausible(self.select(search), 1))
            if weights_with_answer > _POLISHING_WEIGHTS:
                return

    def select(self, search: Search) -> Array:
        valid = np.flatnonzero(search.valid)
        return valid[np.argsort(self._distances(search, search.rows[valid]), kind="stable")]

    def _scales(self, search: Search) -> Array:
        """For each number, the change that adds 1 to d. A cost that bends is taken over the longest move."""
        if self.options.distance == "mad":
            return self._deviations
        x, domain = search.x, search.domain
        farthest = np.where(domain.high - x > x - domain.low, domain.high, domain.low)
        farthest = np.where(search.space.categorical | np.isnan(x), x, farthest)
        terms = search.prices.terms(farthest)
        scales = self._deviations.copy()  # these stay where a move is free or impossible
        np.divide(np.abs(farthest - x), terms, out=scales, where=terms > 0)
        return scales

    def _distances(self, search: Search, rows: Array) -> Array:
        if self.options.distance == "cost":
            return search.prices.of(rows)
        scaled = np.abs(rows - search.x) / self._deviations
        flat = search.space.categorical | np.isnan(search.x)
        return np.asarray(np.where(flat, changed(rows, search.x), scaled).sum(axis=1))


def _descent(search: Search, aim: float, deviations: Array, n_steps: int) -> Array:
    """The points on the way down λ · (aim − response)² + d. λ doubles until the target is well met."""
    embedding = search.embedding
    can_move = embedding.low < embedding.high
    point: Array = embedding.start[None]
    path = [point]
    (response,), (gradient,) = search.gradient(point)
    steepest = np.abs(gradient * deviations)[can_move].max(initial=0)
    if not steepest or response >= aim:
        return point
    weight = 1 / (2 * (aim - response) * steepest)  # up to this λ, no move pays
    for _ in range(_MAX_DOUBLINGS):
        weight *= 2
        for _ in range(n_steps):
            # With every number in its MAD, the step is the inverse of the loss's curvature.
            curvature = 2 * weight * np.sum((gradient * deviations)[can_move] ** 2)
            if not curvature:
                return np.vstack(path)
            pull = 2 * weight * (aim - response) * gradient * deviations**2
            point = embedding.shrink(point + pull / curvature, deviations / curvature)
            if np.abs(point - path[-1]).max() < _STANDSTILL:
                break
            path.append(point)
            (response,), (gradient,) = search.gradient(point)
        if abs(aim - response) <= (aim - search.goal.low) / 2:
            break
    return np.vstack(path)


def _mutated(search: Search, rows: Array, rng: np.random.Generator) -> Array:
    """Each row moves in about two features, and may lose some of its changes."""
    domain, shape = search.domain, rows.shape
    shares = np.exp(rng.uniform(np.log(_STEP_SHARES[0]), np.log(_STEP_SHARES[1]), shape))
    moved = rows + rng.normal(size=shape) * shares * (domain.high - domain.low)
    moved = np.where(search.space.categorical | np.isnan(rows), domain.uniform(len(rows), rng), moved)
    mutates = rng.random(shape) < 1 / len(domain.free)
    mutates[np.arange(len(rows)), rng.choice(domain.free, len(rows))] = True
    rows = np.where(rng.random(shape) < _RESET_CHANCE, search.x, rows)
    rows = domain.snap(np.where(mutates, moved, rows))
    return rows[domain.within_cap(rows)]
