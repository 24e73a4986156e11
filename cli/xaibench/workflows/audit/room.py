"""How far past its advised value a change may go: the answers' regions, as a figure."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xaibench.report.parts import Plot
from xaibench.report.style import BLUE, grid, label
from xaibench.workflows.audit.findings import changed_features
from xaibench.workflows.audit.plan import Audit

_MAX_FEATURES, _MAX_ANSWERS = 3, 40
_REGION = "#9fd9c6"


def room_figure(audit: Audit) -> list[Plot]:
    names = [
        name
        for name in changed_features(audit.groups).index
        if {f"low:{name}", f"change:{name}"} <= set(audit.answers)
    ]
    if not names:
        return []
    note = (
        f"A line for each of up to {_MAX_ANSWERS} answers that change the feature, by size. "
        "The dot is the advised change. In green are the changes that work too, in any combination with the "
        "rest of that answer's region. Where the green ends, the advice breaks or the allowed range does."
    )
    return [Plot("regions", "The room around the advice", note, partial(_draw, audit, names[:_MAX_FEATURES]))]


def _draw(audit: Audit, names: list[str]) -> Figure:
    figure, panels = grid(len(names), len(names), 3.4, sharex=False)
    for axes, name in zip(panels, names, strict=True):
        kinds = ("change", "new", "low", "high")
        lines = pd.DataFrame({kind: audit.answers[f"{kind}:{name}"] for kind in kinds}).dropna().astype(float)
        lines = lines.sort_values("change")[:: len(lines) // (_MAX_ANSWERS + 1) + 1]
        before = lines.new - lines.change
        places = np.arange(len(lines))
        axes.hlines(places, lines.low - before, lines.high - before, _REGION, linewidth=3)
        axes.plot(lines.change, places, "o", color=BLUE, markersize=3)
        axes.axvline(0, color="black", linewidth=0.8)
        title = f"change in {audit.name_of(name)}"
        if unit := audit.unit_of(name).strip():
            title += f" ({unit})"
        axes.set(yticks=[], xlabel=label(title))
    return figure
