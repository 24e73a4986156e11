"""ROAR: advice that holds when a linear model's weights shift."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from baycon_core._common import Array, NotApplicable
from baycon_core._search.search import Search
from baycon_core.explainers._base import Explainer
from baycon_core.explainers._options import Amount, Count, Positive

_MAX_HALVINGS = 6
_KERNEL_WIDTH = 0.75
"""LIME's, which is multiplied by the root of the number of features."""
_STANDSTILL = 1e-5


class ROAR(Explainer):
    """Upadhyay, Joshi and Lakkaraju, *Towards Robust and Reliable Algorithmic Recourse* (NeurIPS 2021).

    It minimises the log-loss of the wanted class under the worst shift of a linear model's weights, plus λ
    times the L1 distance. Numbers are standardised, and each weight and the intercept may shift by `delta`.
    Any other classifier is replaced by a logistic regression around the row, in the manner of LIME.

    Departures: it takes proximal gradient steps in place of Adam's, and keeps to the constraints. The paper
    chooses one λ for a data set by validity; here λ is halved for a row until the model accepts its answer.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway, reason_codes, random_state
        As for `Explainer`.
    plausibility, max_results, max_near_misses
        As for `Explainer`. The first two default to no filter and 1.
    delta, distance_weight
        The largest shift of a weight (0.1), and the first λ (0.1).
    n_steps, n_samples
        The most steps for each λ (1,000), and the rows to which the logistic regression is fitted (2,000).
    """

    @dataclass(frozen=True)
    class Options(Explainer.Options):
        max_results: Count | None = 1
        delta: Amount = 0.1
        distance_weight: Positive = 0.1
        n_steps: Count = 1000
        n_samples: Count = 2000

    def _prepare(self) -> None:
        self._means, self._deviations = self.embedding.moments(self.embedding.points(self.training_rows))

    def search(self, search: Search, rng: np.random.Generator) -> None:
        if search.goal.target.kind == "range":
            raise NotApplicable("ROAR needs a class as its target.")
        self._answers: list[int] = []
        weights, intercept = self._linear_model(search, rng)
        for halvings in range(_MAX_HALVINGS + 1):
            point = self._robust_point(search, weights, intercept, self.options.distance_weight / 2**halvings)
            self._answers += [
                position for position in search.ask(search.embedding.rows(point)) if position > 0
            ]
            if len(search.plausible(self.select(search), 1)):
                return

    def select(self, search: Search) -> Array:
        # A sampled row may meet the target too, but it is no answer of this method.
        answers = np.unique(np.array(self._answers, np.intp))
        return np.asarray(answers[search.valid[answers]])

    def _standardised(self, points: Array) -> Array:
        return np.asarray((points - self._means) / self._deviations)

    def _linear_model(self, search: Search, rng: np.random.Generator) -> tuple[Array, float]:
        """The weights and the intercept of the wanted class's log-odds, for standardised points."""
        start = search.embedding.start
        if search._is_linear:
            (log_odds,), (gradient,) = search.gradient(start[None])
            weights = gradient * self._deviations
            if self.embedding.is_level.any():  # a one-hot encoder's weights have no level at 0
                means = np.bincount(self.embedding.features, weights) / np.bincount(self.embedding.features)
                weights -= self.embedding.is_level * means[self.embedding.features]
            return weights, float(log_odds - weights @ self._standardised(start))

        n_samples = int(max(min(self.options.n_samples, search.meter.rows_left / 2), 1))
        columns = np.arange(len(search.x))
        drawn = self.training_rows[
            rng.integers(len(self.training_rows), size=(n_samples, len(columns))), columns
        ]
        search.ask(search.domain.nearest(drawn))
        points = self._standardised(search.embedding.points(search.rows))
        is_accepted = search.response > search.goal.low
        if not is_accepted.any() or is_accepted.all():
            return np.zeros(len(start)), 0.0
        squared_distances = ((points - points[0]) ** 2).sum(axis=1)
        closeness = np.exp(-squared_distances / (2 * _KERNEL_WIDTH**2 * len(columns)))
        surrogate = LogisticRegression(max_iter=1000).fit(points, is_accepted, closeness)
        return surrogate.coef_[0], float(surrogate.intercept_[0])

    def _robust_point(
        self, search: Search, weights: Array, intercept: float, distance_weight: float
    ) -> Array:
        """The paper's Algorithm 1: find the worst shift for the point, and step against the loss under it."""
        embedding, delta = search.embedding, self.options.delta
        point: Array = embedding.start[None]
        largest_weights = (np.abs(weights) + delta)[embedding.low < embedding.high]
        if not weights.any() or not largest_weights.any():
            return point
        step = 4 / np.sum(largest_weights**2)  # the inverse of the log-loss's greatest curvature
        for _ in range(self.options.n_steps):
            standardised = self._standardised(point[0])
            worst_weights = weights - delta * np.where(embedding.is_level, 1, np.sign(standardised))
            log_odds = worst_weights @ standardised + intercept - delta
            pull = expit(-log_odds) * worst_weights
            before = point
            point = embedding.shrink(
                point + step * pull * self._deviations, step * distance_weight * self._deviations
            )
            if np.abs(point - before).max() < _STANDSTILL:
                break
        return point
