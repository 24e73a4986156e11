"""The black boxes side by side: how well each predicts, and whether it leaves people a way to the target."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from xaibench.io.formatting import number, spread
from xaibench.report.counterfactuals.sweeps import label_without
from xaibench.report.parts import Plot, Table
from xaibench.report.results import Results
from xaibench.report.style import BLUE, grid, mean_and_interval, whiskers

_NOTE = (
    "A row is declined if its prediction misses the target, and has recourse if some method found an answer. "
    "Each model declines its own rows, so the shares and costs are of different people."
)
_MEASURES = {
    "score": "accuracy or R²",
    "declined": "share declined",
    "recourse": "of them, with recourse",
    "cost": "median cost",
}


def recourse_by_model(results: Results) -> list[Table | Plot]:
    """For runs with `test_size`. Variants that differ only in `random_state` count as seeds of one model."""
    runs = results.table("runs")
    runs = runs[~runs.status.isin(["not_applicable", "missing"])]
    runs = runs[runs.groupby("run").model_score.transform("count") > 0]  # a search that failed has no score
    if not len(runs):
        return []
    seeds = _by_seed(results, runs)
    rows = [
        {
            "data set": run,
            "model": model,
            "seeds": str(len(group)),
            **{title: spread(group[name].mean(), group[name].std()) for name, title in _MEASURES.items()},
            "proved to have none": number(group.impossible.mean()),
        }
        for (run, model), group in seeds.groupby(["run", "pooled"], sort=False)
    ]
    title = "Performance and recourse, by model"
    return [
        Table(
            "recourse_by_model", title, f"{_NOTE} Mean (deviation) over seeds.", pd.DataFrame(rows), True, 2
        ),
        Plot(
            "recourse_by_model_figure",
            title,
            f"{_NOTE} Means over seeds, with 95% intervals.",
            partial(_draw, seeds),
        ),
    ]


def _by_seed(results: Results, runs: pd.DataFrame) -> pd.DataFrame:
    runs = runs.assign(declined=runs.status != "already_met", impossible=runs.proof == "infeasible")
    cases = runs.groupby(["run", "model", "seed", "row", "target"], sort=False).agg(
        score=("model_score", "first"),
        declined=("declined", "any"),
        cost=("best_cost", "min"),
        impossible=("impossible", "any"),
    )
    cases["recourse"] = cases.cost.notna().astype(float).where(cases.declined)
    cases["impossible"] = cases.impossible.astype(float).where(cases.declined)
    models = cases.groupby(["run", "model", "seed"], sort=False)
    seeds = models.mean().assign(cost=models.cost.median())
    # Where only declined rows are explained, the share is that of all held-out rows.
    of_held_out = runs.groupby(["run", "model", "seed"]).declined_share.mean()
    seeds["declined"] = of_held_out.combine_first(seeds.declined)
    seeds = seeds.reset_index()
    variants = [
        results.runs[run].variants("model")[model] for run, model in zip(seeds.run, seeds.model, strict=True)
    ]
    return seeds.assign(pooled=[label_without(variant, "random_state") for variant in variants])


def _draw(seeds: pd.DataFrame) -> Figure:
    runs = list(seeds.groupby("run", sort=False))
    height = 0.7 + 0.22 * seeds.groupby("run").pooled.nunique().max()
    figure, panels = grid(len(runs) * len(_MEASURES), len(_MEASURES), height, sharey="row")
    for position, (run, models) in enumerate(runs):
        row = panels[position * len(_MEASURES) :]
        for axes, (name, title) in zip(row, _MEASURES.items(), strict=False):
            means, half_width = mean_and_interval(models[name], models.pooled)
            is_share = name in ("declined", "recourse")
            low = -np.inf if name == "score" else 0
            errors = whiskers(means, half_width, low, 1 if is_share else np.inf)
            axes.errorbar(means, range(len(means)), xerr=errors, fmt="o", markersize=4, color=BLUE)
            if is_share:
                axes.set_xlim(-0.04, 1.04)
            elif name == "cost":
                axes.update_datalim([(0, 0)])  # the axis starts at no cost, and keeps its margins
                axes.autoscale_view()
            axes.set_xlabel(title if position == len(runs) - 1 else "")
            axes.grid(axis="y", color="#eeeeee")
        row[0].set_yticks(range(len(means)), means.index)
        row[0].set_ylim(len(means) - 0.5, -0.5)
        row[0].set_title(run, loc="left")
    return figure
