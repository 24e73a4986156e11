"""The search methods, behind one base class."""

from baycon_core.explainers._base import Explainer
from baycon_core.explainers._cchvae import CCHVAE
from baycon_core.explainers._exact import Exact
from baycon_core.explainers._exhaustive import Exhaustive
from baycon_core.explainers._face import FACE
from baycon_core.explainers._growing_spheres import GrowingSpheres
from baycon_core.explainers._moc import MOC
from baycon_core.explainers._nearest import NearestExample
from baycon_core.explainers._paper import PaperBayCon, RandomSearch
from baycon_core.explainers._roar import ROAR
from baycon_core.explainers._tuned import BayCon
from baycon_core.explainers._wachter import Wachter

__all__ = [
    "CCHVAE",
    "FACE",
    "MOC",
    "ROAR",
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
