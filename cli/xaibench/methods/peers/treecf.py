"""treecf."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest

from baycon_core import Constraints, NotApplicable, Target
from xaibench.methods.peers.common import fixed_columns, value_ranges, wanted_position

_ITS_OWN_SECONDS = 10.0


class TreeCF:
    """treecf, for a bare tree ensemble on number columns, with two classes or a number.

    Parameters
    ----------
    sparsity_weight, backend
        Its own settings. The back end is `"genetic"` or `"exact"`.
    plausibility
        Whether answers must pass its isolation forest.
    """

    version, requires = 3, "treecf"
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
        backend: str = "genetic",
        plausibility: bool = False,
    ) -> None:
        import treecf

        numbered = all(_is_numbered(X_train[name]) for name in categorical)
        if not numbered or hasattr(model, "steps"):
            raise NotApplicable(
                "treecf needs a bare tree ensemble, and levels that are consecutive whole numbers."
            )
        self.random_state, self._sparsity_weight, self._backend = random_state, sparsity_weight, backend
        self._model, self._X, self._constraints = model, X_train, constraints
        self._whole = ~(X_train % 1).any().to_numpy()
        spans = (X_train.max() - X_train.min()).to_numpy(float)
        self._settings: dict[str, Any] = {
            # So that it minimises Gower, as nearly as it can: the next level is as far as a whole range.
            "normalizers": np.where((spans > 0) & ~X_train.columns.isin(categorical), spans, 1),
            "value_policy": dict.fromkeys(X_train.columns[self._whole], "integer"),
        }
        if plausibility:
            forest = IsolationForest(random_state=random_state).fit(X_train.to_numpy(float))
            self._settings["plausibility"] = treecf.Plausibility.isolation_forest(forest)
        self._ranges = value_ranges(X_train, None, constraints)
        self._explainer = self._within(self._ranges)

    def _within(self, ranges: dict[str, list[float]]) -> Any:
        import treecf

        limits: list[Any] = [treecf.Freeze(name) for name in fixed_columns(self._constraints)]
        limits += [treecf.Monotone(name, "increase") for name in self._constraints.increase_only]
        limits += [treecf.Monotone(name, "decrease") for name in self._constraints.decrease_only]
        limits += [treecf.Range(name, *ends) for name, ends in ranges.items()]
        try:
            return treecf.Explainer(self._model, constraints=limits, **self._settings)
        except treecf.UnsupportedModelError as error:
            raise NotApplicable(f"treecf cannot read the model: {error}") from error

    def explain(
        self, row: pd.DataFrame, target: Target, max_seconds: float = _ITS_OWN_SECONDS
    ) -> pd.DataFrame:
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
        explainer = self._explainer
        if any(not low <= value <= high for value, (low, high) in zip(x, self._ranges.values(), strict=True)):
            explainer = self._within(value_ranges(self._X, row, self._constraints))  # it would force a change
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = explainer.explain(
                x,
                goal,
                backend=self._backend,
                time_budget_s=min(max_seconds, _ITS_OWN_SECONDS),
                sparsity_weight=self._sparsity_weight,
                seed=self.random_state,
            )
        if not hasattr(result, "x_cf"):
            return row.iloc[:0]
        # A repair in its favour: it leaves a fraction where the cell of its answer holds no whole number.
        values = np.where(
            self._whole, np.where(result.x_cf > x, np.ceil(result.x_cf), np.floor(result.x_cf)), result.x_cf
        )
        return pd.DataFrame([np.where(result.x_cf == x, x, values)], columns=row.columns)


def _is_numbered(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and bool((np.diff(np.unique(column)) == 1).all())
