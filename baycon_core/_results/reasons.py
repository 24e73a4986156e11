"""Why a row misses the target: each feature's Shapley value against training rows that just meet it.

Going from the row to one of those, a feature at a time, each step gains some points. A feature's shortfall is
its mean gain, over those rows and over the orders of the steps.
"""

from __future__ import annotations

import math
from functools import partial

import numpy as np
import pandas as pd

from baycon_core._common import Array
from baycon_core._search.oracle import Oracle
from baycon_core._search.setup import Setup

_SEARCHED_ROWS = 4000
_BACKGROUND_SHARE = 0.1
_FEWEST_IN_BACKGROUND = 5
_MOST_IN_BACKGROUND = 32
_EXACT_UP_TO = 8
"""With more features, orders are drawn. Each comes with its reverse, which is exact for effects of pairs."""
_DRAWN_ROWS = 3000
_NOISE = 1e-9


def reasons_table(setup: Setup, oracle: Oracle, n: int | None) -> pd.DataFrame | None:
    """None if the budget is too short."""
    space, x = oracle.case.space, oracle.case.x
    players = np.flatnonzero(~space.actions & ~oracle.start.met[0])
    if len(players) and not oracle.can_afford(_most_rows(len(players), len(setup.sample))):
        return None
    shortfalls = np.zeros(0)
    if len(players):
        key = (
            oracle.goal.target,
            oracle.goal.low,
            oracle.goal.target.kind == "other_class" and oracle.goal.prediction,
        )
        background = setup.backgrounds.get(key, partial(_just_meeting, oracle, setup.sample))
        shapley = _exact if len(players) <= _EXACT_UP_TO else _sampled
        shortfalls = shapley(oracle, players, background)
    order = np.argsort(-shortfalls, kind="stable")
    if n is not None:
        order = order[shortfalls[order] > _NOISE * np.abs(shortfalls).sum()][:n]
    features = players[order].tolist()
    values = pd.Series([space.features[i].show(x[i]) for i in features], dtype=object)
    return pd.DataFrame(
        {"feature": [space.names[i] for i in features], "value": values, "shortfall": shortfalls[order]}
    )


def _most_rows(n_players: int, n_training_rows: int) -> int:
    """It counts the search for the background, kept or not, so that no row's reasons hang on another's."""
    mixes = 2**n_players if n_players <= _EXACT_UP_TO else 2 * (n_players + 1) + _DRAWN_ROWS // 16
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


def _points(oracle: Oracle, players: Array, background: Array, is_replaced: Array) -> Array:
    """Background rows × mixes, from background rows × mixes × players."""
    rows = np.tile(oracle.case.x, (len(background), is_replaced.shape[1], 1))
    rows[..., players] = np.where(is_replaced, background[:, None, players], rows[..., players])
    return oracle.raw_scores(rows.reshape(-1, rows.shape[-1])).reshape(len(background), -1)


def _exact(oracle: Oracle, players: Array, background: Array) -> Array:
    n = len(players)
    mixes = np.arange(2**n)
    is_replaced = (mixes[:, None] >> np.arange(n)) % 2 == 1
    points = _points(oracle, players, background, is_replaced[None]).mean(axis=0)
    weights = np.array([1 / (n * math.comb(n - 1, size)) for size in range(n)])
    shortfalls = np.zeros(n)
    for player in range(n):
        without = mixes[~is_replaced[:, player]]
        shortfalls[player] = (points[without + 2**player] - points[without]) @ weights[
            is_replaced[without].sum(axis=1)
        ]
    return shortfalls


def _sampled(oracle: Oracle, players: Array, background: Array) -> Array:
    """The seed is fixed, so that a row always gets the same reasons."""
    n = len(players)
    background = np.tile(background, (math.ceil(_DRAWN_ROWS / (2 * n * len(background))), 1))
    turns = np.random.default_rng(0).permuted(np.tile(np.arange(n), (len(background), 1)), axis=1)
    turns = np.vstack([turns, n - 1 - turns])
    is_replaced = turns[:, None, :] < np.arange(n + 1)[:, None]
    gains = np.diff(_points(oracle, players, np.tile(background, (2, 1)), is_replaced), axis=1)
    return np.asarray(np.take_along_axis(gains, turns, axis=1).mean(axis=0))
