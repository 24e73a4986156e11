"""The operators of the R package `counterfactuals` 1.0.0. Changes are undone at random, and stay undone."""

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._search.search import Search
from baycon_core.explainers._draws import truncated_normal
from baycon_core.explainers._moc.genomes import Genomes, repaired, simulated_binary_crossover, start_chances
from baycon_core.explainers._moc.selection import Objectives, survivors

_P_RECOMBINE, _P_RECOMBINE_TYPE = 0.71, 0.62
_P_MUTATE, _P_MUTATE_GENE = 0.73, 0.5
_P_RESET = 0.4
_CROSSOVER_INDEX = 1


def evolve(
    search: Search, size: int, n_generations: int, deviations: Array, rng: np.random.Generator
) -> None:
    domain, objectives = search.domain, Objectives(search)
    keep = start_chances(search, with_own_output=True) <= rng.random((size, len(search.x)))
    population = repaired(domain.uniform(size, rng), keep, domain, rng)
    positions = search.ask(population.rows(search.x))
    for _ in range(n_generations):
        order = survivors(positions, objectives, size)
        population, positions = population.take(order), positions[order]
        children = _bred(population, size + size % 2, deviations, domain, rng)
        population = Genomes.joined(population, children)
        positions = np.concatenate([positions, search.ask(children.rows(search.x))])


def _bred(
    population: Genomes, n: int, deviations: Array, domain: Domain, rng: np.random.Generator
) -> Genomes:
    """The parents are the best by their distance to the target: with as many children as members, all."""
    parents = population.rows(domain.x)[np.arange(n) % len(population.values)]
    rows = _mutated(_recombined(parents, domain, rng), deviations, domain, rng)
    return repaired(rows, (rng.random(rows.shape) < _P_RESET) | np.isnan(rows), domain, rng)


def _recombined(parents: Array, domain: Domain, rng: np.random.Generator) -> Array:
    """Simulated binary crossover for real numbers, and uniform crossover for whole numbers and levels."""
    first, second = parents[::2], parents[1::2]
    column_type = np.where(domain.space.categorical, 0, np.where(domain.space.steps_per_unit == 1, 1, 2))
    crosses = (rng.random((len(first), 1)) < _P_RECOMBINE) & (rng.random((len(first), 3)) < _P_RECOMBINE_TYPE)
    genes = crosses[:, column_type] & (rng.random(first.shape) < 0.5) & (first != second)
    lower, upper = simulated_binary_crossover(first, second, _CROSSOVER_INDEX, domain, rng)
    real, rising = column_type == 2, first < second
    children = (
        np.where(genes, np.where(real, np.where(rising, upper, lower), second), first),
        np.where(genes, np.where(real, np.where(rising, lower, upper), first), second),
    )
    return np.vstack(children)


def _mutated(rows: Array, deviations: Array, domain: Domain, rng: np.random.Generator) -> Array:
    moved = truncated_normal(rows, deviations, domain.low, domain.high, rng)
    moved = np.where(domain.space.categorical | np.isnan(rows), domain.uniform(len(rows), rng), moved)
    mutates = (rng.random((len(rows), 1)) < _P_MUTATE) & (rng.random(rows.shape) < _P_MUTATE_GENE)
    return np.where(mutates, moved, rows)
