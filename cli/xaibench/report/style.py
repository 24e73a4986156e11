"""The look of all figures, and their rendering."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from xaibench.files import figure_bytes
from xaibench.report.parts import Plot

# Okabe and Ito's colours, which stay apart for colour-blind readers. Markers differ too.
BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#777777",
)
_COLOURS = (BLUE, ORANGE, GREEN, PINK, GREY, RED, SKY, "#000000")
_MARKERS = "osD^vPX*<>"
_STYLE: Any = {
    "text.parse_math": False,  # users' names stay text
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def look(position: int) -> dict[str, Any]:
    return {"color": _COLOURS[position % len(_COLOURS)], "marker": _MARKERS[position % len(_MARKERS)]}


def grid(n_panels: int, n_columns: int, height: float, **options: Any) -> tuple[Figure, list[Any]]:
    n_columns = min(n_columns, n_panels)
    n_rows = math.ceil(n_panels / n_columns)
    figure = Figure(figsize=(max(2.6 * n_columns, 9.5), 0.5 + height * n_rows), layout="constrained")
    panels = list(figure.subplots(n_rows, n_columns, squeeze=False, **options).ravel())
    for unused in panels[n_panels:]:
        unused.remove()
    return figure, panels[:n_panels]


def legend(figure: Figure, panels: Sequence[Any]) -> None:
    entries = {
        text: mark for axes in panels for mark, text in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        list(entries.values()), list(entries), loc="outside upper center", ncols=min(max(len(entries), 1), 6)
    )


def half_interval(deviation: Any, n: Any) -> Any:
    """Half the 95% t interval of a mean; 0 for a single value."""
    return np.nan_to_num(stats.t.ppf(0.975, np.maximum(n, 2) - 1) * deviation / np.sqrt(np.maximum(n, 1)))


def mean_and_interval(values: pd.Series, by: Any) -> tuple[pd.Series, pd.Series]:
    groups = values.groupby(by, sort=False)
    means = groups.mean()
    return means, pd.Series(half_interval(groups.std(), groups.count()), means.index)


def render(plot: Plot, formats: Sequence[str]) -> dict[str, bytes]:
    with mpl.rc_context(_STYLE):
        figure = plot.draw()
        return {name: figure_bytes(figure, name) for name in formats}
