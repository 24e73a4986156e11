"""MOC's genomes, and the steps that both sets of operators share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._features.rows import changed
from baycon_core._search.search import Search

_SWEEP_VALUES = 20


@dataclass(frozen=True)
class Genomes:
    """A value for every feature, and a mask of the features that keep x's value instead."""

    values: Array
    keep: Array

    @staticmethod
    def joined(first: Genomes, second: Genomes) -> Genomes:
        return Genomes(np.vstack([first.values, second.values]), np.vstack([first.keep, second.keep]))

    def take(self, members: Array) -> Genomes:
        return Genomes(self.values[members], self.keep[members])

    def rows(self, x: Array) -> Array:
        return np.where(self.keep, x, self.values)


def start_chances(search: Search, with_own_output: bool) -> Array:
    """A feature starts changed with a chance that grows with how much its sweep moves the prediction."""
    domain = search.domain
    axes = domain.axes(_SWEEP_VALUES)
    features = np.concatenate([np.full(len(values), i) for i, values in axes.items()])
    positions = search.ask(domain.moved(features, np.concatenate(list(axes.values()))))
    own = [0] if with_own_output else []
    sweeps = [[*own, *positions[(features == i) & (positions >= 0)]] for i in axes]
    deviations = np.array([search.output[sweep].std() if sweep else 0 for sweep in sweeps])
    chances = np.zeros(len(domain.x))
    spread = np.ptp(deviations)
    chances[domain.free] = 0.01 + 0.98 * (deviations - deviations.min()) / spread if spread else 0.5
    return chances


def simulated_binary_crossover(
    first: Array, second: Array, index: float, domain: Domain, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Deb's bounded operator, as DEAP's `cxSimulatedBinaryBounded` but for all genes at once."""
    lower, upper = np.minimum(first, second), np.maximum(first, second)
    gap = np.maximum(upper - lower, 1e-14)
    draws = rng.random(first.shape)
    power = index + 1

    def offset(room: Array) -> Array:
        scaled = draws * (2 - (1 + 2 * np.maximum(room, 0) / gap) ** -power)
        return np.asarray(np.where(scaled <= 1, scaled, 1 / (2 - scaled)) ** (1 / power) * gap / 2)

    middle = (lower + upper) / 2
    return middle - offset(lower - domain.low), middle + offset(domain.high - upper)


def repaired(values: Array, keep: Array, domain: Domain, rng: np.random.Generator) -> Genomes:
    """Rounds the values, undoes changes at random beyond the cap, and resets masked genes to x."""
    values = domain.snap(values)
    draws = np.where(changed(values, domain.x) & ~keep, rng.random(values.shape), 2)
    surplus = (draws.argsort(axis=1).argsort(axis=1) >= domain.max_changed) & (draws < 2)
    keep = keep | surplus
    return Genomes(np.where(keep & ~np.isnan(domain.x), domain.x, values), keep)
