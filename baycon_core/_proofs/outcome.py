"""What a proof may spend, and what it comes to."""

from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array


@dataclass(frozen=True)
class Limits:
    """`deadline` is on the clock of the oracle's meter. `max_steps` bounds the work without a clock."""

    deadline: float
    max_bytes: float
    max_steps: float = np.inf


class LimitReached(Exception):
    """Ends a part of a proof from wherever it is. The message says which limit, as a clause."""


@dataclass(frozen=True)
class Outcome:
    """No allowed row that meets the target costs less than `lower_bound`.

    Attributes
    ----------
    reason
        Why the bound lies below the cost of the best known row, as a clause. None if it does not.
    row
        A row that costs less than the cost to beat. It meets every constraint, and the models confirm it.
    skipped_ties
        Whether rows on the very edge of the target were counted as missing it.
    method
        How it was shown, as words that can follow "by".
    """

    lower_bound: float
    reason: str | None = None
    row: Array | None = None
    skipped_ties: bool = False
    method: str | None = None
