"""The kinds of classifier whose `predict` is known to give the class with the best score.

For these, one call gives both the scores and the class. Any other classifier may draw its line elsewhere, as
one with a tuned cut-off does. No sample of rows can rule that out, so its `predict` is always asked too.
"""

from typing import Any

from sklearn import ensemble, linear_model, neural_network, svm, tree
from sklearn.calibration import CalibratedClassifierCV

from baycon_core._models.adapters.base import is_unchanged, library_class
from baycon_core._models.adapters.catboost import CUT_OFF_KEY

_KNOWN_KINDS = (
    tree.DecisionTreeClassifier,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesClassifier,
    ensemble.GradientBoostingClassifier,
    ensemble.HistGradientBoostingClassifier,
    linear_model.LogisticRegression,
    svm.LinearSVC,
    neural_network.MLPClassifier,
    CalibratedClassifierCV,
)


def predicts_its_best_score(model: Any) -> bool:
    """`model` is the `deciding_model`."""
    if is_unchanged(model, "sklearn"):
        return _scikit_learn_does(model)
    if is_unchanged(model, "xgboost"):
        return getattr(model, "objective", None) in ("binary:logistic", "multi:softprob")
    if is_unchanged(model, "catboost"):
        return CUT_OFF_KEY not in model.get_metadata()
    if is_unchanged(model, "lightgbm"):
        return not callable(model.objective)
    return is_unchanged(model, "xrf_core") or (
        is_unchanged(model, "interpret") and hasattr(model, "term_scores_")
    )


def _scikit_learn_does(model: Any) -> bool:
    if not hasattr(model, "classes_"):  # an outlier detector, whose kinds settle a score of 0 differently
        return False
    two_classes = len(model.classes_) == 2
    has_probabilities = hasattr(model, "predict_proba")
    if isinstance(model, svm.SVC | svm.NuSVC):
        # Its probabilities come from a fit of their own, and among many classes it counts pairwise votes.
        return two_classes and not has_probabilities
    if isinstance(model, _KNOWN_KINDS):
        return True
    # The other linear models clip or squash each class's probability by itself, which can make ties.
    is_linear = library_class(model, "sklearn").__module__.startswith("sklearn.linear_model")
    return is_linear and (two_classes or not has_probabilities)
