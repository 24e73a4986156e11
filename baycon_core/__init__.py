"""Counterfactual explanations for any tabular model: the least change that gets another prediction."""

from baycon_core._assumptions.constraints import Constraints
from baycon_core._assumptions.roles import column_role
from baycon_core._common import InputError, InputWarning, NotApplicable
from baycon_core._constraints.domain import Domain
from baycon_core._constraints.rules import LinearRule
from baycon_core._features.space import FeatureSpace
from baycon_core._models.adapters import adapt_model
from baycon_core._models.adapters.base import ModelAdapter
from baycon_core._models.adapters.stated import StatedModel
from baycon_core._models.retraining import retrained
from baycon_core._objective.cost import Cost
from baycon_core._objective.distance import Gower, median_deviations
from baycon_core._objective.goal import Goal
from baycon_core._objective.prices import Prices
from baycon_core._objective.target import Target
from baycon_core._results.audit import audit_answers, audit_groups
from baycon_core._results.change import Change
from baycon_core._results.explanation import Explanation, Stats
from baycon_core._results.judge import Judge
from baycon_core._results.proof import Opening, Proof
from baycon_core._results.reason_codes import ReasonCodes
from baycon_core._results.reasons import Reason
from baycon_core._results.region import Region, WorkingValues
from baycon_core._results.row_result import RowResult
from baycon_core._search.embedding import Embedding, Neighbourhood
from baycon_core._search.meter import Meter
from baycon_core._search.search import Search
from baycon_core.explainers import (
    CCHVAE,
    FACE,
    MOC,
    ROAR,
    BayCon,
    Exact,
    Exhaustive,
    Explainer,
    GrowingSpheres,
    NearestExample,
    PaperBayCon,
    RandomSearch,
    Wachter,
)

__all__ = [
    "CCHVAE",
    "FACE",
    "MOC",
    "ROAR",
    "BayCon",
    "Change",
    "Constraints",
    "Cost",
    "Domain",
    "Embedding",
    "Exact",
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
    "Neighbourhood",
    "NotApplicable",
    "Opening",
    "PaperBayCon",
    "Prices",
    "Proof",
    "RandomSearch",
    "Reason",
    "ReasonCodes",
    "Region",
    "RowResult",
    "Search",
    "StatedModel",
    "Stats",
    "Target",
    "Wachter",
    "WorkingValues",
    "adapt_model",
    "audit_answers",
    "audit_groups",
    "column_role",
    "median_deviations",
    "retrained",
]
