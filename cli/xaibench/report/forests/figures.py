"""Performance, XS and importances against α and against the number of trees."""

from functools import partial

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xaibench.report.forests.collapse import with_collapse
from xaibench.report.forests.tables import MEASURES, at_full_size, variant_name
from xaibench.report.parts import Plot
from xaibench.report.results import Results
from xaibench.report.style import BLUE, GREEN, GREY, RED, grid, label, legend, look
from xaibench.statistics import half_interval

_FIRST_LINES = ("gradient", "genetic", "dropped")
"""These take the first colours, so that they look the same in every report."""
_BASELINES = {"plain": (GREY, "--", "plain forest"), "dropped": (GREEN, ":", "avoided columns dropped")}
_PREFERENCES = {1: (BLUE, "-", "rewarded"), -1: (RED, "-", "penalised"), 0: ("#aaaaaa", "--", "neutral")}


def forest_figures(results: Results) -> list[Plot]:
    measured = with_collapse(results).dropna(subset="reliance_mean")
    measured = measured[measured.alternative.isna()]
    importances = at_full_size(results.table("importances")).dropna(subset="importance")
    sizes = measured[measured.groupby("run").n_estimators.transform("nunique") > 1].dropna(subset="xs_mean")
    figures = [
        (
            "xrf_figure1",
            "Performance, XS and reliance against α",
            "Means over seeds with 95% intervals, on held-out rows, at each run's largest size.",
            at_full_size(measured),
            _trade_offs,
        ),
        (
            "xrf_figure2",
            "Importances against α",
            "Each line is a feature's importance, scaled per tree, in a run's first variant. Means over "
            "seeds, with 95% intervals for the marked features.",
            importances,
            _importances,
        ),
        (
            "xrf_figure3",
            "XS against the number of trees",
            "One line for each α; means over seeds, with 95% intervals.",
            sizes,
            _sizes,
        ),
    ]
    return [
        Plot(key, title, note, partial(draw, table))
        for key, title, note, table, draw in figures
        if table.alpha.notna().any()
    ]


def _trade_offs(table: pd.DataFrame) -> Figure:
    variant = table.apply(variant_name, axis=1)
    varies = variant.groupby([table.run, table.solver]).transform("nunique").gt(1) & table.alpha.notna()
    table = table.assign(line=table.solver.where(~varies, table.solver + ": " + variant))
    places = pd.Index([*_FIRST_LINES, *table.line[~table.solver.isin(_BASELINES)]]).unique()
    runs = table.run.unique()
    figure, panels = grid(4 * len(runs), 4, 1.9)
    for position, run in enumerate(runs):
        forests = table[table.run == run]
        names = (
            ["accuracy", "f1", "xs"] if forests.accuracy_mean.notna().any() else ["r2", "xs", "xs_unscaled"]
        )
        for axes, name in zip(panels[4 * position :], [*names, "reliance"], strict=False):
            for line, rows in forests.sort_values("alpha", kind="stable").groupby("line", sort=False):
                means, half_width = rows[f"{name}_mean"], half_interval(rows[f"{name}_sd"], rows.n_done)
                if rows.alpha.notna().any():
                    axes.errorbar(
                        rows.alpha,
                        means,
                        half_width,
                        markersize=4,
                        label=label(line),
                        **look(places.get_loc(line)),
                    )
                elif pd.notna(mean := means.iloc[0]):
                    colour, dashes, text = _BASELINES.get(line) or (
                        look(places.get_loc(line))["color"],
                        "-.",
                        line,
                    )
                    axes.axhline(mean, color=colour, linestyle=dashes, label=label(text))
                    axes.axhspan(
                        mean - half_width[0], mean + half_width[0], color=colour, alpha=0.15, linewidth=0
                    )
            if len(lost := forests[forests.collapsed & forests.alpha.notna()]):
                axes.plot(
                    lost.alpha,
                    lost[f"{name}_mean"],
                    "x",
                    color=RED,
                    markersize=9,
                    zorder=3,
                    label="collapsed",
                )
            axes.set_title(
                f"{run}\n{MEASURES[name]}" if len(run) > 13 else f"{run}: {MEASURES[name]}", loc="left"
            )
            axes.set_xlabel("α" if position == len(runs) - 1 else "")
    legend(figure, panels)
    return figure


def _first_variant(table: pd.DataFrame) -> pd.DataFrame:
    steered = table[table.alpha.notna()]
    variant = steered.apply(variant_name, axis=1)
    return steered[variant == variant.groupby([steered.run, steered.solver]).transform("first")]


def _importances(table: pd.DataFrame) -> Figure:
    steered = list(_first_variant(table).groupby(["run", "solver"], sort=False))
    figure, panels = grid(len(steered), 4, 2.6)
    for axes, ((run, solver), forests) in zip(panels, steered, strict=True):
        whole = table[table.run == run]
        rows = pd.concat(
            [
                whole[whole.solver == "plain"].drop_duplicates("feature"),
                forests.sort_values("alpha", kind="stable"),
            ]
        )
        steps = ["plain" if pd.isna(alpha) else f"{alpha:g}" for alpha in rows.alpha.unique()]
        for _, line in rows.groupby("feature", sort=False):
            sign = int(np.sign(line.preference.iloc[0]))
            colour, dashes, wish = _PREFERENCES[sign]
            half_width = half_interval(line.importance_sd, line.n_runs) if sign else None
            style = {
                "color": colour,
                "linestyle": dashes,
                "linewidth": 1.6 if sign else 0.8,
                "zorder": 2 + abs(sign),
            }
            axes.errorbar(range(len(line)), line.importance, half_width, label=wish, **style)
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
    for axes, ((run, solver, *_), forests) in zip(panels, groups, strict=True):
        for alpha, line in forests.sort_values("n_estimators").groupby("alpha"):
            colour = shades.to_rgba(alpha)
            half_width = half_interval(line.xs_sd, line.n_done)
            axes.plot(line.n_estimators, line.xs_mean, color=colour, marker="o", markersize=3)
            axes.fill_between(
                line.n_estimators,
                *np.clip([line.xs_mean - half_width, line.xs_mean + half_width], -1, 1),
                color=colour,
                alpha=0.07,
                linewidth=0,
            )
        axes.set(xlabel="number of trees", ylabel="XS")
        axes.set_title(f"{run}: {solver}, {variant_name(forests.iloc[0])}", loc="left")
    figure.colorbar(shades, ax=panels, label="α")
    return figure
