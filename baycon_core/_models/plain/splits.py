"""The trees' splits, restated from the model's input columns to the user's features.

It takes two steps. First we find each feature's cuts: the values after which some split may go another way.
Then we find the cuts at which each split turns. For a plain threshold that is its own cut. For any other, the
split is tried on the model's input for one value of each cell.
"""

from functools import partial

import numpy as np

from baycon_core._common import Array
from baycon_core._models.plain.encoding import CONSTANT, Encoding
from baycon_core._models.plain.structure import LEAF, Structure, Unreadable
from baycon_core._models.plain.tables import Table
from baycon_core._models.plain.trees import NO_TURN, NODE, Trees, cells_of

_MAX_NODES = 6_000_000
_MAX_TRIED_CELLS = 200_000_000
_BY_THRESHOLD = -1


def restated_trees(structure: Structure, encoding: Encoding) -> Trees:
    def joined(name: str, kind: type) -> Array:
        return np.concatenate([np.empty(0, kind), *(getattr(tree, name) for tree in structure.trees)])

    sizes = np.array([len(tree.left) for tree in structure.trees], int)
    if sizes.sum() > _MAX_NODES:
        raise Unreadable(f"its trees have {sizes.sum():,} nodes, and the limit is {_MAX_NODES:,}")
    roots = np.cumsum(sizes) - sizes
    inner = np.flatnonzero(joined("left", int) != LEAF)
    left, right = ((joined(side, int) + np.repeat(roots, sizes))[inner] for side in ("left", "right"))
    splits = _Splits(
        structure,
        encoding,
        column=joined("column", int)[inner],
        threshold=joined("threshold", float)[inner],
        missing_left=joined("missing_left", bool)[inner],
        left_levels={
            int(np.searchsorted(inner, root + node)): levels
            for root, tree in zip(roots, structure.trees, strict=True)
            for node, levels in tree.left_levels.items()
            if tree.left[node] != LEAF
        },
    )
    turns = np.append(np.concatenate(splits.turns), NO_TURN).astype(np.int32)
    nodes = np.zeros(sizes.sum(), NODE)
    nodes["feature"] = LEAF
    nodes["feature"][inner] = np.maximum(splits.source, 0)  # one that nothing decides has no turns
    nodes["below"][inner] = np.where(splits.starts_left, left, right)
    nodes["above"][inner] = np.where(splits.starts_left, right, left)
    nodes["missing"][inner] = np.where(splits.missing_goes_left, left, right)
    nodes["first_turn"][inner] = np.where(splits.start < splits.stop, turns[splits.start], NO_TURN)
    nodes["start"][inner] = splits.start
    nodes["stop"][inner] = splits.stop
    values = np.concatenate([tree.values for tree in structure.trees] or [np.empty((0, 1))], dtype=float)
    first_output = np.array([tree.first_output for tree in structure.trees], int)
    cuts = np.concatenate(splits.cuts)
    return Trees(nodes, np.ascontiguousarray(values), roots, first_output, cuts, splits.cut_starts, turns)


class _Splits:
    """Arrays with one entry a split.

    Attributes
    ----------
    source
        The feature that decides it, or `CONSTANT`.
    starts_left, missing_goes_left
        Where the lowest cell goes, and where a missing value does.
    start, stop
        Where its turns lie, once the arrays of `turns` are joined.
    """

    def __init__(
        self,
        structure: Structure,
        encoding: Encoding,
        column: Array,
        threshold: Array,
        missing_left: Array,
        left_levels: dict[int, Array],
    ) -> None:
        self._encoding = encoding
        self._code = structure.missing_code
        self._column = column
        self._threshold = threshold
        self._missing_left = missing_left
        self._number_level_sets(left_levels)
        self.source = encoding.source[column]
        self.turns = [np.empty(0, int)]
        self.start = np.zeros(len(column), int)
        self.stop = np.zeros(len(column), int)

        every = np.arange(len(column))
        self.starts_left = self._go_left(every, encoding.at_base[column, None])[:, 0]
        self.missing_goes_left = self._go_left(every, encoding.at_missing[column, None])[:, 0]
        by_feature = [np.flatnonzero(self.source == i) for i in range(len(encoding.space))]
        own_cuts = self._find_cuts(by_feature)
        for i, splits in enumerate(by_feature):
            if len(splits) and (
                encoding.space.categorical[i] or i in encoding.tables or self._code is not None
            ):
                self._turn_by_trying(i, splits)
            elif len(splits):
                self._turn_at(i, splits, own_cuts[splits])

    def _number_level_sets(self, left_levels: dict[int, Array]) -> None:
        numbers: dict[tuple[int, ...], int] = {}
        self._level_set = np.full(len(self._column), _BY_THRESHOLD)
        for split, levels in left_levels.items():
            self._level_set[split] = numbers.setdefault(tuple(levels.tolist()), len(numbers))
        self._level_sets = list(numbers)

    def _go_left(self, splits: Array, inputs: Array) -> Array:
        """What the model does. `inputs` and the result are splits × values of their input columns."""
        left = inputs <= self._threshold[splits, None]
        by_level = self._level_set[splits] != _BY_THRESHOLD
        for line in np.flatnonzero(by_level):
            left[line] = np.isin(inputs[line], self._level_sets[self._level_set[splits[line]]])
        missing = np.isnan(inputs)
        if (code := self._code) is not None:
            knows_code = ~by_level | code.also_among_levels
            missing |= (inputs >= code.low) & (inputs <= code.high) & knows_code[:, None]
        return np.where(missing, self._missing_left[splits, None], left)

    def _find_cuts(self, by_feature: list[Array]) -> Array:
        """Set each feature's cuts. It returns the cut of each threshold on a number, and NaN elsewhere."""
        encoding, space = self._encoding, self._encoding.space
        on_number = (self.source != CONSTANT) & ~space.categorical[self.source]
        on_number &= ~np.isin(self.source, list(encoding.tables))
        by_level = on_number & (self._level_set != _BY_THRESHOLD)
        if by_level.any():
            raise encoding.levels_of_a_number(self.source[by_level][0])
        columns = self._column[on_number]
        limits = [self._threshold[on_number]]
        if self._code is not None:  # the numbers that count as missing are a cell of their own
            limits += [np.nextafter(self._code.low, -np.inf), self._code.high]
        found = np.full((len(limits), len(on_number)), np.nan)
        for line, limit in zip(found, limits, strict=True):
            line[on_number] = encoding.cuts(columns, np.broadcast_to(limit, len(columns)))
        self.cuts = [np.unique(found[:, splits][np.isfinite(found[:, splits])]) for splits in by_feature]
        for i in np.flatnonzero(space.categorical).tolist():
            self.cuts[i] = np.arange(encoding.n_levels(i) - 1) + 0.5
        for i in (i for i in encoding.tables if len(by_feature[i])):
            self.cuts[i] = encoding.tables[i].jumps(partial(self._ranks, encoding.tables[i], by_feature[i]))
        self.cut_starts = np.cumsum([0, *map(len, self.cuts)])
        return np.asarray(found[0])

    def _ranks(self, table: Table, splits: Array, inputs: Array) -> Array:
        """Where a table's inputs lie among the thresholds on them. Equal ranks go the same way everywhere."""
        if (self._level_set[splits] != _BY_THRESHOLD).any():
            return inputs
        code = [] if self._code is None else [np.nextafter(self._code.low, -np.inf), self._code.high]
        limits = (
            np.union1d(self._threshold[splits[self._column[splits] == one]], code) for one in table.columns
        )
        return np.column_stack(list(map(cells_of, limits, inputs.T)))

    def _turn_at(self, i: int, splits: Array, own_cuts: Array) -> None:
        """An infinite cut sends all values the same way."""
        self.starts_left[splits] = own_cuts > -np.inf
        turns = np.isfinite(own_cuts)
        self._record(i, splits, np.searchsorted(self.cuts[i], own_cuts[turns]), turns.astype(int))

    def _turn_by_trying(self, i: int, splits: Array) -> None:
        """Equal splits are tried once, and share their turns."""
        traits = [self._column, self._threshold, self._missing_left, self._level_set]
        keys = np.column_stack([trait[splits] for trait in traits])
        _, first, copy_of = np.unique(np.nan_to_num(keys), axis=0, return_index=True, return_inverse=True)
        distinct = splits[first]
        if len(distinct) * len(self.cuts[i]) > _MAX_TRIED_CELLS:
            raise Unreadable(f"{self._encoding.space.names[i]!r} has too many levels, combinations or cuts")
        left = self._go_left(distinct, self._encoding.by_cell(i, self.cuts[i])[self._column[distinct]])
        turns = left[:, 1:] != left[:, :-1]
        self.starts_left[distinct] = left[:, 0]
        self._record(i, distinct, np.nonzero(turns)[1], turns.sum(axis=1))
        for shared in (self.starts_left, self.start, self.stop):
            shared[splits] = shared[distinct[copy_of.ravel()]]

    def _record(self, i: int, splits: Array, turns: Array, counts: Array) -> None:
        self.stop[splits] = sum(map(len, self.turns)) + np.cumsum(counts)
        self.start[splits] = self.stop[splits] - counts
        self.turns.append(self.cut_starts[i] + turns)
