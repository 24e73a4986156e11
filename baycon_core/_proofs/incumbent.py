"""The cheapest row that a proof has met so far, and the time that it has left."""

from collections.abc import Callable

import numpy as np

from baycon_core._common import Array
from baycon_core._objective.prices import SAME_COST, Prices
from baycon_core._proofs.outcome import LimitReached, Limits
from baycon_core._search.leeway import Leeway

_CONFIRMED_AT_ONCE = 256


class Countdown:
    def __init__(self, limits: Limits, clock: Callable[[], float]) -> None:
        self._clock = clock
        self.deadline = limits.deadline
        self.steps_left = limits.max_steps
        self.max_bytes = limits.max_bytes
        self.reason = f"the {limits.deadline:g} seconds ran out"

    @property
    def seconds_left(self) -> float:
        return self.deadline - self._clock()

    @property
    def has_run_out(self) -> bool:
        return self.steps_left < 0 or self.seconds_left <= 0

    def step(self) -> None:
        self.steps_left -= 1
        if self.has_run_out:
            raise LimitReached(self.reason)


class Incumbent:
    """`row` is None until one is found that costs less than the cost given at the start.

    `confirm` asks the models themselves which of some rows meet the target.
    """

    def __init__(
        self,
        prices: Prices,
        cost: float,
        confirm: Callable[[Array], Array],
        countdown: Countdown,
        leeway: Leeway | None = None,
    ) -> None:
        self.leeway = leeway
        self.prices = prices
        self.cost = cost
        self.row: Array | None = None
        self.confirm = confirm
        self.countdown = countdown

    def affordable(self, n_changed: int) -> float:
        """The effort that a row with this many changes must stay below."""
        return self.prices.affordable(self.cost - SAME_COST, n_changed)

    def take(self, row: Array) -> None:
        if (cost := float(self.prices.of(row))) < self.cost:
            self.row = row
            self.cost = cost

    def take_first_with_leeway(self, rows: Array) -> None:
        """The rows rise in cost. The check of a row's overshoot includes the row itself."""
        assert self.leeway is not None
        for start in range(0, len(rows), _CONFIRMED_AT_ONCE):
            self.countdown.step()
            if (first := self.leeway.first_that_holds(rows[start : start + _CONFIRMED_AT_ONCE])) is not None:
                self.take(rows[start + first])
                return

    def take_first_that_works(self, rows: Array, certain: Array) -> None:
        """The rows rise in cost. The models are asked about those before the first `certain` one."""
        n_doubtful = int(np.append(certain, True).argmax())
        for start in range(0, n_doubtful, _CONFIRMED_AT_ONCE):
            self.countdown.step()
            batch = rows[start : min(start + _CONFIRMED_AT_ONCE, n_doubtful)]
            if (met := self.confirm(batch)).any():
                self.take(batch[met.argmax()])
                return
        if n_doubtful < len(rows):
            self.take(rows[n_doubtful])
