"""The leaves that one row can reach, over the options of its free features."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array
from baycon_core._features.combination import Combination
from baycon_core._features.space import FeatureSpace
from baycon_core._models.plain.conditions import Intervals, cells_of
from baycon_core._models.plain.form import PlainForm
from baycon_core._proofs.options import Options
from baycon_core._proofs.requirement import Requirement

_BYTES_PER_CELL = 32
"""What a search keeps for each leaf and free feature."""


class TooLarge(Exception):
    """The leaves do not fit into the memory that is allowed."""


@dataclass(frozen=True)
class Axis:
    """One feature's options, and for each leaf those at which it holds.

    These run from `first` to `last`; or, where they are no run, they are the row `first` of `masks`.
    """

    options: Options
    first: Array
    last: Array
    masks: Array | None

    def taken(self, leaves: Array) -> Axis:
        return Axis(self.options, self.first[leaves], self.last[leaves], self.masks)

    def cheapest(self) -> Array:
        """For each leaf, the least term of an option at which it holds; infinite if there is none."""
        terms = self.options.terms
        if self.masks is not None:
            return np.asarray(np.where(self.masks, terms, np.inf).min(axis=1)[self.first])
        nearest = np.minimum(np.maximum(terms.argmin(), self.first), self.last)
        return np.where(self.first <= self.last, terms[nearest], np.inf)


@dataclass(frozen=True)
class Leaves:
    """Each margin has its own copy of every tree that bears on it, so that a leaf holds one number.

    margin = base + the sum over its trees of the one leaf that holds.
    """

    axes: list[Axis]
    tree: Array
    value: Array
    stays: Array
    """Leaves × axes: whether the leaf holds at x's value."""
    margin_of_tree: Array
    base: Array

    def best_of_trees(self, leaves: Array) -> Array:
        """For each tree, the highest of the given leaves; far below any, if it has none."""
        best = np.full(len(self.margin_of_tree), -1e100)
        np.maximum.at(best, self.tree[leaves], self.value[leaves])
        return best

    def margins(self, of_trees: Array) -> Array:
        return np.asarray(self.base + np.bincount(self.margin_of_tree, of_trees, len(self.base)))


class Reach:
    """The leaves of the models that x's frozen features and the cap on changes leave open.

    The conditions on the `ignored` parts are left out, so that several leaves of a tree may hold.
    """

    def __init__(
        self,
        forms: Sequence[PlainForm],
        space: FeatureSpace,
        x: Array,
        movable: Sequence[int],
        cap: int,
        ignored: Collection[int] = (),
    ) -> None:
        self._forms, self._space, self._x = forms, space, x
        x_parts = space.part_codes(x[None])
        self._alive, self._fails = [], []
        for form in forms:
            n_marks, fails = np.zeros(len(form.tree), np.int32), {}
            for i, positions in enumerate(space.part_positions):
                used = [
                    (part, form.conditions[part])
                    for part in positions
                    if part in form.conditions and part not in ignored
                ]
                failing = [
                    one.leaves[~one.hold(cells_of(one.cuts, x_parts[:, part]))[0]] for part, one in used
                ]
                if failing:
                    fails[i] = np.concatenate(failing)
                    n_marks[fails[i]] += cap + 1 if i not in movable else not space.derived[i]
            self._alive.append(n_marks <= cap)
            self._fails.append(fails)

    def splits_on(self, i: int) -> bool:
        return any(i in fails for fails in self._fails)

    def cuts(self, i: int) -> Array:
        """Those of a number that bound an open leaf."""
        found, part = [np.empty(0)], self._space.part_positions[i].start
        for form, alive in zip(self._forms, self._alive, strict=True):
            conditions = form.conditions.get(part)
            if isinstance(conditions, Intervals):
                kept, used = alive[conditions.leaves], np.zeros(len(conditions.cuts) + 3, bool)
                used[conditions.first[kept]] = used[conditions.last[kept] + 1] = True
                found.append(conditions.cuts[used[1:-2]])
            elif conditions is not None and conditions.cuts is not None:
                found.append(conditions.cuts)
        return np.concatenate(found)

    def leaves(self, options: Sequence[Options], requirement: Requirement, max_bytes: float) -> Leaves:
        for one in (one for one in options if not len(one)):  # a feature with nowhere to go is frozen
            for alive, fails in zip(self._alive, self._fails, strict=True):
                alive[fails.get(one.feature, [])] = False
        options = [one for one in options if len(one)]
        sizes = [int(alive.sum()) for alive in self._alive]
        copies, values, trees, margin_of_tree, base = [], [], [], list[int](), []
        for form, alive, margins, span, start in zip(
            self._forms,
            self._alive,
            requirement.each,
            requirement.spans,
            np.cumsum([0, *sizes]),
            strict=False,
        ):
            tree, width = form.tree[alive], form.values.shape[1]
            base += (form.base @ margins.weights + margins.offsets).tolist()
            for margin, weights in enumerate(margins.weights.T, span.start):
                of_trees = weights[form.first_output[:, None] + np.arange(width)]
                bears = of_trees.any(axis=1)
                kept = np.flatnonzero(bears[tree])
                copies.append(start + kept)
                values.append((form.values[alive][kept] * of_trees[tree[kept]]).sum(axis=1))
                trees.append(len(margin_of_tree) + (np.cumsum(bears) - 1)[tree[kept]])
                margin_of_tree += [margin] * int(bears.sum())
        rows = np.concatenate(copies)
        if len(rows) * max(len(options), 1) * _BYTES_PER_CELL > max_bytes:
            raise TooLarge
        stays = np.ones((len(rows), len(options)), bool)
        for column, one in enumerate(options):
            stays[:, column] = np.concatenate(
                list(map(self._staying, range(len(sizes)), [one.feature] * len(sizes)))
            )[rows]
        axes = [self._axis(one, sizes).taken(rows) for one in options]
        return Leaves(
            axes,
            np.concatenate(trees),
            np.concatenate(values),
            stays,
            np.array(margin_of_tree, int),
            np.array(base),
        )

    def _staying(self, model: int, i: int) -> Array:
        stays = np.ones(len(self._alive[model]), bool)
        stays[self._fails[model].get(i, [])] = False
        return np.asarray(stays[self._alive[model]])

    def _axis(self, options: Options, sizes: list[int]) -> Axis:
        """Over the open leaves of all models, one model after the other."""
        space, i, n = self._space, options.feature, len(options)
        levels = feature.levels if isinstance(feature := space.features[i], Combination) else None
        codes = options.values[:, None] if levels is None else levels[options.values.astype(int)]
        found = [
            (start + (np.cumsum(alive) - 1)[one.leaves[kept]], one, kept, cells_of(one.cuts, column))
            for form, alive, start in zip(self._forms, self._alive, np.cumsum([0, *sizes]), strict=False)
            for part, column in zip(space.part_positions[i], np.transpose(codes), strict=True)
            if (one := form.conditions.get(part)) is not None and (kept := alive[one.leaves]).any()
        ]
        first, last = np.zeros(sum(sizes), np.int32), np.full(sum(sizes), n - 1, np.int32)
        if levels is None and all(isinstance(one, Intervals) for _, one, _, _ in found):
            for leaves, one, kept, cells in found:
                assert isinstance(one, Intervals)
                first[leaves] = np.searchsorted(cells, one.first[kept])
                last[leaves] = np.searchsorted(cells, one.last[kept], "right") - 1
            return Axis(options, first, last, None)
        restricted = np.unique(np.concatenate([np.empty(0, int), *(leaves for leaves, _, _, _ in found)]))
        masks = np.ones((len(restricted) + 1, n), bool)
        first[restricted] = np.arange(len(restricted)) + 1
        for leaves, one, kept, cells in found:
            masks[first[leaves]] &= one.hold(cells).T[kept]
        return Axis(options, first, last, masks)
