"""From a finished search to its `Explanation`."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import GRID_BINS
from baycon_core._features.rows import changed
from baycon_core._results.answers import Answers, score_columns
from baycon_core._results.explanation import Explanation, Stats, Status, different_ways
from baycon_core._results.panel import Distributions
from baycon_core._search.search import Search

_CLOSEST_MISSES = 10
"""For a class every row that raises its score is a near miss, so "all of them" means this many."""
_CHECKED_PER_MISS = 5
"""How many near misses the outlier filter looks at for each one that is wanted."""


def conclude(
    search: Search, offered: Array, limit: int | None, max_misses: int | None, distributions: Distributions
) -> Explanation:
    """Keep the first `limit` offered candidates that are no outliers and that the model itself confirms."""
    found = search.confirmed(offered, limit)
    s_y = search.s_y()
    misses = _near_misses(search, s_y, bool(len(found)), max_misses)

    probability = search.output if search.goal.black_box.has_probabilities else np.full(len(search), np.nan)

    def answers(at: Array) -> Answers:
        changes = search.gower[at], search.n_changed[at], search.distance.n_features
        scores = score_columns(*changes, s_y[at], search.predictions[at], search.cost[at])
        rows = search.domain.completed(search.rows[at])
        return Answers(search.space, search.x, rows, scores | {"probability": probability[at]})

    trace = {"output": search.output, "gower": search.gower, "n_changed": search.n_changed}
    trace |= {"score": search.closeness * s_y, "valid": search.valid, "cost": search.cost}
    meter = search.meter
    first = float(search.asked_at[found].min()) if len(found) else None
    return Explanation(
        *_verdict(search, len(different_ways(changed(search.rows[found], search.x), minimal=True))),
        target=search.goal.target,
        prediction=search.goal.prediction,
        stats=Stats(
            meter.seconds,
            first,
            meter.rows,
            meter.calls,
            meter.timed_out,
            search.complete_changes,
            search.finished and len(found) > 0,
            meter.gradient_calls,
        ),
        proof=None,
        _found=answers(found),
        _misses=answers(misses),
        _trace=trace,
        _distributions=distributions,
        _probability=probability[0],
    )


def _near_misses(search: Search, s_y: Array, found: bool, limit: int | None) -> Array:
    """Rows with 0 < S_y < 1. S_y is 0 or 1 for classes, so there: the nearest rows, if nothing was found."""
    if search.goal.target.kind == "range":
        nearness, nearer = s_y, (s_y > 1e-9) & (s_y < 1)
    else:
        nearness, limit = search.response, _CLOSEST_MISSES if limit is None else limit
        nearer = (nearness > nearness[0]) & ~search.valid & (not found)
    positions = np.flatnonzero(nearer & (search.n_changed <= search.domain.max_changed))
    positions = positions[np.lexsort((search.size[positions], search.cost[positions], -nearness[positions]))]
    plausible = search.plausible(positions[: None if limit is None else _CHECKED_PER_MISS * limit], limit)
    return plausible if len(plausible) or found else positions[:limit]


def _verdict(search: Search, n_found: int) -> tuple[Status, str]:
    target, meter = search.goal.target, search.meter
    if search.valid[0]:
        return "already_met", f"The row already gets {target}."
    complete = ""
    if search.complete_changes is not None:
        complete = (
            f" Every row with up to {search.complete_changes} changed features was tried on a grid whose "
            f"spacing is 1/{GRID_BINS} of each number's range; a row between its points may cost less."
        )
    if n_found:
        return "found", f"Found {n_found} way{'s' * (n_found != 1)} to get {target}.{complete}"
    if not len(search.domain.free):
        cause = "the constraints and the training ranges let no feature change"
    elif search.valid.any() and (search.outlier_ratio(np.flatnonzero(search.valid)) > 1).all():
        cause = f"all {search.valid.sum()} rows that do are outliers, which the plausibility filter removes"
    elif (
        not search.valid.any()
        and search.oracle.must_hold_offset
        and not (meter.timed_out or meter.out_of_rows)
    ):
        cause = "some rows do under the model, but none under all the models that must hold"
    elif meter.timed_out:
        cause = f"the time budget of {meter.max_seconds:g} seconds ran out"
    elif meter.out_of_rows:
        cause = f"the budget of {meter.max_rows} model rows ran out"
    elif search.valid.any():
        cause = f"the method takes none of the {search.valid.sum()} rows that do as an answer"
    elif search.n_refused > len(search):
        cause = f"the constraints' rules refused {search.n_refused} rows, and the other {len(search)} miss it"
    else:
        cause = f"none of the {len(search)} rows tried within the constraints and training ranges does"
    leeway = f" with a leeway of {search.oracle.setup.leeway:g}" if search.oracle.setup.leeway else ""
    return "not_found", f"Found no way to get {target}{leeway}: {cause}.{complete}"
