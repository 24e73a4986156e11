"""The candidates of many rows in one set of arrays, so that each step is one call for all of them."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

import numpy as np

from baycon_core._common import Array, plain
from baycon_core._features.rows import changed, fingerprints
from baycon_core._objective.goal import Goal
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

NONE = -1
"""The position of a candidate that a row lacks."""
_FEWEST_TO_FILTER = 4


class Block:
    """What `Search` is for one row, for rows that share a space, the models' forms, a goal and their rules.

    Nothing is derived, mended or charged to a budget here, and only the forms are asked. A candidate's
    `owner` is the position of its case. The first candidates are the explained rows.
    """

    owner = n_changed = np.empty(0, int)
    cost = gower = size = output = outlier_factor = np.empty(0)
    valid = np.empty(0, bool)
    _best: Array | None

    def __init__(self, cases: Sequence[Case], oracle: Oracle) -> None:
        self.cases, self.oracle = cases, oracle
        self.x = np.array([case.x for case in cases])
        self.rows, self.predictions = self.x[:0], oracle.start.predictions[:0]
        self.n_calls = np.zeros(len(cases), int)
        self._max_changed = np.array([case.domain.max_changed for case in cases])
        self._positions: dict[int, int] = {}
        self._add(self.x, np.arange(len(cases)))
        if oracle.setup.must_hold:  # only the model itself says who needs advice
            self.valid = oracle.meets(self.x)
        self._filter = oracle.setup.outlier_filter
        self.outlier_factor = self._factors(self.x)
        self._limits = np.array(
            [self._filter.limit(one) if self._filter else 1 for one in self.outlier_factor]
        )

    def ask(self, proposals: Mapping[int, Array]) -> Array:
        """Evaluate rows of allowed values. It gives their positions; `NONE` for a broken rule."""
        if not proposals:
            return np.empty(0, int)
        owners = np.repeat(list(proposals), list(map(len, proposals.values())))
        rows = np.vstack(list(proposals.values())) + 0.0
        obeys = self.oracle.case.domain.obeys_rules(rows)
        keys = _keys(rows, owners)
        unseen = {key: i for i, key in enumerate(keys) if key not in self._positions}
        new = np.sort(np.fromiter(unseen.values(), int))
        if len(new := new[obeys[new]]):
            self._add(rows[new], owners[new])
        return np.array([self._positions.get(key, NONE) for key in keys], int)

    @property
    def is_out_of_time(self) -> bool:
        return self.oracle.meter.seconds >= self.oracle.meter.max_seconds * len(self.cases)

    def ranked(self, mask: Array) -> Array:
        """The positions that a mask marks, by owner and then by rising cost."""
        positions = np.flatnonzero(mask)
        order = np.lexsort((self.size[positions], self.cost[positions], self.owner[positions]))
        return np.asarray(positions[order])

    def plausible(self, ranked: Array, most: int) -> Array:
        """The first `most` of each owner's candidates that are no outliers. It looks at few beyond those."""
        n_to_filter = most
        while True:
            owners = self.owner[ranked]
            passes = self.outlier_factor[ranked] <= self._limits[owners]
            is_unknown = np.isnan(self.outlier_factor[ranked])
            is_needed = (count_before(owners, passes) < most) & (passes | is_unknown)
            ranked, is_unknown = ranked[is_needed], is_unknown[is_needed]
            if not is_unknown.any():
                return np.asarray(ranked)
            pending = ranked[is_unknown & (count_before(self.owner[ranked], is_unknown) < n_to_filter)]
            self.outlier_factor[pending] = self._factors(self.rows[pending])
            n_to_filter = max(2 * n_to_filter, _FEWEST_TO_FILTER)

    def first(self, ranked: Array) -> Array:
        """For each owner, its first of these candidates, or `NONE`."""
        first = np.full(len(self.cases), NONE)
        first[self.owner[ranked[::-1]]] = ranked[::-1]  # the last assignment stays
        return first

    def best(self) -> Array:
        """For each owner, its cheapest answer that is no outlier, or `NONE`."""
        if self._best is None:
            self._best = self.first(self.plausible(self.ranked(self.valid), 1))
        return self._best

    def cost_of(self, positions: Array) -> Array:
        return np.where(positions == NONE, np.inf, self.cost[positions])

    def by_owner(self, ranked: Array) -> list[Array]:
        ends = np.searchsorted(self.owner[ranked], np.arange(len(self.cases) + 1)).tolist()
        return [ranked[start:stop] for start, stop in itertools.pairwise(ends)]

    def _factors(self, rows: Array) -> Array:
        space = self.oracle.case.space
        return (
            self._filter.factors(space.parts, space.part_codes(rows)) if self._filter else np.zeros(len(rows))
        )

    def _add(self, rows: Array, owners: Array) -> None:
        """Each owner's rows lie together."""
        evaluation, first = self.oracle.ask(rows, is_charged=False), self.cases[0]
        n_changed = changed(rows, self.x[owners]).sum(axis=1)
        terms = first.distance.terms(rows, self.x[owners])
        gower = terms.sum(axis=1) / first.distance.n_features
        if first.setup.cost is not None:
            for owner in np.unique(owners).tolist():
                terms[owners == owner] = self.cases[owner].prices.terms(rows[owners == owner])
        self.n_calls[owners] += 1
        self._best = None
        self._positions.update(zip(_keys(rows, owners), itertools.count(len(self.rows))))
        columns = {
            "rows": rows,
            "owner": owners,
            "n_changed": n_changed,
            "gower": gower,
            "size": gower + first.distance.within_groups(rows, self.x[owners]),
            "cost": first.prices.total(terms.sum(axis=1), n_changed),
            "predictions": evaluation.predictions,
            "output": evaluation.output,
            "valid": evaluation.met & (n_changed <= self._max_changed[owners]),
            "outlier_factor": np.full(len(rows), np.nan),
        }
        for name, values in columns.items():
            setattr(self, name, np.concatenate([getattr(self, name), values]))


def _keys(rows: Array, owners: Array) -> list[int]:
    return list((fingerprints(rows) + owners.astype(np.uint64)).tolist())


def count_before(owners: Array, marked: Array) -> Array:
    """For each entry, how many earlier ones of its owner are marked. The owners rise."""
    before = marked.cumsum() - marked
    return np.asarray(before - before[owners.searchsorted(owners)])


def alike(cases: Sequence[Case]) -> Iterator[list[int]]:
    """The positions of cases that can share a block. Those whose models are not read are left out."""
    groups: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, case in enumerate(cases):
        setup = case.setup.for_target(case.target)
        forms = [box.form(case.space, case.x) for box in (setup.black_box, *setup.must_hold)]
        if setup.black_box.scores_decide and not any(isinstance(form, str) for form in forms):
            groups[case.target, case.space, *forms, *map(id, case.domain.rules)].append(position)
    for positions in groups.values():
        if len(positions) == 1:
            yield positions
            continue
        first = cases[positions[0]]
        oracle = Oracle(first, by_form=True)
        predictions = oracle.ask(np.array([cases[i].x for i in positions]), is_charged=False).predictions
        by_goal: defaultdict[Hashable, list[int]] = defaultdict(list)
        for position, prediction in zip(positions, predictions, strict=True):
            by_goal[Goal(first.target, oracle.goal.black_box, plain(prediction)).key].append(position)
        yield from by_goal.values()
