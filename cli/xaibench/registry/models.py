"""The built-in black boxes. Classes are given by import path, so that listing them imports nothing."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class BuiltInModel:
    classifier: str
    regressor: str
    settings: dict[str, Any] = field(default_factory=dict)
    scaler: str | None = None
    """For a model that needs its input scaled."""
    reads_text: bool = False


_MIN_MAX, _STANDARD = "sklearn.preprocessing:MinMaxScaler", "sklearn.preprocessing:StandardScaler"

MODELS = {
    "random_forest": BuiltInModel(
        "sklearn.ensemble:RandomForestClassifier", "sklearn.ensemble:RandomForestRegressor"
    ),
    "svm": BuiltInModel("sklearn.svm:SVC", "sklearn.svm:SVR", {"max_iter": 1_000_000}, _MIN_MAX),
    "gradient_boosting": BuiltInModel(
        "sklearn.ensemble:HistGradientBoostingClassifier", "sklearn.ensemble:HistGradientBoostingRegressor"
    ),
    "linear": BuiltInModel(
        "sklearn.linear_model:LogisticRegression", "sklearn.linear_model:Ridge", {"max_iter": 1000}, _STANDARD
    ),
    "mlp": BuiltInModel(
        "sklearn.neural_network:MLPClassifier",
        "sklearn.neural_network:MLPRegressor",
        {"max_iter": 300},
        _STANDARD,
    ),
    "xrf": BuiltInModel("xrf_core:XRFClassifier", "xrf_core:XRFRegressor", reads_text=True),
}
