"""Chooses between the enumeration and the integer program, and keeps track of what they have shown."""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass

import numpy as np

from baycon_core._constraints.domain import Domain
from baycon_core._models.plain.structure import Unreadable
from baycon_core._proofs.enumeration import Enumeration
from baycon_core._proofs.incumbent import Incumbent, OutOfEffort
from baycon_core._proofs.integer_search import SAME_COST, IntegerSearch
from baycon_core._proofs.leaves import Leaves, TooLarge
from baycon_core._proofs.requirement import Requirement, margins_of
from baycon_core._proofs.task import Task
from baycon_core._search.search import Search

_SHORT_STEPS, _SHORT_BYTES = 600, 3e8
"""What `BayCon` spends on the enumeration."""
_MAX_LEAVES_FOR_HIGHS = 60_000
"""With more, HiGHS does not finish its first node in seconds, nor keep to its time limit."""
_ENUMERATION_SHARE = 0.6
"""Of the time. After that HiGHS takes the rows with more changes, if it can."""
_LONGEST_ENUMERATION = 30.0


@dataclass(frozen=True)
class Shown:
    """No row that the task allows costs less than `lower_bound`."""

    lower_bound: float
    skipped_ties: bool = False
    out_of_memory: bool = False


def make_task(search: Search, domain: Domain) -> Task:
    """Raises `Unreadable`."""
    models = [(search.problem.black_box, search.goal), *search.question.further]
    forms = [black_box.reader.form(search.space) for black_box, _ in models]
    if search.goal.target.kind != "range" and any(black_box.classes is None for black_box, _ in models):
        raise Unreadable("it predicts a number, and the target is a class")
    requirement = Requirement([margins_of(form, goal) for form, (_, goal) in zip(forms, models, strict=True)])
    return Task(domain, forms, requirement)


def best_cost(search: Search) -> float:
    return float(search.cost[search.plausible(search.best_first(search.valid), 1)].min(initial=np.inf))


def try_enumeration(search: Search) -> None:
    """Ask about the cheapest row that a short enumeration finds, if the model is trees that can be read."""
    if search.problem.must_hold or search.problem.black_box.reader.unchecked() is None:
        return
    incumbent = Incumbent(search.question, best_cost(search), search.meter.max_seconds, _SHORT_STEPS)
    with contextlib.suppress(Unreadable, TooLarge, OutOfEffort):
        if (task := make_task(search, search.domain)).is_trees_alone:
            enumeration = Enumeration(
                _leaves(task, incumbent, _SHORT_BYTES, False), task.requirement, incumbent
            )
            for size in range(1, _largest_size(task, incumbent) + 1):
                enumeration.run(size)
    if incumbent.row is not None:
        search.ask(incumbent.row[None])


def solve(task: Task, incumbent: Incumbent, max_bytes: float) -> Shown:
    """Leaves the cheapest row that it found in the incumbent."""
    start, one_change = incumbent.cost, float(incumbent.question.prices.total(0, 1))
    if not _largest_size(task, incumbent):
        return Shown(incumbent.cost)
    if task.is_unbounded:
        return Shown(one_change)
    bound, fewest = one_change, 1
    try:
        if task.is_trees_alone:
            bound, fewest = _enumerate(task, incumbent, max_bytes)
            if incumbent.row is not None and not task.permits(incumbent.row[None]):  # it knows no rules
                bound, fewest, incumbent.row, incumbent.cost = min(bound, incumbent.cost), 1, None, start
        if bound >= incumbent.cost or incumbent.seconds_left <= 0 or incumbent.steps <= 0:
            return Shown(min(bound, incumbent.cost))
        leaves = _leaves(task, incumbent, max_bytes, True)
    except TooLarge:
        return Shown(min(bound, incumbent.cost), out_of_memory=True)
    alive = Enumeration(leaves, task.requirement, incumbent).within(incumbent.budget(fewest))
    if len(alive) > _MAX_LEAVES_FOR_HIGHS * max(incumbent.seconds_left / 10, 1):
        return Shown(min(bound, incumbent.cost))
    search = IntegerSearch(task, leaves, alive, incumbent)
    bound = max(bound, search.run(fewest))
    return Shown(incumbent.cost if bound >= incumbent.cost - SAME_COST else bound, search.skipped_ties)


def _largest_size(task: Task, incumbent: Incumbent) -> int:
    return sum(incumbent.budget(size) > 0 for size in range(1, task.domain.max_changed + 1))


def _leaves(task: Task, incumbent: Incumbent, max_bytes: float, in_full: bool) -> Leaves:
    reach = task.reach(_largest_size(task, incumbent))
    options = task.options(reach, incumbent.question.prices, incumbent.budget(1), in_full)
    return reach.leaves(options, task.requirement, max_bytes)


def _enumerate(task: Task, incumbent: Incumbent, max_bytes: float) -> tuple[float, int]:
    """A lower bound on the cost of the rows that it did not get to, and their fewest changes."""
    leaves = _leaves(task, incumbent, max_bytes, False)
    enumeration, deadline, size = Enumeration(leaves, task.requirement, incumbent), incumbent.deadline, 1
    share = min(_ENUMERATION_SHARE * incumbent.seconds_left, _LONGEST_ENUMERATION)
    handover = incumbent.question.meter.seconds + share
    try:
        while size <= task.domain.max_changed and enumeration.least_cost(size) < incumbent.cost:
            if not enumeration.any_may_win(size):
                break
            many_sets = math.comb(len(leaves.axes), size) > 1000
            small = len(enumeration.within(incumbent.budget(size))) <= _MAX_LEAVES_FOR_HIGHS
            incumbent.deadline = handover if many_sets and small else deadline
            enumeration.run(size)
            size += 1
    except OutOfEffort:
        return enumeration.least_cost(size), size
    finally:
        incumbent.deadline = deadline
    return np.inf, size
