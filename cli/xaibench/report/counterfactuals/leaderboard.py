"""The tables and figures of a paper on recourse: each track under each cost, pooled over data sets."""

import re
from collections.abc import Collection, Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xaibench.io.formatting import NOTHING, number, p_value
from xaibench.io.imports import is_import_path
from xaibench.report.counterfactuals.cases import CASE, NEAR_THE_BEST, Group, comparable_groups
from xaibench.report.counterfactuals.profile import PROFILE_NOTE, draw_profile
from xaibench.report.counterfactuals.standings import Standings
from xaibench.report.parts import Plot, Table
from xaibench.report.results import Results
from xaibench.report.style import dots, grid, label, legend, log_scale, look

_SHARES = {
    "survival_share": "survival %",
    "efficiency": "efficiency %",
    "near_share": "optimal %",
    "solved_share": "solved %",
}
_TRACKS = {
    "asking": "A method may only call the model, on up to {asking_rows:,} rows a search.",
    "reading": "A method may also read the model or take its gradient, for {reading_seconds:g} s a search.",
    "lasting": "A method may also use {lasting_models} retrained models, and its first valid answer counts.",
}
_NOTE = (
    "The shares are over the cases that some method solved, and an unsolved run counts as the worst. "
    "'Efficiency' is the mean of the optimum over the cost. The optimum is the proven one, or else the least "
    f"cost that any method reached. 'Optimal' means within {NEAR_THE_BEST - 1:.0%} of it, and "
    "'cost / optimum' is the median. 'Survival', where measured, is the share of unseen retrained models "
    "under which the answer holds. In brackets are 95% intervals, from resampling rows within each data set; "
    "they hold for the models as trained. 'Changes' and 'plausible' (no outlier by the Local Outlier Factor) "
    "describe the best answer where there is one. Model rows and times are medians over a method's own "
    "cases. A method that lacks some cases is not ranked: see the paired tests."
)
_PAIRED_NOTE = (
    "Wilcoxon's signed-rank test on {measure}, over all data sets and models, in the cases that both methods "
    "have. Each explained row gives one pair. 'Ahead' and 'behind' count the rows on which the first is so. "
    "Holm's correction covers the lines of this table."
)


def leaderboards(results: Results) -> list[Table | Plot]:
    parts: list[Table | Plot] = []
    for group in comparable_groups(results):
        runs = group.runs
        has_seeds = runs.groupby("run").seed.nunique().min() > 1
        has_optima = runs.is_proved.any() and runs.method.nunique() > 1
        if runs.ratio.notna().any() and (group.track or has_seeds or has_optima):
            parts += _parts(results, group)
    return parts


def _parts(results: Results, group: Group) -> Iterator[Table | Plot]:
    run = results.runs[group.runs.run.iloc[0]]
    key, title = f"leaderboard{group.key}", f"Leaderboard{group.title}"
    rule = (
        _TRACKS[group.track].format(**run.section("counterfactuals")["track_budgets"]) if group.track else ""
    )
    metrics = [name for name in run.manifest.get("metrics", ()) if name != "survival"]
    pooled = Standings(group.runs, group.track)
    by_model = {
        model: Standings(runs, group.track) for model, runs in group.runs.groupby("model", sort=False)
    }
    if len(by_model) > 1:
        yield Table(
            f"{key}_all", f"{title}: all models", _note(pooled, rule), _cells(pooled, metrics), True, 2
        )
    for position, (model, standings) in enumerate(by_model.items(), 1):
        name = model if re.fullmatch(r"(?!all$)[a-z_]{1,40}", model) else f"model_{position}"
        cells = _cells(standings, metrics)
        yield Table(
            f"{key}_{name}", f"{title}: {model}", _note(standings, rule), cells, len(by_model) == 1, 2
        )
    own = [shown for shown, method in run.variants("method").items() if is_import_path(method["name"])]
    yield _paired_tests(group, pooled, own)
    yield Plot(key, title, _note(pooled, rule), partial(_draw_by_model, pooled.methods, by_model))
    if group.track == "lasting":
        note = "Higher and further right is better. The whiskers are 95% intervals."
        yield Plot(f"{key}_price", f"Survival at its cost{group.title}", note, partial(_draw_price, pooled))
    elif group.track:
        panels = {"": pooled} if pooled.ranked == pooled.methods else by_model
        ordered = {name: pd.concat(map(one.of, pooled.methods)) for name, one in panels.items()}
        yield Plot(
            f"{key}_profile",
            f"Performance profile{group.title}",
            PROFILE_NOTE,
            partial(draw_profile, ordered),
        )


def _note(standings: Standings, rule: str) -> str:
    cases = standings.runs.drop_duplicates(CASE)
    solvable = cases.dropna(subset="ratio")
    counts = (
        f"Of {len(cases)} cases on {', '.join(cases.dataset.unique())}, some method solved {len(solvable)}. "
        f"They are {len(solvable.drop_duplicates(['dataset', 'row']))} distinct rows, and "
        f"{solvable.is_proved.sum()} have a proven optimum."
    )
    order = f"Methods are in the order of '{_SHARES[standings.measure].removesuffix(' %')}'."
    return " ".join(filter(None, [rule, counts, order, _NOTE]))


def _shares(standings: Standings) -> dict[str, str]:
    """The measures that have values, with their titles."""
    return {name: title for name, title in _SHARES.items() if standings.runs[name].notna().any()}


def _cells(standings: Standings, metrics: list[str]) -> pd.DataFrame:
    rows = []
    for method in standings.methods:
        searches = standings.of(method)
        row = {"method": method, "runs": str(len(searches))}
        if standings.ranked != standings.methods:
            row["ranked"] = "yes" if method in standings.ranked else "no"
        for name, title in _shares(standings).items():
            mean, low, high = (number(value, 0) for value in standings.interval(method, name))
            row[title] = NOTHING if mean == NOTHING else f"{mean} ({low}–{high})"
        ratio = searches.ratio.median()
        row["cost / optimum"] = "unsolved" if ratio == np.inf else number(ratio, 2)
        row["changes"] = number(searches.best_n_changed.mean(), 1)
        row["plausible %"] = number(100 * (1 - searches.best_is_outlier.mean()), 0)
        row |= {name: number(searches[name].mean()) for name in metrics}
        if standings.track in (None, "asking"):  # on the others, a method may use the model uncounted
            row["model rows"] = number(searches.model_rows.median(), 0)
        row["seconds"] = number(searches.seconds.median())
        row["set-up"] = number(searches.setup_seconds.median(), 1)
        rows.append(row)
    return pd.DataFrame(rows)


def _paired_tests(group: Group, standings: Standings, own_methods: Collection[str]) -> Table:
    measure = _SHARES[standings.measure]
    rows = [
        {
            "first": test["first"],
            "second": test["second"],
            "rows": str(test["rows"]),
            measure: f"{100 * test['mean_first']:.1f} / {100 * test['mean_second']:.1f}",
            "ahead": str(test["ahead"]),
            "behind": str(test["behind"]),
            "p (Holm)": p_value(test["p_holm"]),
        }
        for test in standings.paired_tests(own_methods).to_dict("records")
    ]
    note = _PAIRED_NOTE.format(measure=measure.removesuffix(" %"))
    has_own = not set(own_methods).isdisjoint(standings.methods)
    return Table(
        f"pooled_tests{group.key}", f"Pooled paired tests{group.title}", note, pd.DataFrame(rows), has_own, 2
    )


def _draw_by_model(methods: list[str], by_model: dict[str, Standings]) -> Figure:
    """A panel a measure, a band a method, and a dot with whiskers a model."""
    lines = []
    for method in methods:
        for model, standings in by_model.items():
            if method in standings.methods:
                for name, title in _shares(standings).items():
                    lines.append((title, method, model, *standings.interval(method, name)))
                lines.append(
                    ("median seconds", method, model, standings.of(method).seconds.median(), np.nan, np.nan)
                )
    figure, panels = dots(pd.DataFrame(lines, columns=["panel", "band", "series", "value", "low", "high"]))
    for title, axes in panels.items():
        if title.endswith("%"):
            axes.set_xlim(-4, 104)
        else:
            log_scale(axes)
    return figure


def _draw_price(standings: Standings) -> Figure:
    figure, (axes,) = grid(1, 1, 3.6)
    for position, method in enumerate(standings.methods):
        x, *x_ends = standings.interval(method, "efficiency")
        y, *y_ends = standings.interval(method, "survival_share")
        x_errors = np.abs(np.subtract(x_ends, x))[:, None]
        y_errors = np.abs(np.subtract(y_ends, y))[:, None]
        axes.errorbar(x, y, y_errors, x_errors, label=label(method), linestyle="", **look(position))
    axes.set(
        xlim=(0, 102), ylim=(0, 102), xlabel="efficiency % (the optimum over the cost)", ylabel="survival %"
    )
    legend(figure, [axes])
    return figure
