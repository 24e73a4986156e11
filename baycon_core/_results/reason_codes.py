"""A lender's own wording for groups of columns, and the rows that reasons are measured against."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from baycon_core._common import Array, InputError
from baycon_core._constraints.given import as_tuple
from baycon_core._features.space import FeatureSpace
from baycon_core._features.tables import as_table

MOST_REFERENCE_ROWS = 5000


@dataclass(frozen=True, eq=False)
class ReasonCodes:
    """Each of `codes` gives a wording the columns that it stands for. A column in no code keeps its own line.

    With `reference` rows, an applicant's reasons do not hang on the training table.
    """

    codes: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    reference: Any = None


class Players:
    """What shares a row's shortfall: the codes, and the features that are in none. `reference` is coded."""

    def __init__(self, given: ReasonCodes | None, space: FeatureSpace) -> None:
        given = ReasonCodes() if given is None else given
        if not isinstance(given, ReasonCodes) or not isinstance(given.codes, Mapping):
            raise InputError("reason_codes must be ReasonCodes({wording: [columns], ...}).")
        code_of: dict[int, Hashable] = {}
        for wording, columns in given.codes.items():
            if not as_tuple(columns):
                raise InputError(f"The reason code {wording!r} names no column.")
            for column in as_tuple(columns):
                i = space.index(column, f"column in the reason code {wording!r}:")
                if code_of.setdefault(i, wording) != wording:
                    raise InputError(
                        f"{space.names[i]!r} is in two reason codes: {code_of[i]!r} and {wording!r}."
                    )
        self.features: dict[Hashable, list[int]] = {}
        for i in np.flatnonzero(~space.actions).tolist():
            if i not in code_of and space.names[i] in given.codes:
                raise InputError(
                    f"The reason code {space.names[i]!r} has the name of a column that is not in it."
                )
            self.features.setdefault(code_of.get(i, space.names[i]), []).append(i)
        self.of_feature = np.full(len(space), -1)  # an action has no player
        for player, features in enumerate(self.features.values()):
            self.of_feature[features] = player
        self.codes = set(given.codes)
        self.reference = None if given.reference is None else _coded(given.reference, space)


def _coded(reference: Any, space: FeatureSpace) -> Array:
    table = as_table(reference, "The reference")
    if len(table) > MOST_REFERENCE_ROWS:
        raise InputError(f"The reference may have up to {MOST_REFERENCE_ROWS:,} rows; got {len(table):,}.")
    if absent := [name for name in space.columns if name not in table]:
        raise InputError(f"The reference rows lack the column {absent[0]!r}.")
    rows = space.encode(table[space.columns])
    if (is_unknown := (rows < 0).any(axis=0) & space.categorical).any():
        name = space.names[is_unknown.argmax()]
        raise InputError(f"The reference rows have a level of {name!r} that the training table lacks.")
    return rows
