"""One changed feature, as values and in words."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace, Wording


@dataclass(frozen=True)
class Change:
    """One changed feature, in the table's own units. None stands for a missing value.

    For an action, `new` is its amount and `moves` holds what that does to the columns. `label` and `unit` are
    those of the constraints' `labels`.
    """

    feature: Hashable
    old: Any
    new: Any
    numeric: bool
    label: str | None = None
    unit: str | None = None
    moves: tuple[Change, ...] | None = None

    @property
    def _name(self) -> str:
        return self.label or f"`{self.feature}`"

    @property
    def _new(self) -> str:
        return f"{value_words(self.new)} {self.unit or ''}".rstrip()

    def __str__(self) -> str:
        if self.moves is not None:
            moves = ", ".join(f"{one._name} from {value_words(one.old)} to {one._new}" for one in self.moves)
            action = f"{self._name} {self._new}"
            return f"{action} (which takes {moves})" if moves else action
        if self.old is None:
            return f"set {self._name} to {self._new}"
        verb = "change" if not self.numeric else "raise" if self.new > self.old else "lower"
        return f"{verb} {self._name} from {value_words(self.old)} to {self._new}"


def value_words(value: Any) -> str:
    if value is None:
        return "none of its columns"
    return (
        repr(value) if isinstance(value, str) else f"{value:.12g}" if isinstance(value, float) else str(value)
    )


def changes_between(space: FeatureSpace, x: Array, row: Array) -> list[Change]:
    """The row has its derived features computed. They are no changes, but an action lists its own."""
    parts = space.parts
    old, new = space.part_codes(np.array([x, row]))
    differs = changed(new, old)

    def change(i: int) -> Change:
        name, part = parts.names[i], parts.features[i]
        wording = parts._wording.get(name, Wording())
        numeric = not parts.categorical[i] and old[i] not in parts.special.get(i, ())
        moved = [j for j in map(parts.index, wording.moves) if differs[j]]
        moves = tuple(map(change, moved)) if parts.actions[i] else None
        return Change(name, part.show(old[i]), part.show(new[i]), numeric, wording.name, wording.unit, moves)

    return [change(i) for i in np.flatnonzero(differs & ~parts.derived).tolist()]
