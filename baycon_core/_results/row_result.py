"""One row of a stream."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from baycon_core._results.explanation import Explanation


@dataclass(frozen=True)
class RowResult:
    """What `explain_stream` gives for a row.

    Attributes
    ----------
    label
        The row's index label in a DataFrame, and else its position.
    explanation, error
        Its `Explanation`, or else the exception that ended its search.
    """

    label: Hashable
    explanation: Explanation | None
    error: Exception | None = None

    @property
    def status(self) -> str:
        """The explanation's, but `"infeasible"` where that is proved, and `"failed"` after an error."""
        if self.explanation is None:
            return "failed"
        proof = self.explanation.proof
        return "infeasible" if proof is not None and proof.kind == "infeasible" else self.explanation.status
