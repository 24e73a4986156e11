"""Counterfactual explanations for any tabular model: the least change that gets another prediction."""

from baycon_core._constraints import Constraints
from baycon_core._explanation import Explanation, Stats
from baycon_core._judge import Judge
from baycon_core._rules import LinearRule
from baycon_core._search import Search
from baycon_core._target import Target
from baycon_core.explainers import MOC, BayCon, Exhaustive, Explainer, PaperBayCon, RandomSearch

__all__ = [
    "MOC",
    "BayCon",
    "Constraints",
    "Exhaustive",
    "Explainer",
    "Explanation",
    "Judge",
    "LinearRule",
    "PaperBayCon",
    "RandomSearch",
    "Search",
    "Stats",
    "Target",
]
