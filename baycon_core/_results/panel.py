"""What a figure shows of one explanation. Nothing here needs matplotlib."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from baycon_core._features.distributions import Distributions
from baycon_core._results.change import Change


@dataclass(frozen=True)
class DrawnAnswer:
    changes: list[Change]
    cost: float
    outcome: str
    region: dict[Hashable, Any]


@dataclass(frozen=True)
class Panel:
    title: str
    answers: list[DrawnAnswer]
    reason: str
    """Shown if there are no answers."""
    distributions: Distributions
