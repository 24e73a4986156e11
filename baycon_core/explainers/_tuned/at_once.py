"""The short way for models that can be read: a block of rows goes through every step together.

A row that this does not settle gets the whole search, by itself.
"""

from collections.abc import Sequence

import numpy as np

from baycon_core._common import Array, plain
from baycon_core._features.rows import changed, fingerprints
from baycon_core._objective.goal import Goal
from baycon_core._objective.margins import TargetMargins
from baycon_core._results.conclusion import found_at_once
from baycon_core._results.explanation import Explanation, Stats, different_ways
from baycon_core._search.block import NONE, Block, count_before
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle
from baycon_core.explainers._shortening import flat_changes, nearer_levels
from baycon_core.explainers._tuned.detours import MOST_FREE_FEATURES, take_detours
from baycon_core.explainers._tuned.tree_search import NEAR_ENOUGH, cheap_ways, walkable_margins
from baycon_core.explainers._tuned.variations import MAX_TOP_UPS, more_answers, n_leaders

_Generators = Sequence[np.random.Generator]


def explain_block(
    cases: Sequence[Case],
    rngs: _Generators,
    wanted: int,
    limit: int | None,
    usual: tuple[Array, Array],
    max_seconds: float | None,
    max_rows: int | None,
) -> dict[int, Explanation]:
    """The rows that it settles within their budget, by position. It seeks `wanted` answers for each."""
    oracle = Oracle(cases[0], max_seconds, max_rows, by_form=True)
    if (margins := walkable_margins(oracle)) is None:
        return {}
    block = Block(cases, oracle)
    walked = _walk(block, rngs, margins, best_only=n_leaders(wanted) == 1)
    is_settled = np.bincount(walked, minlength=len(cases)) > 0
    cheapest = block.cost_of(block.first(block.ranked(block.valid)))
    is_narrow = np.array([len(case.domain.free) <= MOST_FREE_FEATURES for case in cases])
    is_blocked = is_settled & (block.cost_of(block.best()) > cheapest)
    take_detours(block, np.flatnonzero(is_blocked & is_narrow).tolist(), usual)
    is_settled &= block.best() != NONE
    _vary(block, is_settled, wanted, rngs)
    _draw_groups_back(block, is_settled, limit)
    is_settled &= is_narrow | (block.cost_of(block.best()) <= NEAR_ENOUGH * cheapest)
    is_settled &= np.bincount(block.owner) <= oracle.meter.max_rows
    found = _chosen(block, block.valid & is_settled[block.owner], limit)
    for case, own in zip(cases, block.by_owner(found), strict=True):
        if len(own) and flat_changes(case, block.rows[own]).any():  # the search draws such a change back
            is_settled[block.owner[own]] = False
    return _confirmed(block, found[is_settled[block.owner[found]]])


def _walk(block: Block, rngs: _Generators, margins: TargetMargins, best_only: bool) -> list[int]:
    """The owners whose cheapest way is an answer, but for the outlier filter."""
    cases, seconds, walked = block.cases, block.oracle.meter.max_seconds, []
    waiting = [owner for owner, case in enumerate(cases) if len(case.domain.free) and not block.valid[owner]]
    # A row on the very edge, such as a tied vote, may well count. If not, the walk keeps off the edge.
    for takes_ties in (True, False):
        if not waiting:
            break
        own = [cases[owner] for owner in waiting], [rngs[owner] for owner in waiting]
        results = cheap_ways(*own, margins, takes_ties, seconds, best_only=best_only)
        ways = {owner: rows for owner, (rows, _) in zip(waiting, results, strict=True) if len(rows)}
        counts = np.array(list(map(len, ways.values())), int)
        cheapest = block.ask(ways)[counts.cumsum() - counts]
        cheapest = cheapest[cheapest != NONE]
        walked += block.owner[cheapest[block.valid[cheapest]]].tolist()
        waiting = block.owner[cheapest[~block.valid[cheapest]]].tolist()
    return walked


def _vary(block: Block, is_settled: Array, wanted: int, rngs: _Generators) -> None:
    best_sizes = block.n_changed[block.best()]
    for attempt in range(MAX_TOP_UPS):
        counts = (
            block.valid & is_settled[block.owner] & (block.n_changed <= best_sizes[block.owner] + attempt)
        )
        proposals = {
            owner: more_answers(block.cases[owner].domain, block.rows[found], wanted, attempt, rngs[owner])
            for owner, found in enumerate(block.by_owner(block.plausible(block.ranked(counts), wanted)))
            if 0 < len(found) < wanted
        }
        if not proposals or block.is_out_of_time:
            return
        block.ask(proposals)


def _draw_groups_back(block: Block, is_settled: Array, limit: int | None) -> None:
    """Where columns change together, a nearer level may work at the same cost."""
    for i in block.cases[0].distance.groups:
        found = _chosen(block, block.valid & is_settled[block.owner], limit)
        found = found[block.rows[found, i] != block.x[block.owner[found], i]]
        proposals = {}
        for owner, own in enumerate(block.by_owner(found)):
            if len(own):
                leaders = own[different_ways(changed(block.rows[own], block.x[owner]), minimal=False)]
                proposals[owner] = nearer_levels(block.cases[owner], block.rows[leaders], i)
        block.ask(proposals)


def _chosen(block: Block, valid: Array, limit: int | None) -> Array:
    """The answers to return. The best of each set of changed features goes first, for variety."""
    ranked = block.ranked(valid)
    owners = block.owner[ranked]
    sets = fingerprints(np.column_stack([owners, changed(block.rows[ranked], block.x[owners])]).astype(float))
    is_leader = np.zeros(len(ranked), bool)
    is_leader[np.unique(sets, return_index=True)[1]] = True
    is_leader &= count_before(owners, is_leader) < n_leaders(limit or len(ranked))
    is_chosen = np.zeros(len(valid), bool)
    is_chosen[block.plausible(ranked[np.lexsort((~is_leader, owners))], limit or len(ranked))] = True
    is_chosen[block.best()[owners]] = True
    chosen = block.ranked(is_chosen)
    return np.asarray(chosen[count_before(block.owner[chosen], is_chosen[chosen]) < (limit or len(ranked))])


def _confirmed(block: Block, found: Array) -> dict[int, Explanation]:
    """The models themselves are asked once, about all answers and their rows."""
    oracle = block.oracle
    if not len(found):
        return {}
    owners = np.unique(block.owner[found])
    asked = np.append(owners, found)
    evaluation = oracle.confirm(block.rows[asked], n_explained=len(owners))
    block.predictions[asked] = evaluation.predictions
    if oracle.goal.target.kind in ("probability", "range"):
        block.output[asked] = evaluation.output
    disputed = set(block.owner[asked[evaluation.met != block.valid[asked]]].tolist())
    seconds, timed_out = oracle.meter.seconds / len(block.cases), block.is_out_of_time
    candidates = block.by_owner(block.owner.argsort(kind="stable"))
    answers = block.by_owner(found)
    explanations = {}
    for owner in set(owners.tolist()) - disputed:
        case = block.cases[owner]
        goal = Goal(case.target, oracle.goal.black_box, plain(block.predictions[owner]))
        if goal.key == oracle.goal.key:
            stats = Stats(seconds, seconds, len(candidates[owner]), int(block.n_calls[owner]) + 1, timed_out)
            explanations[owner] = found_at_once(block, goal, candidates[owner], answers[owner], stats)
    return explanations
