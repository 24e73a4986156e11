"""The amounts of actions for rows that do not state them, such as those of another project's method."""

import numpy as np
from scipy import optimize

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._proofs.silence import SILENCED
from baycon_core._search.case import Case

_HALF_A_STEP = 0.51
"""With room for the noise of a float32 column."""
_MOST_TRIES = 20
_PAST_A_TIE = 1e-4
"""This share of a step is enough for HiGHS to leave a tie that the column rounds the other way."""


def cheapest_amounts(case: Case, row: Array) -> Array:
    """The cheapest amounts that give the row's moved columns exactly; or zeros, if none do.

    The variables are each action's amount, and then a flag for each that says whether it is taken.
    """
    space, domain = case.space, case.domain
    actions = np.flatnonzero(space.actions)
    formulas = [formula for formula in domain.formulas if formula.is_of_actions]
    moved = [space.index(formula.column) for formula in formulas]
    if not changed(row, case.x)[moved].any() or np.isnan(row[moved]).any():
        return np.zeros(len(actions))

    # Effects and changes are counted in each column's steps.
    per_step = space.steps_per_unit[moved]
    effects = np.array(
        [[(one.linear or {}).get(str(space.names[j]), 0) for j in actions] for one in formulas]
    )
    effects = np.pad(effects * per_step[:, None], [(0, 0), (0, len(actions))])
    change = (row[moved] - case.x[moved]) * per_step
    low, high = change - _HALF_A_STEP, change + _HALF_A_STEP

    most = domain.high[actions]
    is_flag = np.repeat([0, 1], len(actions))
    n_other_changes = (changed(row, case.x) & ~space.derived & ~space.actions).sum()
    flags_follow = optimize.LinearConstraint(np.hstack([np.eye(len(actions)), -np.diag(most)]), ub=0)
    within_cap = optimize.LinearConstraint(is_flag, ub=domain.max_changed - n_other_changes)
    per_change = case.prices.total(0, 1) / case.prices.total(1, 0)
    prices = np.append(case.prices.terms(np.ones(len(actions)), actions), np.full(len(actions), per_change))

    for _ in range(_MOST_TRIES):
        with SILENCED:
            solution = optimize.milp(
                prices + 1e-9,  # an action that is free is still not taken for nothing
                integrality=1,
                bounds=optimize.Bounds(0, np.append(most, np.ones(len(actions)))),
                constraints=[optimize.LinearConstraint(effects, low, high), flags_follow, within_cap],
            ).x
        if solution is None:
            break
        taken = case.x.copy()
        taken[actions] = solution[: len(actions)].round()
        error = (domain.completed(taken[None])[0, moved] - row[moved]) * per_step
        if (np.abs(error) < 0.5).all():
            return np.asarray(taken[actions])
        added = effects @ solution.round()
        low = np.where(error <= -0.5, added + _PAST_A_TIE, low)
        high = np.where(error >= 0.5, added - _PAST_A_TIE, high)
    return np.zeros(len(actions))
