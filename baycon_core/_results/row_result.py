"""One row of a stream."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from baycon_core._common import InputError
from baycon_core._results.explanation import Explanation, Status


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
    def status(self) -> Status:
        """The explanation's, but `"infeasible"` where that is proved, and `"failed"` after an error."""
        return "failed" if self.explanation is None else self.explanation._outcome

    def to_record(self, n: int | None = None) -> dict[str, Any]:
        """That of the explanation. After an error it has only the status, the reason and no answers."""
        if self.explanation is not None:
            return self.explanation.to_record(n)
        reason = (
            str(self.error)
            if isinstance(self.error, InputError)
            else f"{type(self.error).__name__}: {self.error}"
        )
        return {"status": "failed", "reason": reason, "prediction": None, "counterfactuals": []}
