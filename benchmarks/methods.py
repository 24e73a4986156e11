"""Methods that only the benchmarks use."""

from typing import Any

import pandas as pd

from baycon_core import Target


class Idle:
    """Answers at once with nothing, so that a job's time is all the runner's."""

    def __init__(self, model: Any, X_train: pd.DataFrame) -> None:
        pass

    def explain(self, row: pd.DataFrame, target: Target) -> None:
        return None
