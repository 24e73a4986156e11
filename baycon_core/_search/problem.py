"""The set-up that depends only on the model and the data."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import InputError
from baycon_core._constraints.checked import CheckedConstraints
from baycon_core._constraints.given import Constraints, as_tuple
from baycon_core._features.space import FeatureSpace
from baycon_core._features.tables import as_table, to_pandas
from baycon_core._models.adapters import adapt_model
from baycon_core._models.black_box import BlackBox
from baycon_core._objective.plausibility import build_filter

SAMPLE_ROWS = 20_000
"""Ranges, levels and precision come from all the training rows; everything else from this many."""


class Problem:
    """What all searches of one explainer share.

    Attributes
    ----------
    space, constraints, black_box, outlier_filter
        The features, the checked constraints, the model, and the outlier filter or None.
    sample
        Coded training rows: all, or a fixed sample of a large table.
    """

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
            raise InputError(f"constraints must be a Constraints object; got {constraints!r}.")
        adapter, data = adapt_model(model, data), to_pandas(data)
        table = as_table(data)
        array_dtype = None if isinstance(data, pd.DataFrame) else np.asarray(data).dtype
        space = FeatureSpace.from_table(table, as_tuple(categorical), constraints.one_hot, array_dtype)
        self.constraints = CheckedConstraints(constraints, space)
        self.space = self.constraints.space
        if len(table) > SAMPLE_ROWS:
            # A fixed seed: which rows are outliers must not depend on the search's seed.
            table = table.iloc[
                np.sort(np.random.default_rng(0).choice(len(table), SAMPLE_ROWS, replace=False))
            ]
        self.sample = self.space.encode(table)
        self.outlier_filter = build_filter(plausibility, self.space, self.sample)
        self.black_box = BlackBox(adapter, self.space, self.sample)
