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
    taken = np.flatnonzero(differs & ~parts.derived).tolist()
    wordings = [parts._wording.get(name, Wording()) for name in parts.names]

    def change(i: int, before: float, after: float, moves: tuple[Change, ...] | None = None) -> Change:
        part, wording = parts.features[i], wordings[i]
        numeric = not parts.categorical[i] and before not in parts.special.get(i, ())
        return Change(
            part.name, part.show(before), part.show(after), numeric, wording.name, wording.unit, moves
        )

    # Each action takes a column on from where the one before left it, and the last to its new value.
    last_mover = {column: i for i in taken for column, _ in wordings[i].moves}
    reached, changes = old.copy(), []
    for i in taken:
        moves = []
        for column, effect in wordings[i].moves:
            j = parts.index(column)
            if np.isnan(old[j]) or old[j] in parts.special.get(j, ()):
                continue
            on_the_way = (
                np.round((reached[j] + effect * new[i]) * parts.steps_per_unit[j]) / parts.steps_per_unit[j]
            )
            after = new[j] if last_mover[column] == i else on_the_way
            moves += [change(j, reached[j], after)] if after != reached[j] else []
            reached[j] = after
        changes.append(change(i, old[i], new[i], tuple(moves) if parts.actions[i] else None))
    return changes
