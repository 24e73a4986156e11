"""Notices a forest that has given up nearly all that its trees could predict."""

import numpy as np

from xrf_core._common import Array
from xrf_core._training import performance

COLLAPSED = 0.25
"""A forest has collapsed if it keeps less than this share of an unsteered forest's lead over guessing."""
_COLLAPSED_IN_AUC = 0.5
"""The same for ROC AUC, which weights that were fitted to the same rows flatter far more."""
_LEAST_SKILL = 0.05
"""With a smaller lead than this there was nothing to lose."""


def describe_collapse(
    outputs: Array, y: Array, weights: Array, metric: str, least_share: float
) -> str | None:
    """Say how steering has cost the forest its use; None if it has not.

    `outputs` holds the out-of-bag votes of the steered forest and of an unsteered one, as 2 × outputs × rows.
    Classes count equally, so that a rare one cannot be lost unseen.
    """
    name, guessing = "R²", 0.0
    if metric == "roc_auc":
        name, guessing, least_share = "ROC AUC", 0.5, max(least_share, _COLLAPSED_IN_AUC)
    elif metric != "r2":
        class_weights = np.bincount(y, weights)
        name, guessing, metric = "balanced accuracy", 1 / np.count_nonzero(class_weights), "accuracy"
        weights = weights / np.maximum(class_weights[y], 1e-300)
    after, before = performance(outputs, y, weights / weights.sum(), metric)
    if before - guessing < _LEAST_SKILL or after - guessing >= least_share * (before - guessing):
        return None
    return (
        f"its out-of-bag {name} is {after:z.2f}, where guessing gives {guessing:.2f} and unsteered trees "
        f"{before:.2f}"
    )
