"""Figures of preference forests. Each function returns a matplotlib `Figure` and shows nothing."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from xrf_core._importances import forest_importances

__all__ = ["plot_importances", "plot_trade_off"]

_STEERED, _PLAIN, _CHOSEN = "#0072B2", "#999999", "#D55E00"
_MARKER_RADIUS = 4.5  # points
_LABEL_PLACES = [(right, up * far) for far in (5, 14, 23) for up in (1, -1) for right in (4, -4)]


def plot_trade_off(
    table: pd.DataFrame,
    plain: Mapping[str, float] | None = None,
    chosen: Mapping[str, float] | None = None,
    performance: str = "held-out performance",
    max_loss: float | None = None,
) -> Figure:
    """Performance against XS and against reliance.

    Parameters
    ----------
    table
        What `AlphaPath.evaluate` gives. Its intervals are drawn, if it has them.
    plain, chosen
        Single forests to mark, by the same keys as the table's columns.
    performance
        The label of the vertical axis.
    max_loss
        Draws a line this far below the plain forest.
    """
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    names = {
        "xs": "XS (preferences and importances)",
        "reliance": "reliance (preferences and shuffling effects)",
    }
    for axes, (column, name) in zip(panels, names.items(), strict=True):
        axes.plot(table[column], table.performance, "o-", color=_STEERED, label="XRF, by α")
        if "low" in table:
            axes.vlines(table[column], table.low, table.high, color=_STEERED, alpha=0.3, label="95% interval")
        if plain is not None and max_loss is not None:
            axes.axhline(plain["performance"] - max_loss, color=_PLAIN, linestyle="--", label="allowed loss")
        for label, mark, style in (("plain forest", plain, "s"), ("chosen", chosen, "D")):
            if mark is not None:
                colour = _PLAIN if mark is plain else _CHOSEN
                axes.plot(mark[column], mark["performance"], style, color=colour, label=label, markersize=8)
        axes.set_xlabel(name)
        axes.margins(0.1)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel(performance)
    figure.legend(*panels[0].get_legend_handles_labels(), frameon=False, loc="outside upper center", ncols=5)
    figure.draw_without_rendering()
    for axes, column in zip(panels, names, strict=True):
        _label_points(axes, table.alpha.tolist(), table[[column, "performance"]].to_numpy())
    return figure


def _label_points(axes: Any, alphas: list[float], points: Any) -> None:
    """Points that touch share a label. Each takes the first place that is clear of labels and markers."""
    on_page = axes.transData.transform(points)
    radius = _MARKER_RADIUS * axes.figure.dpi / 72
    markers = np.vstack([line.get_xydata() for line in axes.lines if line.get_marker() != "None"])
    taken = [Bbox([centre - radius, centre + radius]) for centre in axes.transData.transform(markers)]
    starts = [0]
    for position in range(1, len(points)):
        if np.linalg.norm(on_page[position] - on_page[starts[-1]]) > 2 * radius:
            starts.append(position)
    for first, end in zip(starts, [*starts[1:], len(points)], strict=True):
        text = f"{alphas[first]:g}" + (f"–{alphas[end - 1]:g}" if end > first + 1 else "")
        for right, up in _LABEL_PLACES:
            sides = {"ha": "left" if right > 0 else "right", "va": "bottom" if up > 0 else "top"}
            label = axes.annotate(
                text, points[first], (right, up), textcoords="offset points", size=8, **sides
            )
            if not (extent := label.get_window_extent()).count_overlaps(taken):
                taken.append(extent)
                label.set_in_layout(False)
                break
            label.remove()


def plot_importances(before: Any, after: Any, n: int = 15) -> Figure:
    """A plain forest's importances beside a fitted XRF's, for the `n` features that matter most."""
    scaled = after.solver != "gradient"
    old, new = (forest_importances(forest, scaled=scaled) for forest in (before, after))
    names = getattr(after, "feature_names_in_", range(len(new)))
    shown = np.argsort(-(np.maximum(old, new) + (after.preferences_ != 0)), kind="stable")[:n]
    shown = shown[np.argsort(old[shown], kind="stable")]
    marks = {1: " (prefer)", -1: " (avoid)", 0: ""}
    figure = Figure(figsize=(7, 1.2 + 0.34 * len(shown)), layout="constrained")
    axes = figure.subplots()
    places = np.arange(len(shown))
    axes.barh(places + 0.2, old[shown], 0.4, color=_PLAIN, label="plain forest")
    axes.barh(places - 0.2, new[shown], 0.4, color=_STEERED, label="XRF")
    labels = [f"{names[i]}{marks[int(np.sign(after.preferences_[i]))]}" for i in shown]
    axes.set_yticks(places, labels, parse_math=False)
    axes.set_xlabel("share of impurity decrease")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(frameon=False, loc="outside upper right", ncols=2)
    return figure
