"""What a forest uses: impurity importances, and reliance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from xrf_core._common import Array


def tree_importances(trees: Sequence[Any], scaled: bool) -> Array:
    """One row a tree: its impurity decrease by feature, scaled to sum to 1 or as it is."""
    return np.array([tree.tree_.compute_feature_importances(normalize=scaled) for tree in trees])


def forest_importances(forest: Any, *, scaled: bool) -> Array:
    """A fitted XRF or scikit-learn forest's impurity decrease by feature, as shares.

    If `scaled`, every tree counts by its weight alone, as in the paper. Else a tree that explains little
    counts little.
    """
    each = tree_importances(forest.estimators_, scaled)
    total = np.average(each, axis=0, weights=getattr(forest, "tree_weights_", None))
    return np.asarray(total / total.sum() if total.sum() > 0 else total)


def reliance(model: Any, X: Any, *, random_state: int | None = 0, max_rows: int = 1500) -> Array:
    """For each column, how far predictions move on average when it is shuffled.

    That is the mean L1 change in a classifier's probabilities, or the mean absolute change in a regressor's
    output. `X` is held-out rows, of which at most `max_rows` are drawn.
    """
    rng = np.random.default_rng(random_state)
    table = pd.DataFrame(X)
    if len(table) > max_rows:
        table = table.iloc[rng.choice(len(table), max_rows, replace=False)]
    method = getattr(model, "predict_proba", model.predict)

    def predict(rows: pd.DataFrame) -> Array:
        return np.reshape(method(rows if isinstance(X, pd.DataFrame) else rows.to_numpy()), (len(rows), -1))

    before, effects = predict(table), []
    for position in range(table.shape[1]):
        shuffled = table.copy(deep=False)
        shuffled.isetitem(position, table.iloc[rng.permutation(len(table)), position].array)
        effects.append(np.abs(predict(shuffled) - before).sum(axis=1).mean())
    return np.array(effects)
