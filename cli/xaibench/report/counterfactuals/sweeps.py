"""Figures of sweeps and budgets."""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xaibench.config.components import MethodSpec, value_text
from xaibench.report.counterfactuals.cases import case_means, compared_runs
from xaibench.report.parts import Plot
from xaibench.report.results import Results
from xaibench.report.style import grid, label, legend, log_scale, look, mean_and_interval, whiskers

_INTERVALS = (
    "An unsolved run counts F = 0. Means have 95% intervals over cases (model, seed, row and target)."
)


def sweep_figures(results: Results) -> list[Plot]:
    runs = compared_runs(results)
    plots = list[Plot]()
    for kind in ("method", "model"):
        names = [
            name
            for run in results.runs.values()
            for variant in run.variants(kind).values()
            for name in variant["swept"]
        ]
        for name in dict.fromkeys(names):
            if len(points := _points(results, runs, kind, name)):
                key = f"sweep_{len(plots) + 1}_{re.sub('[^A-Za-z0-9_]', '', name)[:40]}"
                note = f"A line for each {kind} that sweeps {name}. {_INTERVALS}"
                plots.append(
                    Plot(key, f"Best F against {name}", note, partial(_against_parameter, points, name))
                )
    counted = runs[runs.model_rows > 0]
    if counted.method.nunique() > 1:
        note = f"Lower and further left is better. A line joins the budgets of one method. {_INTERVALS}"
        plots.append(
            Plot(
                "cost_against_rows", "Cost against model rows", note, partial(_against_rows, results, counted)
            )
        )
    return plots


def label_without(variant: dict[str, Any], along: str) -> str:
    """A variant's label, less one swept parameter: what the points of a line along it have in common."""
    others = ", ".join(
        f"{name}={value_text(value)}" for name, value in variant["swept"].items() if name != along
    )
    return f"{variant['family']} ({others})" if others else str(variant["family"])


def _points(results: Results, runs: pd.DataFrame, kind: str, name: str) -> pd.DataFrame:
    points = []
    for case in case_means(runs, ["score"]).to_dict("records"):
        variant = results.runs[case["run"]].variants(kind)[case[kind]]
        if name in variant["swept"]:
            line = label_without(variant, name) + (f", {case['method']}" if kind == "model" else "")
            value = variant["swept"][name]
            points.append(
                case
                | {
                    "line": line,
                    "text": value_text(value),
                    "value": value if type(value) in (int, float) else np.nan,
                }
            )
    return pd.DataFrame(points)


def _against_parameter(points: pd.DataFrame, name: str) -> Figure:
    numeric = points.value.notna().all()
    ticks = (points.sort_values("value") if numeric else points).drop_duplicates("text")
    places = pd.Series(ticks.value.to_numpy() if numeric else range(len(ticks)), ticks.text)
    lines = pd.Index(points.line.unique())
    figure, panels = grid(points.run.nunique(), 3, 2.8)
    for axes, (run, on_run) in zip(panels, points.groupby("run", sort=False), strict=True):
        for line, cases in on_run.groupby("line", sort=False):
            _draw_line(axes, cases.score, cases.text.map(places), line, lines)
        if numeric and places.min() > 0 and places.max() >= 8 * places.min():
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xticks(places, places.index)
        axes.set(title=run, xlabel=name)
    figure.supylabel("best F", size="medium")
    legend(figure, panels)
    return figure


def _against_rows(results: Results, runs: pd.DataFrame) -> Figure:
    cases = case_means(runs, ["score", "model_rows"])
    cases["line"] = [
        label_without(results.runs[case.run].variants("method")[case.method], MethodSpec.budget_key)
        for case in cases.itertuples()
    ]
    lines = pd.Index(cases.line.unique())
    figure, panels = grid(cases.run.nunique(), 3, 2.8 + 0.04 * len(lines))
    for axes, (run, on_run) in zip(panels, cases.groupby("run", sort=False), strict=True):
        for line, on_line in on_run.groupby("line", sort=False):
            rows = on_line.groupby("method").model_rows.transform("mean")
            _draw_line(axes, 1 - on_line.score, rows, line, lines)
        axes.set(title=run, xlabel="mean model rows a search")
        log_scale(axes)
    figure.supylabel("cost, 1 − F", size="medium")
    legend(figure, panels)
    return figure


def _draw_line(axes: Any, values: pd.Series, places: pd.Series, line: str, lines: pd.Index) -> None:
    """The mean of the values at each place, with its interval."""
    means, half_width = (one.sort_index() for one in mean_and_interval(values, places))
    style = {"label": label(line), "capsize": 2, **look(lines.get_loc(line))}
    axes.errorbar(means.index, means, whiskers(means, half_width, 0, 1), **style)
