"""For a row with no way out: the one constraint whose release helps most."""

from dataclasses import replace

import numpy as np

from baycon_core._proofs.engine import prove
from baycon_core._proofs.outcome import Limits
from baycon_core._results.change import changes_between
from baycon_core._results.proof import Opening
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

_STEPS_FOR_EACH = 400
"""A hint needs no proof, so each release gets a bounded search."""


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
    best = None
    for feature, released in releases:
        if oracle.meter.seconds >= limits.deadline:
            break
        wider = replace(case, setup=case.setup.under(released))
        row = prove(
            wider, oracle, best.cost if best else np.inf, replace(limits, max_steps=_STEPS_FOR_EACH)
        ).row
        if row is not None:
            changes = changes_between(space, case.x, wider.domain.completed(row[None])[0])
            best = Opening(feature, tuple(changes), float(case.prices.of(row)))
    return best
