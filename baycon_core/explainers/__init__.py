"""The search methods, behind one base class."""

from baycon_core.explainers._base import Explainer
from baycon_core.explainers._exact import Exact
from baycon_core.explainers._exhaustive import Exhaustive
from baycon_core.explainers._growing_spheres import GrowingSpheres
from baycon_core.explainers._moc import MOC
from baycon_core.explainers._nearest import NearestExample
from baycon_core.explainers._paper import PaperBayCon, RandomSearch
from baycon_core.explainers._tuned import BayCon
from baycon_core.explainers._wachter import Wachter

__all__ = [
    "MOC",
    "BayCon",
    "Exact",
    "Exhaustive",
    "Explainer",
    "GrowingSpheres",
    "NearestExample",
    "PaperBayCon",
    "RandomSearch",
    "Wachter",
]
