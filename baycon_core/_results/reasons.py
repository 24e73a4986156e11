"""Why a row misses the target: each feature's Shapley value against training rows that just meet it.

Going from the row to one of those, a feature at a time, each step gains some points. A feature's shortfall is
its mean gain, over those rows and over the orders of the steps.
"""

import math
from collections.abc import Hashable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from baycon_core._common import Array
from baycon_core._models.plain.form import PlainForm
from baycon_core._results.reason_codes import Players
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

_SEARCHED_ROWS = 4000
_BACKGROUND_SHARE = 0.1
_FEWEST_IN_BACKGROUND = 5
_MOST_IN_BACKGROUND = 32
_EXACT_UP_TO = 8
"""For a model that is not read. With more features, orders are drawn. Each comes with its reverse, which is
exact for effects of pairs."""
_DRAWN_ROWS = 3000
_CELLS_AT_ONCE = 1_000_000
_NOISE = 1e-9


class Reason(NamedTuple):
    """A reason code has its wording for the `feature`, and a dict of its columns for the `value`."""

    feature: Hashable
    value: Any
    shortfall: float


def find_reasons(case: Case, players: Players, n: int | None, max_rows: int | None) -> list[Reason] | None:
    """None if the budget is too short."""
    oracle = Oracle(case, None, max_rows, by_form=True)
    if isinstance(oracle.form, PlainForm) and not oracle.surely_misses_at_x():
        oracle = Oracle(case, None, max_rows)
    if oracle.start.met[0]:
        return []
    names, space = list(players.features), case.space
    if not oracle.can_afford(_most_rows(len(names), len(case.setup.sample), players.reference)):
        return None
    shortfalls = _shortfalls(oracle, players)
    order = np.argsort(-shortfalls, kind="stable")
    if n is not None:
        order = order[shortfalls[order] > _NOISE * np.abs(shortfalls).sum()][:n]
    reasons = []
    for player in order.tolist():
        name = names[player]
        own = {space.names[i]: space.features[i].show(case.x[i]) for i in players.features[name]}
        reasons.append(Reason(name, own if name in players.codes else own[name], float(shortfalls[player])))
    return reasons


def _shortfalls(oracle: Oracle, players: Players) -> Array:
    setup, form, background = oracle.setup, oracle.form, players.reference
    if background is None:
        background = setup.backgrounds.get(oracle.goal.key, partial(_just_meeting, oracle, setup.sample))
    if isinstance(form, PlainForm) and form.head is None and oracle.raw_weights is not None:
        return _by_reading(oracle, form, oracle.raw_weights, players, background)
    members = players.of_feature == np.arange(len(players.features))[:, None]
    return (_exact if len(members) <= _EXACT_UP_TO else _sampled)(oracle, members, background)


def _by_reading(
    oracle: Oracle, form: PlainForm, weights: Array, players: Players, background: Array
) -> Array:
    """A Shapley value of a sum is the sum of the terms' values, and that of an effect is its difference."""
    x, gains = oracle.case.x, np.zeros(len(players.features))
    if len(form.trees.roots):
        from baycon_core._models.plain.shapley import MOST_REFERENCES, add_gains, going_above

        for start in range(0, len(background), MOST_REFERENCES):
            part = background[start : start + MOST_REFERENCES]
            make = partial(going_above, form.trees, np.array(part, order="C"))
            above = oracle.setup.backgrounds.get((form, part.tobytes()), make)
            add_gains(form.trees, weights, x.copy(), above, len(part), players.of_feature, gains)
        gains /= len(background)
    if form.effects is not None:
        rows = np.vstack([x, background])
        for i in form.effects.features:
            effects = form.effects.of(i, rows[:, i]) @ weights
            gains[players.of_feature[i]] += (effects[1:] - effects[0]).sum() / len(background)
    return gains / form.divisor


def _most_rows(n_players: int, n_training_rows: int, reference: Array | None) -> int:
    """It counts the search for the background, kept or not, so that no row's reasons hang on another's."""
    mixes = 2**n_players if n_players <= _EXACT_UP_TO else 2 * (n_players + 1) + _DRAWN_ROWS // 16
    if reference is not None:
        return len(reference) * mixes + 2 * _DRAWN_ROWS
    return 2 * min(n_training_rows, _SEARCHED_ROWS) + _MOST_IN_BACKGROUND * mixes


def _just_meeting(oracle: Oracle, sample: Array) -> Array:
    """The tenth of the meeting rows with the fewest points. If none meets the target, those with the most."""
    rows = sample[:: math.ceil(len(sample) / _SEARCHED_ROWS)]
    points = oracle.raw_scores(rows)
    meets = oracle.meets(rows)
    order = (
        np.flatnonzero(meets)[np.argsort(points[meets], kind="stable")]
        if meets.any()
        else np.argsort(-points)
    )
    if oracle.goal.black_box.classes is not None and not np.ptp(
        points[order]
    ):  # a model that gives only labels
        return np.asarray(rows[order[:: math.ceil(len(order) / _MOST_IN_BACKGROUND)]])
    size = np.clip(_BACKGROUND_SHARE * len(order), _FEWEST_IN_BACKGROUND, _MOST_IN_BACKGROUND)
    return np.asarray(rows[order[: int(size)]])


def _points(oracle: Oracle, members: Array, background: Array, is_replaced: Array) -> Array:
    """Background rows × mixes. `is_replaced` is mixes × players, and `members` players × features."""
    player_of = members.argmax(axis=0)
    mask = is_replaced[..., player_of] & members.any(axis=0)
    rows = np.where(mask, background[:, None], oracle.case.x)
    return oracle.raw_scores(rows.reshape(-1, rows.shape[-1])).reshape(len(background), -1)


def _in_blocks(n_rows: int, cells_a_row: int) -> list[slice]:
    size = max(_CELLS_AT_ONCE // cells_a_row, 1)
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def _exact(oracle: Oracle, members: Array, background: Array) -> Array:
    n = len(members)
    mixes = np.arange(2**n)
    is_replaced = (mixes[:, None] >> np.arange(n)) % 2 == 1
    blocks = _in_blocks(len(background), 2**n * members.shape[1])
    points = np.vstack([_points(oracle, members, background[block], is_replaced) for block in blocks]).mean(
        axis=0
    )
    weights = np.array([1 / (n * math.comb(n - 1, size)) for size in range(n)])
    shortfalls = np.zeros(n)
    for player in range(n):
        without = mixes[~is_replaced[:, player]]
        shortfalls[player] = (points[without + 2**player] - points[without]) @ weights[
            is_replaced[without].sum(axis=1)
        ]
    return shortfalls


def _sampled(oracle: Oracle, members: Array, background: Array) -> Array:
    """The seed is fixed, so that a row always gets the same reasons."""
    n = len(members)
    background = np.tile(background, (math.ceil(_DRAWN_ROWS / (2 * n * len(background))), 1))
    turns = np.random.default_rng(0).permuted(np.tile(np.arange(n), (len(background), 1)), axis=1)
    turns = np.vstack([turns, n - 1 - turns])
    background, points = np.tile(background, (2, 1)), []
    for block in _in_blocks(len(background), (n + 1) * members.shape[1]):
        is_replaced = turns[block, None, :] < np.arange(n + 1)[:, None]
        points.append(_points(oracle, members, background[block], is_replaced))
    gains = np.diff(np.vstack(points), axis=1)
    return np.asarray(np.take_along_axis(gains, turns, axis=1).mean(axis=0))
