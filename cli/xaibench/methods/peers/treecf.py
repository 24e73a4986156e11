"""treecf."""

import warnings
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.pipeline import Pipeline

from baycon_core import Constraints, Cost, FeatureSpace, NotApplicable, Target
from xaibench.methods.peers.common import (
    LEAST_WEIGHT,
    cost_units,
    fixed_columns,
    value_ranges,
    wanted_position,
)
from xaibench.methods.peers.tree_inputs import TreeInputs

_ITS_OWN_SECONDS = 10.0
_SHARE_OF_THE_TIME = 0.95
"""An answer after the limit would count as a timeout."""
_NO_NODE_LIMIT = 2**62


class TreeCF:
    """treecf, for a tree ensemble with two classes or a number, bare or behind a one-hot encoder.

    Parameters
    ----------
    sparsity_weight, backend
        Its own settings. The first defaults to the cost's `per_change`, or 1. The second is `"genetic"` or
        `"exact"`.
    plausibility
        Whether answers must pass its isolation forest.
    """

    version, requires = 6, "treecf"
    reads_the_model = True

    def __init__(
        self,
        model: Any,
        X_train: pd.DataFrame,
        *,
        categorical: list[str],
        constraints: Constraints,
        random_state: int,
        cost: Cost | None = None,
        sparsity_weight: float | None = None,
        backend: str = "genetic",
        plausibility: bool = False,
    ) -> None:
        import treecf
        from treecf.ir.parsers import parse_model

        self._numbers = X_train.select_dtypes(["number", "bool"]).astype(float)
        if not all(_is_numbered(X_train[name]) for name in categorical if name in self._numbers):
            raise NotApplicable("treecf needs levels that are text or consecutive whole numbers.")
        try:
            self._trees = parse_model(model[-1] if isinstance(model, Pipeline) else model)
        except treecf.UnsupportedModelError as error:
            raise NotApplicable(f"treecf cannot read the model: {error}") from error
        if not isinstance(model, Pipeline) and self._numbers.shape[1] < X_train.shape[1]:
            raise NotApplicable("treecf needs text columns to be one-hot encoded.")
        self.random_state = random_state
        if sparsity_weight is None:
            sparsity_weight = cost.per_change if cost else 1.0
        self._sparsity_weight = sparsity_weight
        self._backend = backend
        self._model = model
        self._constraints = constraints
        space = FeatureSpace.from_table(X_train, categorical, {}, special=constraints.special)
        self._reading = TreeInputs(model, X_train, space)
        self._inputs = dict(zip(self._trees.feature_names, self._reading.inputs, strict=True))
        """By the names that treecf gives them."""

        encoded = self._reading.encoded(X_train)
        self._whole = ~(np.nan_to_num(encoded) % 1).any(axis=0)
        units = cost_units(space, X_train, cost)
        # Another level changes two inputs, and so pays the price of a change once too often.
        level_units = 2 / np.maximum(1 / units - (sparsity_weight if cost else 0), LEAST_WEIGHT)
        normalizers = [
            (level_units if level else units)[space.index(name)] for name, level in self._reading.inputs
        ]
        self._settings: dict[str, Any] = {
            "normalizers": np.array(normalizers, float),
            "value_policy": dict.fromkeys(compress(self._inputs, self._whole), "integer"),
        }
        if plausibility:
            forest = IsolationForest(random_state=random_state).fit(encoded)
            self._settings["plausibility"] = treecf.Plausibility.isolation_forest(forest)
        self._ranges = value_ranges(self._numbers, None, constraints)
        self._explainer = self._within(self._ranges)

    def _within(self, ranges: dict[str, list[float]]) -> Any:
        import treecf

        fixed = fixed_columns(self._constraints)
        limits: list[Any] = []
        levels: dict[str, list[str]] = {}
        for name, (column, level) in self._inputs.items():
            limits.append(treecf.Range(name, *((0, 1) if level else ranges[column])))
            if column in fixed:
                limits.append(treecf.Freeze(name))
            elif level:
                levels.setdefault(column, []).append(name)
            elif column in self._constraints.increase_only:
                limits.append(treecf.Monotone(name, "increase"))
            elif column in self._constraints.decrease_only:
                limits.append(treecf.Monotone(name, "decrease"))
        limits += [treecf.OneHot(tuple(names)) for names in levels.values()]
        return treecf.Explainer(self._trees, constraints=limits, **self._settings)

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
            is_forest = hasattr(self._reading.trees, "max_samples")
            space = treecf.Target.raw if is_forest else treecf.Target.probability
            goal = space(range=(least, 1.0) if second else (0.0, 1 - least))
        x = self._reading.encoded(row)[0]
        explainer = self._explainer
        if any(not low <= row[name].iloc[0] <= high for name, (low, high) in self._ranges.items()):
            # The training range would force a change.
            explainer = self._within(value_ranges(self._numbers, row, self._constraints))
        budget: dict[str, Any] = {"time_budget_s": min(max_seconds, _ITS_OWN_SECONDS)}
        if self._backend == "exact":
            budget = {
                "time_budget_s": _SHARE_OF_THE_TIME * budget["time_budget_s"],
                "node_budget": _NO_NODE_LIMIT,
            }
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = explainer.explain(
                x,
                goal,
                backend=self._backend,
                sparsity_weight=self._sparsity_weight,
                seed=self.random_state,
                **budget,
            )
        return self._as_row(row, x, result.x_cf) if hasattr(result, "x_cf") else row.iloc[:0]

    def _as_row(self, row: pd.DataFrame, x: Any, found: Any) -> pd.DataFrame:
        """A repair in its favour: a fraction in a column of whole numbers goes on, away from the row.

        It leaves one where the cell of its answer holds no whole number.
        """
        onwards = np.where(found > x, np.ceil(found), np.floor(found))
        values = np.where(self._whole, onwards, found)
        answer = row.copy()
        for position in np.flatnonzero((found != x) & ~np.isnan(found)).tolist():
            one = self._reading.inputs[position]
            if not one.level:
                answer[one.column] = values[position]
            elif values[position]:
                answer[one.column] = self._reading.level_of(one)
        return answer


def _is_numbered(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and bool((np.diff(np.unique(column)) == 1).all())
