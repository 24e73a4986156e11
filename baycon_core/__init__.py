"""Counterfactual explanations for any tabular model: the least change that gets another prediction."""

from baycon_core._common import InputError, InputWarning
from baycon_core._constraints.domain import Domain
from baycon_core._constraints.given import Constraints
from baycon_core._constraints.rules import LinearRule
from baycon_core._features.space import FeatureSpace
from baycon_core._models.adapters import adapt_model
from baycon_core._models.adapters.base import ModelAdapter
from baycon_core._models.adapters.stated import StatedModel
from baycon_core._objective.distance import Gower, median_deviations
from baycon_core._objective.goal import Goal
from baycon_core._objective.target import Target
from baycon_core._results.change import Change
from baycon_core._results.explanation import Explanation, Stats
from baycon_core._results.judge import Judge
from baycon_core._search.meter import Meter
from baycon_core._search.search import Search
from baycon_core.explainers import (
    MOC,
    BayCon,
    Exhaustive,
    Explainer,
    GrowingSpheres,
    NearestExample,
    PaperBayCon,
    RandomSearch,
    Wachter,
)

__all__ = [
    "MOC",
    "BayCon",
    "Change",
    "Constraints",
    "Domain",
    "Exhaustive",
    "Explainer",
    "Explanation",
    "FeatureSpace",
    "Goal",
    "Gower",
    "GrowingSpheres",
    "InputError",
    "InputWarning",
    "Judge",
    "LinearRule",
    "Meter",
    "ModelAdapter",
    "NearestExample",
    "PaperBayCon",
    "RandomSearch",
    "Search",
    "StatedModel",
    "Stats",
    "Target",
    "Wachter",
    "adapt_model",
    "median_deviations",
]
