"""Whether an answer still works when each changed number goes on past its advised value."""

import contextlib

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._constraints.steps import SAME_STEP
from baycon_core._features.rows import changed
from baycon_core._models.plain.form import PlainForm
from baycon_core._search.box_check import BoxCheck
from baycon_core._search.meter import BudgetSpent
from baycon_core._search.oracle import PROBED_SHARES, Evaluation, Oracle

_REMEMBERED = 64


def overshot(domain: Domain, rows: Array, share: float) -> Array:
    """Each changed number goes on by this share of its change, as far as its steps and its range allow."""
    steps, moves = domain.values.steps, changed(rows, domain.x) & ~domain.has_no_path
    beyond = np.where(moves, rows + share * (rows - domain.x), domain.low)
    noise = SAME_STEP * steps.size
    for i in domain.space.narrow:
        noise = noise + (np.arange(len(noise)) == i) * 2e-7 * (1 + share) * np.abs(beyond[:, [i]])
    below, above = steps.at_most(beyond + noise), steps.at_least(beyond - noise)
    below, above = (
        np.where(beyond >= domain.high, domain.high, below),
        np.where(beyond <= domain.low, domain.low, above),
    )
    for i, codes in domain.choices.items():
        if moves[:, i].any():
            slack = np.broadcast_to(noise, beyond.shape)[:, i]
            below[:, i] = codes[np.maximum(np.searchsorted(codes, beyond[:, i] + slack, "right") - 1, 0)]
            above[:, i] = codes[np.minimum(np.searchsorted(codes, beyond[:, i] - slack), len(codes) - 1)]
    furthest = np.where(rows > domain.x, np.fmax(below, rows), np.fmin(above, rows))
    return (
        np.where(moves, np.clip(furthest, np.fmin(domain.low, rows), np.fmax(domain.high, rows)), rows) + 0.0
    )


class Leeway:
    """`is_proved` says whether the last answer that passed was shown to, and not only sampled."""

    def __init__(self, domain: Domain, oracle: Oracle) -> None:
        self._domain, self._oracle, self.share = domain, oracle, oracle.setup.leeway
        self._failures = np.empty((0, len(domain.x)))
        self.is_proved = True

    def probe(self, rows: Array, evaluation: Evaluation) -> None:
        """A row that fails a probe no longer meets the target, and takes the probe's response."""
        is_asked = not isinstance(self._oracle.form, PlainForm)
        for part in PROBED_SHARES if evaluation.met.any() else ():
            probes = overshot(self._domain, rows, part * self.share)
            tried = np.flatnonzero(evaluation.met & changed(probes, rows).any(axis=1))
            tried = tried[self._domain.in_bounds(probes[tried])]
            tried = tried[self._domain.obeys_rules(probes[tried], self._domain.action_ranges)]
            if len(tried):
                result = self._oracle.ask(probes[tried], is_charged=is_asked)
                evaluation.met[tried] = result.met
                evaluation.response[tried[~result.met]] = result.response[~result.met]

    def failure(self, row: Array) -> Array | None:
        """A row within the overshoot that misses the target. None if there is none, or no budget to look."""
        if not changed(row, self._domain.x).any():
            return None
        furthest = overshot(self._domain, row[None], self.share)[0]
        if (is_inside := self._are_inside(row[None], furthest[None])[0]).any():
            return np.asarray(self._failures[is_inside.argmax()])
        check = BoxCheck(self._domain, self._oracle, row, by_rules=False)
        axes = [check.axis(i) for i in check.features]
        box = np.array([[axis.own, axis.place_of(furthest[axis.feature])] for axis in axes]).T
        self.is_proved = False
        with contextlib.suppress(BudgetSpent):
            if (places := check.failure(axes, box)) is not None:
                self._failures = np.vstack([check.rows(axes, places[None]), self._failures[:_REMEMBERED]])
                return np.asarray(self._failures[0])
            self.is_proved = check.proved
        return None

    def may_hold(self, rows: Array) -> Array:
        """False where a known failure lies within a row's overshoot."""
        return np.asarray(~self._are_inside(rows, overshot(self._domain, rows, self.share)).any(axis=1))

    def first_that_holds(self, rows: Array) -> int | None:
        waiting = np.arange(len(rows))
        while len(waiting := waiting[self.may_hold(rows[waiting])]):
            if self.failure(rows[waiting[0]]) is None:
                return int(waiting[0])
            waiting = waiting[1:]
        return None

    def nearest_reaching(self, row: Array, failure: Array) -> Array:
        """For each feature, a value from which on the overshoot reaches the failure, as the row's does."""
        domain = self._domain
        needed = (failure + self.share * domain.x) / (1 + self.share)
        steps = np.sign(row - domain.x) * domain.values.steps.size * np.array([[1], [0]])
        nearest = row
        for tried in domain.snap(np.where(domain.has_no_path, row, needed + steps)):
            reaches = np.abs(overshot(domain, tried[None], self.share)[0] - domain.x) >= np.abs(
                failure - domain.x
            )
            is_nearer = (np.abs(tried - domain.x) < np.abs(nearest - domain.x)) & (
                (tried > domain.x) == (row > domain.x)
            )
            nearest = np.where(reaches & is_nearer & ~domain.has_no_path, tried, nearest)
        return nearest

    def _are_inside(self, rows: Array, furthest: Array) -> Array:
        """Rows × known failures."""
        low, high = np.minimum(rows, furthest)[:, None], np.maximum(rows, furthest)[:, None]
        both_missing = np.isnan(low) & np.isnan(self._failures)
        return np.asarray((((self._failures >= low) & (self._failures <= high)) | both_missing).all(axis=2))
