"""A proof for any model: ask it about every allowed row, cheapest first. The cost reached is a bound."""

from collections.abc import Iterator

import numpy as np

from baycon_core._common import Array
from baycon_core._objective.prices import SAME_COST
from baycon_core._proofs.cheap_rows import CheapRows, RowLister
from baycon_core._proofs.incumbent import Incumbent
from baycon_core._proofs.outcome import Outcome
from baycon_core._search.case import Case
from baycon_core._search.leeway import Leeway
from baycon_core._search.oracle import Oracle

ASKING = "asking the model about every row that could cost less"
MOST_ROWS = 3_000_000
_ROWS_IN_ANY_CASE = 20_000
"""More are asked about only if that can end in a proof."""
_FIRST_BATCH = 256
_LARGEST_BATCH = 16_384
_LONG_CALL = 0.2
_TOO_MANY = (
    "the cheaper rows are too many to ask about; fewer free features, a cap on changes or coarser steps "
    "would help"
)


def by_asking(case: Case, oracle: Oracle, incumbent: Incumbent, bound: float) -> Outcome:
    """No row below `bound` needs to be asked about."""
    if case.repair.unrounded:
        return Outcome(
            bound, "an equality rule needs values between the steps, which cannot all be asked about"
        )
    countdown, meter = incumbent.countdown, oracle.meter
    size = _FIRST_BATCH
    for listed in _ever_more_rows(case, incumbent):
        waiting = np.flatnonzero(listed.cost[1:] >= bound - SAME_COST) + 1
        waiting = waiting[np.argsort(listed.cost[waiting], kind="stable")]
        while len(waiting):
            bound = max(bound, float(listed.cost[waiting[0]]))
            countdown.steps_left -= size / _FIRST_BATCH
            if countdown.has_run_out or meter.rows_left < 1:
                out_of_rows = f"the budget of {meter.max_rows} model rows ran out"
                return Outcome(bound, out_of_rows if meter.rows_left < 1 else countdown.reason, method=ASKING)
            batch, waiting = np.split(waiting, [int(min(size, meter.rows_left))])
            started = meter.seconds
            if len(working := _working(case, oracle, listed.rows(case.x, batch), incumbent.leeway)):
                incumbent.take(working[0])
                return Outcome(np.inf, method=ASKING)
            size = min(2 * size, _LARGEST_BATCH) if meter.seconds - started < _LONG_CALL else size
        bound = max(bound, listed.ceiling)
        if bound >= incumbent.cost - SAME_COST:
            return Outcome(np.inf, method=ASKING)
    return Outcome(bound, _TOO_MANY, method=ASKING)


def _ever_more_rows(case: Case, incumbent: Incumbent) -> Iterator[CheapRows]:
    ceiling = incumbent.cost - SAME_COST
    yield RowLister(case.domain, case.prices, _ROWS_IN_ANY_CASE).cheapest(ceiling)
    if (every := _all_rows(case, ceiling)) is not None:
        yield every


def _all_rows(case: Case, ceiling: float) -> CheapRows | None:
    """Short lists of values are far quicker to make, and mostly show already that the rows are too many."""
    if (
        RowLister(case.domain, case.prices, MOST_ROWS, _ROWS_IN_ANY_CASE).all_below(ceiling, partly=True)
        is None
    ):
        return None
    return RowLister(case.domain, case.prices, MOST_ROWS).all_below(ceiling)


def _working(case: Case, oracle: Oracle, rows: Array, leeway: Leeway | None) -> Array:
    """The first of these rows that meet the rules and the target, and are no outliers."""
    rows = rows[case.domain.obeys_rules(rows)]
    rows = rows[oracle.confirm(rows, is_charged=True).met] if len(rows) else rows
    for start in range(0, len(rows), _FIRST_BATCH):
        some = rows[start : start + _FIRST_BATCH]
        plausible = some[case.outliers.ratios(some) <= 1]
        first = 0 if leeway is None else leeway.first_that_holds(plausible)
        if len(plausible) and first is not None:
            return np.asarray(plausible[first:])
    return rows[:0]
