"""For models that can be read: the compiled walk's cheapest rows, for one row or for many."""

from collections.abc import Collection, Sequence

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.steps import SAME_STEP
from baycon_core._features.rows import changed
from baycon_core._models.plain.structure import Unreadable
from baycon_core._objective.margins import TargetMargins
from baycon_core._search.case import Case
from baycon_core._search.edge import narrow
from baycon_core._search.oracle import Oracle
from baycon_core._search.search import REFUSED, Search
from baycon_core.explainers._tuned.variations import more_answers

NEAR_ENOUGH = 1.2
"""If the cheapest row is an outlier, a plausible one of up to this many times its cost settles the matter."""
_PATIENCE = np.array([500, 10, 30, 100, 220])
"""The steps without progress that end a walk: with no answer, and with one of 1, 2, 3 or more changes."""
_EDGE_VALUES, _EDGE_ROUNDS = 5, 30


def walkable_margins(oracle: Oracle) -> TargetMargins | None:
    """None unless the models are read, and what a move adds hangs on its own feature's value alone."""
    try:
        margins = oracle.margins()
    except Unreadable:
        return None
    form = margins.form
    uses_derived = oracle.case.space.derived[list(form.split | form.linear)].any()
    return None if form.networks or margins.has_folds or uses_derived else margins


def search_trees(search: Search, frozen: Collection[int], n_wanted: int, rng: np.random.Generator) -> bool:
    """Whether it has settled the matter.

    It has not if a rule or the outlier filter refuses its best row. Nor has it if it finds none, since the
    walk is blind where only several changes at once move the model, as they often do in a single tree.
    """
    if (margins := walkable_margins(search.oracle)) is None:
        return False
    search.meter.batch_size()
    # A row on the very edge, such as a tied vote, may well count. If not, the walk keeps off the edge.
    for takes_ties in (True, False):
        ((rows, nearest),) = cheap_ways(
            [search.case], [rng], margins, takes_ties, search.meter.max_seconds, frozen
        )
        if not len(rows):
            search.ask(_on_the_way(search, nearest))
            return False
        best = search.ask(np.vstack([rows, more_answers(search.domain, rows[:1], n_wanted, 0, rng)]))[0]
        if best == REFUSED or search.valid[best]:
            break
    if best == REFUSED or not search.valid[best] or changed(search.rows[best], rows[0]).any():
        return False  # it may also have been mended, to meet an equality rule
    ranked = search.best_first(search.valid & ~changed(search.rows, search.x)[:, list(frozen)].any(axis=1))
    search.outlier_ratio(ranked[: 2 * n_wanted])  # in one call, as most of them are needed
    least_cost = search.cost[search.plausible(ranked, 1)].min(initial=np.inf)
    return bool(least_cost <= NEAR_ENOUGH * search.cost[best])


def _on_the_way(search: Search, row: Array) -> Array:
    """The nearest miss, and it with each change undone, as near misses to show."""
    features = np.flatnonzero(changed(row, search.x))
    rows = np.tile(row, (len(features) + 1, 1))
    rows[np.arange(len(features)) + 1, features] = search.x[features]
    return rows


def cheap_ways(
    cases: Sequence[Case],
    rngs: Sequence[np.random.Generator],
    margins: TargetMargins,
    takes_ties: bool,
    max_seconds: float,
    frozen: Collection[int] = (),
    best_only: bool = False,
) -> list[tuple[Array, Array]]:
    """For each case: rows that meet the target, cheapest first; and the nearest miss."""
    from baycon_core.explainers._tuned import choices, lookahead, walk, walker

    kinds = {"all": walk.ALL, "any": walk.ANY, "softmax": walk.SOFTMAX}
    models = np.array([(span.start, span.stop, kinds[one.kind]) for one, span in margins.by_model])
    tolerances = np.repeat([one.rounding_tolerance for one in margins.each], models[:, 1] - models[:, 0])
    base = margins.base if takes_ties else margins.base - tolerances
    sums = lookahead.MarginModel(margins.form.trees, base, margins.tree_weights, margins.tree_spans)
    compiled = walker.Walker(cases[0], sums, models, _patience(cases[0], best_only), max_seconds)
    listed = choices.choices_of(cases, margins, frozen)
    ways, nearest = zip(*map(compiled.run, cases, listed, rngs), strict=True)
    if margins.form.continuous_features:
        ways = _narrowed(cases, ways, margins, takes_ties)
    return list(zip(ways, nearest, strict=True))


def _patience(case: Case, best_only: bool) -> Array:
    """How long to go on, by the best answer's number of changes."""
    n_changed = np.arange(len(case.x) + 1)
    has_own_cost = case.setup.cost is not None  # under which a further change may well pay
    sizes = np.minimum(n_changed + has_own_cost * (n_changed > 0), case.setup.constraints.max_changed)
    patience = _PATIENCE[np.minimum(sizes, len(_PATIENCE) - 1)]
    if best_only:  # the first step tries every single change
        patience[sizes == 1] = 0
    return np.asarray(patience)


def _narrowed(
    cases: Sequence[Case], ways: Sequence[Array], margins: TargetMargins, takes_ties: bool
) -> tuple[Array, ...]:
    """The walk has a grid for a linear effect. Each way's number is drawn back to the very step that works.

    A way with several such numbers gives one row for each.
    """
    space, values = cases[0].space, cases[0].domain.values
    owners = np.repeat(np.arange(len(cases)), list(map(len, ways)))
    rows = np.vstack(ways)
    x = np.array([case.x for case in cases])[owners]
    starts = np.array([np.clip(case.x, case.domain.low, case.domain.high) for case in cases])[owners]
    has_path = ~np.array([case.domain.has_no_path for case in cases])[owners]
    slides = np.isin(np.arange(len(space)), list(margins.form.continuous_features - values.choices.keys()))
    can_shrink = slides & has_path & changed(rows, x)

    def works(tried: Array) -> Array:
        return (margins.may_be_met if takes_ties else margins.is_surely_met)(margins.of(tried))

    positions, features = np.nonzero(can_shrink)
    shrunk = rows[positions]
    edges = narrow(
        values.steps.nearest, shrunk, features, starts[positions, features], works, _EDGE_VALUES, _EDGE_ROUNDS
    )
    line = np.arange(len(shrunk))
    for i, codes in space.special.items():  # a stated range may hold one
        edges = np.where((features == i) & np.isin(edges, codes), shrunk[line, features], edges)
    shrunk[line, features] = own = x[positions, features]
    is_needless = works(shrunk) | (np.abs(edges - own) < SAME_STEP * values.steps.size[features])
    shrunk[line, features] = np.where(is_needless, own, edges + 0.0)
    is_kept = ~can_shrink.any(axis=1)
    rows = np.vstack([shrunk, rows[is_kept]])
    owners = np.append(owners[positions], owners[is_kept])
    each = [rows[owners == owner] for owner in range(len(cases))]
    return tuple(
        some[case.prices.of(some).argsort(kind="stable")] for case, some in zip(cases, each, strict=True)
    )
