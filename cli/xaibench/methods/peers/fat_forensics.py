"""FAT Forensics."""

import itertools
import logging
import math
import warnings
from typing import Any

import numpy as np
import pandas as pd

from baycon_core import Constraints, FeatureSpace, NotApplicable, Target
from xaibench.methods.peers.common import fixed_columns, value_ranges, wanted_position

_GRID_SIZES = (100, 70, 50, 35, 25, 18, 13, 10, 8, 6, 4, 3, 2)


class FatForensics:
    """The grid search of FAT Forensics (Sokol et al., 2020), for classes: the BayCon paper's brute force.

    It answers only when it has tried its whole grid, and it builds that grid in memory before it asks the
    model. So a search whose grid exceeds `max_model_rows` is not begun, and gives no answer.

    Parameters
    ----------
    step
        The distance between a number's grid values, in the column's own units. None takes the finest grid
        that fits the budget, with up to 100 values a number.
    max_changed
        The most features that a row of the grid changes.
    """

    version, requires = 2, "fatf"
    install = "pip install --no-deps fat-forensics"

    def __init__(
        self,
        model: Any,
        X_train: pd.DataFrame,
        *,
        categorical: list[str],
        constraints: Constraints,
        step: float | None = 1.0,
        max_changed: int = 2,
    ) -> None:
        if not hasattr(model, "classes_") or X_train.drop(columns=categorical).isna().any(axis=None):
            raise NotApplicable("FAT Forensics needs a classifier, and a table without missing numbers.")
        self._model = model
        self._step = step
        self._max_changed = max_changed
        self._space = FeatureSpace.from_table(X_train, categorical, {})
        self._codes = self._space.encode(X_train)
        self._constraints = constraints
        self._numbers = X_train.drop(columns=categorical)
        self._is_fixed = X_train.columns.isin(fixed_columns(constraints))

    def _grid_rows(self, spans: Any, steps: Any) -> float:
        n_values = np.where(self._space.categorical, spans, np.ceil(spans / steps))
        return sum(
            math.prod(together)
            for n_changed in range(1, self._max_changed + 1)
            for together in itertools.combinations(n_values.tolist(), n_changed)
        )

    def _steps(self, spans: Any, max_rows: float) -> Any:
        """Each number's step; None if the grid has too many rows."""
        if self._step is not None:
            choices = [np.full(len(spans), float(self._step))]
        else:
            finest = 1 / self._space.steps_per_unit
            choices = [finest * np.maximum(np.ceil(spans / n / finest), 1) for n in _GRID_SIZES]
        return next((steps for steps in choices if self._grid_rows(spans, steps) < max_rows), None)

    def explain(self, row: pd.DataFrame, target: Target, max_model_rows: int | None = None) -> pd.DataFrame:
        import fatf

        logging.getLogger(fatf.__name__).setLevel(logging.WARNING)  # it logs its choice of numpy functions
        from fatf.transparency.predictions.counterfactuals import CounterfactualExplainer

        limits = value_ranges(self._numbers, row, self._constraints)
        ranges = {self._space.index(name): (low, high) for name, (low, high) in limits.items()}
        spans = np.ptp(self._codes, axis=0)
        spans[list(ranges)] = [high - low for low, high in ranges.values()]
        spans[self._is_fixed] = 0
        varying = np.flatnonzero(spans).tolist()  # it refuses a constant column
        steps = self._steps(spans, max_model_rows or math.inf)
        if steps is None or not varying:
            return row[:0]
        self._space, x = self._space.read_row(row)
        numbers = np.flatnonzero(~self._space.categorical).tolist()
        explainer = CounterfactualExplainer(
            predictive_function=self._class_positions,
            dataset=self._codes,
            categorical_indices=np.flatnonzero(self._space.categorical).tolist(),
            numerical_indices=numbers,
            counterfactual_feature_indices=varying,
            feature_ranges={i: ends for i, ends in ranges.items() if i in varying} or None,
            max_counterfactual_length=self._max_changed,
            step_sizes={i: float(steps[i]) for i in numbers} or None,
        )
        wanted = None if target.kind == "other_class" else wanted_position(self._model, row, target)
        # It warns of a row beyond the training range.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            rows, _, _ = explainer.explain_instance(x, wanted)
        return self._space.decode(rows) if len(rows) else row[:0]

    def _class_positions(self, codes: Any) -> Any:
        return pd.Index(self._model.classes_).get_indexer(self._model.predict(self._space.decode(codes)))
