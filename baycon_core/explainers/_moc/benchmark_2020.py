"""The operators of MOC's 2020 benchmark.

Mask bits flip both ways, so rows drift to half their features changed.
"""

from __future__ import annotations

import numpy as np

from baycon_core._constraints.domain import Domain
from baycon_core.explainers._moc.genomes import Genomes, repaired, simulated_binary_crossover

_P_RECOMBINE, _P_RECOMBINE_GENE, _P_RECOMBINE_MASK = 0.57, 0.849, 0.878
_P_MUTATE, _P_MUTATE_GENE, _P_MUTATE_MASK = 0.794, 0.557, 0.317
_CROSSOVER_INDEX = 5
_MUTATION_WIDTH = 0.05


def breed(population: Genomes, n: int, domain: Domain, rng: np.random.Generator) -> Genomes:
    # The population is ordered best first, so the lower of two draws wins a binary tournament.
    parents = population.take(rng.integers(len(population.values), size=(n, 2)).min(axis=1))
    return _mutated(_recombined(parents, domain, rng), domain, rng)


def _recombined(parents: Genomes, domain: Domain, rng: np.random.Generator) -> Genomes:
    first, second = np.split(parents.values, 2)
    mates = rng.random((len(first), 1)) < _P_RECOMBINE
    genes = mates & (rng.random(first.shape) < _P_RECOMBINE_GENE)
    lower, upper = simulated_binary_crossover(first, second, _CROSSOVER_INDEX, domain, rng)
    swap = rng.random(first.shape) < 0.5
    levels = domain.space.categorical
    lower, upper = np.where(levels, first, lower), np.where(levels, second, upper)
    children = np.vstack([np.where(swap, upper, lower), np.where(swap, lower, upper)])
    bits = mates & (rng.random(first.shape) < _P_RECOMBINE_MASK) & (rng.random(first.shape) < 0.5)
    return Genomes(
        np.where(np.vstack([genes, genes]), children, parents.values),
        np.where(np.vstack([bits, bits]), np.roll(parents.keep, len(first), axis=0), parents.keep),
    )


def _mutated(genomes: Genomes, domain: Domain, rng: np.random.Generator) -> Genomes:
    shape = genomes.values.shape
    mutants = rng.random((shape[0], 1)) < _P_MUTATE
    moved = genomes.values + rng.normal(size=shape) * _MUTATION_WIDTH * (domain.high - domain.low)
    if domain.space.categorical.any():
        moved = np.where(domain.space.categorical, domain.uniform(shape[0], rng), moved)
    values = np.where(mutants & (rng.random(shape) < _P_MUTATE_GENE), moved, genomes.values)
    return repaired(values, genomes.keep ^ (mutants & (rng.random(shape) < _P_MUTATE_MASK)), domain, rng)
