"""The private parts of scikit-learn that this library reads. After an upgrade, check these first."""

from typing import Any


def fitted_gamma(svm: Any) -> float:
    """The kernel's coefficient as a number, also where it was given as "scale" or "auto"."""
    return float(svm._gamma)


def boosting_preprocessor(model: Any) -> Any:
    """The `ColumnTransformer` with which histogram boosting numbers its levels, and puts them first."""
    return getattr(model, "_preprocessor", None) if type(model).__name__.startswith("HistGradient") else None


def boosting_parts(model: Any) -> tuple[Any, Any]:
    """Histogram boosting's starting values, and its trees as rounds × classes."""
    return model._baseline_prediction.ravel(), model._predictors
