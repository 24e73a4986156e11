"""`--rising` and `--falling`: which class they speak of, and whether the data bear them out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from xaibench.data.dataset import Dataset
from xaibench.data.labels import match_label
from xaibench.data.split import Split
from xaibench.errors import BadInput

_CONTRADICTS = 0.15
"""An effect against the direction of this many deviations of the target."""
_RUINED = 0.1
_PROBED_ROWS = 500


def read_directions(dataset: Dataset, rising: Sequence[str], falling: Sequence[str]) -> dict[str, int]:
    """1 or -1 a column, for the second class or the predicted number. A flag is COLUMN or COLUMN=CLASS."""
    directions: dict[str, int] = {}
    for flags, sign in ((rising, 1), (falling, -1)):
        for flag in flags:
            column, _, label = (flag, "", "") if flag in dataset.X else flag.partition("=")
            dataset.check_feature(column, "feature")
            if dataset.X[column].dtype.kind not in "iufb":
                raise BadInput(f"--rising and --falling need a column of numbers; {column!r} has levels.")
            direction = sign
            if label:
                if dataset.task != "classification":
                    raise BadInput(f"The target is a number, so {flag!r} can name no class.")
                classes = np.unique(dataset.labelled()[1]).tolist()
                direction = sign if match_label(label, classes) == classes[-1] else -sign
            if directions.setdefault(column, direction) != direction:
                raise BadInput(f"The prediction cannot both rise and fall with {column!r}.")
    return directions


def in_words(forest: Any, directions: dict[str, int]) -> str:
    ways = [f"{'rise' if sign > 0 else 'fall'} with {column}" for column, sign in directions.items()]
    return f"As you asked, {_subject(forest)} may only {', and only '.join(ways)}."


def check_directions(free: Any, held: Any, split: Split, directions: dict[str, int]) -> None:
    """`free` is an ordinary forest, and `held` one that keeps the directions."""
    rows = split.X_train[:_PROBED_ROWS]
    target = split.y_train == free.classes_[-1] if split.classifies else split.y_train
    for column, sign in directions.items():
        ends = split.X_train[column].astype(float).quantile([0.05, 0.95])
        low, high = (_output(free, rows.assign(**{column: end})).mean() for end in ends)
        if sign * (high - low) < -_CONTRADICTS * target.std():
            hint = ""
            if split.classifies:
                flag = "--rising" if sign > 0 else "--falling"
                hint = f" If you mean the other class, say so: {flag} {column}={free.classes_[0]}"
            raise BadInput(
                f"The data contradict that {_subject(free)} {'rises' if sign > 0 else 'falls'} with "
                f"{column!r}: from low to high values, an ordinary forest's goes from {low:.3g} to "
                f"{high:.3g}.{hint}"
            )
    before, after = (forest.score(split.X_test, split.y_test) for forest in (free, held))
    if before - after > _RUINED:
        raise BadInput(
            f"The data do not move in one direction with {', '.join(map(repr, directions))}: held to it, a "
            f"forest's {'accuracy' if split.classifies else 'R²'} falls from {before:.2f} to {after:.2f}."
        )


def _subject(forest: Any) -> str:
    return (
        f"the probability of {forest.classes_.tolist()[-1]!r}"
        if hasattr(forest, "classes_")
        else "the prediction"
    )


def _output(forest: Any, rows: pd.DataFrame) -> Any:
    return forest.predict_proba(rows)[:, -1] if hasattr(forest, "classes_") else forest.predict(rows)
