"""Methods compared across data sets: the overview, ranks, and performance profiles."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xaibench.io.formatting import number, p_value, percent
from xaibench.report.counterfactuals.cases import NEAR_THE_BEST, case_means, comparable_groups
from xaibench.report.counterfactuals.profile import PROFILE_NOTE, draw_profile
from xaibench.report.parts import Plot, Table
from xaibench.report.results import Results
from xaibench.report.style import BLUE, GREY, dots, grid, log_scale, mean_and_interval
from xaibench.statistics import SIGNIFICANT, friedman

_ENOUGH_DATA_SETS = 10


def comparisons(results: Results) -> list[Table | Plot]:
    parts: list[Table | Plot] = []
    for group in comparable_groups(results):
        runs = group.runs
        every = results.table("runs", runs.run.unique())
        partial_methods = list(every.method[every.status == "not_applicable"].unique())
        for part in [
            _overview(runs, partial_methods),
            *_figures(runs),
            *_ranks(results, runs, partial_methods),
        ]:
            parts.append(replace(part, key=part.key + group.key, title=part.title + group.title))
    return parts


def _overview(runs: pd.DataFrame, partial_methods: list[str]) -> Table:
    """`partial_methods` do not apply to every case. They come last, as their means are of other cases."""
    scores = runs.groupby("method", sort=False).score.mean().sort_values(ascending=False, kind="stable")
    rows = []
    for method in sorted(scores.index, key=lambda method: method in partial_methods):
        searches = runs[runs.method == method]
        rows.append(
            {
                "method": method,
                "runs": f"{len(searches):,}",
                "solved": percent(searches.solved.mean() / 100),
                "best F": number(searches.score.mean()),
                "near the best": percent(searches.near.mean() / 100),
                "cost": number(searches.ratio[searches.common].mean(), 2),
                "median seconds": number(searches.seconds.median()),
                "median model rows": number(searches.model_rows.median(), 0),
            }
        )
        if partial_methods:
            rows[-1]["cases"] = "some only: not comparable" if method in partial_methods else "all"
    note = (
        "Over all data sets and models, by falling best F, in which an unsolved run counts 0. 'Solved' and "
        f"'near the best' (a cost within {NEAR_THE_BEST - 1:.0%} of the least that any method reached) are "
        "shares of the runs whose case some method solved. 'Cost' is the mean ratio to that least cost, "
        f"over the {runs[runs.common].groupby('method').size().max() if runs.common.any() else 0} runs that "
        "all methods solved where they apply. A method with fewer runs has had fewer cases or repeats."
    )
    return Table(
        "counterfactual_overview", "Counterfactual methods at a glance", note, pd.DataFrame(rows), True
    )


def _figures(runs: pd.DataFrame) -> list[Plot]:
    if runs.ratio.isna().all():
        return []
    overview = (
        "Means over runs (geometric for time), with 95% intervals over cases (model, seed, row and target). "
        "Measures are as in the table."
    )
    plots = [
        Plot(
            "counterfactual_overview",
            "Cases solved, quality and time",
            overview,
            partial(draw_overview, runs),
        )
    ]
    if runs.method.nunique() > 1:
        plots.append(
            Plot(
                "performance_profile", "Performance profile", PROFILE_NOTE, partial(draw_profile, {"": runs})
            )
        )
    return plots


def draw_overview(runs: pd.DataFrame) -> Figure:
    # A search that asked the model about nothing but the row has not begun, so it has no time.
    runs = runs.assign(seconds=np.log(runs.seconds.where((runs.model_rows > 1) | (runs.solved > 0))))
    titles = {
        "solved": "solvable cases solved (%)",
        "near": f"within {NEAR_THE_BEST - 1:.0%} of the least cost (%)",
        "seconds": "seconds a search",
    }
    cases, parts = case_means(runs, list(titles)), []
    for name, title in titles.items():
        means, half_width = mean_and_interval(
            cases[name], [cases.run.rename("band"), cases.method.rename("series")]
        )
        ends = pd.DataFrame({"value": means, "low": means - half_width, "high": means + half_width})
        parts.append(
            (np.exp(ends) if name == "seconds" else ends.clip(0, 100)).reset_index().assign(panel=title)
        )
    figure, panels = dots(pd.concat(parts))
    *shares, seconds = panels.values()
    for axes in shares:
        axes.set_xlim(-4, 104)
    log_scale(seconds)
    return figure


def _ranks(results: Results, runs: pd.DataFrame, partial_methods: list[str]) -> list[Table | Plot]:
    """After Demšar (JMLR 2006). A data set that several runs share counts once."""
    runs = runs[~runs.method.isin(partial_methods)]
    data = runs.run.map(lambda shown: results.runs[shown].dataset["checksum"])
    scores = runs.groupby([data, runs.method], sort=False).score.mean().unstack().dropna()
    if min(scores.shape) < 2:
        return []
    means, p, difference = friedman(scores.to_numpy())
    ranks = pd.Series(means, scores.columns).sort_values(kind="stable")
    rows = [
        {
            "method": method,
            "mean rank": number(rank, 2),
            "behind the first": "yes"
            if p < SIGNIFICANT and rank - ranks.iloc[0] > difference
            else "too close to tell",
        }
        for method, rank in ranks.items()
    ]
    note = (
        f"On each of {len(scores)} data sets, methods are ranked by mean best F, an unsolved run counting "
        f"0. Friedman's test: p {p_value(p)}. Two mean ranks differ at the 5% level if that test does and "
        f"they lie over {difference:.2f} apart (Nemenyi's critical difference)."
    )
    caption = "Mean ranks, the best on the left. A bar joins methods that the test cannot tell apart."
    if partial_methods:
        left_out = f" Not ranked, as they do not apply to every case: {', '.join(partial_methods)}."
        note += left_out
        caption += left_out
    if len(scores) < _ENOUGH_DATA_SETS:
        note += " With so few data sets the test is rough, and can show only large differences."
    draw = partial(_critical_difference, ranks, difference, p < SIGNIFICANT)
    return [
        Table("ranks", "Ranks across data sets", note, pd.DataFrame(rows), True),
        Plot("critical_difference", "Critical-difference diagram", caption, draw),
    ]


def indistinguishable(ranks: Any, difference: float) -> list[tuple[int, int]]:
    """The longest stretches of rising ranks that lie within the difference, by first and last position."""
    last = np.searchsorted(ranks, np.asarray(ranks) + difference, "right") - 1
    return [(i, int(end)) for i, end in enumerate(last) if end > i and (i == 0 or end > last[i - 1])]


def _critical_difference(ranks: pd.Series, difference: float, significant: bool) -> Figure:
    k = len(ranks)
    bars = indistinguishable(ranks.to_numpy(), difference if significant else np.inf)
    n_left = (k + 1) // 2
    top = 0.5 * len(bars) + 1
    figure, (axes,) = grid(1, 1, 0.6 + 0.26 * (top + n_left))
    for position, (method, rank) in enumerate(ranks.items()):
        left = position < n_left
        depth = top + (position if left else k - 1 - position)
        edge = 1 if left else k
        axes.plot([rank, rank, edge], [0, depth, depth], color=GREY, linewidth=0.9, clip_on=False)
        text = f"{method} ({rank:.2f})  " if left else f"  ({rank:.2f}) {method}"
        axes.text(edge, depth, text, ha="right" if left else "left", va="center")
    for level, (first, last) in enumerate(bars, 1):
        axes.plot(
            ranks.iloc[[first, last]],
            [0.5 * level] * 2,
            color=BLUE,
            linewidth=4,
            solid_capstyle="round",
            clip_on=False,
        )
    axes.set(xlim=(1, k), ylim=(top + n_left - 0.5, 0), xticks=range(1, k + 1), yticks=[])
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.set_title(f"mean rank; a bar shows no clear gap (critical difference {difference:.2f})")
    return figure
