"""One figure of every claim under every choice."""

import re
import textwrap
from collections.abc import Sequence
from functools import partial

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from xaibench.papers.verdicts import AGAINST, FOR, IN_PART, NOT_REPRODUCED, REPRODUCED, Choice, Claim
from xaibench.report.parts import Plot
from xaibench.report.style import grid

_COLOURS = {REPRODUCED: "#9ecae9", IN_PART: "#fbeac0", NOT_REPRODUCED: "#f0a878"}
_MAIN = Choice("the verdict", "")


def sensitivity_figure(paper: str, claims: Sequence[Claim]) -> list[Plot]:
    tested = [claim for claim in claims if claim.main.outcomes]
    if not any(claim.tried for claim in tested):
        return []
    note = (
        "Each further column changes the one choice that it names. A cell gives the cases that support the "
        "claim, those that contradict it, and all cases. A frame marks a verdict that differs from the first "
        "column's. An empty cell means that the choice was not tried for the claim."
    )
    return [
        Plot(
            f"{paper.lower()}_sensitivity",
            f"The {paper} paper's claims under other choices",
            note,
            partial(_draw, tested),
        )
    ]


def _draw(claims: list[Claim]) -> Figure:
    choices = [_MAIN, *dict.fromkeys(choice for claim in claims for choice in claim.tried)]
    figure, (axes,) = grid(1, 1, 1.0 + 0.36 * len(claims))
    for row, claim in enumerate(claims):
        for choice, evidence in {_MAIN: claim.main, **claim.tried}.items():
            column = choices.index(choice)
            frame = "black" if choice in claim.flips else "none"
            corner = column - 0.46, row - 0.42
            axes.add_patch(
                Rectangle(corner, 0.92, 0.84, facecolor=_COLOURS[evidence.verdict], edgecolor=frame)
            )
            counts = f"{evidence.count(FOR)}:{evidence.count(AGAINST)} of {len(evidence.outcomes)}"
            axes.text(column, row, counts, ha="center", va="center", size=8)
    axes.set(xlim=(-0.5, len(choices) - 0.5), ylim=(len(claims) - 0.5, -0.5))
    heads = [
        textwrap.fill(re.sub(r"(?<!\bS)_", " ", choice.label), 10, break_long_words=False)
        for choice in choices
    ]
    axes.set_xticks(range(len(choices)), heads, size=8)
    axes.set_yticks(range(len(claims)), [claim.short for claim in claims])
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    swatches = [Rectangle((0, 0), 1, 1, facecolor=colour) for colour in _COLOURS.values()]
    figure.legend(swatches, list(_COLOURS), loc="outside lower center", ncols=len(_COLOURS))
    return figure
