"""Whether every row in a box around an answer meets the target.

Where the models can be read, it is branch and bound. Else every row is asked about, or a sample of them.
"""

import contextlib
import itertools
import math
from collections.abc import Sequence

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._constraints.expressions import column_of
from baycon_core._constraints.gap_rules import GapRule
from baycon_core._constraints.rules import comparisons
from baycon_core._features.rows import changed
from baycon_core._models.plain.structure import Unreadable
from baycon_core._objective.margins import TargetMargins
from baycon_core._search.axes import Axis, Runs, StepsAway
from baycon_core._search.box_bounds import BoxBounds
from baycon_core._search.meter import BudgetSpent
from baycon_core._search.oracle import Oracle

_BOXES_A_ROUND, _MOST_ROUNDS, _FIRST_SLICES = 64, 400, 24
_EVERY_ROW_UP_TO, _SAMPLED_ROWS = 3000, 400
_ROWS_BEFORE_BOUNDS = 256
_MOST_AXES_FOR_CORNERS = 7


class BoxCheck:
    """A box is 2 × axes: the first and the last place of each. `proved` turns False once one is only sampled.

    With `by_rules`, a row that breaks a rule does not count. Else only one does not whose action has taken a
    column out of its range.
    """

    def __init__(self, domain: Domain, oracle: Oracle, answer: Array, by_rules: bool) -> None:
        self._domain, self._oracle, self._answer, self._by_rules = domain, oracle, answer, by_rules
        self.features: list[int] = np.flatnonzero(changed(answer, domain.x)).tolist()
        self.proved = True
        self._margins: TargetMargins | None = None
        self._bounds: BoxBounds | None = None
        self._following = _following(domain, self.features)
        with contextlib.suppress(Unreadable):
            self._read()

    def _read(self) -> None:
        if not self._oracle.setup.reads_boxes:
            return
        domain, margins = self._domain, self._oracle.margins()
        used = margins.form.split | margins.form.linear
        straight = {domain.space.index(one.column) for one in domain.formulas if one.linear is not None}
        # A sum is least and greatest at a corner of the box. Of any other formula that is not known.
        if self._following & used and not self._following <= straight - set(
            np.flatnonzero(domain.space.categorical)
        ):
            return
        moving = [*self.features, *self._following]
        self._bounds = BoxBounds(margins, domain.completed(self._answer[None])[0], moving)
        self._margins = margins

    def axis(self, i: int) -> Axis:
        domain = self._domain
        if domain.space.categorical[i]:
            return Runs.of_levels(i, [self._answer[i]])
        if i in domain.choices:
            return Runs.of(domain, i, self._answer[i], np.empty(0))
        reads_sizes = self._by_rules and any(not isinstance(rule, GapRule) for rule in domain.rules)
        if (
            self._margins is None
            or self._following
            or reads_sizes
            or i in self._margins.form.continuous_features
        ):
            return StepsAway(domain, i, self._answer[i])
        return Runs.of(domain, i, self._answer[i], self._margins.form.cuts_of(i))

    def rows(self, axes: Sequence[Axis], places: Array) -> Array:
        rows = np.tile(self._answer, (len(places), 1))
        for axis, column in zip(axes, places.T, strict=True):
            rows[:, axis.feature] = axis.values(column)
        return rows

    def failure(self, axes: Sequence[Axis], box: Array, along: Array | None = None) -> Array | None:
        """The places of a row that fails; None if there is none. Raises `BudgetSpent`.

        `along` is 1 or -1 for one axis, and 0 for the others. The row then has the least `places @ along`.
        """
        along = np.zeros(len(axes), int) if along is None else along
        if self._bounds is None:
            return self._by_asking(axes, box, along)
        if (front := _front(box, along)) is not None:  # often it is all of the box, or holds the failure
            places = _every_place(front)
            failing = places[self._verdicts(self.rows(axes, places))[1]]
            if len(failing):
                return np.asarray(failing[(failing @ along).argmin()])
            if (front == box).all():
                return None
        if self._slack(axes, box[None])[0][0] > 0:
            return None
        boxes = _slices(box, along)
        found: Array | None = None
        for _ in range(_MOST_ROUNDS):
            if found is not None:
                if not along.any():
                    return found
                boxes = _before(boxes, found, along)
            if not len(boxes):
                return found
            # The nearest go first, and among equals the newest, which are the smallest.
            boxes = boxes[np.argsort((boxes @ along).min(axis=1), kind="stable")]
            failing, halves = self._divide(axes, boxes[:_BOXES_A_ROUND], along)
            boxes = np.concatenate([halves, boxes[_BOXES_A_ROUND:]])
            found = failing[(failing @ along).argmin()] if len(failing) else found
        self.proved = False
        rest = box[None] if found is None else _before(box[None], found, along)
        sampled = self._by_asking(axes, rest[0], along) if len(rest) else None
        return found if sampled is None else sampled

    def surely_fail(self, rows: Array) -> Array:
        """Whether reading the models shows that each row misses the target."""
        if self._bounds is None or self._margins is None or not len(rows):
            return np.zeros(len(rows), bool)
        margins = self._bounds.at(self._domain.completed(rows))
        return np.asarray(~self._margins.may_be_met(margins) & ~np.isnan(margins).any(axis=0))

    def _divide(self, axes: Sequence[Axis], boxes: Array, along: Array) -> tuple[Array, Array]:
        """The failing rows that these boxes show, and the halves of those that are still open."""
        slack, is_flat = self._slack(axes, boxes)
        is_open = (slack <= 0) & ~self._break_a_rule(axes, boxes)
        boxes, is_flat = boxes[is_open], is_flat[is_open]
        if not len(boxes):
            return boxes[:, 0], boxes
        # Boxes × axes × the two halves × the two ends × axes
        halves = np.tile(boxes[:, None, None], (1, len(axes), 2, 1, 1))
        each, middles = np.arange(len(axes)), boxes.sum(axis=1) // 2
        halves[:, each, 0, 1, each] = middles
        halves[:, each, 1, 0, each] = np.minimum(middles + 1, boxes[:, 1])
        slacks = self._slack(axes, halves.reshape(-1, 2, len(axes)))[0].reshape(len(boxes), len(axes), 2)
        # The likeliest row to fail lies at the worse end of each axis.
        is_last_worse = np.where(along == 0, slacks[..., 1] < slacks[..., 0], along < 0)
        corners = np.where(is_last_worse, boxes[:, 1], boxes[:, 0])
        counts, fails = self._verdicts(self.rows(axes, corners))
        widths = boxes[:, 1] - boxes[:, 0]
        goes_on = widths.any(axis=1) & ~(counts & (is_flat | fails))
        # The axis whose halving shows most is halved. If none shows anything, it is the longest.
        gains = np.nan_to_num(slacks.sum(axis=2), neginf=0)
        gains -= np.where(widths > 0, gains, np.inf).min(axis=1, keepdims=True)
        best = np.lexsort((widths, np.where(widths > 0, gains.round(12), -1)), axis=1)[:, -1]
        return corners[fails], halves[np.arange(len(boxes)), best][goes_on].reshape(-1, 2, len(axes))

    def _slack(self, axes: Sequence[Axis], boxes: Array) -> tuple[Array, Array]:
        """Above 0 where a whole box surely meets the target; and whether the models are flat in it."""
        assert self._bounds is not None and self._margins is not None
        corners = self._corners(axes, boxes, every=bool(self._following))
        is_known = ~np.isinf(corners).any(axis=(1, 2))
        if self._following:
            is_known &= self._corners_tell(axes, boxes)
            corners = np.where(np.isinf(corners), self._answer, corners)
        least, is_flat = self._bounds.least(corners.min(axis=1), corners.max(axis=1))
        slack = self._margins.sure_slack(least)
        is_known &= ~np.isnan(slack)
        return np.where(is_known, slack, -np.inf), is_flat & is_known

    def _corners(self, axes: Sequence[Axis], boxes: Array, every: bool) -> Array:
        """Boxes × corners × features, with the derived ones. Unless `every` is set, two opposite ones."""
        n = len(axes)
        ends = np.array(
            list(itertools.product((0, 1), repeat=n))
            if every and n <= _MOST_AXES_FOR_CORNERS
            else [[0] * n, [1] * n]
        )
        rows = self.rows(axes, boxes[:, ends, np.arange(n)].reshape(-1, n))
        return self._domain.completed(rows).reshape(len(boxes), len(ends), -1)

    def _corners_tell(self, axes: Sequence[Axis], boxes: Array) -> Array:
        """Whether a sum lies between its values at the corners. It need not where a level varies."""
        varies = boxes[:, 0] < boxes[:, 1]
        if len(axes) <= _MOST_AXES_FOR_CORNERS:
            varies &= self._domain.space.categorical[[axis.feature for axis in axes]]
        return np.asarray(~varies.any(axis=1))

    def _break_a_rule(self, axes: Sequence[Axis], boxes: Array) -> Array:
        """Whether no row of a box counts, since all its corners lie beyond one linear rule."""
        domain, breaks = self._domain, np.zeros(len(boxes), bool)
        rules = domain.rules if self._by_rules else domain.action_ranges
        required = [one for rule in rules for one in comparisons(rule, required_only=True)]
        if not required or any(formula.linear is None for formula in domain.formulas):
            return breaks
        corners = self._corners(axes, boxes, every=True)
        tells = self._corners_tell(axes, boxes) & ~np.isinf(corners).any(axis=(1, 2))
        if tells.any():
            table = domain.space.decode(corners[tells].reshape(-1, corners.shape[2]))
            for rule in required:
                sides = rule.sides(table).reshape(-1, corners.shape[1])
                breaks[tells] |= np.abs(sides.sum(axis=1)) == corners.shape[1]
        return breaks

    def _verdicts(self, rows: Array) -> tuple[Array, Array]:
        """Whether each row counts, and whether it counts and fails. The models decide what is in doubt."""
        counts = self._domain.in_bounds(rows)
        counts[counts] = self._domain.obeys_rules(
            rows[counts], None if self._by_rules else self._domain.action_ranges
        )
        fails, is_in_doubt = np.zeros(len(rows), bool), counts.copy()
        if self._bounds is not None and self._margins is not None and counts.any():
            whole = self._domain.completed(rows[counts])
            margins = self._bounds.at(whole)
            fails[counts] = ~self._margins.may_be_met(margins) & ~np.isnan(margins).any(axis=0)
            is_in_doubt[counts] = ~fails[counts] & ~self._margins.is_surely_met(margins)
        if is_in_doubt.any():
            fails[is_in_doubt] = ~self._oracle.confirm(rows[is_in_doubt], is_charged=self._bounds is None).met
        return counts, fails

    def _by_asking(self, axes: Sequence[Axis], box: Array, along: Array) -> Array | None:
        found = None
        while True:
            places, are_all = _places_to_try(
                box, self._oracle.meter.rows_left if self._bounds is None else np.inf
            )
            self.proved &= are_all
            failing = places[self._verdicts(self.rows(axes, places))[1]]
            if not len(failing):
                return found
            found = failing[(failing @ along).argmin()]
            nearer = _before(box[None], found, along)
            if are_all or not along.any() or not len(nearer):
                return np.asarray(found)
            # The edge lies between the failure and the last place before it that was tried.
            box, axis = nearer[0], np.abs(along).argmax()
            passed = (places @ along)[places @ along < found @ along]
            box[int(along[axis] < 0), axis] = along[axis] * passed.max()


def _following(domain: Domain, features: list[int]) -> set[int]:
    """The derived features that may move with these."""
    following: set[int] = set()
    for formula in domain.formulas:
        inputs = {domain.space.index(column_of(term)) for term in formula.terms or ()}
        if formula.terms is None or inputs & {*features, *following}:
            following.add(domain.space.index(formula.column))
    return following


def _front(box: Array, along: Array) -> Array | None:
    """The box's first slices along the axis, if they have so few rows that each can be tried."""
    sizes = (box[1] - box[0] + 1).tolist()
    axis = np.abs(along).argmax()
    if not (n_slices := _ROWS_BEFORE_BOUNDS * sizes[axis] // math.prod(sizes)):
        return None
    front, n_left_out = box.copy(), max(sizes[axis] - n_slices, 0)
    if along[axis] < 0:
        front[0, axis] += n_left_out
    else:
        front[1, axis] -= n_left_out
    return front


def _every_place(box: Array) -> Array:
    sizes = box[1] - box[0] + 1
    return np.asarray(box[0] + np.arange(sizes.prod())[:, None] // (sizes.prod() // sizes.cumprod()) % sizes)


def _slices(box: Array, along: Array) -> Array:
    if not along.any():
        return box[None]
    axis = np.abs(along).argmax()
    starts = np.unique(np.linspace(box[0, axis], box[1, axis], _FIRST_SLICES).astype(np.int64))
    slices = np.tile(box, (len(starts), 1, 1))
    slices[:, 0, axis], slices[:-1, 1, axis] = starts, starts[1:] - 1
    return slices


def _before(boxes: Array, found: Array, along: Array) -> Array:
    """The parts of the boxes that lie before a row."""
    boxes, axis = boxes.copy(), np.abs(along).argmax()
    if along[axis] > 0:
        boxes[:, 1, axis] = np.minimum(boxes[:, 1, axis], found[axis] - 1)
    else:
        boxes[:, 0, axis] = np.maximum(boxes[:, 0, axis], found[axis] + 1)
    return np.asarray(boxes[boxes[:, 0, axis] <= boxes[:, 1, axis]])


def _places_to_try(box: Array, rows_left: float) -> tuple[Array, bool]:
    """All of the box's rows; or else its two ends, and rows on its corners, its faces and inside it."""
    sizes = (box[1] - box[0] + 1).tolist()
    if math.prod(sizes) <= min(_EVERY_ROW_UP_TO, rows_left):
        return _every_place(box), True
    if rows_left < 2:
        raise BudgetSpent
    n, rng = int(min(_SAMPLED_ROWS, rows_left)), np.random.default_rng(0)
    inside = rng.integers(box[0], box[1] + 1, (n - 2, len(sizes)))
    # A long tail stretches an axis, and even draws would skip what lies near its ends. So every second row
    # draws its distance from an end on a logarithmic scale.
    distances = (np.array(sizes, float) ** rng.random(inside.shape)).astype(np.int64) - 1
    near_ends = np.where(rng.random(inside.shape) < 0.5, box[0] + distances, box[1] - distances)
    inside[::2] = near_ends[::2].clip(box[0], box[1])
    is_at_an_end = rng.random(inside.shape) < np.linspace(0, 1, n - 2)[:, None]
    at_ends = np.where(rng.random(inside.shape) < 0.5, box[0], box[1])
    return np.unique(np.vstack([box, np.where(is_at_an_end, at_ends, inside)]), axis=0), False
