"""The last step for an answer with several changes: exchange some, for as long as the cost falls.

A round traces the response along every feature around a row, its *centre*. It takes those effects to add up,
and lets the compiled walk find the cheapest rows that would then meet the target. They miss where effects do
not add up, so the cheapest becomes the next centre. A chain of rounds starts from the best answer, and mostly
with one of its changes barred, so that others must take its place.
"""

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._models.plain.trees import Trees
from baycon_core._search.search import REFUSED
from baycon_core.explainers._tuned.progress import SearchProgress

_STALE_CHAINS_A_CHANGE = 2
_USUAL_SIZE = 4
_SPARE_ROUNDS = 3
"""A chain has a round for each change of the best answer, and so many more."""
_REAL_GAIN = 0.002
_UNBARRED_SHARE = 0.35
_VALUES_IF_CHANGED = 4
_VALUES_IF_UNCHANGED = 4
_STRETCH = 1.6
"""A changed number is traced up to this multiple of its change."""
_LEANING = 1.5
"""Values are drawn from the cheap end more often than from the dear one."""
_DRAWN_ROWS = 200
_PATIENCE = 40
_ROWS_WITHOUT_A_BUDGET = 20_000
"""No chain starts after so many rows. Towards a target out of reach, each chain would ask about thousands."""


def exchange(progress: SearchProgress, rng: np.random.Generator) -> None:
    search = progress.search
    has_budget = np.isfinite(search.meter.rows_left)
    most_rows = np.inf if has_budget else len(search.rows) + _ROWS_WITHOUT_A_BUDGET
    n_stale = 0
    while n_stale < _STALE_CHAINS_A_CHANGE * (progress.best_size or _USUAL_SIZE):
        progress.update()
        cost = progress.to_beat
        if progress.largest_size <= 1:  # every single change has been traced already
            return
        if len(search.rows) >= most_rows:
            return
        start = progress.nearest(None, 1).max(initial=0) if progress.best is None else progress.best
        centre = search.rows[start].copy()
        barred = list(progress.frozen)
        if len(changes := np.flatnonzero(changed(centre, search.x))) and rng.random() > _UNBARRED_SHARE:
            terms = search.prices.terms(centre)[changes] + 1e-9
            barred.append(int(rng.choice(changes, p=terms / terms.sum())))
            centre[barred] = search.x[barred]
        for _ in range(len(changes) + _SPARE_ROUNDS):
            centre = _next_centre(progress, centre, barred, rng)
        progress.update()
        n_stale = 0 if progress.to_beat < cost * (1 - _REAL_GAIN) else n_stale + 1


def _next_centre(
    progress: SearchProgress, centre: Array, barred: list[int], rng: np.random.Generator
) -> Array:
    from baycon_core.explainers._tuned import lookahead, walk, walker

    search = progress.search
    features, values = _moves(progress, centre, barred, rng)
    rows = np.tile(centre, (len(values) + 1, 1))
    rows[np.arange(len(values)), features] = values
    asked = search.ask(rows)
    if asked[-1] == REFUSED:
        return centre
    progress.update()
    # A move that a rule refuses gets no effect, so that nothing is gained by it.
    effects = np.where(asked == REFUSED, 0, search.response[asked] - search.response[asked[-1]])
    signs = np.array([1.0, -1.0])[: 1 + np.isfinite(search.goal.high)]
    edges = np.array([search.goal.low + progress.shift, search.goal.high])[: len(signs)]

    base = (search.response[asked[-1]] - edges) * signs
    no_trees = Trees.none(len(centre))
    sums = lookahead.MarginModel(no_trees, base, np.empty((0, 1, len(base))), np.empty((0, 2), int))
    starts = np.searchsorted(features, np.arange(len(centre) + 1))
    originals = np.flatnonzero(~changed(values, search.x[features]))
    choices = walker.Choices(values, features, effects[:-1, None] * signs, starts, starts[1:] - 1, originals)
    models, patience = np.array([[0, len(base), walk.ALL]]), np.full(len(centre) + 1, _PATIENCE)
    additive = walker.Walker(search.case, sums, models, patience, search.meter.max_seconds)
    ways, nearest = additive.run(search.case, choices, rng)
    search.ask(np.vstack([ways, nearest]))
    return np.asarray(ways[0] if len(ways) else nearest)


def _moves(
    progress: SearchProgress, centre: Array, barred: list[int], rng: np.random.Generator
) -> tuple[Array, Array]:
    """Features and their values, both rising. They are drawn anew, and include x's and the centre's."""
    search, x = progress.search, progress.search.x
    shares = (np.arange(_VALUES_IF_CHANGED)[:, None] + rng.random(len(x))) / _VALUES_IF_CHANGED
    along = np.where(search.domain.has_no_path, centre, x + (centre - x) * _STRETCH * shares)
    drawn = np.vstack(
        [rng.choice(search.training_rows, _DRAWN_ROWS), search.domain.uniform(_DRAWN_ROWS // 4, rng)]
    )
    along = search.domain.snap(along)
    drawn = search.domain.snap(drawn)
    terms = search.prices.terms(drawn)
    is_affordable = terms < search.prices.affordable(progress.to_beat, 2)
    lines = [x[[i]] for i in range(len(x))]
    for i in np.setdiff1d(search.domain.free, barred).tolist():
        others, first = np.unique(drawn[is_affordable[:, i], i], return_index=True)
        others = others[np.argsort(terms[is_affordable[:, i], i][first], kind="stable")]
        spread = (np.arange(_VALUES_IF_UNCHANGED) + rng.random()) / _VALUES_IF_UNCHANGED
        others = others[(spread**_LEANING * len(others)).astype(int)] if len(others) else others
        line = np.unique(np.concatenate([along[:, i], others, [x[i], centre[i]]]))
        lines[i] = np.roll(line, int(np.isnan(line[-1])))  # a missing value comes first
    return np.repeat(np.arange(len(x)), list(map(len, lines))), np.concatenate(lines)
