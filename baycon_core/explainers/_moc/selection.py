"""MOC's four objectives and its choice of survivors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from deap import base, tools
from scipy.stats import rankdata

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._search.search import Search


class _FourObjectives(base.Fitness):  # type: ignore[misc]
    weights = (-1.0, -1.0, -1.0, -1.0)


@dataclass
class _Individual:
    member: int
    fitness: _FourObjectives


class Objectives:
    """The objectives of a search's candidates, each worked out once."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self._sample = np.asfortranarray(search.training_rows)
        self._terms_of_x = np.asfortranarray(search.distance.terms(self._sample, search.x))
        self._sums_of_x = self._terms_of_x.sum(axis=1)
        self._to_training: dict[int, float] = {}

    def of(self, positions: Array) -> Array:
        search, goal = self.search, self.search.goal
        response = search.response[positions]
        miss = np.maximum(np.maximum(goal.low - response, response - goal.high), 1e-12)
        valid = search.valid[positions]
        miss[valid] = 0
        # Rows that miss the target are ordered by that alone, so their costly last objective is not needed.
        to_training = np.zeros(len(positions))
        to_training[valid] = [self._nearest_training_row(position) for position in positions[valid].tolist()]
        return np.column_stack([miss, search.gower[positions], search.n_changed[positions], to_training])

    def _nearest_training_row(self, position: int) -> float:
        """Starts from x's distances and corrects the few changed features: 10 times less arithmetic."""
        if position not in self._to_training:
            search, sums = self.search, self._sums_of_x.copy()
            row = search.rows[position]
            for i in np.flatnonzero(changed(row, search.x)):
                sums += search.distance.terms(self._sample[:, i], row[i], i)
                sums -= self._terms_of_x[:, i]
            self._to_training[position] = sums.min() / len(row)
        return self._to_training[position]


Ordering = Callable[[Array, Array, Search], Array]
"""From a front's objectives and rows to its members' positions, the first to survive first."""


def survivors(positions: Array, objectives: Objectives, size: int, within_front: Ordering) -> Array:
    """The best `size` members, best first: valid ones by front and crowding, then misses, then repeats."""
    search = objectives.search
    distinct = np.zeros(len(positions), bool)
    distinct[np.unique(positions, return_index=True)[1]] = True
    distinct &= positions >= 0
    members = np.flatnonzero(distinct)
    values = objectives.of(positions[members])
    valid = values[:, 0] == 0
    individuals = [
        _Individual(i, _FourObjectives(tuple(values[i].tolist()))) for i in np.flatnonzero(valid).tolist()
    ]
    order = []
    for front in tools.sortNondominated(individuals, size) if individuals else []:
        in_front = np.array([individual.member for individual in front])
        if len(in_front) > 2:  # two members are both at an end, and so equally crowded
            rows = search.rows[positions[members[in_front]]]
            in_front = in_front[within_front(values[in_front], rows, search)]
        order.append(members[in_front])
    order.append(members[~valid][np.argsort(values[~valid, 0], kind="stable")])
    return np.concatenate([*order, np.flatnonzero(~distinct)])[:size]


def least_crowded_first(values: Array, rows: Array, search: Search) -> Array:
    """As in MOC's paper. Distance in feature space is the Gower distance between a member's neighbours."""

    def between_neighbours(before: Array, _: Array, after: Array) -> Array:
        return search.distance.between(rows[after], rows[before])

    return np.argsort(-_crowding_distance(values, between_neighbours), kind="stable")


def most_crowded_first(values: Array, rows: Array, search: Search) -> Array:
    """As the R package has it, which reverses its crowding score together with the front's number.

    Distance in feature space is a member's Gower distance to both neighbours, by the front's own ranges.
    """
    spans = np.fmax.reduce(rows, axis=0) - np.fmin.reduce(rows, axis=0)
    gaps = np.abs(rows[:, None] - rows[None]) / np.where(spans > 0, spans, 1)
    gower = np.where(search.space.categorical, gaps > 0, np.nan_to_num(gaps)).mean(axis=2)

    def to_neighbours(before: Array, member: Array, after: Array) -> Array:
        return np.asarray(gower[member, before] + gower[member, after])

    return np.argsort(_crowding_distance(values, to_neighbours), kind="stable")


def _crowding_distance(values: Array, in_feature_space: Callable[[Array, Array, Array], Array]) -> Array:
    """The rank of the usual crowding distance plus that of a distance among the same neighbours' rows."""
    in_objectives = np.zeros(len(values))
    in_features = np.zeros(len(values))
    for objective in values.T[np.ptp(values, axis=0) > 0]:
        order = np.argsort(objective, kind="stable")
        before, inner, after = order[:-2], order[1:-1], order[2:]
        in_objectives[inner] += (objective[after] - objective[before]) / np.ptp(objective)
        in_features[inner] += in_feature_space(before, inner, after)
        in_objectives[order[[0, -1]]] = in_features[order[[0, -1]]] = np.inf
    return np.asarray(rankdata([in_objectives, in_features], axis=1).sum(axis=0))


def non_dominated(values: Array) -> Array:
    """Which rows no other row beats in one objective while matching it in the rest."""
    kept = np.ones(len(values), bool)
    for i in np.argsort(values.sum(axis=1)):
        if kept[i]:
            kept &= ~((values >= values[i]).all(axis=1) & (values > values[i]).any(axis=1))
    return kept
