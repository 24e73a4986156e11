"""The look of all figures, and their rendering."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from xaibench.io.files import figure_bytes
from xaibench.report.parts import Plot
from xaibench.statistics import half_interval

# Okabe and Ito's colours and two of Tol's, which stay apart for colour-blind readers. Markers differ too.
BLUE, ORANGE, GREEN, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#777777"
_COLOURS = (BLUE, ORANGE, GREEN, "#CC79A7", GREY, RED, "#56B4E9", "#000000", "#882255", "#999933")
_LEGEND_CHARACTERS = 125  # what fits across a figure
_MARKERS = "osD^vPX*<>h"
_STYLE: Any = {
    "text.parse_math": False,  # users' names stay text
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def look(position: int) -> dict[str, Any]:
    """The markers are one more than the colours, so that a colour comes back with another marker."""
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


def whiskers(means: pd.Series, half_width: pd.Series, least: float, most: float) -> Any:
    return np.abs([np.clip(means + sign * half_width, least, most) - means for sign in (-1, 1)])


def dots(table: pd.DataFrame) -> tuple[Figure, dict[str, Any]]:
    """A dot for each line's `value`, with whiskers from `low` to `high`, by `panel`, `band` and `series`."""
    bands = pd.Index(table.band.unique())
    series = pd.Index(table.series.unique())
    titles = table.panel.unique()
    figure, panels = grid(
        len(titles), len(titles), 0.9 + len(bands) * (0.14 + 0.09 * len(series)), sharey=True
    )
    by_title = dict(zip(titles, panels, strict=True))
    for (title, name), own in table.groupby(["panel", "series"], sort=False):
        position = series.get_loc(name)
        heights = bands.get_indexer(own.band) + 0.8 * ((position + 0.5) / len(series) - 0.5)
        errors = np.nan_to_num(np.abs([own.low - own.value, own.high - own.value]))
        style = {"linestyle": "", "markersize": 4.5, "elinewidth": 1, **look(position)}
        by_title[title].errorbar(own.value, heights, xerr=errors, label=label(name), **style)
    for title, axes in by_title.items():
        for band in range(0, len(bands), 2):
            axes.axhspan(band - 0.5, band + 0.5, color="#f2f2f2", zorder=0, linewidth=0)
        axes.set_xlabel(title)
    panels[0].set_yticks(range(len(bands)), bands)
    panels[0].set_ylim(len(bands) - 0.5, -0.5)
    legend(figure, panels)
    return figure, by_title


def log_scale(axes: Any) -> None:
    """It covers at least a factor of ten, so that a narrow panel has room for its ticks."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.set_xlim(low, max(high, 10 * low))
    plain_log_ticks(axes.xaxis, *axes.get_xlim())


def plain_log_ticks(axis: Any, low: float, high: float) -> None:
    """A few round numbers on a logarithmic axis, however short or long it is."""
    wide = high / low > 6
    axis.set_major_locator(
        ticker.LogLocator(subs=(1,) if high / low > 200 else (1, 3), numticks=5)
        if wide
        else ticker.MaxNLocator(5)
    )
    axis.set_major_formatter("{x:,.6g}")
    axis.set_minor_locator(ticker.NullLocator())
