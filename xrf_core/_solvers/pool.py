"""A varied pool of trees: ordinary ones, and ones steered in graded strength."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import joblib
import numpy as np

from xrf_core._common import Array
from xrf_core._training import Training
from xrf_core._trees.bins import Bins
from xrf_core._trees.settings import TreeSettings
from xrf_core._trees.tree import Bag, GrownTree, grow_tree

_TREE_PARAMETERS = ("max_depth", "min_samples_split", "min_samples_leaf", "max_leaf_nodes", "monotonic_cst")
_FEWEST_JUDGED, _MOST_JUDGED, _JUDGED_CELLS = 500, 4000, 10_000_000


@dataclass(frozen=True)
class Grade:
    """One kind of tree in the pool. A weaker preference has a share of each effect."""

    share: float
    """How many to grow, in units of `n_estimators`."""
    greed: float
    """Scales `max_features`. Greedier trees win back accuracy, which can be spent on steering."""
    avoided: float = 1
    """What a split's gain counts on a most avoided feature, beside a neutral one. 0 hides the feature."""
    neutral: float = 1
    """What it counts on a neutral feature, beside a most preferred one."""
    hide_neutral: float = 0
    """The chance that a tree does not see a neutral feature. It spreads the forest over more of them."""


ORDINARY = Grade(share=1, greed=1)
GRADES = (
    Grade(0.5, 2),
    Grade(0.4, 3, avoided=0.3, neutral=0.3),
    Grade(0.4, 3, avoided=0.1, neutral=0.1),
    Grade(0.4, 3, avoided=0.15, neutral=0.03),
    Grade(0.4, 3, avoided=0, neutral=0.1, hide_neutral=0.3),
    Grade(0.4, 3, avoided=0, neutral=0.02, hide_neutral=0.6),
    Grade(0.4, 2, avoided=0, hide_neutral=1),
)


@dataclass(frozen=True)
class Pool:
    trees: list[GrownTree]
    grades: Array
    """Which kind of tree each is."""
    votes: Array
    """Trees × outputs × judged rows; 0 where the row was in the tree's bag."""
    out_of_bag: Array
    """Trees × judged rows: 1 where the tree was grown without the row."""


class Grower:
    """Grows pools. `forest` holds the arguments of the ordinary forest that they replace."""

    def __init__(self, training: Training, forest: dict[str, Any], rng: np.random.Generator) -> None:
        self._training, self._forest, self._rng = training, forest, rng
        self._bins = Bins(training.X)
        self._settings = TreeSettings.of(forest, training.n_classes, *training.X.shape)
        self._bag_size = _bag_size(forest["max_samples"], len(training.y))
        self._chances = None if training.weights is None else np.cumsum(training.row_weights())
        self._estimators: dict[GrownTree, Any] = {}
        leaning = training.preferences
        if training.similarity == "cross_entropy":
            leaning = leaning - leaning.mean()
        self._avoided = np.maximum(-leaning, 0) / max(-leaning.min(), 1e-300)
        # With nothing preferred, there is no reason to hold a neutral feature back.
        self._hideable = 1 - np.maximum(leaning, 0) / leaning.max() if leaning.max() > 0 else 0 * leaning
        self._held_back = self._hideable
        if training.similarity == "cross_entropy":
            # It wants some use of every feature. So none is held back, and any may be hidden from a tree.
            self._held_back = 0 * leaning
            self._hideable = (1 + self._hideable) / 3
        self.judged = self._judged_rows()
        """The training rows on which performance is judged: all, or a sample of a large table."""
        self._judged_X = training.X[self.judged]

    def grow(self, kinds: Sequence[Grade]) -> Pool:
        sizes = [math.ceil(grade.share * self._forest["n_estimators"]) for grade in kinds]
        n_outputs = max(self._training.n_classes, 1)
        grades = np.repeat(np.arange(len(kinds)), sizes)
        votes = np.empty((len(grades), n_outputs, len(self.judged)), np.float32)
        pool = Pool([], grades, votes, np.empty_like(votes[:, 0]))
        grown = joblib.Parallel(self._forest["n_jobs"], require="sharedmem")(
            joblib.delayed(self._grow_one)(kinds[kind], pool, place, rng)
            for place, (kind, rng) in enumerate(
                zip(grades.tolist(), self._rng.spawn(len(grades)), strict=True)
            )
        )
        return replace(pool, trees=grown)

    def estimator(self, tree: GrownTree) -> Any:
        """As a scikit-learn tree, which the forests of one path share."""
        if tree not in self._estimators:
            parameters = {name: self._forest[name] for name in _TREE_PARAMETERS}
            self._estimators[tree] = tree.estimator(self._settings.max_features, parameters)
        return self._estimators[tree]

    def _grow_one(self, grade: Grade, pool: Pool, place: int, rng: np.random.Generator) -> GrownTree:
        """Also fills in the tree's place in the pool's votes."""
        training = self._training
        counts = np.bincount(self._draw_rows(rng), minlength=len(training.y))
        rows = np.flatnonzero(counts)
        bag = Bag(rows, counts[rows], self._draw_factors(grade, rng))
        settings = replace(self._settings, max_features=math.ceil(self._settings.max_features * grade.greed))
        tree = grow_tree(self._bins, training.y, bag, settings, rng)
        pool.out_of_bag[place] = counts[self.judged] == 0
        outputs = (tree.outputs(self._judged_X) - training.centre) / training.spread
        pool.votes[place] = outputs.T * pool.out_of_bag[place]
        return tree

    def _judged_rows(self) -> Array:
        n_trees = self._forest["n_estimators"] * sum(grade.share for grade in GRADES)
        affordable = _JUDGED_CELLS / (n_trees * max(self._training.n_classes, 1))
        limit = int(np.clip(affordable, _FEWEST_JUDGED, _MOST_JUDGED))
        rows = np.flatnonzero(self._training.row_weights() > 0)
        return np.sort(self._rng.choice(rows, limit, replace=False)) if len(rows) > limit else rows

    def _draw_rows(self, rng: np.random.Generator) -> Array:
        if self._chances is None:
            return rng.integers(len(self._training.y), size=self._bag_size)
        return np.asarray(
            np.searchsorted(self._chances, rng.random(self._bag_size) * self._chances[-1], "right")
        )

    def _draw_factors(self, grade: Grade, rng: np.random.Generator) -> Array:
        factors = (grade.avoided or 1) ** self._avoided * grade.neutral**self._held_back
        seen = (1 - self._avoided * (grade.avoided == 0)) * (1 - grade.hide_neutral * self._hideable)
        visible = rng.random(len(seen)) < seen
        if not visible.any():
            visible[np.lexsort((rng.random(len(seen)), seen))[-1]] = True
        return np.asarray(factors * visible)


def _bag_size(max_samples: Any, n_rows: int) -> int:
    if max_samples is None:
        return n_rows
    return (
        int(max_samples) if isinstance(max_samples, int | np.integer) else max(int(max_samples * n_rows), 1)
    )
