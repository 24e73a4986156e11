"""The wrappers that leave a model's scores as they are, and the cut-offs that some of them set."""

from typing import Any

from sklearn import model_selection
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from baycon_core._models.adapters.base import CutOff, is_unchanged
from baycon_core._models.sklearn_private import tuned_class

_SEARCHES = (model_selection.GridSearchCV, model_selection.RandomizedSearchCV)
_THRESHOLDS = (model_selection.FixedThresholdClassifier, model_selection.TunedThresholdClassifierCV)


def steps_of(model: Any) -> list[Any]:
    """The steps of a pipeline that act when it predicts, which a sampler does not. Empty for no pipeline."""
    if not isinstance(model, Pipeline) or not (
        is_unchanged(model, "sklearn") or is_unchanged(model, "imblearn")
    ):
        return []
    return [
        step
        for _, step in model.steps
        if not (step is None or isinstance(step, str) or hasattr(step, "fit_resample"))
    ]


def is_scorecard(model: Any) -> bool:
    return is_unchanged(model, "optbinning") and hasattr(model, "binning_process_")


def wrapped_by(model: Any) -> Any:
    """The model whose scores this one passes on; None if it is no such wrapper."""
    if steps := steps_of(model):
        return steps[-1]
    if is_scorecard(model):
        return model.estimator_
    if not is_unchanged(model, "sklearn"):
        return None
    if isinstance(model, _SEARCHES):
        return model.best_estimator_
    if isinstance(model, (*_THRESHOLDS, FrozenEstimator)):
        return vars(model).get("estimator_", model.estimator)
    return None


def deciding_model(model: Any) -> Any:
    """The outermost model that turns scores into a class."""
    while not isinstance(model, _THRESHOLDS) and (inner := wrapped_by(model)) is not None:
        model = inner
    return model


def cut_off_of(model: Any) -> CutOff | None:
    """That of a threshold classifier, if it is set on the scores that we ask for."""
    if not (isinstance(model, _THRESHOLDS) and is_unchanged(model, "sklearn")):
        return None
    has_probabilities = hasattr(model, "predict_proba")
    if has_probabilities and model.response_method == "decision_function":
        return None
    classes = model.classes_.tolist()
    if isinstance(model, model_selection.FixedThresholdClassifier):
        score = (0.5 if has_probabilities else 0.0) if model.threshold == "auto" else model.threshold
        positive = classes[1] if model.pos_label is None else model.pos_label
    else:
        score, positive = model.best_threshold_, tuned_class(model, classes[1])
    return CutOff(classes.index(positive), float(score)) if positive in classes else None
