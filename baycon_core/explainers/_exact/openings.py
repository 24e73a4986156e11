"""For a row with no way out: the one constraint whose release helps most."""

from dataclasses import replace

import numpy as np

from baycon_core._common import Array
from baycon_core._proofs.engine import prove
from baycon_core._proofs.outcome import Limits
from baycon_core._results.change import changes_between
from baycon_core._results.proof import Opening
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle
from baycon_core.explainers._tuned.tree_search import cheap_ways, walkable_margins

_STEPS_FOR_EACH = 400
_LEAST_SECONDS, _SECONDS_A_WALK = 1, 0.05
"""A hint needs no proof. Each release gets a short walk, and all then share the time that the proof took."""


def best_opening(case: Case, oracle: Oracle, limits: Limits) -> Opening | None:
    space, constraints = case.space, case.domain.constraints
    releases = [
        (space.names[i], constraints.releasing(positions))
        for i, positions in enumerate(space.part_positions)
        if constraints.limits.immutable[positions].any()
        and not (space.derived[i] or constraints.limits.protected[positions].any())
    ]
    if constraints.max_changed < len(case.domain.free):
        releases.append((None, constraints.releasing(max_changed=len(space))))
    cases = [replace(case, setup=case.setup.under(released)) for _, released in releases]
    rows = [_walked(wider, oracle) for wider in cases]
    costs = [np.inf if row is None else float(case.prices.of(row)) for row in rows]
    # The most promising go first, as the others then have more to beat.
    seconds = oracle.meter.seconds
    deadline = min(limits.deadline, seconds + max(seconds, _LEAST_SECONDS))
    for i in np.argsort(costs, kind="stable").tolist():
        if oracle.meter.seconds >= deadline:
            break
        short = replace(limits, deadline=deadline, max_steps=_STEPS_FOR_EACH)
        if (row := prove(cases[i], oracle, min(costs), short).row) is not None:
            rows[i], costs[i] = row, float(case.prices.of(row))
    if not costs:
        return None
    best = int(np.argmin(costs))
    if (row := rows[best]) is None:
        return None
    changes = changes_between(space, case.x, cases[best].domain.completed(row[None])[0])
    return Opening(releases[best][0], tuple(changes), costs[best])


def _walked(case: Case, oracle: Oracle) -> Array | None:
    """The cheapest answer that the compiled walk finds, for a model that it can take."""
    if case.setup.leeway or not len(case.domain.free) or (margins := walkable_margins(oracle)) is None:
        return None
    ((rows, _),) = cheap_ways(
        [case], [np.random.default_rng(0)], margins, False, _SECONDS_A_WALK, best_only=True
    )
    rows = rows[case.domain.permits(rows)]
    rows = rows[case.outliers.ratios(rows) <= 1]
    return next(iter(rows[oracle.confirm(rows).met]), None) if len(rows) else None
