"""MOC as its authors ran it for their benchmark of 2020, and as the BayCon paper ran it.

It follows their program, oddities included. Each of those is marked, and none is to be mended.
"""

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._search.search import Search
from baycon_core.explainers._moc.genomes import Genomes, repaired, simulated_binary_crossover, start_chances
from baycon_core.explainers._moc.selection import Objectives, crowding_distances, front_numbers

_P_RECOMBINE, _P_RECOMBINE_GENE, _P_RECOMBINE_MASK = 0.57, 0.849, 0.878
_P_MUTATE, _P_MUTATE_GENE, _P_MUTATE_MASK = 0.794, 0.557, 0.634
_CROSSOVER_INDEX = 5


def evolve(
    search: Search, size: int, n_generations: int, deviations: Array, rng: np.random.Generator
) -> None:
    domain, objectives = search.domain, Objectives(search)
    population = _first_generation(search, size, rng)
    values = objectives.in_full(search.ask(population.rows(search.x)))
    for _ in range(n_generations):
        parents = population.take(tournament_winners(values, size + size % 2, rng))
        children = mutated(recombined(parents, domain, rng), deviations, domain, rng)
        population = Genomes.joined(population, children)
        values = np.vstack([values, objectives.in_full(search.ask(children.rows(search.x)))])
        kept = survivors(values, population.rows(search.x), domain.space.categorical, size, rng)
        population, values = population.take(kept), values[kept]


def _first_generation(search: Search, size: int, rng: np.random.Generator) -> Genomes:
    domain, chances = search.domain, start_chances(search, with_own_output=False)
    keep = rng.random((size, len(chances))) >= chances
    while len(chances) > 1 and (keeps_nothing := ~keep.any(axis=1)).any():
        keep[keeps_nothing] = rng.random((keeps_nothing.sum(), len(chances))) >= chances
    return repaired(domain.uniform(size, rng), keep, domain, rng)


def tournament_winners(values: Array, n: int, rng: np.random.Generator) -> Array:
    """Of two distinct members, the one in the better front, and then the less crowded.

    Oddity: to miss the target counts for no more than any other objective, and the objectives are not scaled.
    """
    fronts, crowding = front_numbers(values), np.zeros(len(values))
    for front in np.unique(fronts):
        members = np.flatnonzero(fronts == front)
        for objective in values.T:
            order = members[np.argsort(objective[members], kind="stable")]
            crowding[order[1:-1]] += objective[order[2:]] - objective[order[:-2]]
            crowding[order[[0, -1]]] = np.inf
    first = rng.integers(len(values), size=n)
    second = (first + rng.integers(1, max(len(values), 2), size=n)) % len(values)
    is_roomier = (fronts[second] == fronts[first]) & (crowding[second] > crowding[first])
    return np.where((fronts[second] < fronts[first]) | is_roomier, second, first)


def recombined(parents: Genomes, domain: Domain, rng: np.random.Generator) -> Genomes:
    """The first half mates with the second. Oddity: most levels and mask bits are simply swapped."""
    first, second = np.split(parents.values, 2)
    mates = rng.random((len(first), 1)) < _P_RECOMBINE
    genes = mates & (rng.random(first.shape) < _P_RECOMBINE_GENE) & (first != second)
    bits = mates & (rng.random(first.shape) < _P_RECOMBINE_MASK)
    # Each child has a draw of its own.
    lower = simulated_binary_crossover(first, second, _CROSSOVER_INDEX, domain, rng)[0]
    upper = simulated_binary_crossover(first, second, _CROSSOVER_INDEX, domain, rng)[1]
    first_is_lower = rng.random(first.shape) < 0.5
    numbers = np.vstack([np.where(first_is_lower, lower, upper), np.where(first_is_lower, upper, lower)])
    crossed = np.where(domain.space.categorical, np.vstack([second, first]), numbers)
    values = np.where(np.vstack([genes, genes]), crossed, parents.values)
    keep = np.where(np.vstack([bits, bits]), np.roll(parents.keep, len(first), axis=0), parents.keep)
    return Genomes(np.where(keep & ~np.isnan(domain.x), domain.x, values), keep)


def mutated(genomes: Genomes, deviations: Array, domain: Domain, rng: np.random.Generator) -> Genomes:
    shape = genomes.values.shape
    mutants = rng.random((shape[0], 1)) < _P_MUTATE
    # Oddity: a step's deviation is the column's deviation *times* its range, so most steps end on a bound.
    moved = genomes.values + rng.normal(size=shape) * deviations * (domain.high - domain.low)
    for i in np.flatnonzero(domain.space.categorical).tolist():
        levels = np.union1d(domain.choices.get(i, []), domain.x[i])
        if len(levels) == 2:
            moved[:, i] = np.where(genomes.values[:, i] == levels[0], levels[1], levels[0])
        else:
            moved[:, i] = rng.choice(levels, shape[0])
    values = np.where(mutants & (rng.random(shape) < _P_MUTATE_GENE), moved, genomes.values)

    # A bit is redrawn with the mask's own share of "keep", which nearly conserves the number of changes.
    n_kept = genomes.keep[:, domain.free].sum(axis=1, keepdims=True)
    redrawn = rng.random(shape) < (n_kept + 1) / (len(domain.free) + 2)
    keep = np.where(mutants & (rng.random(shape) < _P_MUTATE_MASK), redrawn, genomes.keep)
    return repaired(values, keep, domain, rng)


def survivors(values: Array, rows: Array, categorical: Array, size: int, rng: np.random.Generator) -> Array:
    """Valid members by front, then misses with the nearest first, and then repeated objective vectors."""
    fronts = front_numbers(values)
    misses = np.flatnonzero(values[:, 0] > 0)
    # Oddity: the nearest miss joins the last front, which may hold valid members.
    fronts[misses[np.argsort(values[misses, 0], kind="stable")]] = fronts.max() + np.arange(len(misses))
    repeats = np.setdiff1d(np.arange(len(values)), np.unique(values, axis=0, return_index=True)[1])
    fronts[repeats] = fronts.max() + 1

    overflowing = np.sort(fronts)[size - 1]
    members = np.flatnonzero(fronts == overflowing)
    # Oddity: a constant objective, as the first is in every valid front, gives 0 / 0. That outranks the ends.
    with np.errstate(invalid="ignore"):
        room = crowding_distances(values[members], rows[members], categorical, rng)
    roomiest_first = members[np.lexsort((rng.random(len(members)), -room))]
    return np.concatenate([np.flatnonzero(fronts < overflowing), roomiest_first])[:size]
