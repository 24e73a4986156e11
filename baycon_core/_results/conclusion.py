"""From a finished search to its `Explanation`."""

import numpy as np

from baycon_core._common import ALL, Array
from baycon_core._constraints.domain import GRID_BINS
from baycon_core._features.rows import changed
from baycon_core._objective.goal import Goal
from baycon_core._results.answers import Answers, score_columns
from baycon_core._results.explanation import Explanation, Stats, Status, different_ways
from baycon_core._search.block import Block
from baycon_core._search.case import Case
from baycon_core._search.search import Search

_CLOSEST_MISSES = 10
"""For a class every row that raises its score is a near miss, so "all of them" means this many."""
_CHECKED_PER_MISS = 5
"""How many near misses the outlier filter looks at for each one that is wanted."""
_MOST_WAYS_COUNTED = 200
"""Each way is compared with all earlier ones, so counting every one could take minutes."""


def conclude(search: Search, offered: Array, limit: int | None, max_misses: int | None) -> Explanation:
    """Keep the first `limit` offered candidates that are no outliers and that the model itself confirms."""
    found = search.confirmed(offered, limit)
    misses = _near_misses(search, search.s_y(), bool(len(found)), max_misses)
    meter = search.meter
    stats = Stats(
        meter.seconds,
        float(search.asked_at[found].min()) if len(found) else None,
        meter.rows,
        meter.calls,
        meter.timed_out,
        search.complete_changes,
        search.finished and len(found) > 0,
        meter.gradient_calls,
    )
    verdict = _verdict(search, search.rows[found])
    return _explanation(search.case, search.goal, search, ALL, found, misses, verdict, stats)


def found_at_once(block: Block, goal: Goal, candidates: Array, found: Array, stats: Stats) -> Explanation:
    """For one row of a block, from the rising positions of its candidates and those of its answers."""
    case = block.cases[candidates[0]]
    verdict: tuple[Status, str] = "found", _ways_found(case, goal, block.rows[found])
    return _explanation(
        case, goal, block, candidates, candidates.searchsorted(found), found[:0], verdict, stats
    )


def _explanation(
    case: Case,
    goal: Goal,
    source: Search | Block,
    own: Array | slice,
    found: Array,
    misses: Array,
    verdict: tuple[Status, str],
    stats: Stats,
) -> Explanation:
    """`found` and `misses` are positions among the source's `own` candidates."""
    rows, output, valid, gower = source.rows[own], source.output[own], source.valid[own], source.gower[own]
    changes = gower, source.n_changed[own], case.distance.n_features
    scores = score_columns(*changes, goal.s_y(output, valid), source.predictions[own], source.cost[own])
    scores["probability"] = output if goal.black_box.has_probabilities else np.full(len(rows), np.nan)

    def answers(at: Array) -> Answers:
        chosen = {name: values[at] for name, values in scores.items()}
        return Answers(case.space, case.x, case.domain.completed(rows[at]), chosen)

    trace = {"output": output, "gower": gower, "n_changed": scores["n_changed"]}
    return Explanation(
        *verdict,
        target=goal.target,
        prediction=goal.prediction,
        stats=stats,
        proof=None,
        _found=answers(found),
        _misses=answers(misses),
        _trace=trace | {"score": scores["score"], "valid": valid, "cost": scores["cost"]},
        _distributions=case.setup.distributions,
        _probability=scores["probability"][0],
    )


def _ways_found(case: Case, goal: Goal, found: Array) -> str:
    n_ways = len(different_ways(changed(found, case.x), minimal=True, limit=_MOST_WAYS_COUNTED + 1))
    if n_ways > _MOST_WAYS_COUNTED:
        return f"Found over {_MOST_WAYS_COUNTED} ways to get {goal.target}."
    return f"Found {n_ways} way{'s' * (n_ways != 1)} to get {goal.target}."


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


def _verdict(search: Search, found: Array) -> tuple[Status, str]:
    target, meter = search.goal.target, search.meter
    if search.valid[0]:
        return "already_met", f"The row already gets {target}."
    complete = ""
    if search.complete_changes is not None:
        complete = (
            f" Every row with up to {search.complete_changes} changed features was tried on a grid whose "
            f"spacing is 1/{GRID_BINS} of each number's range; a row between its points may cost less."
        )
    if len(found):
        return "found", _ways_found(search.case, search.goal, found) + complete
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
