"""Random forests that lean on the features their user prefers (Amit and Gur, 2024)."""

from xrf_core._common import AllowanceWarning, CollapseWarning, ForestInputError
from xrf_core._estimators import XRFClassifier, XRFRegressor
from xrf_core._importances import forest_importances, reliance
from xrf_core._path import AlphaPath
from xrf_core._preferences import as_distribution, explainability_score, inverted_preferences
from xrf_core._saved import load_forest

__all__ = [
    "AllowanceWarning",
    "AlphaPath",
    "CollapseWarning",
    "ForestInputError",
    "XRFClassifier",
    "XRFRegressor",
    "as_distribution",
    "explainability_score",
    "forest_importances",
    "inverted_preferences",
    "load_forest",
    "reliance",
]
