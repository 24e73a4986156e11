"""scikit-learn's default calibration: the mean of one calibrated model for each fold, as one structure."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from baycon_core._models.plain.structure import LEAF, Bends, Structure, Unreadable


def mean_of_folds(folds: Sequence[Structure], example: object) -> Structure:
    """Each fold's inputs lie beside the others', and it has an output of its own."""
    first = folds[0]
    if any(fold.weights is not None or len(fold.base) > 1 or len(fold.after) > 1 for fold in folds):
        raise Unreadable("it is the mean of calibrated models that are not trees; fit it with ensemble=False")
    if len({(fold.link, fold.divisor, fold.missing_code) for fold in folds}) > 1:
        raise Unreadable("its calibrated folds are of different kinds")
    calibrators = [fold.after[0] for fold in folds]
    if any(np.diff(np.ravel(calibrate(np.array([-1e3, 1e3])))) < 0 for calibrate in calibrators):
        raise Unreadable("the calibration of one of its folds falls")
    starts = np.cumsum([0, *(np.shape(fold.inputs(example))[1] for fold in folds)])
    trees = [
        replace(
            tree, column=np.where(tree.left == LEAF, tree.column, tree.column + start), first_output=output
        )
        for output, (fold, start) in enumerate(zip(folds, starts, strict=False))
        for tree in fold.trees
    ]
    bends = Bends(
        any(fold.bends.has_bins for fold in folds),
        tuple(edge for fold in folds for edge in fold.bends.edges),
        tuple(level for fold in folds for level in fold.bends.levels),
        any(fold.bends.is_smooth for fold in folds),
        any(fold.bends.is_wavy for fold in folds),
    )
    return replace(
        first,
        inputs=lambda rows: np.hstack([fold.inputs(rows) for fold in folds]),
        base=np.concatenate([fold.base for fold in folds]),
        trees=trees,
        after=(),
        folds=calibrators,
        bends=bends,
        is_exact=False,
    )
