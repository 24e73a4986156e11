"""Where the cheapest answers are outliers: a climb from them towards the data, one feature a round."""

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._search.block import NONE, Block
from baycon_core._search.case import Case

MOST_FREE_FEATURES = 16
"""With more, there are too many moves to try them all."""
_MAX_ROUNDS = 6
_OUTLIERS_A_ROUND = 1
_N_QUANTILES, _N_DISTINCT, _MOST_LEVELS = 11, 24, 24
_SHARES_OF_A_CHANGE = np.array([0, 0.2, 0.4, 0.55, 0.7, 0.8, 0.88, 0.94, 0.98, 1.03, 1.08, 1.15, 1.3, 1.5])


def usual_values(sample: Array, categorical: Array) -> tuple[Array, Array]:
    """Features, and values of them where the data lie: quantiles of the rows and of the distinct values."""
    lines = []
    for column, has_levels in zip(sample.T, categorical, strict=True):
        present = np.sort(column[~np.isnan(column)])
        distinct, counts = np.unique(present, return_counts=True)
        if has_levels:
            lines.append(distinct[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]])
        else:
            lines.append(np.union1d(_spread(present, _N_QUANTILES), _spread(distinct, _N_DISTINCT)))
    return np.repeat(np.arange(len(lines)), list(map(len, lines))), np.concatenate(lines)


def _spread(rising: Array, n: int) -> Array:
    return np.asarray(rising[np.linspace(0, len(rising) - 1, min(n, len(rising))).astype(int)])


def take_detours(block: Block, owners: list[int], usual: tuple[Array, Array]) -> None:
    """A round tries each move from the best answer, and from the mildest outlier that has fewer changes."""
    left_behind: set[int] = set()
    for _ in range(_MAX_ROUNDS if owners else 0):
        best, proposals = block.best(), {}
        to_beat = block.cost_of(best)
        is_in_the_way = block.valid & (block.cost < to_beat[block.owner])
        outliers = block.by_owner(block.ranked(is_in_the_way))
        for owner in owners:
            own, case = outliers[owner], block.cases[owner]
            may_grow = case.prices.total(0, block.n_changed[own] + 1) < to_beat[owner]
            mildest = own[may_grow][block.outlier_factor[own[may_grow]].argsort(kind="stable")]
            wanted = {*own[:1].tolist(), *mildest[:_OUTLIERS_A_ROUND].tolist(), int(best[owner])}
            if starts := sorted(wanted - left_behind - {NONE}):
                left_behind.update(starts)
                rows = np.vstack([_moves(case, block.rows[start], usual) for start in starts])
                proposals[owner] = rows[
                    case.domain.within_cap(rows) & (case.prices.of(rows) < to_beat[owner])
                ]
        if not proposals or block.is_out_of_time:
            return
        block.ask(proposals)


def _moves(case: Case, start: Array, usual: tuple[Array, Array]) -> Array:
    """Copies of the row with one feature at a usual value, or with one of its changes shorter or longer."""
    domain, x = case.domain, case.x
    is_free = ~domain.values.frozen[usual[0]]
    numbers = np.flatnonzero(changed(start, x) & ~domain.has_no_path)
    along = x[numbers, None] + (start - x)[numbers, None] * _SHARES_OF_A_CHANGE
    others = np.flatnonzero(changed(start, x) & domain.has_no_path)
    features = np.concatenate([usual[0][is_free], np.repeat(numbers, len(_SHARES_OF_A_CHANGE)), others])
    rows = np.tile(start, (len(features), 1))
    rows[np.arange(len(rows)), features] = np.concatenate([usual[1][is_free], along.ravel(), x[others]])
    return domain.snap(rows)
