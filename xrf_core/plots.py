"""Figures of preference forests. Each function returns a matplotlib `Figure` and shows nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xrf_core._importances import forest_importances

__all__ = ["plot_importances", "plot_trade_off"]

_STEERED, _PLAIN, _CHOSEN = "#0072B2", "#999999", "#D55E00"


def plot_trade_off(
    table: pd.DataFrame,
    plain: Mapping[str, float] | None = None,
    chosen: Mapping[str, float] | None = None,
    performance: str = "held-out performance",
) -> Figure:
    """Performance against XS and against reliance.

    Parameters
    ----------
    table
        What `AlphaPath.evaluate` gives.
    plain, chosen
        Single forests to mark, by the same keys as the table's columns.
    performance
        The label of the vertical axis.

    Returns
    -------
    Figure
        A matplotlib figure.
    """
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    names = {
        "xs": "XS (preferences and importances)",
        "reliance": "reliance (preferences and shuffling effects)",
    }
    for axes, (column, name) in zip(panels, names.items(), strict=True):
        axes.plot(table[column], table.performance, "o-", color=_STEERED, label="XRF, by α")
        points = table[[column, "performance"]].to_numpy()
        spans, last = np.ptp(points, axis=0) + 1e-12, np.array([np.inf, np.inf])
        for alpha, point in zip(table.alpha, points, strict=True):
            if (np.abs(point - last) / spans).max() > 0.07:  # a label too near the last is unreadable
                axes.annotate(f"{alpha:g}", tuple(point), xytext=(5, 5), textcoords="offset points", size=8)
                last = point
        for label, mark, style in (("plain forest", plain, "s"), ("chosen", chosen, "D")):
            if mark is not None:
                colour = _PLAIN if mark is plain else _CHOSEN
                axes.plot(mark[column], mark["performance"], style, color=colour, label=label, markersize=8)
        axes.set_xlabel(name)
        axes.margins(0.1)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel(performance)
    panels[0].legend(frameon=False)
    return figure


def plot_importances(before: Any, after: Any, n: int = 15) -> Figure:
    """A plain forest's importances beside a fitted XRF's, for the features that matter most to either.

    Parameters
    ----------
    before, after
        A fitted plain forest, and a fitted XRF.
    n
        The most features to show.

    Returns
    -------
    Figure
        A matplotlib figure.
    """
    scaled = after.solver == "genetic"
    old, new = (forest_importances(forest, scaled=scaled) for forest in (before, after))
    names = getattr(after, "feature_names_in_", range(len(new)))
    shown = np.argsort(-(np.maximum(old, new) + (after.preferences_ != 0)), kind="stable")[:n]
    shown = shown[np.argsort(old[shown], kind="stable")]
    marks = {1: " (prefer)", -1: " (avoid)", 0: ""}
    figure = Figure(figsize=(7, 1.2 + 0.34 * len(shown)), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(shown))
    axes.barh(places + 0.2, old[shown], 0.4, color=_PLAIN, label="plain forest")
    axes.barh(places - 0.2, new[shown], 0.4, color=_STEERED, label="XRF")
    labels = [f"{names[i]}{marks[int(np.sign(after.preferences_[i]))]}" for i in shown]
    axes.set_yticks(places, labels, parse_math=False)
    axes.set_xlabel("share of impurity decrease")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(frameon=False, loc="outside upper right", ncols=2)
    return figure
