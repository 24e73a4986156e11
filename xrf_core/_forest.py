"""What the classifier and the regressor share."""

import copy
import numbers
import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from xrf_core._common import AllowanceWarning, Array, CollapseWarning, ForestInputError
from xrf_core._encoding import encode, learn_levels
from xrf_core._export import to_ordinary
from xrf_core._importances import forest_importances
from xrf_core._onnx import to_onnx
from xrf_core._parameters import check_parameters
from xrf_core._path import AlphaPath
from xrf_core._preferences import (
    check_similarity,
    explainability_score,
    read_barred,
    read_directions,
    read_preferences,
)
from xrf_core._solvers.choosing import choose_in_one_ascent, choose_on_held_out_rows
from xrf_core._solvers.genetic import GeneticSolver
from xrf_core._solvers.gradient import GradientSolver
from xrf_core._solvers.objective import OwnSolver, shares_of
from xrf_core._training import Solution, Solver, Training

FOREST_PARAMETERS = (
    "n_estimators",
    "max_depth",
    "max_samples",
    "max_features",
    "min_samples_split",
    "min_samples_leaf",
    "max_leaf_nodes",
    "n_jobs",
    "random_state",
)
_LITTLE_PROGRESS = 0.25
_validated = partial(validate_data, dtype=np.float32, order="C", ensure_all_finite="allow-nan")
DEFAULT_ALPHAS = (0.0, 0.05, 0.1, 0.2, 0.35, 0.5, 1.0, 2.0)


@dataclass(eq=False, repr=False)
class BaseXRF(BaseEstimator):  # type: ignore[misc]
    n_estimators: int = 100
    _: KW_ONLY
    preferences: Any = None
    alpha: float | str = "auto"
    max_loss: float = 0.02
    similarity: Any = "cosine"
    solver: Any = "gradient"
    normalization: str = "softmax"
    n_generations: int = 40
    mating_probability: float = 0.3
    mutation_probability: float = 0.4
    population_size: int = 100
    max_depth: int | None = None
    max_samples: float | None = None
    max_features: float | str | None = "sqrt"
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    max_leaf_nodes: int | None = None
    n_jobs: int | None = None
    random_state: Any = None
    monotonic_cst: Any = None
    never: Any = None

    _ordinary: ClassVar[Any]
    """The scikit-learn forest of the same task."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A forest that was saved before `monotonic_cst` existed has none."""
        super().__setstate__(({"monotonic_cst_": None} if "estimators_" in state else {}) | state)

    def _validate_params(self) -> None:
        """scikit-learn's tools, and `bench`, check an estimator before its fit under this name."""
        check_parameters(self)

    def _targets(self, y: Array, weights: Array | None) -> tuple[Array, Array | None, int, str | None]:
        """The target and row weights as the trees see them, the number of classes, and the metric."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees and weigh them. `sample_weight` counts in the trees' bags and in the performance."""
        training = self._read(X, y, sample_weight)
        solver = self._solver(training)
        if not isinstance(self.alpha, str):
            solution = solver.solve(self.alpha)
            if solution.collapse:
                warnings.warn(
                    f"The forest has collapsed at alpha={self.alpha:g}: {solution.collapse}. "
                    'Use alpha="auto", which keeps the loss within max_loss, or a smaller alpha.',
                    CollapseWarning,
                    stacklevel=2,
                )
            return self._adopt(solution, self.alpha)
        if isinstance(solver, _Unsteered):
            self.oob_loss_ = 0.0
            self.steering_ = "There is nothing to steer by, so this is an ordinary forest."
            return self._adopt(solver.solve(0), 0)
        if isinstance(solver, GradientSolver):
            choice = choose_in_one_ascent(solver, training, self.max_loss)
        else:
            choice = choose_on_held_out_rows(self._solver, training, self.max_loss)
        self.oob_loss_, self.steering_ = choice.loss, choice.summary
        if choice.progress < _LITTLE_PROGRESS:
            warnings.warn(choice.summary, AllowanceWarning, stacklevel=2)
        return self._adopt(choice.solution, choice.alpha)

    def alpha_path(
        self, X: Any, y: Any, alphas: Sequence[float] = DEFAULT_ALPHAS, sample_weight: Any = None
    ) -> AlphaPath:
        """One fitted forest for each α, all from one set of trees. This estimator stays as it is.

        A path is meant to run too far, so it gives no `CollapseWarning`.
        """
        if not len(alphas) or not all(isinstance(a, numbers.Real) and 0 <= a < np.inf for a in alphas):
            raise ForestInputError(f"alphas must be one or more numbers of at least 0; got {alphas!r}.")
        template = clone(self).set_params(alpha=0.0)
        solver = template._solver(template._read(X, y, sample_weight))
        forests = [copy.copy(template).set_params(alpha=a)._adopt(solver.solve(a), a) for a in alphas]
        return AlphaPath(tuple(map(float, alphas)), tuple(forests))

    def reweighted(self, tree_weights: Any) -> Self:
        """A copy with other weights on its trees, such as a row of `weights_history_`.

        They are scaled to sum to 1, and a tree with 0 is left out.
        """
        check_is_fitted(self)
        weights = shares_of(tree_weights, len(self.estimators_), "tree_weights")
        kept = np.flatnonzero(weights)
        solution = Solution([self.estimators_[i] for i in kept], weights[kept])
        return copy.copy(self)._forget_how_it_was_weighed()._adopt(solution, self.alpha_)

    def to_sklearn(self) -> Any:
        """This fitted forest as scikit-learn's own, for tools such as SHAP's `TreeExplainer`.

        The predictions are the same, up to rounding. The tree weights move into the leaves, so one tree of
        a classifier does not give probabilities, and the export's `feature_importances_` ignore the weights.
        It takes numbers only: pass a table with text through `encode`.
        """
        check_is_fitted(self)
        return to_ordinary(self, self._ordinary(**self._forest_parameters()))

    def to_onnx(self) -> Any:
        """An ONNX model that takes `encode(X)` as float32, gaps included. It needs the package onnx.

        Its outputs are the `label` and the `probabilities`, or a regressor's `prediction`.
        """
        check_is_fitted(self)
        return to_onnx(self)

    def encode(self, X: Any) -> Any:
        """`X` as the trees read it: each level is its position in `levels_`, or NaN if missing or unseen."""
        check_is_fitted(self)
        return encode(X, self.levels_)

    def _read(self, X: Any, y: Any, sample_weight: Any) -> Training:
        self._validate_params()
        self._forget_how_it_was_weighed()
        names = list(X.columns) if hasattr(X, "columns") else None
        self.levels_ = learn_levels(X)
        X, y = _validated(self, encode(X, self.levels_), y)
        if isinstance(self.max_samples, int | np.integer) and self.max_samples > len(X):
            raise ForestInputError(f"max_samples is {self.max_samples}, but there are {len(X)} rows.")
        self.preferences_ = read_preferences(self.preferences, names, X.shape[1])
        check_similarity(self.similarity, self.preferences_)
        if (barred := read_barred(self.never, names, self.preferences_)).any():
            X = np.where(barred, np.float32(0), X)  # nothing can split on a constant
        weights = None if sample_weight is None else _row_weights(sample_weight, len(X))
        y, weights, n_classes, metric = self._targets(y, weights)
        if weights is not None and not ((weights >= 0).all() and 0 < weights.sum() < np.inf):
            raise ForestInputError("The row and class weights must be finite, at least 0, and not all zero.")
        self.monotonic_cst_ = read_directions(self.monotonic_cst, names, X.shape[1], n_classes)
        return Training(X, y, weights, n_classes, self.preferences_, self.similarity, metric)

    def _forget_how_it_was_weighed(self) -> Self:
        for name in ("oob_loss_", "steering_", "weights_history_"):
            self.__dict__.pop(name, None)
        return self

    def _forest_parameters(self) -> dict[str, Any]:
        """The arguments of the ordinary forest that this one replaces."""
        return {name: getattr(self, name) for name in FOREST_PARAMETERS} | {
            "monotonic_cst": self.monotonic_cst_
        }

    def _solver(self, training: Training) -> Solver:
        if not training.preferences.any() or not np.ptp(training.y[training.row_weights() > 0]):
            return _Unsteered(self._grow_ordinary(training))
        seed = int(check_random_state(self.random_state).randint(2**31))
        if self.solver == "gradient":
            return GradientSolver(training, self._forest_parameters(), seed)
        if callable(self.solver):
            return OwnSolver(training, self._grow_ordinary(training), self.solver, seed)
        return GeneticSolver(training, self._grow_ordinary(training), self, seed)

    def _grow_ordinary(self, training: Training) -> list[Any]:
        forest = self._ordinary(**self._forest_parameters())
        return list(forest.fit(training.X, training.y, training.weights).estimators_)

    def _adopt(self, solution: Solution, alpha: float) -> Self:
        self.estimators_, self.tree_weights_, self.alpha_ = solution.trees, solution.weights, float(alpha)
        if solution.history is not None:
            self.weights_history_ = solution.history
        scaled = self.solver != "gradient" or not self.preferences_.any()
        self.feature_importances_ = forest_importances(self, scaled=scaled)
        self.explainability_score_ = explainability_score(
            self.preferences_, self.feature_importances_, self.similarity
        )
        return self

    def _vote(self, X: Any) -> Array:
        check_is_fitted(self)
        X = _validated(self, encode(X, self.levels_), reset=False)
        # Equal weights become exactly 1, so that an unsteered forest breaks ties as scikit-learn's does.
        weights = self.tree_weights_ / self.tree_weights_.max()
        total = np.zeros((len(X), self.estimators_[0].tree_.max_n_classes))
        for tree, weight in zip(self.estimators_, weights, strict=True):
            total += weight * tree.tree_.predict(X)
        return np.asarray(total / weights.sum())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _row_weights(sample_weight: Any, n_rows: int) -> Array:
    if isinstance(sample_weight, numbers.Real):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ForestInputError(
            f"sample_weight needs one number for each of {n_rows} rows; got {weights.shape}."
        )
    if (weights < 0).any():
        raise ForestInputError("Negative values are not allowed in sample_weight.")
    return np.asarray(weights)


class _Unsteered:
    """The solver for when there is nothing to prefer or to predict: every tree has the same weight."""

    def __init__(self, trees: list[Any]) -> None:
        self._trees = trees

    def solve(self, alpha: float) -> Solution:
        return Solution(self._trees, np.full(len(self._trees), 1 / len(self._trees)))
