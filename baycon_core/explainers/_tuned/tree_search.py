"""For models that can be read: prepares the compiled walk for one row, and asks about what it finds."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._models.plain.joint import JointForm
from baycon_core._models.plain.structure import Unreadable
from baycon_core._objective.margins import TargetMargins
from baycon_core._objective.target import Target
from baycon_core._search.search import REFUSED, Search
from baycon_core._search.setup import Setup
from baycon_core.explainers._tuned.variations import varied_leaders

if TYPE_CHECKING:
    from baycon_core.explainers._tuned.walker import Walker

_PATIENCE = np.array([500, 10, 30, 100, 220])
"""The steps without progress that end a walk: with no answer, and with one of 1, 2, 3 or more changes."""
_GRID = np.linspace(0, 1, 257)
_FINE_GRID = np.linspace(0, 1, 513)
"""A number with a linear effect gets so many cuts at first, and then between the neighbours of an answer."""
_NEAR_ENOUGH = 1.2
"""If the cheapest row is an outlier, a plausible one of up to this many times its cost settles the matter."""
_MAX_ZOOMS = 3
_ZOOMED_WAYS = 3
_ZOOM_STEPS = 2


@cache
def load_the_walk() -> None:
    """Run the smallest search that uses the compiled walk, once a process."""
    X = np.array([[0.0], [1.0]])
    setup = Setup(DecisionTreeClassifier().fit(X, [0, 1]), X, None, None, None)
    search_trees(Search(setup, X[0], Target.label(1), None, None), (), 1, np.random.default_rng(0))


def search_trees(search: Search, frozen: Collection[int], n_wanted: int, rng: np.random.Generator) -> bool:
    """Whether it has settled the matter.

    It has not if a rule or the outlier filter refuses its best row. Nor has it if it finds none, since the
    walk is blind where only several changes at once move the model, as they often do in a single tree.
    """
    try:
        margins = search.oracle.margins()
    except Unreadable:
        return False
    if margins.form.networks or search.space.derived[list(margins.form.split | margins.form.linear)].any():
        return False  # what a move adds would hang on more than its own feature
    search.meter.batch_size()
    # A row on the very edge, such as a tied vote, may well count. If not, the walk keeps off the edge.
    for takes_ties in (True, False):
        rows, nearest = _cheap_rows(search, margins, frozen, takes_ties, rng)
        if not len(rows):
            search.ask(_on_the_way(search, nearest))
            return False
        asked = search.ask(np.vstack([rows, varied_leaders(search, rows, n_wanted, rng)]))
        best = asked[0]
        if best == REFUSED or search.valid[best]:
            break
    if best == REFUSED or not search.valid[best] or changed(search.rows[best], rows[0]).any():
        return False  # it may also have been mended, to meet an equality rule
    ranked = search.best_first(search.valid & ~changed(search.rows, search.x)[:, list(frozen)].any(axis=1))
    search.outlier_ratio(ranked[: 2 * n_wanted])  # in one call, as most of them are needed
    return bool(
        search.cost[search.plausible(ranked, 1)].min(initial=np.inf) <= _NEAR_ENOUGH * search.cost[best]
    )


def _on_the_way(search: Search, row: Array) -> Array:
    """The nearest miss, and it with each change undone, as near misses to show."""
    features = np.flatnonzero(changed(row, search.x))
    rows = np.tile(row, (len(features) + 1, 1))
    rows[np.arange(len(features)) + 1, features] = search.x[features]
    return rows


def _cheap_rows(
    search: Search,
    margins: TargetMargins,
    frozen: Collection[int],
    takes_ties: bool,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Rows that meet the target, cheapest first; and the nearest miss.

    A linear effect has no cuts, so the walk gets a grid. It then starts again from its best rows, with a
    finer grid around their values.
    """
    form, allowed = margins.form, search.domain.values
    movable = [i for i in search.domain.free.tolist() if i not in frozen and i in form.split | form.linear]
    sliding = [i for i in movable if i in form.continuous_features and i not in allowed.choices]
    values = {i: _first_values(search, form, i, i in sliding) for i in movable}
    walker = _walker(search, margins, takes_ties, rng)
    rows, nearest = walker.run(values, search.x[None], _patience(search))
    for _ in range(_MAX_ZOOMS if sliding else 0):
        starts = rows[:_ZOOMED_WAYS] if len(rows) else nearest[None]
        finer = {i: around for i in sliding if len(around := _around(search, i, values[i], starts[:, i]))}
        if not finer:
            break
        values |= {i: np.union1d(values[i], around) for i, around in finer.items()}
        zoomed, nearest = walker.run(values, starts, np.full(search.domain.max_changed + 1, _ZOOM_STEPS))
        rows = np.vstack([zoomed, rows[_ZOOMED_WAYS:]])
        rows = rows[np.argsort(search.prices.of(rows), kind="stable")]
    return rows, nearest


def _first_values(search: Search, form: JointForm, i: int, slides: bool) -> Array:
    """Rows often share a feature's value and limits, so the values are kept for the next ones."""
    allowed = search.domain.values
    low, high = allowed.low[i], allowed.high[i]

    def make() -> Array:
        grid = np.append(low + (high - low) * _GRID, np.nextafter(high, -np.inf)) if slides else np.empty(0)
        return allowed.run_starts(i, np.append(form.cuts_of(i), grid))

    if i in allowed.choices:
        return make()
    return search.oracle.setup.run_starts.get((form, i, search.x[i].tobytes(), low, high), make)


def _around(search: Search, i: int, known: Array, chosen: Array) -> Array:
    """Allowed values of number i, from each chosen one back to the next known value towards x."""
    allowed, x = search.domain.values, search.x[i]
    if not len(chosen := chosen[np.abs(chosen - x) > 0]):
        return np.empty(0)
    known = np.sort(np.append(known, x))
    neighbours = known[np.searchsorted(known, chosen) - np.sign(chosen - x).astype(int)]
    is_wide = np.abs(chosen - neighbours) > 1.5 * allowed.steps.size[i]
    if not is_wide.any():
        return np.empty(0)
    spaced = (chosen[is_wide, None] + (neighbours - chosen)[is_wide, None] * _FINE_GRID).ravel()
    return np.setdiff1d(allowed.run_starts(i, spaced), known)


def _patience(search: Search) -> Array:
    """How long to go on, which grows with the best answer's changes, and under a `Cost`.

    Under a `Cost` a further change may well pay.
    """
    n_changed = np.arange(search.domain.max_changed + 1)
    may_grow = search.oracle.setup.cost is not None
    sizes = np.minimum(n_changed + may_grow * (n_changed > 0), search.domain.max_changed)
    return np.asarray(_PATIENCE[np.minimum(sizes, len(_PATIENCE) - 1)])


def _walker(search: Search, margins: TargetMargins, takes_ties: bool, rng: np.random.Generator) -> Walker:
    from baycon_core.explainers._tuned import lookahead, walk, walker

    def effect_of(i: int, values: Array) -> Array | None:
        return margins.form.effect_of(i, values) @ margins.weights if i in margins.form.linear else None

    kinds = {"all": walk.ALL, "any": walk.ANY, "softmax": walk.SOFTMAX}
    models = np.array([(span.start, span.stop, kinds[one.kind]) for one, span in margins.by_model])
    tolerances = np.repeat([one.rounding_tolerance for one in margins.each], models[:, 1] - models[:, 0])
    base = margins.base if takes_ties else margins.base - tolerances
    sums = lookahead.MarginModel(margins.form.trees, base, margins.tree_weights, margins.tree_spans)
    return walker.Walker(search, sums, models, effect_of, rng)
