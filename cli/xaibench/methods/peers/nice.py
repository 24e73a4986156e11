"""NICE."""

from typing import Any

import numpy as np
import pandas as pd

from baycon_core import FeatureSpace, NotApplicable, Target
from xaibench.methods.peers.common import probabilities_of, wanted_position


class Nice:
    """NICE (Brughmans et al., 2023), for classes. It copies values from the nearest unlike training row.

    Parameters
    ----------
    optimization
        `"sparsity"`, `"proximity"` or `"none"`.
    justified
        Copy only from rows that the model predicts rightly, as NICE does by default.
    """

    version, requires = 1, "nice"
    install = "pip install --no-deps nicex (it pins an old pandas, which it does not need)"

    def __init__(
        self,
        model: Any,
        X_train: pd.DataFrame,
        *,
        y_train: pd.Series,
        categorical: list[str],
        optimization: str = "sparsity",
        justified: bool = True,
    ) -> None:
        from nice import NICE

        if not hasattr(model, "classes_") or X_train.drop(columns=categorical).isna().any(axis=None):
            raise NotApplicable("NICE needs a classifier, and a table without missing numbers.")
        self._model = model
        self._space = space = FeatureSpace.from_table(X_train, categorical, {})
        self._nice = NICE(
            lambda codes: probabilities_of(model, self._space.decode(codes)),
            space.encode(X_train),
            np.flatnonzero(space.categorical).tolist(),
            y_train=pd.Index(model.classes_).get_indexer(y_train),
            optimization=optimization,
            justified_cf=justified,
        )

    def explain(self, row: pd.DataFrame, target: Target) -> pd.DataFrame:
        self._space, x = self._space.read_row(row)
        wanted = "other" if target.kind == "other_class" else [wanted_position(self._model, row, target)]
        return self._space.decode(self._nice.explain(x[None], wanted))
