"""Methods that only the benchmarks use."""

from __future__ import annotations

from typing import Any

import pandas as pd

from baycon_core import Target
from xaibench.methods.peers import probabilities_of


class Nice:
    """NICE (Brughmans et al., 2023) with its sparsity objective, for two classes and number columns."""

    def __init__(self, model: Any, X_train: pd.DataFrame, categorical: list[str]) -> None:
        from nice import NICE

        def probabilities(rows: Any) -> Any:
            return probabilities_of(model, pd.DataFrame(rows, columns=X_train.columns))

        levels = [X_train.columns.get_loc(name) for name in categorical]
        self._nice = NICE(probabilities, X_train.to_numpy(float), levels, justified_cf=False)

    def explain(self, row: pd.DataFrame, target: Target) -> Any:
        return self._nice.explain(row.to_numpy(float))


class Idle:
    """Answers at once with nothing, so that a job's time is all the runner's."""

    def __init__(self, model: Any, X_train: pd.DataFrame) -> None:
        pass

    def explain(self, row: pd.DataFrame, target: Target) -> None:
        return None
