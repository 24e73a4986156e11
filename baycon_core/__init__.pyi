# The public names. Each is imported when it is first used.

from ._assumptions.constraints import Constraints as Constraints
from ._assumptions.roles import column_role as column_role
from ._common import InputError as InputError, InputWarning as InputWarning, NotApplicable as NotApplicable
from ._constraints.domain import Domain as Domain
from ._constraints.rules import LinearRule as LinearRule
from ._features.space import FeatureSpace as FeatureSpace
from ._models.adapters import adapt_model as adapt_model
from ._models.adapters.base import ModelAdapter as ModelAdapter
from ._models.adapters.stated import StatedModel as StatedModel
from ._models.retraining import retrained as retrained
from ._objective.cost import Cost as Cost
from ._objective.distance import Gower as Gower, median_deviations as median_deviations
from ._objective.goal import Goal as Goal
from ._objective.prices import Prices as Prices
from ._objective.target import Target as Target
from ._results.audit import audit_answers as audit_answers, audit_groups as audit_groups
from ._results.change import Change as Change
from ._results.explanation import Explanation as Explanation, Stats as Stats
from ._results.judge import Judge as Judge
from ._results.proof import Opening as Opening, Proof as Proof
from ._results.reason_codes import ReasonCodes as ReasonCodes
from ._results.reasons import Reason as Reason
from ._results.region import Region as Region, WorkingValues as WorkingValues
from ._results.row_result import RowResult as RowResult
from ._search.embedding import Embedding as Embedding, Neighbourhood as Neighbourhood
from ._search.meter import Meter as Meter
from ._search.search import Search as Search
from .explainers._base import Explainer as Explainer
from .explainers._cchvae import CCHVAE as CCHVAE
from .explainers._exact import Exact as Exact
from .explainers._exhaustive import Exhaustive as Exhaustive
from .explainers._face import FACE as FACE
from .explainers._growing_spheres import GrowingSpheres as GrowingSpheres
from .explainers._moc import MOC as MOC
from .explainers._nearest import NearestExample as NearestExample
from .explainers._paper import PaperBayCon as PaperBayCon, RandomSearch as RandomSearch
from .explainers._roar import ROAR as ROAR
from .explainers._tuned import BayCon as BayCon
from .explainers._wachter import Wachter as Wachter
