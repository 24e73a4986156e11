"""Values that stand for "missing" or "never", such as -9, 999 or "unknown", and are no quantities."""

import re
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array

_NINES = re.compile(r"9+[5-9]?(\.\d+)?|9{3,}\d\d?|7{3,}|8{3,}")
"""The usual codes at the far end of a field: 9, 98, 999, 999.9, 99990, 7777."""
_WORD_FOR_MISSING = re.compile(
    r"(?i)unknown|missing|n/?a|nan|null|\?|not known|don'?t know|refused|no answer"
)
_MOST_CODES = 5
_FEWEST_ROWS = 3
_NEIGHBOURS = 4
"""So many values beside a code show how far apart the quantities lie, and how common each is."""
_APART = 4
"""A usual code lies at least this many of those distances from the last quantity."""
_FAR = 10
"""Any other lies this many times the quantities' whole range away."""
_SPIKE = 3
"""Where a code lies right beside the quantities, it is this many times as common as they are."""
_LONG_SCALE = 10


def codes_of_numbers(column: pd.Series) -> list[float]:
    values = column.to_numpy(float, na_value=np.nan)
    values, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    n_high = _n_codes_at_the_top(values, counts)
    kept = slice(len(values) - n_high)
    n_low = _n_codes_at_the_top(-values[kept][::-1], counts[kept][::-1])
    kept = slice(n_low, kept.stop)
    n_low += _n_negative_codes(values[kept], counts[kept])
    return [*values[:n_low].tolist(), *values[len(values) - n_high :].tolist()]


def words_for_missing(column: pd.Series) -> list[Any]:
    levels = column.dropna().unique().tolist()
    return [
        level for level in levels if isinstance(level, str) and _WORD_FOR_MISSING.fullmatch(level.strip())
    ]


def _n_codes_at_the_top(values: Array, counts: Array) -> int:
    """How many of the highest values stand apart from the others as codes do. The values rise."""
    for n in range(min(_MOST_CODES, len(values) - 2), 0, -1):
        codes, quantities = values[-n:], values[:-n]
        if codes[0] <= 0:  # 0 below all amounts may well mean "none"
            continue
        gap = codes[0] - quantities[-1]
        is_far = gap >= _FAR * np.ptp(quantities)
        is_repeated = counts[-n:].sum() >= _FEWEST_ROWS
        if all(_NINES.fullmatch(f"{code:.7g}") or _NINES.fullmatch(f"{code:.15g}") for code in codes):
            is_apart = gap >= _APART * np.diff(quantities[-_NEIGHBOURS:]).max() or gap >= np.ptp(quantities)
            are_prices = np.mean(np.floor(quantities) % 10 == 9) > 0.5
            # A lone 9 is often a count's long tail, which is rarer than the values before it.
            is_tail = codes[0] < 10 and counts[-n:].sum() < counts[-n - 1]
            if is_far or (is_apart and is_repeated and not (are_prices or is_tail)):
                return n
        elif n == 1 and is_far and is_repeated and len(quantities) > _LONG_SCALE:
            return n
    return 0


def _n_negative_codes(values: Array, counts: Array) -> int:
    """How many values lie below 0, if they are a few whole numbers in a column of amounts."""
    n = int((values < 0).sum())
    codes, amounts = values[:n], values[n:]
    if not 0 < n <= _MOST_CODES or len(amounts) < 2 or (codes % 1).any() or counts[:n].sum() < _FEWEST_ROWS:
        return 0
    if ((counts[:n] == 1) & (codes < -9)).any():  # a few losses among profits
        return 0
    step = np.median(np.diff(amounts[:_NEIGHBOURS]))
    beside = counts[n : n + _NEIGHBOURS]
    is_near = amounts[0] - codes[-1] < _APART * step
    if is_near and counts[:n].max() <= _SPIKE * beside.max() <= counts.max():
        return 0  # the thin tail of a distribution, such as of temperatures
    continues_the_scale = np.allclose(np.diff(values[: n + 1]), step)
    if not continues_the_scale:
        # A scale from -2 to 2 that lacks some value is still a scale.
        return n if len(amounts) > n + 1 or codes[-1] < -amounts[-1] else 0
    if len(amounts) <= _LONG_SCALE * n:  # such as -2, -1, 0, 1 and so on up to 8
        return 0
    is_spike = counts[:n].max() >= _SPIKE * np.median(beside)
    # Amounts pile up at 0 where that is their floor. A -1 below such a pile is no amount.
    is_below_the_floor = n == 1 and beside[0] >= _SPIKE * counts[0] and beside[0] == counts[n:].max()
    return n if is_spike or is_below_the_floor else 0
