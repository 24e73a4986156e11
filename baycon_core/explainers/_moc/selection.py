"""MOC's four objectives and its choice of survivors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import base, tools
from scipy.stats import rankdata

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._search.search import Search

_LEAST_MISS = 1e-12
_REFUSED = 1e30
"""Each objective of a row that breaks a constraint."""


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
        miss = np.maximum(np.maximum(goal.low - response, response - goal.high), _LEAST_MISS)
        valid = search.valid[positions]
        miss[valid] = 0
        # Rows that miss the target are ordered by that alone, so their costly last objective is not needed.
        to_training = np.zeros(len(positions))
        to_training[valid] = [self._nearest_training_row(position) for position in positions[valid].tolist()]
        return np.column_stack([miss, search.gower[positions], search.n_changed[positions], to_training])

    def in_full(self, positions: Array) -> Array:
        """With the last objective of misses too. A refused row has the position -1."""
        values, target = self.of(np.maximum(positions, 0)), self.search.goal.target
        if target.kind != "range" and self.search.goal.black_box.has_probabilities:  # and not in log-odds
            wanted = target.low if target.kind == "probability" else 0.5
            values[:, 0] = np.maximum(wanted - self.search.output[positions], _LEAST_MISS) * (
                values[:, 0] > 0
            )
        values[:, 3] = [self._nearest_training_row(max(position, 0)) for position in positions.tolist()]
        values[positions < 0] = _REFUSED
        return values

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


def survivors(positions: Array, objectives: Objectives, size: int) -> Array:
    """The R package's best members, best first: valid ones by front and crowding, then misses, then repeats.

    It reverses its crowding score together with the front's number, and so keeps the most crowded.
    """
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
            varying = values[in_front][:, np.ptp(values[in_front], axis=0) > 0]
            in_front = in_front[
                np.argsort(crowding_distances(varying, rows, search.space.categorical), kind="stable")
            ]
        order.append(members[in_front])
    order.append(members[~valid][np.argsort(values[~valid, 0], kind="stable")])
    return np.concatenate([*order, np.flatnonzero(~distinct)])[:size]


def crowding_distances(
    values: Array, rows: Array, categorical: Array, rng: np.random.Generator | None = None
) -> Array:
    """The rank of the usual crowding distance, plus that of the Gower distance to the same neighbours.

    Gower's ranges are the front's own. As in R, values that are no number rank highest, in their order.
    With `rng`, ties are ranked at random.
    """
    spans = np.fmax.reduce(rows, axis=0) - np.fmin.reduce(rows, axis=0)
    gaps = np.abs(rows[:, None] - rows[None]) / np.where(spans > 0, spans, 1)
    gower = np.where(categorical, gaps > 0, np.nan_to_num(gaps)).mean(axis=2)
    in_objectives, in_features = np.zeros((2, len(values)))
    for objective in values.T:
        order = np.argsort(objective, kind="stable")
        before, inner, after = order[:-2], order[1:-1], order[2:]
        in_objectives[inner] += (objective[after] - objective[before]) / np.ptp(objective)
        in_features[inner] += gower[inner, before] + gower[inner, after]
        in_objectives[order[[0, -1]]] = in_features[order[[0, -1]]] = np.inf

    def ranked(distances: Array) -> Any:
        if rng is None:
            return rankdata(distances)
        return np.lexsort((rng.random(len(distances)), distances)).argsort() + 1

    is_number = ~np.isnan(in_objectives)
    ranks = is_number.sum() + np.cumsum(~is_number, dtype=float)
    ranks[is_number] = ranked(in_objectives[is_number])
    return np.asarray(ranks + ranked(in_features))


def front_numbers(values: Array) -> Array:
    """0 for the rows that none dominates, 1 for those that only these do, and so on."""
    dominates = np.asarray((values[:, None] <= values).all(axis=2) & (values[:, None] < values).any(axis=2))
    fronts, is_left = np.zeros(len(values), int), np.ones(len(values), bool)
    while is_left.any():
        is_left &= dominates[is_left].any(axis=0)
        fronts += is_left
    return fronts


def non_dominated(values: Array) -> Array:
    """Which rows no other row beats in one objective while matching it in the rest."""
    kept = np.ones(len(values), bool)
    for i in np.argsort(values.sum(axis=1)):
        if kept[i]:
            kept &= ~((values >= values[i]).all(axis=1) & (values > values[i]).any(axis=1))
    return kept
