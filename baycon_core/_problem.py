"""The set-up that depends only on the model and the data."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from baycon_core._blackbox import BlackBox
from baycon_core._constraints import Constraints, as_tuple
from baycon_core._limits import Limits
from baycon_core._plausibility import build_filter
from baycon_core._space import FeatureSpace, as_table

SAMPLE_ROWS = 20_000
"""Ranges, levels and precision come from all the training rows; everything else from this many."""


class Problem:
    def __init__(
        self,
        model: Any,
        data: Any,
        categorical: Any,
        constraints: Constraints | None,
        plausibility: str | None,
    ) -> None:
        constraints = Constraints() if constraints is None else constraints
        if not isinstance(constraints, Constraints):
            raise ValueError(f"constraints must be a Constraints object; got {constraints!r}.")
        table = as_table(data)
        array_dtype = None if isinstance(data, pd.DataFrame) else np.asarray(data).dtype
        space = FeatureSpace.from_table(table, as_tuple(categorical), constraints.one_hot, array_dtype)
        self.limits = Limits(constraints, space)
        self.space = self.limits.space
        if len(table) > SAMPLE_ROWS:
            # A fixed seed: which rows are outliers must not depend on the search's seed.
            table = table.iloc[
                np.sort(np.random.default_rng(0).choice(len(table), SAMPLE_ROWS, replace=False))
            ]
        self.sample = self.space.encode(table)
        self.outlier_filter = build_filter(plausibility, self.space, self.sample)
        self.box = BlackBox(model, self.space, self.sample)
