"""Figures of the counterfactual experiment."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from xaibench.report.counterfactual_tables import relative_costs
from xaibench.report.parts import Plot
from xaibench.report.results import Results
from xaibench.report.style import grid, legend, look, mean_and_interval


def overview(results: Results) -> list[Plot]:
    runs = relative_costs(results)
    if runs.cost.isna().all():
        return []
    note = (
        "Means over runs (geometric for cost and time), with 95% intervals over cases (model, row and "
        "target). Measures are as in the table."
    )
    return [Plot("counterfactual_overview", "Cases solved, cost and time", note, partial(_overview, runs))]


def _overview(runs: pd.DataFrame) -> Figure:
    runs = runs.assign(solved=100 * runs.solved, cost=np.log2(runs.cost), seconds=np.log10(runs.seconds))
    cases = runs.groupby(["run", "method", "model", "row", "target"], sort=False)[
        ["solved", "cost", "seconds"]
    ].mean()
    cases = cases.reset_index()
    titles = {
        "solved": "solvable cases solved (%)",
        "cost": "cost, 1 = the best found",
        "seconds": "seconds a search",
    }
    limits = {"solved": (0, 100), "cost": (0, np.inf), "seconds": (-np.inf, np.inf)}
    figure, panels = _dots(cases.assign(place=cases.run), titles, _interval_of_mean, limits)
    panels[1].xaxis.set_major_formatter(lambda value, _: f"{2**value:.3g}")
    panels[2].xaxis.set_major_locator(ticker.MultipleLocator(1))
    panels[2].xaxis.set_major_formatter(lambda value, _: f"{10**value:g}")
    panels[2].set_xlim(np.floor(cases.seconds.min()), np.ceil(cases.seconds.max()))
    return figure


def _interval_of_mean(own: pd.DataFrame, name: str) -> tuple[pd.Series, pd.Series]:
    return mean_and_interval(own[name], own.place)


def score_comparison(results: Results) -> list[Plot]:
    table = results.main_methods("scores").drop_duplicates(["run", "model", "method"], keep="last")
    if not table.n.any():
        return []
    note = (
        "Mean and deviation over each run's top 1,000 answers. On regression data the paper's methods are "
        "counted in the paper's way, with near misses, which is why their S_y falls below 1."
    )
    return [Plot("score_comparison", "Score comparison", note, partial(_score_comparison, table))]


def _score_comparison(table: pd.DataFrame) -> Figure:
    titles = {"s_x": "S_x: closeness to the row", "s_f": "S_f: share unchanged", "s_y": "S_y: target met"}
    table = table.assign(place=table.run + "\n" + table.model)
    return _dots(table, titles, _stored_moments, dict.fromkeys(titles, (0, 1)))[0]


def _stored_moments(own: pd.DataFrame, name: str) -> tuple[pd.Series, pd.Series]:
    own = own.set_index("place")
    return own[f"{name}_mean"], own[f"{name}_sd"].fillna(0)


def _dots(
    table: pd.DataFrame,
    titles: dict[str, str],
    summarise: Callable[[pd.DataFrame, str], tuple[pd.Series, pd.Series]],
    limits: dict[str, tuple[float, float]],
) -> tuple[Figure, list[Any]]:
    """A panel a measure, a band a place, and a dot with whiskers a method."""
    places, methods = pd.Index(table.place.unique()), table.method.unique()
    figure, panels = grid(len(titles), 3, 0.9 + len(places) * (0.2 + 0.1 * len(methods)), sharey=True)
    for axes, (name, title) in zip(panels, titles.items(), strict=True):
        for position, method in enumerate(methods):
            means, reach = summarise(table[table.method == method], name)
            heights = places.get_indexer(means.index) + 0.8 * ((position + 0.5) / len(methods) - 0.5)
            whiskers = np.abs([np.clip(means + sign * reach, *limits[name]) - means for sign in (-1, 1)])
            axes.errorbar(
                means, heights, xerr=whiskers, linestyle="", markersize=5, label=method, **look(position)
            )
        for band in range(0, len(places), 2):
            axes.axhspan(band - 0.5, band + 0.5, color="#f2f2f2", zorder=0, linewidth=0)
        axes.set_xlabel(title)
    panels[0].set_yticks(range(len(places)), places)
    panels[0].set_ylim(len(places) - 0.5, -0.5)
    legend(figure, panels)
    return figure, panels


def candidates(results: Results) -> list[Plot]:
    table = results.main_methods("candidates")
    if not len(table):
        return []
    chosen = []
    for _, own in table.groupby("run", sort=False):
        own = own[
            own.method == ("baycon_paper" if (own.method == "baycon_paper").any() else own.method.iloc[0])
        ]
        solved = own[own.valid].model
        chosen.append(own[own.model == (solved if len(solved) else own.model).iloc[0]])
    note = (
        "A sample of the candidates that one search evaluated. F is highest for rows that meet the target "
        "(circles; crosses miss it), lie near the explained row and change few features."
    )
    return [Plot("baycon_figure1", "Figure 1: the objective F", note, partial(_candidates, chosen))]


def _candidates(searches: list[pd.DataFrame]) -> Figure:
    figure, panels = grid(3 * len(searches), 3, 2.3, sharex=False, sharey="row")
    for position, own in enumerate(searches):
        first, row = own.iloc[0], panels[3 * position : 3 * position + 3]
        for axes, size in zip(row, (1, 2, 3), strict=True):
            points = own[own.n_changed.clip(upper=3) == size]
            for valid, marker in ((False, "x"), (True, "o")):
                part = points[points.valid == valid]
                drawn = axes.scatter(
                    part.output, part.gower, 13, part.score, marker=marker, vmin=0, vmax=1, linewidths=0.7
                )
            axes.update_datalim([(own.output.min(), 0), (own.output.max(), 0)])
            axes.locator_params("x", nbins=3)
            axes.xaxis.set_major_formatter("{x:,.10g}")
            axes.set_xlabel(f"model output; {size}{' or more' * (size == 3)} changed")
        row[0].set_ylabel("Gower distance")
        title = f"{first.run}: {first.method}, {first.model}, row {first.row}, {first.target}"
        row[0].set_title(" ")
        row[0].text(0, 1.04, title, transform=row[0].transAxes, weight="bold", in_layout=False)
    figure.colorbar(drawn, ax=panels, label="F", shrink=min(1, 2 / len(searches)))
    return figure
