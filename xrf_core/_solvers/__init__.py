"""The ways to weigh trees: the paper's, the default, and one of the user's own."""

from xrf_core._solvers.choosing import choose_in_one_ascent, choose_on_held_out_rows
from xrf_core._solvers.genetic import GeneticSettings, GeneticSolver
from xrf_core._solvers.gradient import GradientSolver
from xrf_core._solvers.objective import OwnSolver

__all__ = [
    "GeneticSettings",
    "GeneticSolver",
    "GradientSolver",
    "OwnSolver",
    "choose_in_one_ascent",
    "choose_on_held_out_rows",
]
