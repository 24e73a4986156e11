"""The performance profile of Dolan and Moré (2002)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xaibench.report.style import grid, label, legend, look, plain_log_ticks

PROFILE_NOTE = (
    "For each factor, the share of runs whose cost is at most that factor of the optimum: the proven one, or "
    "else the least that any method reached. Higher and further left is better. An unsolved run never counts."
)
_LARGEST_FACTOR = 10
_ROUNDING = 1 + 1e-9


def draw_profile(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each title's runs. The legend has the methods in the order in which they first appear."""
    every = pd.concat(panels.values())
    methods = pd.Index(every.method.unique())
    figure, all_axes = grid(len(panels), 4, 3.4 + 0.06 * len(methods), sharey=True)
    worst = every.ratio[np.isfinite(every.ratio)].max()
    factors = np.geomspace(1, np.clip(1.05 * worst, 1.1, _LARGEST_FACTOR), 300)
    for axes, (title, runs) in zip(all_axes, panels.items(), strict=True):
        for method, searches in runs.dropna(subset="ratio").groupby("method", sort=False):
            position = methods.get_loc(method)
            shares = 100 * (searches.ratio.to_numpy()[:, None] <= factors * _ROUNDING).mean(axis=0)
            marks = {"markevery": (7 * position % 60, 60), "markersize": 5}
            axes.step(factors, shares, where="post", label=label(method), **marks, **look(position))
        axes.set(xscale="log", ylim=(0, 102), title=title, xlabel="cost as a factor of the optimum")
        plain_log_ticks(axes.xaxis, 1, factors[-1])
    all_axes[0].set_ylabel("runs within that factor (%)")
    legend(figure, all_axes)
    return figure
