"""The XRF paper's figures."""

from __future__ import annotations

from functools import partial

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xaibench.report.parts import Plot
from xaibench.report.results import Results
from xaibench.report.style import BLUE, GREEN, GREY, ORANGE, RED, grid, half_interval, legend
from xaibench.report.xrf_tables import MEASURES

_SOLVERS = {"genetic": (ORANGE, "s", "genetic (the paper's)"), "gradient": (BLUE, "o", "gradient (tuned)")}
_BASELINES = {"plain": (GREY, "--", "plain forest"), "dropped": (GREEN, ":", "avoided columns dropped")}
_PREFERENCES = {1: (BLUE, "-", "rewarded"), -1: (RED, "-", "penalised"), 0: ("#aaaaaa", "--", "neutral")}


def xrf_figures(results: Results) -> list[Plot]:
    plots = []
    for key, title, note, name, study, draw in (
        (
            "xrf_figure1",
            "Figure 1: performance, XS and reliance against α",
            "Means over seeds with 95% intervals, on held-out rows.",
            "xs_accuracy",
            "main",
            _trade_offs,
        ),
        (
            "xrf_figure2",
            "Figure 2: importances against α",
            "Each line is a feature's importance, scaled per tree as in the paper; means over seeds, with "
            "95% intervals for the marked features.",
            "importances",
            "main",
            _importances,
        ),
        (
            "xrf_figure3",
            "Figure 3: XS against the number of trees",
            "One line for each α; means over seeds, with 95% intervals.",
            "xs_accuracy",
            "trees",
            _sizes,
        ),
    ):
        table = results.table(name, results.xrf_runs(study))
        if len(table) and "xs_mean" in table:
            table = table[table.xs_mean.notna()]
        if len(table) and table.alpha.notna().any():
            plots.append(Plot(key, title, note, partial(draw, table)))
    return plots


def _trade_offs(table: pd.DataFrame) -> Figure:
    runs = table.run.unique()
    figure, panels = grid(4 * len(runs), 4, 1.9)
    for position, run in enumerate(runs):
        own = table[table.run == run]
        names = ["accuracy", "f1", "xs"] if own.accuracy_mean.notna().any() else ["r2", "xs", "xs_unscaled"]
        for axes, name in zip(panels[4 * position :], [*names, "reliance"], strict=False):
            for solver, rows in own.sort_values("alpha").groupby("solver", sort=False):
                means, reach = rows[f"{name}_mean"], half_interval(rows[f"{name}_sd"], rows.n_done)
                if solver in _SOLVERS:
                    colour, marker, label = _SOLVERS[solver]
                    axes.errorbar(
                        rows.alpha, means, reach, color=colour, marker=marker, markersize=4, label=label
                    )
                else:
                    colour, dashes, label = _BASELINES[solver]
                    axes.axhline(means.iloc[0], color=colour, linestyle=dashes, label=label)
                    axes.axhspan(
                        means.iloc[0] - reach[0],
                        means.iloc[0] + reach[0],
                        color=colour,
                        alpha=0.15,
                        linewidth=0,
                    )
            axes.set_title(
                f"{run}\n{MEASURES[name]}" if len(run) > 16 else f"{run}: {MEASURES[name]}", loc="left"
            )
            axes.set_xlabel("α" if position == len(runs) - 1 else "")
    legend(figure, panels)
    return figure


def _importances(table: pd.DataFrame) -> Figure:
    steered = list(table[table.alpha.notna()].groupby(["run", "solver"], sort=False))
    figure, panels = grid(len(steered), 4, 2.6)
    for axes, ((run, solver), own) in zip(panels, steered, strict=True):
        whole = table[table.run == run]
        rows = pd.concat([whole[whole.solver == "plain"], own.sort_values("alpha", kind="stable")])
        steps = ["plain" if pd.isna(alpha) else f"{alpha:g}" for alpha in rows.alpha.unique()]
        for _, line in rows.groupby("feature", sort=False):
            sign = int(np.sign(line.preference.iloc[0]))
            colour, dashes, label = _PREFERENCES[sign]
            reach = half_interval(line.importance_sd, line.n_runs) if sign else None
            style = {
                "color": colour,
                "linestyle": dashes,
                "linewidth": 1.6 if sign else 0.8,
                "zorder": 2 + abs(sign),
            }
            axes.errorbar(range(len(line)), line.importance, reach, label=label, **style)
        axes.set_xticks(range(len(steps)), steps, rotation=45 if len(steps) > 5 else 0)
        axes.set_ylim(0, 1.1 * whole.importance.max() + 0.01)
        axes.set_title(f"{run}\n{solver}", loc="left")
        axes.set_xlabel("α")
    figure.supylabel("importance", size="medium")
    legend(figure, panels)
    return figure


def _sizes(table: pd.DataFrame) -> Figure:
    groups = list(
        table[table.alpha.notna()].groupby(
            ["run", "solver", "similarity", "normalization"], sort=False, dropna=False
        )
    )
    figure, panels = grid(len(groups), 2, 3.4)
    shades = mpl.cm.ScalarMappable(mpl.colors.Normalize(table.alpha.min(), table.alpha.max()), "viridis")
    for axes, ((run, solver, *_), own) in zip(panels, groups, strict=True):
        for alpha, line in own.sort_values("n_estimators").groupby("alpha"):
            colour, reach = shades.to_rgba(alpha), half_interval(line.xs_sd, line.n_done)
            axes.plot(line.n_estimators, line.xs_mean, color=colour, marker="o", markersize=3)
            axes.fill_between(
                line.n_estimators,
                *np.clip([line.xs_mean - reach, line.xs_mean + reach], -1, 1),
                color=colour,
                alpha=0.07,
                linewidth=0,
            )
        axes.set(xlabel="number of trees", ylabel="XS")
        axes.set_title(f"{run}: {solver}", loc="left")
    figure.colorbar(shades, ax=panels, label="α")
    return figure
