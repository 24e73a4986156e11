"""Methods that only the benchmarks use."""

from typing import Any

import pandas as pd

from baycon_core import BayCon, Target


class WrappedBayCon:
    """`BayCon` as an outside tool. The runner then gives it the same wrapped model as DiCE: no fast path."""

    version = BayCon.version

    def __init__(self, model: Any, X_train: pd.DataFrame, **options: Any) -> None:
        self._explainer = BayCon(model, X_train, **options)

    def explain(self, row: pd.DataFrame, target: Target) -> Any:
        return self._explainer.explain(row, target)


class Idle:
    """Answers at once with nothing, so that a job's time is all the runner's."""

    def __init__(self, model: Any, X_train: pd.DataFrame) -> None:
        pass

    def explain(self, row: pd.DataFrame, target: Target) -> None:
        return None
