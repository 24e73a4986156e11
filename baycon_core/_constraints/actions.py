"""Actions, such as waiting, which move several columns at once.

An action's amount is a feature of its own. The columns that it moves are derived: each is the row's own
value, plus the amounts times their effects.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError, check_count
from baycon_core._constraints.derived import Formula
from baycon_core._features.kinds import Amount, Numeric
from baycon_core._features.space import FeatureSpace

MAX_AMOUNT = 1_000_000


def check_action(name: Any, given: Any) -> None:
    if not (isinstance(name, str) and isinstance(given, Mapping) and set(given) == {"effects", "up_to"}):
        raise InputError(f"Action {name!r} needs a name in text, and just effects and up_to; got {given!r}.")
    check_count(f"up_to of action {name!r}", given["up_to"], most=MAX_AMOUNT)
    effects = given["effects"]
    if not (
        isinstance(effects, Mapping)
        and effects
        and all(pd.api.types.is_number(one) and 0 < abs(one) < np.inf for one in effects.values())
    ):
        raise InputError(
            f"The effects of action {name!r} must map columns to numbers other than 0; got {effects!r}."
        )


@dataclass(frozen=True)
class Actions:
    """`effects` gives, for each moved column, what one unit of each action adds."""

    amounts: list[Amount]
    effects: dict[Hashable, dict[str, float]]

    @classmethod
    def of(cls, given: Mapping[str, Mapping[str, Any]], space: FeatureSpace) -> Actions:
        effects: dict[Hashable, dict[str, float]] = {}
        for name, action in given.items():
            if name in space.names or name in space.columns:
                raise InputError(f"Action {name!r} has the name of a column.")
            for key, effect in action["effects"].items():
                i = space.index(key, f"column in action {name!r}:")
                if not isinstance(space.features[i], Numeric) or space.derived[i]:
                    raise InputError(
                        f"Action {name!r} cannot move {key!r}, which has levels, or is derived or in a group."
                    )
                effects.setdefault(space.names[i], {})[name] = float(effect)
        return cls([Amount.up_to(name, action["up_to"]) for name, action in given.items()], effects)

    def moved_by(self, action: Hashable) -> tuple[tuple[Hashable, float], ...]:
        return tuple(
            (column, effects[str(action)]) for column, effects in self.effects.items() if action in effects
        )

    def formulas(self, space: FeatureSpace, x: Array) -> list[Formula]:
        """For one row. A missing value or special code gets none, and so stays as it is."""
        starts = (
            (column, x[space.index(column)], space.special.get(space.index(column), ()))
            for column in self.effects
        )
        return [
            Formula.of_actions(column, start, self.effects[column])
            for column, start, special in starts
            if not (np.isnan(start) or start in special)
        ]
