"""The way into the proofs. It chooses a method, and says no more than that method has shown."""

import math
from dataclasses import replace

import numpy as np

from baycon_core._common import Array
from baycon_core._models.plain.matching import MISMATCH
from baycon_core._models.plain.structure import Unreadable
from baycon_core._objective.prices import SAME_COST
from baycon_core._proofs.asking import by_asking
from baycon_core._proofs.enumeration import Enumeration
from baycon_core._proofs.incumbent import Countdown, Incumbent
from baycon_core._proofs.integer_search import INTEGER_PROGRAM, IntegerSearch
from baycon_core._proofs.leaves import Leaves
from baycon_core._proofs.outcome import LimitReached, Limits, Outcome
from baycon_core._proofs.relaxation import Relaxation
from baycon_core._search.case import Case
from baycon_core._search.leeway import Leeway
from baycon_core._search.oracle import Oracle

_LEAVES_A_SECOND = 6_000
_HIGHS_SECONDS = 10
"""With more leaves than it takes in the time left, or in these seconds, HiGHS overruns its time limit."""
_ENUMERATION_SHARE = 0.6
"""Of the time. After that HiGHS takes the rows with more changes, if it can."""
_LONGEST_ENUMERATION = 30.0
_MANY_SETS = 1000
_READING = "reading the model's trees"


def prove(case: Case, oracle: Oracle, cost_to_beat: float, limits: Limits, asks: bool = True) -> Outcome:
    """Find the cheapest allowed row that meets the target, if it costs less than `cost_to_beat`."""
    if oracle.goal.target.kind == "any_of" and not (oracle.setup.must_hold or oracle.setup.leeway):
        return _class_by_class(case, oracle, cost_to_beat, limits, asks)
    countdown = Countdown(limits, lambda: oracle.meter.seconds)
    leeway = Leeway(case.domain, oracle) if oracle.setup.leeway else None
    incumbent = Incumbent(case.prices, cost_to_beat, lambda rows: oracle.confirm(rows).met, countdown, leeway)
    outcome = _checked_reading(case, oracle, incumbent)
    bound = max(outcome.lower_bound, float(case.prices.total(0, 1)))
    if asks and bound < incumbent.cost - SAME_COST and not countdown.has_run_out:
        asked = by_asking(case, oracle, incumbent, bound)
        method = " and ".join(filter(None, [outcome.method, asked.method])) or None
        outcome = replace(outcome, reason=f"{outcome.reason}, and {asked.reason}", method=method)
        bound = max(bound, asked.lower_bound)
    if bound >= incumbent.cost - SAME_COST:
        return replace(outcome, lower_bound=incumbent.cost, reason=None, row=incumbent.row)
    return replace(outcome, lower_bound=bound, row=incumbent.row)


def _class_by_class(case: Case, oracle: Oracle, cost_to_beat: float, limits: Limits, asks: bool) -> Outcome:
    outcomes, row = [], None
    for label in oracle.goal.target.wanted:
        outcomes.append(outcome := prove(case, oracle.for_class(label), cost_to_beat, limits, asks))
        if outcome.row is not None:
            row, cost_to_beat = outcome.row, float(case.prices.of(outcome.row))
    weakest = min(outcomes, key=lambda outcome: outcome.lower_bound)
    return replace(weakest, row=row, skipped_ties=any(outcome.skipped_ties for outcome in outcomes))


def _checked_reading(case: Case, oracle: Oracle, incumbent: Incumbent) -> Outcome:
    """What reading the models shows. It leaves a row in the incumbent only if that meets every constraint."""
    cost_to_beat = incumbent.cost
    try:
        outcome = _by_reading(case, oracle, incumbent)
        if incumbent.row is None or (refusal := _refusal(case, incumbent.row)) is None:
            return outcome
        bound = min(outcome.lower_bound, incumbent.cost)
        outcome = replace(outcome, lower_bound=bound, reason=outcome.reason or refusal)
    except Unreadable as reason:
        outcome = Outcome(0, f"the model is not read ({reason})")
    incumbent.row, incumbent.cost = None, cost_to_beat
    return outcome


def _refusal(case: Case, row: Array) -> str | None:
    """Why a row of the relaxation is not allowed, if it is not."""
    if not case.domain.permits(row[None])[0]:
        return "the cheapest row breaks a rule that cannot be read (a function, product or ratio)"
    if case.outliers.ratios(row[None])[0] > 1:
        return "the cheapest row is an outlier, and the outlier filter cannot be read"
    return None


def _by_reading(case: Case, oracle: Oracle, incumbent: Incumbent) -> Outcome:
    """What holds for the rows of the relaxation that cost less than the incumbent. Raises `Unreadable`."""
    if not _most_changes(case, incumbent):
        return Outcome(np.inf)
    relaxation = Relaxation(case.domain, oracle.margins())
    if not oracle.forms_agree_at_x():
        raise Unreadable(MISMATCH)
    outcome = _solve(case, relaxation, incumbent)
    if incumbent.row is not None and not incumbent.confirm(incumbent.row[None])[0]:
        raise Unreadable(MISMATCH)  # the form was certain of this row, so nothing that it said can be trusted
    if relaxation.hidden and outcome.reason and not incumbent.countdown.has_run_out:
        return replace(outcome, reason=_hidden_reason(relaxation))
    return outcome


def _hidden_reason(relaxation: Relaxation) -> str:
    name = relaxation.domain.space.names[min(relaxation.hidden)]
    return f"the model uses the derived column {name!r}, which is no linear sum of known numbers"


def _solve(case: Case, relaxation: Relaxation, incumbent: Incumbent) -> Outcome:
    if relaxation.hidden & relaxation.margins.form.linear:  # such a column could add any amount
        return Outcome(0, _hidden_reason(relaxation))
    countdown = incumbent.countdown
    cost_to_beat = incumbent.cost
    bound, fewest = 0.0, 1
    skipped_ties = False
    try:
        # Whether an action's overshoot counts hangs on its very amount, which the enumeration does not keep.
        if relaxation.is_trees_alone and not (incumbent.leeway and case.domain.action_ranges):
            bound, fewest = _enumerate(case, relaxation, incumbent)
            if incumbent.row is not None and not relaxation.permits(incumbent.row):  # it knows no rules
                bound, fewest = min(bound, incumbent.cost), 1
                incumbent.row, incumbent.cost = None, cost_to_beat
        if bound >= incumbent.cost:
            return Outcome(np.inf, method=_READING)
        # The program takes a curve for straight pieces. Where its row misses, those are cut finer.
        while True:
            countdown.step()
            outcome = _by_integer_program(case, relaxation, incumbent, fewest)
            bound = max(bound, outcome.lower_bound)
            skipped_ties |= outcome.skipped_ties
            if outcome.reason is None or not relaxation.cut_finer():
                return replace(outcome, lower_bound=bound, skipped_ties=skipped_ties)
    except LimitReached as limit:
        return Outcome(
            bound,
            str(limit),
            skipped_ties=skipped_ties,
            method=_READING if relaxation.is_trees_alone else INTEGER_PROGRAM,
        )


def _by_integer_program(case: Case, relaxation: Relaxation, incumbent: Incumbent, fewest: int) -> Outcome:
    if relaxation.margins.has_folds:
        raise LimitReached("the mean of calibrated folds fits no integer program; fit it with ensemble=False")
    leaves = _leaves(case, relaxation, incumbent, in_full=True)
    alive = Enumeration(case.x, leaves, relaxation.margins, incumbent).affordable_leaves(fewest)
    if len(alive) > _LEAVES_A_SECOND * max(incumbent.countdown.seconds_left, _HIGHS_SECONDS):
        raise LimitReached(f"the row can reach {len(alive):,} leaves, too many for the time that is left")
    return IntegerSearch(relaxation, leaves, alive, incumbent).run(fewest)


def _most_changes(case: Case, incumbent: Incumbent) -> int:
    """The most changes that a row may have and still cost less than the incumbent."""
    return sum(incumbent.affordable(size) > 0 for size in range(1, case.domain.max_changed + 1))


def _leaves(case: Case, relaxation: Relaxation, incumbent: Incumbent, in_full: bool) -> Leaves:
    open_leaves = relaxation.open_leaves(_most_changes(case, incumbent))
    destinations = relaxation.destinations(open_leaves, case.prices, incumbent.affordable(1), in_full)
    return open_leaves.over(destinations, incumbent.countdown.max_bytes)


def _enumerate(case: Case, relaxation: Relaxation, incumbent: Incumbent) -> tuple[float, int]:
    """A lower bound on the cost of the rows that it did not get to, and their fewest changes."""
    countdown = incumbent.countdown
    leaves = _leaves(case, relaxation, incumbent, in_full=False)
    enumeration = Enumeration(case.x, leaves, relaxation.margins, incumbent)
    deadline = countdown.deadline
    now = deadline - countdown.seconds_left
    handover = now + min(_ENUMERATION_SHARE * countdown.seconds_left, _LONGEST_ENUMERATION)
    for size in range(1, case.domain.max_changed + 1):
        if enumeration.least_cost(size) >= incumbent.cost or not enumeration.any_may_win(size):
            break
        suits_highs = len(enumeration.affordable_leaves(size)) <= _LEAVES_A_SECOND * _HIGHS_SECONDS
        if (
            suits_highs
            and not relaxation.margins.has_folds
            and math.comb(len(leaves.axes), size) > _MANY_SETS
        ):
            countdown.deadline = handover
        try:
            enumeration.run(size)
        except LimitReached:
            return enumeration.least_cost(size), size
        finally:
            countdown.deadline = deadline
    return np.inf, 0
