"""Variants of the library's methods, as classes that a config or a flag can name."""

from dataclasses import dataclass
from typing import Literal

from baycon_core import PaperBayCon, Wachter


class ProgramBayCon(PaperBayCon):
    """`PaperBayCon(variant="program")`: the search of the program that made the BayCon paper's tables."""

    @dataclass(frozen=True)
    class Options(PaperBayCon.Options):
        variant: Literal["program"] = "program"


class GradientWachter(Wachter):
    """`Wachter(gradients=True)`."""

    needs_gradient = True

    @dataclass(frozen=True)
    class Options(Wachter.Options):
        gradients: Literal[True] = True
