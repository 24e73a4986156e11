"""A Bayesian model of what a move adds to the response."""

import numpy as np

from baycon_core._common import Array
from baycon_core._search.search import Search
from baycon_core.explainers._tuned.moves import Moves

_USUAL_PROBES, _PROBES_PER_FEATURE, _PROBE_SHARE = 400, 4, 0.35
"""The probes: the usual number or, on a wide table, so many a feature; at most this share of the budget."""
_LAST_PROBE_RANK = 3
"""Moves of a later rank are left to the acquisition step."""
_PRIOR_NOISE, _PRIOR_WEIGHT = 0.25, 10.0
"""The variance of an interaction, in units of a move's scale, and how many observations that is worth."""
_MAX_NOISE = 9
"""One error counts as at most three times the scale, so that a cliff does not widen every belief."""
_TYPICAL_OF_STRENGTH, _TYPICAL_OF_GAP = 0.5, 0.02
"""Any feature may have an effect of this share of the mean strength, or of the way to the target."""
_UNBRACKETED_STEPS = 8
"""A move without a probe on each side is as uncertain as one this many steps from a probe."""
_STEPS_PER_STRENGTH = 12
"""Over this many steps, the deviation grows to the feature's strength."""


class Surrogate:
    """A normal belief about each move's effect, alone and on top of other changes.

    Alone, the effect follows a Brownian motion along each feature, pinned at the probes: its mean joins
    them by straight lines and its variance swells between them. On top of other changes it has an
    interaction term too, with one mean a move and a shared scale, both updated from every error.
    """

    def __init__(self, search: Search, moves: Moves) -> None:
        self.moves, self._search = moves, search
        self.known = moves.stays.copy()
        self._effect = np.zeros(len(moves))
        self._error_sum = np.zeros(len(moves))
        self._error_count = np.zeros(len(moves))
        self._noise_sum, self._noise_count = _PRIOR_NOISE * _PRIOR_WEIGHT, _PRIOR_WEIGHT
        self._fit()

    def probe(self, rng: np.random.Generator) -> None:
        """Ask about the most telling single changes, in one batch."""
        moves, search = self.moves, self._search
        limit = min(
            max(_USUAL_PROBES, _PROBES_PER_FEATURE * len(moves.starts)), _PROBE_SHARE * search.meter.rows_left
        )
        waiting = np.flatnonzero(~self.known & (moves.rank <= _LAST_PROBE_RANK))
        chosen = waiting[np.lexsort((rng.random(len(waiting)), moves.rank[waiting]))][: int(limit) + 1]
        rows = search.domain.moved(moves.feature[chosen], moves.value[chosen])
        self.learn(np.zeros(len(chosen), np.intp), chosen, search.ask(rows))
        # Under an equality rule `ask` lets the cheapest feature follow, but the model may favour another.
        tied = rows[np.isin(moves.feature[chosen], search.repair.features)]
        if len(tied):
            others = np.vstack(
                [search.repair.mended(tied, follower) for follower in search.repair.features.tolist()]
            )
            search.ask(rng.permutation(search.unseen(others))[: int(limit)])

    def belief(self, alone: bool) -> tuple[Array, Array]:
        """Mean and deviation of each move's effect."""
        if alone:
            return self._mean, np.sqrt(self._variance)
        interaction = (
            self._noise_sum / self._noise_count * self._scale**2 * (0.5 + 0.5 / (1 + self._error_count))
        )
        return self._mean + self._error_sum / (self._error_count + 1), np.sqrt(self._variance + interaction)

    def learn(self, parents: Array, moves: Array, children: Array) -> None:
        """Take in the responses of candidates that were made by adding one move to a parent."""
        asked = children >= 0
        parents, moves, children = parents[asked], moves[asked], children[asked]
        effects = self._search.response[children] - self._search.response[parents]
        alone = parents == 0
        errors, combined = effects[~alone] - self._mean[moves[~alone]], moves[~alone]
        np.add.at(self._error_sum, combined, errors)
        np.add.at(self._error_count, combined, 1)
        self._noise_sum += float(np.minimum((errors / self._scale[combined]) ** 2, _MAX_NOISE).sum())
        self._noise_count += len(errors)
        if alone.any():
            self._effect[moves[alone]], self.known[moves[alone]] = effects[alone], True
            self._fit()

    def _fit(self) -> None:
        moves, search = self.moves, self._search
        index = np.arange(len(moves))
        last = len(moves) - 1
        # For each move, the nearest probed one on each side. It counts only if it is of the same number.
        left = np.maximum.accumulate(np.where(self.known, index, 0))
        right = np.minimum.accumulate(np.where(self.known, index, last)[::-1])[::-1]
        ordered = ~search.space.categorical[moves.feature]
        has_left, has_right = (
            self.known[side] & (moves.feature[side] == moves.feature) & ordered & ~np.isnan(moves.value[side])
            for side in (left, right)
        )
        between = has_left & has_right & ~self.known
        # A Brownian bridge has a straight line as its mean. Beyond the last probe, that one's effect holds.
        gap = np.where(between, moves.value[right] - moves.value[left], 1)
        share = np.where(between, (moves.value - moves.value[left]) / gap, has_right)
        mean = (1 - share) * self._effect[left] * has_left + share * self._effect[right] * has_right
        self._mean = np.where(self.known, self._effect, mean)

        strength = np.maximum.reduceat(np.abs(self._effect), moves.starts)
        distance = abs(search.goal.low - search.response[0])
        typical = (
            max(_TYPICAL_OF_STRENGTH * float(strength.mean()), _TYPICAL_OF_GAP * distance, 1e-12)
            if strength.any()
            else distance + 1e-12
        )
        # At a steps from one end and b from the other, the bridge's variance is that of a·b / (a + b) steps.
        steps = np.where(
            between, (index - left) * (right - index) / np.maximum(right - left, 1), _UNBRACKETED_STEPS
        )
        self._variance = np.where(
            self.known, 0, steps / _STEPS_PER_STRENGTH * (strength[moves.group] ** 2 + typical**2)
        )
        self._scale = 0.5 * (np.abs(self._mean) + strength[moves.group]) + typical
