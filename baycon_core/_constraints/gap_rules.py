"""The rule that a gap goes with another column's level, and how a drawn row is made to meet it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.domain import Domain
from baycon_core._constraints.expressions import Level
from baycon_core._constraints.rules import JoinedRule, has_level
from baycon_core._features.rows import changed


@dataclass(frozen=True)
class GapLink:
    """`column` has no value at the levels `without` of the column `decider`, and always one at `always`."""

    column: Hashable
    gaps: list[Any]
    """What stands for no value: None, or special codes."""
    usual_value: Any
    decider: Hashable
    without: list[Any]
    always: list[Any]


@dataclass(frozen=True)
class GapRule(JoinedRule):
    link: GapLink

    @classmethod
    def of(cls, text: str, link: GapLink) -> GapRule:
        gaps = [Level(link.column, gap) for gap in link.gaps]
        has_gap = JoinedRule(text, tuple(has_level(text, gap, True) for gap in gaps), needs_all=False)
        has_value = JoinedRule(text, tuple(has_level(text, gap, False) for gap in gaps), needs_all=True)
        # "At this level, so and so" is "at another level, or so and so".
        clauses = [
            JoinedRule(text, (has_level(text, Level(link.decider, level), False), then), needs_all=False)
            for levels, then in ((link.without, has_gap), (link.always, has_value))
            for level in levels
        ]
        return cls(text, tuple(clauses), True, link)

    def mended(self, domain: Domain, rows: Array) -> Array:
        """A search changes one column at a time. Where it has changed one of these two, the other follows."""
        link, space = self.link, domain.space
        column, decider = space.index(link.column), space.index(link.decider)
        differs = changed(rows, domain.x)
        half_done = np.flatnonzero(differs[:, column] != differs[:, decider])
        half_done = half_done[domain.in_bounds(rows[half_done])]
        followers = {column: [link.usual_value], decider: link.always}
        rows = rows.copy()
        for i, values in followers.items():
            feature = space.features[i]
            if not (len(half_done) and values) or len(feature.columns) > 1:
                continue
            broken = half_done[~differs[half_done, i] & ~self(space.decode(rows[half_done]))]
            moved = domain.snap(domain.moved(np.array([i]), np.array([feature.code(values[:1])])))
            rows[broken, i] = moved[0, i]
        return rows
