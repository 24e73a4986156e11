"""NICE."""

from typing import Any

import numpy as np
import pandas as pd

from baycon_core import Constraints, FeatureSpace, NotApplicable, Target
from xaibench.methods.peers.common import fixed_columns, probabilities_of, value_ranges, wanted_position


class Nice:
    """NICE (Brughmans et al., 2023), for classes. It copies values from the nearest unlike training row.

    It knows no constraints, so each training row is first rounded into those of the explained row.

    Parameters
    ----------
    optimization
        `"sparsity"`, `"proximity"` or `"none"`.
    justified
        Copy only from rows that the model predicts rightly, as NICE does by default.
    """

    version, requires = 2, "nice"
    install = "pip install --no-deps nicex (it pins an old pandas, which it does not need)"

    def __init__(
        self,
        model: Any,
        X_train: pd.DataFrame,
        *,
        y_train: pd.Series,
        categorical: list[str],
        constraints: Constraints,
        optimization: str = "sparsity",
        justified: bool = True,
    ) -> None:
        from nice import NICE

        if not hasattr(model, "classes_") or X_train.drop(columns=categorical).isna().any(axis=None):
            raise NotApplicable("NICE needs a classifier, and a table without missing numbers.")
        self._model = model
        self._constraints = constraints
        self._numbers = X_train.drop(columns=categorical)
        self._space = space = FeatureSpace.from_table(X_train, categorical, {})
        self._codes = space.encode(X_train)
        self._nice = NICE(
            lambda codes: probabilities_of(model, self._space.decode(codes)),
            self._codes,
            np.flatnonzero(space.categorical).tolist(),
            y_train=pd.Index(model.classes_).get_indexer(y_train),
            optimization=optimization,
            justified_cf=justified,
        )

    def explain(self, row: pd.DataFrame, target: Target, max_model_rows: int | None = None) -> pd.DataFrame:
        self._space, x = self._space.read_row(row)
        wanted = "other" if target.kind == "other_class" else [wanted_position(self._model, row, target)]
        nice = self._nice
        self._offer(self._rounded(self._codes, row, x), x, max_model_rows)
        nice.data.fit_to_X(x[None], wanted)
        if not len(nice.data.candidates_view):
            return row[:0]
        return self._space.decode(nice.explain(x[None], wanted))

    def _rounded(self, codes: Any, row: pd.DataFrame, x: Any) -> Any:
        """The rows within the ranges and directions. A value that is not allowed becomes the row's own."""
        space, constraints = self._space, self._constraints
        rounded = codes.copy()
        for name, (low, high) in value_ranges(self._numbers, row, constraints).items():
            i = space.index(name)
            is_code = np.isin(codes[:, i], constraints.special.get(name, ()))
            rounded[:, i] = np.where(is_code, x[i], codes[:, i].clip(low, high))
        for i in map(space.index, fixed_columns(constraints)):
            rounded[:, i] = x[i]
        return rounded

    def _offer(self, rounded: Any, x: Any, max_model_rows: int | None) -> None:
        """Make these NICE's training rows. Their classes cost model rows, so half the budget caps them."""
        if np.array_equal(rounded, self._nice.data.X_train):
            return
        order = np.argsort(self._nice.distance_metric.measure(x[None], rounded), kind="stable")
        nearest = order if max_model_rows is None else order[: max_model_rows // 2]
        data = self._nice.data
        data.X_train = rounded[nearest]
        data.X_train_class = data.predict_fn(data.X_train).argmax(axis=1)
        data.candidates_mask = (data.y_train[nearest] == data.X_train_class) | (not data.justified_cf)
