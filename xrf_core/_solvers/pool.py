"""A varied pool of trees: ordinary ones, and ones steered in graded strength."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
import sklearn
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from xrf_core._common import Array
from xrf_core._training import Training, tree_outputs

_TREE_PARAMETERS = ("max_depth", "min_samples_split", "min_samples_leaf", "max_leaf_nodes")
_JUDGED_ROWS = 4000
_JUDGED_CELLS = 20_000_000


@dataclass(frozen=True)
class Grade:
    """One kind of tree in the pool."""

    share: float
    """How many to grow, in units of `n_estimators`."""
    hide_avoided: float
    """The chance that a tree does not see a most avoided column; less for a less avoided one."""
    hide_neutral: float
    greed: float
    """Scales `max_features`. Greedier trees win back accuracy, which can be spent on steering."""


GRADES = (
    Grade(1.0, 0.0, 0.0, 2),
    Grade(0.4, 0.5, 0.0, 3),
    Grade(0.4, 0.5, 0.5, 3),
    Grade(0.4, 1, 0.0, 3),
    Grade(0.4, 1, 0.5, 3),
    Grade(0.5, 1, 0.8, 3),
    Grade(0.4, 1, 1.0, 2),
)


@dataclass(frozen=True)
class Pool:
    trees: list[Any]
    grades: Array
    """Which kind of tree each is."""
    outputs: Array
    """Trees × outputs × judged rows."""
    out_of_bag: Array
    """Trees × judged rows: 1 where the tree was grown without the row."""


def judged_rows(training: Training, n_estimators: int, rng: np.random.Generator) -> Array:
    """The training rows on which performance is judged: all, or a sample of a large table."""
    n_trees = n_estimators * sum(grade.share for grade in GRADES)
    limit = int(np.clip(_JUDGED_CELLS / (n_trees * max(training.n_classes, 1)), 500, _JUDGED_ROWS))
    rows = np.flatnonzero(training.row_weights() > 0)
    return np.sort(rng.choice(rows, limit, replace=False)) if len(rows) > limit else rows


def grow_pool(
    training: Training,
    forest: dict[str, Any],
    kinds: Sequence[Grade],
    judged: Array,
    rng: np.random.Generator,
) -> Pool:
    """`forest` holds the arguments of the ordinary forest that the pool replaces."""
    grades = [grade for grade in kinds for _ in range(math.ceil(grade.share * forest["n_estimators"]))]
    grower = _Grower(training, forest, judged, _bag_size(forest["max_samples"], len(training.y)))
    with sklearn.config_context(skip_parameter_validation=True):
        grown = joblib.Parallel(forest["n_jobs"], require="sharedmem")(
            joblib.delayed(grower.grow)(grade, tree_rng)
            for grade, tree_rng in zip(grades, rng.spawn(len(grades)), strict=True)
        )
    trees, out_of_bag = zip(*grown, strict=True)
    return Pool(
        list(trees),
        np.array([kinds.index(grade) for grade in grades]),
        tree_outputs(trees, training.X[judged]),
        np.array(out_of_bag, np.float32),
    )


class _Grower:
    def __init__(self, training: Training, forest: dict[str, Any], judged: Array, bag_size: int) -> None:
        self._training, self._judged, self._bag_size = training, judged, bag_size
        self._parameters = {name: forest[name] for name in _TREE_PARAMETERS}
        self._max_features = _feature_count(forest["max_features"], training.X.shape[1])
        self._kind = DecisionTreeClassifier if training.n_classes else DecisionTreeRegressor
        self._has_gaps = bool(np.isnan(training.X.min()))
        self._chances = None if training.weights is None else np.cumsum(training.row_weights())
        # One row of every class joins each bag with no weight, so that all trees know all classes.
        self._witnesses = np.unique(training.y, return_index=True)[1] if training.n_classes else judged[:0]
        leaning = training.preferences
        if training.similarity == "cross_entropy":
            leaning = leaning - leaning.mean()
        self._avoided = np.maximum(-leaning, 0) / max(-leaning.min(), 1e-300)
        self._preferred = np.maximum(leaning, 0) / max(leaning.max(), 1e-300)

    def grow(self, grade: Grade, rng: np.random.Generator) -> tuple[Any, Array]:
        training, n_features = self._training, len(self._avoided)
        counts = np.bincount(self._draw_bag(rng), minlength=len(training.y))
        bag = np.concatenate([np.flatnonzero(counts), self._witnesses])
        weights = counts[bag].astype(float)
        weights[len(bag) - len(self._witnesses) :] = 0
        X, hidden = training.X[bag], self._draw_hidden(grade, rng)
        X[:, hidden] = 0
        # Hidden columns use up draws too, so more are needed to see as many real ones.
        draws = math.ceil(self._max_features * grade.greed * n_features / (n_features - hidden.sum()))
        seed = int(rng.integers(2**31))
        tree = self._kind(**self._parameters, max_features=min(draws, n_features), random_state=seed)
        tree.fit(X, training.y[bag], sample_weight=weights, check_input=self._has_gaps)
        return tree, counts[self._judged] == 0

    def _draw_bag(self, rng: np.random.Generator) -> Array:
        if self._chances is None:
            return rng.integers(len(self._training.y), size=self._bag_size)
        return np.asarray(
            np.searchsorted(self._chances, rng.random(self._bag_size) * self._chances[-1], "right")
        )

    def _draw_hidden(self, grade: Grade, rng: np.random.Generator) -> Array:
        neutral = grade.hide_neutral * (1 - self._preferred) * (0.8 if not self._preferred.any() else 1)
        chances = 1 - (1 - grade.hide_avoided * self._avoided) * (1 - neutral)
        hidden = rng.random(len(chances)) < chances
        if hidden.all():
            hidden[np.lexsort((rng.random(len(chances)), chances))[0]] = False
        return hidden


def _bag_size(max_samples: Any, n_rows: int) -> int:
    if max_samples is None:
        return n_rows
    return (
        int(max_samples) if isinstance(max_samples, int | np.integer) else max(int(max_samples * n_rows), 1)
    )


def _feature_count(max_features: Any, n_features: int) -> int:
    if max_features is None or isinstance(max_features, int | np.integer):
        return int(max_features or n_features)
    if isinstance(max_features, str):
        return max(int(math.sqrt(n_features) if max_features == "sqrt" else math.log2(n_features)), 1)
    return max(int(max_features * n_features), 1)
