"""What in a table is likely to make advice absurd, and the constraint that prevents it."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xaibench.config.constraints import ConstraintsSpec
from xaibench.workflows.dummies import dummy_groups

_SAMPLED_ROWS = 20_000
_FEWEST_QUANTITIES, _MOST_CODES, _FEWEST_ROWS = 5, 4, 3
_ROWS_PER_LEVEL = 5
"""With fewer, two columns could match by chance."""
_NINES = re.compile(r"9+\d|9{2,}\d\d")


@dataclass(frozen=True)
class Hint:
    columns: list[str]
    codes: list[int]
    """One column's likely special codes. Without any, the columns belong together."""
    one_hot: str | None = None
    """A name for the columns, if they are the 0/1 dummies of one feature."""

    def as_flag(self) -> str:
        listed = ",".join(f'"{name}"' if "," in name else name for name in self.columns)
        named = " and ".join(map(repr, self.columns))
        if self.codes:
            codes, flag = ",".join(map(str, self.codes)), "--special"
            finding = f"{codes.replace(',', ', ')} in {self.columns[0]!r} may be a code, and no quantity"
            argument = f"{self.columns[0]}={codes}"
        elif self.one_hot is not None:
            finding = f"{len(self.columns)} columns look like one feature's dummies; advice may turn two on"
            flag, argument = "--one-hot", f"{self.one_hot}={listed}"
        else:
            finding, flag, argument = f"{named} determine each other", "--together", listed
        return f"{finding}. If so, add {flag} {shlex.quote(argument)}."


def hints(X: pd.DataFrame, categorical: list[str], given: ConstraintsSpec) -> list[Hint]:
    """Hints on the columns that may change, and that the given constraints do not cover."""
    X = X.sample(_SAMPLED_ROWS, random_state=0) if len(X) > _SAMPLED_ROWS else X
    free = {
        name
        for name in X
        if name not in given.immutable and name in (X if given.only is None else given.only)
    }
    found = [
        Hint([name], codes)
        for name, column in X.items()
        if name in free
        and name not in (*categorical, *given.special, *given.derived)
        and (codes := _codes(column))
    ]
    covered = {
        *given.derived,
        *(name for group in (*given.together, *given.one_hot.values()) for name in group),
    }
    twins = defaultdict(list)
    for name, column in X.items():
        positions, levels = pd.factorize(column, use_na_sentinel=False)
        if (
            name not in covered
            and 2 <= len(levels) <= len(X) / _ROWS_PER_LEVEL
            and np.sort(np.bincount(positions))[-2] >= _FEWEST_ROWS
        ):
            twins[positions.tobytes()].append(name)  # levels are numbered as they first appear
    linked = [names for names in twins.values() if len(names) > 1]
    groups = [Hint(names, []) for names in linked]
    covered.update(name for names in linked for name in names)
    for prefix, names in dummy_groups(X.drop(columns=list(covered), errors="ignore")).items():
        are_plain = X[names].isin([0, 1]).all(axis=None)  # scaled ones can still change together
        groups.append(Hint(names, [], prefix.replace("=", "_") if are_plain else None))
    return found + [hint for hint in groups if free.intersection(hint.columns)]


def _codes(column: pd.Series) -> list[int]:
    """A few whole numbers below 0 in a column of amounts, or nines far above all else."""
    values, counts = np.unique(column.dropna().to_numpy(float), return_counts=True)
    negative, codes = values < 0, []
    if (
        0 < negative.sum() <= _MOST_CODES
        and (~negative).sum() >= _FEWEST_QUANTITIES
        and not (values[negative] % 1).any()
    ):
        # -2, -1, 0, 1 and so on may as well be a scale, unless it runs much further upwards.
        stands_apart = values[negative][-1] < -1 or values[-1] > 10 * negative.sum()
        if stands_apart and counts[negative].sum() >= _FEWEST_ROWS:
            codes += values[negative].tolist()
    for n in range(1, min(_MOST_CODES, len(values) - _FEWEST_QUANTITIES) + 1):
        nines = all(_NINES.fullmatch(f"{value:.12g}") and value >= 96 for value in values[-n:])
        if nines and values[-n] >= 2 * values[-n - 1] and counts[-n:].sum() >= _FEWEST_ROWS:
            codes += values[-n:].tolist()
            break
    return list(map(int, codes))
