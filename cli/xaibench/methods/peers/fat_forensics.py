"""FAT Forensics."""

from __future__ import annotations

import itertools
import logging
import math
import warnings
from typing import Any

import numpy as np
import pandas as pd

from baycon_core import Constraints, FeatureSpace, NotApplicable, Target
from xaibench.methods.peers.common import fixed_columns


class FatForensics:
    """The grid search of FAT Forensics (Sokol et al., 2020), for classes: the BayCon paper's brute force.

    It answers only when it has tried its whole grid, and it builds that grid in memory before it asks the
    model. So a search whose grid exceeds `max_model_rows` is not begun, and gives no answer.

    Parameters
    ----------
    step
        The distance between a number's grid values, in the column's own units.
    max_changed
        The most features that a row of the grid changes.
    """

    version, requires = 1, "fatf"
    install = "pip install --no-deps fat-forensics"

    def __init__(
        self,
        model: Any,
        X_train: pd.DataFrame,
        *,
        categorical: list[str],
        constraints: Constraints,
        step: float = 1.0,
        max_changed: int = 2,
    ) -> None:
        import fatf

        logging.getLogger(fatf.__name__).setLevel(logging.WARNING)  # it logs its choice of numpy functions
        from fatf.transparency.predictions.counterfactuals import CounterfactualExplainer

        if not hasattr(model, "classes_") or X_train.drop(columns=categorical).isna().any(axis=None):
            raise NotApplicable("FAT Forensics needs a classifier, and a table without missing numbers.")
        self._model = model
        self._space = space = FeatureSpace.from_table(X_train, categorical, {})
        codes = space.encode(X_train)
        spans = np.ptp(codes, axis=0)
        is_fixed = X_train.columns.isin(fixed_columns(constraints))
        varying = np.flatnonzero((spans > 0) & ~is_fixed).tolist()  # it refuses a constant column
        values_per_feature = np.where(space.categorical, spans, np.ceil(spans / step))[varying].tolist()
        self.grid_rows = sum(
            math.prod(together)
            for n_changed in range(1, max_changed + 1)
            for together in itertools.combinations(values_per_feature, n_changed)
        )
        self._explainer = CounterfactualExplainer(
            predictive_function=self._class_positions,
            dataset=codes,
            categorical_indices=np.flatnonzero(space.categorical).tolist(),
            numerical_indices=np.flatnonzero(~space.categorical).tolist(),
            counterfactual_feature_indices=varying,
            max_counterfactual_length=max_changed,
            default_numerical_step_size=float(step),
        )

    def explain(self, row: pd.DataFrame, target: Target, max_model_rows: int | None = None) -> pd.DataFrame:
        if max_model_rows is not None and self.grid_rows >= max_model_rows:
            return row[:0]
        self._space, x = self._space.read_row(row)
        classes = pd.Index(self._model.classes_)
        wanted = None if target.kind == "other_class" else int(classes.get_indexer([target.wanted])[0])
        with warnings.catch_warnings(
            action="ignore", category=UserWarning
        ):  # of a row beyond the training range
            rows, _, _ = self._explainer.explain_instance(x, wanted)
        return self._space.decode(rows) if len(rows) else row[:0]

    def _class_positions(self, codes: Any) -> Any:
        return pd.Index(self._model.classes_).get_indexer(self._model.predict(self._space.decode(codes)))
