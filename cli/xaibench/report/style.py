"""The look of all figures, and their rendering."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from xaibench.io.files import figure_bytes
from xaibench.report.parts import Plot
from xaibench.statistics import half_interval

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
_LEGEND_CHARACTERS = 125  # what fits across a figure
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


def label(text: str) -> str:
    """Users' text as a legend entry: matplotlib would hide one that starts with an underscore."""
    return f" {text}" if text.startswith("_") else text


def legend(figure: Figure, panels: Sequence[Any]) -> None:
    entries = {
        text: mark for axes in panels for mark, text in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        list(entries.values()),
        list(entries),
        loc="outside upper center",
        ncols=int(np.clip(_LEGEND_CHARACTERS // (max(map(len, entries), default=0) + 6), 1, 6)),
    )


def mean_and_interval(values: pd.Series, by: Any) -> tuple[pd.Series, pd.Series]:
    groups = values.groupby(by, sort=False)
    means = groups.mean()
    return means, pd.Series(half_interval(groups.std(), groups.count()), means.index)


def render(plot: Plot, formats: Sequence[str]) -> dict[str, bytes]:
    with mpl.rc_context(_STYLE):
        figure = plot.draw()
        return {name: figure_bytes(figure, name) for name in formats}


def dots(
    table: pd.DataFrame,
    titles: dict[str, str],
    summarise: Callable[[pd.DataFrame, str], tuple[pd.Series, pd.Series]],
    limits: dict[str, tuple[float, float]],
) -> tuple[Figure, list[Any]]:
    """A panel a measure, a band a place, and a dot with whiskers a method."""
    places = pd.Index(table.place.unique())
    methods = table.method.unique()
    figure, panels = grid(
        len(titles), len(titles), 0.9 + len(places) * (0.2 + 0.1 * len(methods)), sharey=True
    )
    for axes, (name, title) in zip(panels, titles.items(), strict=True):
        for position, method in enumerate(methods):
            means, half_width = summarise(table[table.method == method], name)
            heights = places.get_indexer(means.index) + 0.8 * ((position + 0.5) / len(methods) - 0.5)
            whiskers = np.abs([np.clip(means + sign * half_width, *limits[name]) - means for sign in (-1, 1)])
            axes.errorbar(
                means,
                heights,
                xerr=whiskers,
                linestyle="",
                markersize=5,
                label=label(method),
                **look(position),
            )
        for band in range(0, len(places), 2):
            axes.axhspan(band - 0.5, band + 0.5, color="#f2f2f2", zorder=0, linewidth=0)
        axes.set_xlabel(title)
    panels[0].set_yticks(range(len(places)), places)
    panels[0].set_ylim(len(places) - 0.5, -0.5)
    legend(figure, panels)
    return figure, panels


def plain_log_ticks(axis: Any, low: float, high: float) -> None:
    """A few round numbers on a logarithmic axis, however short or long it is."""
    wide = high / low > 6
    axis.set_major_locator(
        ticker.LogLocator(subs=(1,) if high / low > 200 else (1, 3)) if wide else ticker.MaxNLocator(5)
    )
    axis.set_major_formatter("{x:,.6g}")
    axis.set_minor_locator(ticker.NullLocator())
