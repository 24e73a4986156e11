"""The scikit-learn estimators."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from xrf_core._common import Array
from xrf_core._forest import BaseXRF


@dataclass(eq=False, repr=False, kw_only=True)
class XRFClassifier(ClassifierMixin, BaseXRF):  # type: ignore[misc]
    """A random forest whose tree weights maximise performance + α · XS(preferences, importances).

    After Amit and Gur, *eXplainable Random Forest* (CEUR Workshop Proceedings 3765, 2024). Avoiding a
    column does not remove its proxies, so this is no fairness guarantee.

    Parameters
    ----------
    preferences
        One number a feature, or a mapping from column names or positions. Positive: prefer; negative:
        avoid. None, or all zero, gives an ordinary forest.
    alpha, max_loss
        The weight of XS. `"auto"` steers as far as an estimated loss of `max_loss` allows. A number
        can cost most of the performance; the gradient solver then gives a `CollapseWarning`.
    similarity
        XS: `"cosine"`, `"unit_cosine"`, `"cross_entropy"`, or a function `(preferences, importances)`.
    solver
        `"gradient"` grows steered trees and judges them out of bag. `"genetic"` is the paper's method. A
        function `(objective, n_trees, rng)` gives the weights of an ordinary forest's trees.
    normalization, n_generations, mating_probability, mutation_probability, population_size
        Settings of the genetic solver.
    performance
        `"accuracy"`, `"f1"` (macro) or `"roc_auc"` (each class against the rest, averaged). With None,
        `"auto"` guards accuracy, ROC AUC and the rare class's F1 together, and a stated α trades accuracy.
    class_weight
        `"balanced"` or a mapping from classes to weights. Like `sample_weight`, it weighs both the trees'
        bags and the performance.
    monotonic_cst
        1 for a feature with which the output may only rise, -1 for only fall, and 0 for either; given as
        `preferences` are. A classifier needs two classes, and its output is the second one's probability.
    never
        Names or positions of columns on which no tree splits. `max_loss` then counts from an ordinary forest
        without them.

    The other parameters are those of scikit-learn's `RandomForestClassifier`.

    Attributes
    ----------
    estimators_, tree_weights_
        At most `n_estimators` trees, and their weights, which sum to 1.
    feature_importances_
        Impurity decrease; scaled per tree for the genetic solver, unscaled for the gradient solver.
    explainability_score_
        XS of `preferences_` and `feature_importances_`.
    alpha_, oob_loss_, steering_
        The α used. With `"auto"` also its estimated loss, and a sentence on how far the forest got.
    weights_history_
        Genetic solver: the best weights at the start and after each generation.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> forest = XRFClassifier(20, preferences={"worst area": -1, "mean texture": 1}, random_state=0)
    >>> forest.fit(X, y).explainability_score_ > 0
    True
    """

    _ordinary = RandomForestClassifier

    performance: str | None = None
    class_weight: Any = None

    def _targets(self, y: Array, weights: Array | None) -> tuple[Array, Array | None, int, str | None]:
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        if self.class_weight is not None:
            weights = compute_sample_weight(self.class_weight, y) * (1 if weights is None else weights)
        return positions, weights, len(self.classes_), self.performance

    def predict_proba(self, X: Any) -> Array:
        """The weighted mean of the trees' class probabilities, in the order of `classes_`."""
        return self._vote(X)

    def predict(self, X: Any) -> Array:
        """The class with the highest probability."""
        best = self._vote(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


@dataclass(eq=False, repr=False, kw_only=True)
class XRFRegressor(RegressorMixin, BaseXRF):  # type: ignore[misc]
    """`XRFClassifier` for a numeric target, with R² as the performance.

    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> forest = XRFRegressor(20, preferences={"bmi": -1}, alpha=2, random_state=0).fit(X, y)
    >>> bool(forest.feature_importances_[2] < 0.01)
    True
    """

    _ordinary = RandomForestRegressor

    max_features: float | str | None = 1.0

    def _targets(self, y: Array, weights: Array | None) -> tuple[Array, Array | None, int, str | None]:
        return np.asarray(y, float), weights, 0, "r2"

    def predict(self, X: Any) -> Array:
        """The weighted mean of the trees' outputs."""
        return self._vote(X)[:, 0]
