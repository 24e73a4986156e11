"""treecf."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd

from baycon_core import Constraints, Target
from xaibench.errors import BadInput
from xaibench.methods.peers.common import wanted_position


class TreeCF:
    """treecf's default search, for a bare tree ensemble on number columns, with two classes or a number."""

    version, requires = 1, "treecf"
    reads_the_model = True

    def __init__(
        self,
        model: Any,
        X_train: pd.DataFrame,
        *,
        categorical: list[str],
        constraints: Constraints,
        random_state: int,
        sparsity_weight: float = 1.0,
    ) -> None:
        import treecf

        if any(X_train[name].nunique() > 2 for name in categorical) or hasattr(model, "steps"):
            raise BadInput("treecf needs a bare tree ensemble on number or two-level columns.")
        self.random_state, self._sparsity_weight, self._model = random_state, sparsity_weight, model
        self._low, self._high = X_train.min().to_numpy(float), X_train.max().to_numpy(float)
        self._whole, spans = ~(X_train % 1).any().to_numpy(), self._high - self._low
        limits: list[Any] = [treecf.Freeze(name) for name in constraints.immutable]
        limits += [treecf.Monotone(name, "increase") for name in constraints.increase_only]
        limits += [treecf.Monotone(name, "decrease") for name in constraints.decrease_only]
        self._explainer = treecf.Explainer(
            model,
            normalizers=np.where(spans > 0, spans, 1),  # so it minimises Gower
            constraints=limits,
            value_policy=dict.fromkeys(X_train.columns[self._whole], "integer"),
        )

    def explain(self, row: pd.DataFrame, target: Target) -> pd.DataFrame:
        import treecf

        if target.kind == "range":
            goal = treecf.Target.raw(range=(target.low, target.high))
        else:
            least = target.low if target.kind == "probability" else 0.5 + 1e-9
            second = wanted_position(self._model, row, target) == 1
            # A forest's raw score is its probability; a boosted model's is the log-odds.
            space = treecf.Target.raw if hasattr(self._model, "max_samples") else treecf.Target.probability
            goal = space(range=(least, 1.0) if second else (0.0, 1 - least))
        x = row.to_numpy(float)[0]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = self._explainer.explain(
                x, goal, sparsity_weight=self._sparsity_weight, seed=self.random_state
            )
        if not hasattr(result, "x_cf"):
            return row.iloc[:0]
        # Two repairs in its favour: it may leave the training range, where no tree splits, and it
        # leaves a fraction where the cell of its answer holds no whole number.
        values = np.clip(result.x_cf, self._low, self._high)
        values = np.where(self._whole, np.where(values > x, np.ceil(values), np.floor(values)), values)
        return pd.DataFrame([np.where(result.x_cf == x, x, values)], columns=row.columns)
