"""The compiled local search, which walks from row to row, one feature at a time.

Each step takes the move with the most gain for its cost. What a unit of cost is worth, the *rate*, rises
while the row meets the target and falls while it misses. So the walk keeps crossing the target's edge, where
the cheap answers lie. The loops are spelled out, since array expressions take Numba seconds to compile.
"""

from typing import NamedTuple

import numpy as np

from baycon_core._common import Array
from baycon_core._compiling import compiled
from baycon_core._models.plain.walking import BITS
from baycon_core.explainers._tuned.lookahead import CandidateValues, MarginModel, locate, look_ahead

ALL, ANY, SOFTMAX = range(3)
_OPEN_STEPS = 8
"""So many steps look at moves of any cost, so that other ways than the best are seen."""
_RATE_UP = 1.25
_RATE_DOWN = 0.85
_RATE_RANGE = 100
_RATE_NOISE = 0.6
_SURPLUS = 0.02
"""A margin counts as a gain up to this share of what x lacks."""
_UNDO_CHANCE = 1 / 4
_LONGEST_REST = 3
"""A feature that has moved rests for up to so many steps."""
_STEPS_TO_RESTART = 45
"""After so many steps without progress the walk starts again from x, at a random rate."""
_REAL_SAVING = 1e-9


class WalkObjective(NamedTuple):
    """What counts as an answer, what it costs, and how long to look for one.

    Attributes
    ----------
    models
        Models × (start, stop, kind): their margins, and whether `ALL`, `ANY` or their `SOFTMAX` must do.
    fixed_costs, costs_of_effort
        A row with n changes costs fixed_costs[n] + costs_of_effort[n] * effort. They end at the cap.
    patience
        The walk ends after patience[n] steps without a cheaper answer than one of n changes, or 0 for none.
    max_work
        It also ends once it has visited this many nodes and places.
    """

    models: Array
    fixed_costs: Array
    costs_of_effort: Array
    patience: Array
    max_work: float


class BestRows(NamedTuple):
    """What a walk finds: the cheapest row for each of some `sets` of changed features, and the nearest miss.

    A way that is still empty costs infinity.
    """

    rows: Array
    sets: Array
    costs: Array
    nearest: Array


@compiled
def _standing(margins: Array, models: Array) -> float:
    """What the margins lack in all, as a number below 0. If they lack nothing, the least of them."""
    lacking = 0.0
    least = np.inf
    for model in range(len(models)):
        kind = models[model, 2]
        highest = -np.inf
        odds_against = 0.0
        for m in range(models[model, 0], models[model, 1]):
            highest = max(highest, margins[m])
            if kind == ALL:
                lacking += min(margins[m], 0.0)
                least = min(least, margins[m])
            elif kind == SOFTMAX:
                odds_against += np.exp(-margins[m])
        if kind != ALL:
            slack = highest if kind == ANY else -np.log(odds_against)
            lacking += min(slack, 0.0)
            least = min(least, slack)
    return lacking if lacking < 0 else least


@compiled
def _keep(ways: BestRows, row: Array, original_positions: Array, moved: int, place: int, cost: float) -> None:
    """Keep the row after this move, unless a kept one is as cheap with the same changes or fewer."""
    features = 0
    for i in range(len(row)):
        if (place if i == moved else row[i]) != original_positions[i]:
            features |= 1 << (i & (BITS - 1))
    slot = 0  # that of the same features, or else the dearest
    for way in range(len(ways.costs)):
        if ways.costs[way] <= cost and ways.sets[way] & ~features == 0:
            return
        if ways.sets[slot] != features and (ways.sets[way] == features or ways.costs[way] > ways.costs[slot]):
            slot = way
    if cost < ways.costs[slot]:
        for i in range(len(row)):
            ways.rows[slot, i] = place if i == moved else row[i]
        ways.sets[slot] = features
        ways.costs[slot] = cost


@compiled
def _best_move(
    i: int,
    places: CandidateValues,
    aim: WalkObjective,
    own: int,
    low: int,
    high: int,
    margins: Array,
    jumps: Array,
    n_others: int,
    effort: float,
    rate: float,
    surplus: float,
) -> tuple[int, float, float, int, float]:
    """Look at all moves of feature i away from its `own` place. The row's other changes have this `effort`.

    It returns the place with the highest standing − rate * cost, with that standing and cost; and the
    cheapest place that meets the target, with its cost.
    """
    moved = np.empty(len(margins))
    for m in range(len(margins)):
        moved[m] = margins[m]
    best, best_standing, best_cost = -1, -np.inf, 0.0
    answer, answer_cost = -1, np.inf
    before = own
    for place in range(low, high + 1):
        for m in range(len(margins)):
            moved[m] += jumps[place + i, m] + places.effects[place, m] - places.effects[before, m]
        before = place
        standing = min(moved[0] if len(moved) == 1 else _standing(moved, aim.models), surplus)
        n_changed = n_others + (place != places.original_positions[i])
        cost = aim.fixed_costs[n_changed] + aim.costs_of_effort[n_changed] * (effort + places.terms[place])
        if standing >= 0 and cost < answer_cost and n_changed:
            answer, answer_cost = place, cost
        if standing - rate * cost > best_standing - rate * best_cost and place != own:
            best, best_standing, best_cost = place, standing, cost
    return best, best_standing, best_cost, answer, answer_cost


@compiled
def walk(
    sums: MarginModel, places: CandidateValues, codes: Array, aim: WalkObjective, draws: Array, ways: BestRows
) -> None:
    """Walk from x, and fill in the ways. `codes` are the places' values, and `draws` random numbers."""
    locate(sums.trees, places, codes)
    original_positions = places.original_positions
    row, n_features = original_positions.copy(), len(original_positions)
    max_changed = len(aim.fixed_costs) - 1
    margins = np.empty(len(sums.base))
    jumps = np.empty((len(places.cells) + n_features + 1, len(margins)))
    lows = np.zeros(n_features, np.int64)
    highs = np.zeros(n_features, np.int64)
    open_lows = np.zeros(n_features, np.int64)
    open_highs = np.zeros(n_features, np.int64)
    rests_until = np.zeros(n_features, np.int64)
    look_ahead(sums, places, original_positions, original_positions, original_positions, margins, jumps)
    gap = max(-_standing(margins, aim.models), _REAL_SAVING)
    for i in range(n_features):
        lows[i] = places.starts[i]
        highs[i] = places.lasts[i]
    rate = usual_rate = gap / (aim.fixed_costs[1] + aim.costs_of_effort[1] + _REAL_SAVING)
    least_cost, n_in_best, highest_standing = np.inf, 0, -np.inf
    step = last_progress = work = n_drawn = 0
    while step <= last_progress + aim.patience[n_in_best] and work < aim.max_work:
        step += 1
        n_changed, effort = 0, 0.0
        for i in range(n_features):
            n_changed += row[i] != original_positions[i]
            effort += places.terms[row[i]]

        # At the cap on changes only a changed feature can move, so the others' windows close for this step.
        for i in range(n_features):
            can_move = n_changed < max_changed or row[i] != original_positions[i]
            open_lows[i] = lows[i] if can_move else row[i]
            open_highs[i] = highs[i] if can_move else row[i]
        work += look_ahead(sums, places, row, open_lows, open_highs, margins, jumps)
        own_standing = min(_standing(margins, aim.models), _SURPLUS * gap)
        if own_standing > highest_standing:
            highest_standing = own_standing
            for i in range(n_features):
                ways.nearest[i] = row[i]
        own_cost = aim.fixed_costs[n_changed] + aim.costs_of_effort[n_changed] * effort
        rate *= _RATE_UP if own_standing >= 0 or own_cost >= least_cost else _RATE_DOWN
        rate = min(max(rate, usual_rate / _RATE_RANGE), usual_rate * _RATE_RANGE)

        # A cheaper answer is taken at once. Else the move with the highest worth is.
        moved, destination, highest = -1, -1, -np.inf
        for i in range(n_features):
            if open_lows[i] == open_highs[i]:
                continue
            n_others = n_changed - (row[i] != original_positions[i])
            work += highs[i] - lows[i]
            n_drawn += 1
            own_rate = rate * (1 + _RATE_NOISE * (draws[n_drawn % len(draws)] - 0.5))
            others = effort - places.terms[row[i]]
            place, standing, cost, answer, answer_cost = _best_move(
                i,
                places,
                aim,
                row[i],
                lows[i],
                highs[i],
                margins,
                jumps,
                n_others,
                others,
                own_rate,
                _SURPLUS * gap,
            )
            worth = standing - own_standing - own_rate * (cost - own_cost)
            if answer >= 0:
                _keep(ways, row, original_positions, i, answer, answer_cost)
            if answer_cost < least_cost * (1 - _REAL_SAVING):
                least_cost, n_in_best, last_progress = (
                    answer_cost,
                    n_others + (answer != original_positions[i]),
                    step,
                )
                moved, destination, highest = i, answer, np.inf
            elif worth > highest and step > rests_until[i]:
                moved, destination, highest = i, place, worth

        # Now and then a random change is undone instead, which lets another take its place.
        n_drawn += 3
        if highest < np.inf and (moved < 0 or draws[n_drawn % len(draws)] < _UNDO_CHANCE):
            n_to_pass = int(draws[(n_drawn - 1) % len(draws)] * n_changed)
            for i in range(n_features):
                if row[i] != original_positions[i] and n_to_pass >= 0:
                    moved, destination = i, original_positions[i]
                    n_to_pass -= 1
        if moved >= 0:
            row[moved] = destination
            rests_until[moved] = step + 1 + int(draws[(n_drawn - 2) % len(draws)] * _LONGEST_REST)

        if (step - last_progress + 1) % _STEPS_TO_RESTART == 0:
            rate = usual_rate * 10 ** (2 * draws[n_drawn % len(draws)] - 1)
            for i in range(n_features):
                row[i] = original_positions[i]

        # The places at the ends of a window go once they alone cost as much as the best answer.
        too_dear = (least_cost - aim.fixed_costs[1]) / max(aim.costs_of_effort[1], _REAL_SAVING)
        for i in range(n_features if step >= _OPEN_STEPS else 0):
            while lows[i] < min(original_positions[i], row[i]) and places.terms[lows[i]] >= too_dear:
                lows[i] += 1
            while highs[i] > max(original_positions[i], row[i]) and places.terms[highs[i]] >= too_dear:
                highs[i] -= 1
