"""The figure of the candidates that a search evaluated."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from xaibench.report.parts import Plot
from xaibench.report.style import GREY, grid

_LONG_TICK = 1e6
"""Labels of this size would touch, so they are written as 1.5M."""


def candidates(table: pd.DataFrame) -> list[Plot]:
    """A plot for each run in candidates.csv, of its first method's candidates."""
    if not len(table):
        return []
    chosen = []
    for _, traced in table.groupby("run", sort=False):
        traced = traced[traced.method == traced.method.iloc[0]]
        solved = traced[traced.valid].model
        traced = traced[traced.model == (solved if len(solved) else traced.model).iloc[0]]
        # Each seed has its own traced search, and the first is drawn.
        labels = traced[["seed", "row"]]
        is_first_search = (labels == labels.iloc[0]).all(axis=1)
        chosen.append(traced[is_first_search])
    note = (
        "A sample of the candidates that one search evaluated. F is highest for rows that meet the target "
        "(circles; crosses miss it), lie near the explained row and change few features."
    )
    return [Plot("baycon_figure1", "The objective F", note, partial(_candidates, chosen))]


def _candidates(searches: list[pd.DataFrame]) -> Figure:
    figure, panels = grid(3 * len(searches), 3, 2.3, sharex=False, sharey="row")
    for position, traced in enumerate(searches):
        first, row = traced.iloc[0], panels[3 * position : 3 * position + 3]
        for axes, size in zip(row, (1, 2, 3), strict=True):
            points = traced[traced.n_changed.clip(upper=3) == size]
            for valid, marker in ((False, "x"), (True, "o")):
                part = points[points.valid == valid]
                drawn = axes.scatter(
                    part.output, part.gower, 13, part.score, marker=marker, vmin=0, vmax=1, linewidths=0.7
                )
            if points.empty:
                axes.text(0.5, 0.5, "no such candidate", transform=axes.transAxes, ha="center", color=GREY)
            axes.update_datalim([(traced.output.min(), 0), (traced.output.max(), 0)])
            axes.locator_params("x", nbins=3)
            is_long = traced.output.abs().max() >= _LONG_TICK
            axes.xaxis.set_major_formatter(EngFormatter(sep="") if is_long else "{x:,.10g}")
            axes.set_xlabel(f"model output; {size}{' or more' * (size == 3)} changed")
        row[0].set_ylabel("Gower distance")
        title = f"{first.run}: {first.method}, {first.model}, row {first.row}, {first.target}"
        row[0].set_title(" ")
        row[0].text(0, 1.04, title, transform=row[0].transAxes, weight="bold", in_layout=False)
    figure.colorbar(
        drawn, ax=panels, label="score F; a cross misses the target", shrink=min(1, 2 / len(searches))
    )
    return figure
