"""For a row with no way out: the one constraint whose release helps most."""

from __future__ import annotations

import numpy as np

from baycon_core._constraints.domain import Domain
from baycon_core._proofs.incumbent import Incumbent
from baycon_core._proofs.solver import make_task, solve
from baycon_core._results.change import changes_between
from baycon_core._results.proof import Opening
from baycon_core._search.search import Search

_STEPS_FOR_EACH = 400
"""A hint needs no proof, so each release gets a bounded search."""


def best_opening(search: Search, deadline: float, max_bytes: float) -> Opening | None:
    space, constraints = search.space, search.problem.constraints
    releases = [
        (space.names[i], constraints.releasing(positions))
        for i, positions in enumerate(space.part_positions)
        if constraints.immutable[positions].any() and not space.derived[i]
    ]
    if constraints.max_changed < len(search.domain.free):
        releases.append((None, constraints.releasing(max_changed=len(space))))
    best = None
    for feature, released in releases:
        incumbent = Incumbent(search.question, best.cost if best else np.inf, deadline, _STEPS_FOR_EACH)
        if incumbent.seconds_left <= 0:
            break
        domain = Domain(released, space, search.x)
        solve(make_task(search, domain), incumbent, max_bytes)
        if (
            incumbent.row is not None
            and domain.permits(row := incumbent.row[None])[0]
            and search.question.confirm(row).met[0]
        ):
            best = Opening(feature, tuple(changes_between(space, search.x, incumbent.row)), incumbent.cost)
    return best
