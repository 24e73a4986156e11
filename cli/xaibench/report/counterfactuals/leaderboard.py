"""The table of a paper on recourse: each method on each model, pooled over data sets and seeds."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xaibench.experiments.summaries import cost_ratio, proven_optimum
from xaibench.io.formatting import NOTHING, number
from xaibench.report.counterfactuals.cases import CASE, NEAR_THE_BEST, comparable_groups
from xaibench.report.parts import Plot, Table
from xaibench.report.results import Results
from xaibench.report.style import dots, log_scale
from xaibench.statistics import pooled_mean


@dataclass(frozen=True)
class _Measure:
    title: str
    digits: int
    most: float = np.inf
    shown_as: Callable[[Any], Any] = np.asarray
    """From the scale on which it is averaged."""
    least: float = 0

    def interval(self, searches: pd.DataFrame, name: str) -> tuple[float, float, float]:
        """The mean, and the ends of its interval."""
        mean, half_width = pooled_mean(searches[name], searches.run, searches.unit)
        ends = np.clip(self.shown_as(np.array([mean - half_width, mean + half_width])), self.least, self.most)
        return float(self.shown_as(mean)), ends[0], ends[1]

    def cell(self, searches: pd.DataFrame, name: str) -> str:
        mean, low, high = (number(value, self.digits) for value in self.interval(searches, name))
        return mean if low in (NOTHING, high) else f"{mean} ({low}–{high})"


_MEASURES = {
    "solved": _Measure("solved %", 0, 100),
    "optimal": _Measure("optimal %", 0, 100),
    "log_ratio": _Measure("cost / optimum", 2, shown_as=np.exp),
    "changes": _Measure("changes", 1, least=1),
    "plausible": _Measure("plausible %", 0, 100),
    "lasting": _Measure("survival %", 0, 100),
}
_NOTE = (
    "Methods are in the order of 'optimal'. "
    "'Solved' is of the cases that some method solved. 'Optimal' is of the cases with a proven optimum: the "
    f"cost is within {NEAR_THE_BEST - 1:.0%} of it, and an unsolved run is not. The other columns describe a "
    "method's best answer where it has one, so read them beside 'solved'. 'Cost / optimum' is a geometric "
    "mean, 'changes' counts the changed features, and 'plausible' means no outlier by the Local Outlier "
    "Factor. 'Survival', where measured, is the share of retrained models under which the answer holds. "
    "'Seconds' is a search's median time, and 'set-up' that of the method's training. In brackets are 95% "
    "intervals over {units}, within each data set."
)


def leaderboards(results: Results) -> list[Table | Plot]:
    """For runs that have several seeds to pool, or proven optima and another method to set against them."""
    parts: list[Table | Plot] = []
    groups = comparable_groups(results)
    for position, runs in enumerate(groups):
        has_seeds = runs.groupby("run").seed.nunique().min() > 1
        has_optima = runs.proof.eq("optimal").any()
        if not (has_seeds or (has_optima and runs.method.nunique() > 1)):
            continue
        runs = _measured(runs, has_seeds)
        note = _NOTE.format(units="seeds" if has_seeds else "cases")
        key = "leaderboard" + (f"_{position + 1}" if position else "")
        title = "Leaderboard" + (f" of {', '.join(runs.run.unique())}" if len(groups) > 1 else "")
        models = dict(list(runs.groupby("model", sort=False)))
        for number_of_model, (model, searches) in enumerate(models.items(), 1):
            name = model if re.fullmatch(r"[a-z_]{1,40}", model) else f"model_{number_of_model}"
            parts.append(_table(f"{key}_{name}", f"{title}: {model}", note, searches))
        parts.append(Plot(key, title, note, partial(_draw, runs)))
    return parts


def _measured(runs: pd.DataFrame, has_seeds: bool) -> pd.DataFrame:
    """One column for each of the measures, and the `unit` that is drawn independently."""
    optimum = proven_optimum(runs, "run")
    ratio = cost_ratio(runs.best_cost, optimum)
    return runs.assign(
        unit=runs.seed if has_seeds else runs.groupby(CASE).ngroup(),
        optimal=(100.0 * (ratio <= NEAR_THE_BEST)).where(optimum.notna()),
        log_ratio=np.log(ratio.where(np.isfinite(ratio))),
        changes=runs.best_n_changed,
        plausible=100 * (1 - runs.best_is_outlier),
        lasting=100 * runs.get("survival", np.nan),
    )


def _best_first(runs: pd.DataFrame) -> pd.Index:
    means = runs.groupby("method", sort=False)[["optimal", "solved", "log_ratio"]].mean().round(9)
    return means.sort_values(list(means), ascending=[False, False, True], kind="stable").index


def _table(key: str, title: str, note: str, runs: pd.DataFrame) -> Table:
    measures = {name: measure for name, measure in _MEASURES.items() if runs[name].notna().any()}
    rows = []
    for method in _best_first(runs):
        searches = runs[runs.method == method]
        cells = {measure.title: measure.cell(searches, name) for name, measure in measures.items()}
        times = {
            "seconds": number(searches.seconds.median()),
            "set-up": number(searches.setup_seconds.median(), 1),
        }
        rows.append({"method": method, "runs": str(len(searches)), **cells, **times})
    cases = runs.drop_duplicates(CASE)
    counts = (
        f"Of {len(cases)} cases on {', '.join(runs.run.unique())}, some method solved "
        f"{cases.solved.count()}, "
        f"and {cases.optimal.count()} have a proven optimum."
    )
    return Table(key, title, f"{counts} {note}", pd.DataFrame(rows), True)


def _draw(runs: pd.DataFrame) -> Figure:
    """A panel a measure, a band a method, and a dot with whiskers a model."""
    measures = {
        name: one for name, one in _MEASURES.items() if name != "optimal" and runs[name].notna().any()
    }
    lines = []
    for method in _best_first(runs):
        for model, searches in runs[runs.method == method].groupby("model", sort=False):
            lines += [
                (one.title, method, model, *one.interval(searches, name)) for name, one in measures.items()
            ]
            lines.append(("median seconds", method, model, searches.seconds.median(), np.nan, np.nan))
    figure, panels = dots(pd.DataFrame(lines, columns=["panel", "band", "series", "value", "low", "high"]))
    figure.set_figwidth(11)
    for title, axes in panels.items():
        if title.endswith("%"):
            axes.set_xlim(-4, 104)
        elif title != "changes":
            log_scale(axes)
    return figure
