"""What `Exact` has shown."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal

from baycon_core._results.answers import as_json
from baycon_core._results.change import Change


@dataclass(frozen=True)
class Opening:
    """A constraint whose release gives a row its cheapest known way out.

    Attributes
    ----------
    feature
        The immutable feature to release; None stands for the cap on changes.
    changes, cost
        The answer that the model then confirms.
    """

    feature: Hashable | None
    changes: tuple[Change, ...]
    cost: float

    def __str__(self) -> str:
        release = "Allowing more changes" if self.feature is None else f"Letting `{self.feature}` change"
        return f"{release} would open one: {' and '.join(map(str, self.changes))} (cost {self.cost:.3g})."


@dataclass(frozen=True)
class Proof:
    """What is certain about the allowed rows.

    Attributes
    ----------
    kind
        `"optimal"`: none costs less than the best answer. `"infeasible"`: none meets the target. `"bound"`:
        none costs less than `lower_bound`, and nothing more was shown.
    lower_bound
        The best answer's cost, or infinity, in the first two cases.
    scope
        A sentence: the constraints, ranges and precision that "allowed" means here.
    statement
        The claim in words, which `str` gives too.
    opening
        For `"infeasible"`, the release that helps most, if one was found.
    reason
        For `"bound"`, why it is only a bound.
    """

    kind: Literal["optimal", "infeasible", "bound"]
    lower_bound: float
    scope: str
    statement: str = ""
    opening: Opening | None = None
    reason: str | None = None

    def __str__(self) -> str:
        return self.statement

    def to_record(self) -> dict[str, Any]:
        """Plain values. JSON has no infinity, so an infeasible row's bound is None."""
        opening = self.opening
        released = opening and ("the cap on changes" if opening.feature is None else as_json(opening.feature))
        record = {name: as_json(value) for name, value in vars(self).items()}
        return record | {"released": released}
