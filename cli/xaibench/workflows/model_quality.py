"""How well a model does on the user's table, and the signs that it was given the wrong table."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from baycon_core import ModelAdapter
from xaibench.errors import BadInput, cause_of, is_bad_input

_SCORED_ROWS = 5000
_STANDARD_ERRORS = 4
"""An accuracy this far below that of blind guesses is far below chance."""
_USELESS_R2 = -0.5
_SUSPECTS = "Check that its columns, their order and units, and its classes are those of this table."


def predictions(model: ModelAdapter, X: pd.DataFrame) -> Any:
    try:
        predicted = np.asarray(model.predict(X))
    except Exception as error:
        if is_bad_input(error):
            raise
        raise BadInput(f"The model's predict raised {type(error).__name__}: {cause_of(error)}") from None
    if predicted.shape[:1] != (len(X),):
        raise BadInput(f"The model's predict returned shape {predicted.shape} for {len(X)} rows.")
    if pd.isna(predicted).any():
        raise BadInput("The model's predict returned NaN for rows of the table.")
    return predicted.ravel() if predicted.size == len(X) else predicted


def figures(predicted: Any, y: pd.Series, classifies: bool) -> str:
    if not classifies:
        error = metrics.mean_absolute_error(y, predicted)
        return f"R² {metrics.r2_score(y, predicted):z.2f}, mean absolute error {error:.4g}"
    commonest = y.value_counts(normalize=True).iloc[0]
    return f"accuracy {(y == predicted).mean():.1%} (always guessing the commonest class: {commonest:.1%})"


def assess(model: ModelAdapter, X: pd.DataFrame, y: pd.Series, classes: list[Any] | None) -> list[str]:
    """Sentences on a model that was loaded. `y` is empty where the table has no target."""
    y = y.sample(_SCORED_ROWS, random_state=0) if len(y) > _SCORED_ROWS else y
    if not len(y):
        return []
    if classes is not None and not set(y) <= set(classes):
        listed = ", ".join(map(repr, classes[:12]))
        remark = (
            f"Its classes ({listed}) are not those of {y.name!r}, so it is not scored. --to and the "
            "answers use the model's classes, unless --classes names them."
        )
        return [remark]
    if classes is None and y.dtype.kind not in "iuf":
        return [f"It predicts numbers and {y.name!r} holds none, so it is not scored."]
    predicted, sentences = predictions(model, X.loc[y.index]), []
    if _is_far_below_chance(predicted, y, classes is not None):
        sentences.append(f"Warning: that is far below chance. {_SUSPECTS}")
    elif len(set(predicted)) == 1 and y.nunique() > 1:
        sentences.append(f"Warning: it gave all these rows the same prediction. {_SUSPECTS}")
    shown = figures(predicted, y, classes is not None)
    return [f"On {len(y):,} rows of the table, which it may have been trained on: {shown}.", *sentences]


def _is_far_below_chance(predicted: Any, y: pd.Series, classifies: bool) -> bool:
    if not classifies:
        return bool(metrics.r2_score(y, predicted) < _USELESS_R2)
    chance = y.value_counts(normalize=True).iloc[0]  # of always guessing the commonest class
    worse_than_guessing = (y == predicted).mean() < chance - _STANDARD_ERRORS * np.sqrt(
        chance * (1 - chance) / len(y)
    )
    # A model that favours a rare class is inaccurate on purpose; it still finds each class better than
    # chance.
    recall = pd.Series(y == predicted).groupby(y).mean()
    return bool(worse_than_guessing and recall.mean() <= 1 / len(recall) + 0.05)
