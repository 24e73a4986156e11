"""The public `Constraints`: what the user states, and what becomes of it on a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from baycon_core._assumptions.assumption import ModelFacts
from baycon_core._assumptions.completion import complete
from baycon_core._constraints.checked import CheckedConstraints
from baycon_core._constraints.given import GivenConstraints, as_tuple
from baycon_core._features.tables import as_table


@dataclass(frozen=True)
class Constraints(GivenConstraints):
    __doc__ = GivenConstraints.__doc__

    def check(
        self, X_train: Any, categorical: Sequence[Any] | None = None, ordered: Any = None, cost: Any = None
    ) -> list[str]:
        """Raise an `InputError` if these constraints do not fit the data, as every explainer does.

        It takes the arguments of `Explainer`, and returns what `Explainer.assumptions` would list.
        """
        completed = complete(self, as_table(X_train), as_tuple(categorical), ordered, cost, ModelFacts())
        parts = CheckedConstraints(completed.constraints, X_train, completed.categorical, ordered).space.parts
        for column in getattr(cost, "weights", ()):
            parts.index(column, "column in weights:")
        return [str(assumption) for assumption in completed.assumptions]

    def inferred(
        self, X_train: Any, categorical: Sequence[Any] | None = None, ordered: Any = None, cost: Any = None
    ) -> Constraints:
        """These constraints and those that the table suggests, for a method that infers nothing itself."""
        completed = complete(self, as_table(X_train), as_tuple(categorical), ordered, cost, ModelFacts())
        return replace(completed.constraints, rules=[*self.rules, *completed.assumed_rules])
