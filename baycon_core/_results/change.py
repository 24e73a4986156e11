"""One changed feature, as values and in words."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace


@dataclass(frozen=True)
class Change:
    """One changed feature, in the table's own units. None stands for a missing value."""

    feature: Hashable
    old: Any
    new: Any
    numeric: bool

    def __str__(self) -> str:
        if self.old is None:
            return f"set `{self.feature}` to {value_words(self.new)}"
        verb = "change" if not self.numeric else "raise" if self.new > self.old else "lower"
        return f"{verb} `{self.feature}` from {value_words(self.old)} to {value_words(self.new)}"


def value_words(value: Any) -> str:
    if value is None:
        return "none of its columns"
    return (
        repr(value) if isinstance(value, str) else f"{value:.12g}" if isinstance(value, float) else str(value)
    )


def changes_between(space: FeatureSpace, x: Array, row: Array) -> list[Change]:
    parts, (old, new) = space.parts, space.part_codes(np.array([x, row]))
    return [
        Change(
            parts.names[i],
            parts.features[i].show(old[i]),
            parts.features[i].show(new[i]),
            not parts.categorical[i] and old[i] not in parts.special.get(i, ()),
        )
        for i in np.flatnonzero(changed(new, old)).tolist()
    ]
