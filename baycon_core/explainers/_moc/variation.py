"""MOC's genomes: their start, recombination and mutation, a whole generation at a time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._features.rows import changed
from baycon_core._search.search import Search

_SWEEP_VALUES = 20
_P_RECOMBINE, _P_RECOMBINE_GENE, _P_RECOMBINE_MASK = 0.57, 0.849, 0.878
_P_MUTATE, _P_MUTATE_GENE, _P_MUTATE_MASK = 0.794, 0.557, 0.317
_CROSSOVER_INDEX = 5
_MUTATION_WIDTH = 0.05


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


def first_generation(search: Search, size: int, rng: np.random.Generator) -> Genomes:
    """A feature starts changed with a chance that grows with how much its sweep moves the prediction."""
    domain = search.domain
    axes = domain.axes(_SWEEP_VALUES)
    features = np.concatenate([np.full(len(values), i) for i, values in axes.items()])
    positions = search.ask(domain.moved(features, np.concatenate(list(axes.values()))))
    deviations = np.array(
        [search.output[[0, *positions[(features == i) & (positions >= 0)]]].std() for i in axes]
    )
    chances, spread = np.zeros(len(domain.x)), np.ptp(deviations)
    chances[domain.free] = 0.01 + 0.98 * (deviations - deviations.min()) / spread if spread else 0.5
    keep = rng.random((size, len(chances))) >= chances
    return _repaired(domain.uniform(size, rng), keep, domain, rng)


def breed(parents: Genomes, domain: Domain, rng: np.random.Generator) -> Genomes:
    return _mutated(_recombined(parents, domain, rng), domain, rng)


def _recombined(parents: Genomes, domain: Domain, rng: np.random.Generator) -> Genomes:
    first, second = np.split(parents.values, 2)
    mates = rng.random((len(first), 1)) < _P_RECOMBINE
    genes = mates & (rng.random(first.shape) < _P_RECOMBINE_GENE)
    lower, upper = _simulated_binary_crossover(first, second, domain, rng)
    swap = rng.random(first.shape) < 0.5
    levels = domain.space.categorical
    lower, upper = np.where(levels, first, lower), np.where(levels, second, upper)
    children = np.vstack([np.where(swap, upper, lower), np.where(swap, lower, upper)])
    bits = mates & (rng.random(first.shape) < _P_RECOMBINE_MASK) & (rng.random(first.shape) < 0.5)
    return Genomes(
        np.where(np.vstack([genes, genes]), children, parents.values),
        np.where(np.vstack([bits, bits]), np.roll(parents.keep, len(first), axis=0), parents.keep),
    )


def _simulated_binary_crossover(
    first: Array, second: Array, domain: Domain, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Deb's bounded operator, as DEAP's `cxSimulatedBinaryBounded` but for all genes at once."""
    lower, upper = np.minimum(first, second), np.maximum(first, second)
    gap, draws, power = np.maximum(upper - lower, 1e-14), rng.random(first.shape), _CROSSOVER_INDEX + 1

    def reach(room: Array) -> Array:
        scaled = draws * (2 - (1 + 2 * np.maximum(room, 0) / gap) ** -power)
        return np.asarray(np.where(scaled <= 1, scaled, 1 / (2 - scaled)) ** (1 / power) * gap / 2)

    middle = (lower + upper) / 2
    return middle - reach(lower - domain.low), middle + reach(domain.high - upper)


def _mutated(genomes: Genomes, domain: Domain, rng: np.random.Generator) -> Genomes:
    shape = genomes.values.shape
    mutants = rng.random((shape[0], 1)) < _P_MUTATE
    moved = genomes.values + rng.normal(size=shape) * _MUTATION_WIDTH * (domain.high - domain.low)
    if domain.space.categorical.any():
        moved = np.where(domain.space.categorical, domain.uniform(shape[0], rng), moved)
    values = np.where(mutants & (rng.random(shape) < _P_MUTATE_GENE), moved, genomes.values)
    return _repaired(values, genomes.keep ^ (mutants & (rng.random(shape) < _P_MUTATE_MASK)), domain, rng)


def _repaired(values: Array, keep: Array, domain: Domain, rng: np.random.Generator) -> Genomes:
    """Rounds the values, undoes changes at random beyond the cap, and resets masked genes to x."""
    values = domain.snap(values)
    draws = np.where(changed(values, domain.x) & ~keep, rng.random(values.shape), 2)
    surplus = (draws.argsort(axis=1).argsort(axis=1) >= domain.max_changed) & (draws < 2)
    keep = keep | surplus
    return Genomes(np.where(keep & ~np.isnan(domain.x), domain.x, values), keep)
