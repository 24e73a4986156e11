"""The two ways to weigh trees: the paper's, and the default."""

from xrf_core._solvers.allowance import solve_within
from xrf_core._solvers.genetic import GeneticSettings, GeneticSolver
from xrf_core._solvers.gradient import GradientSolver

__all__ = ["GeneticSettings", "GeneticSolver", "GradientSolver", "solve_within"]
