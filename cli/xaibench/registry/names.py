"""Every built-in name that a config may use."""

from xaibench.registry.forests import SOLVERS
from xaibench.registry.methods import METHODS
from xaibench.registry.metrics import METRICS
from xaibench.registry.models import MODELS

BUILT_IN = {"model": list(MODELS), "method": list(METHODS), "metric": list(METRICS), "solver": list(SOLVERS)}
