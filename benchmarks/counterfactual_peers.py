"""BayCon beside DiCE, NICE and treecf on the BayCon paper's cases. The runner scores them all."""

from __future__ import annotations

from typing import Any

import pandas as pd

from common import BAYCON_DATASETS, CASE, run_protocol, show, with_costs

TIME_LIMIT = 20
OTHER_DATASETS = ["german_credit", "breast_cancer", "yeast", "nursery"]
OTHER_MODELS = ["gradient_boosting", "mlp", "linear"]
OURS = "BayCon, no filter"


def methods(dataset: str, model: str) -> list[dict[str, Any]]:
    chosen = [
        {"name": "baycon", "label": OURS, "params": {"plausibility": None}},
        {"name": "baycon", "label": "BayCon"},
        {"name": "dice", "label": "DiCE random"},
        {"name": "dice", "label": "DiCE genetic", "params": {"search": "genetic"}},
    ]
    if dataset in ("diabetes", "kc2", "biodeg"):  # NICE does no regression
        chosen.append({"name": "nice", "label": "NICE"})
    if model == "random_forest" and dataset != "bike":  # treecf would read bike's levels as numbers
        chosen.append({"name": "treecf", "label": "treecf"})
    return chosen


def main() -> None:
    runs = with_costs(
        pd.concat(
            run_protocol(
                f"peers_{model}",
                dataset,
                models=[{"name": model, "tuning_rows": 3000}],
                methods=methods(dataset, model),
                repeats=1,
                time_limit=TIME_LIMIT,
            )
            for dataset in BAYCON_DATASETS
            for model in ("random_forest", "svm")
        )
    )
    ours = runs[runs.method == OURS].set_index(CASE)
    runs = runs.join(ours.cost.rename("ours"), on=CASE)
    show_costs("Mean cost (cases solved)", runs)
    totals = [
        {
            "method": method,
            "solved": f"{own.solved.sum()}/{len(own)}",
            "timed out or failed": own.status.isin(["timeout", "failed"]).sum(),
            "cost": f"{own.cost.mean():.3f}",
            "cases cheaper than BayCon, no filter": (own.cost < 0.999 * own.ours).sum(),
            "outliers": f"{own.outlier_share.mean():.0%}",
            "median answers": f"{own.n_counterfactuals.median():.0f}",
            "median CPU seconds": own.cpu_seconds.median(),
            "time over BayCon's": f"{(own.cpu_seconds / default_seconds(runs, own)).median():.1f}×",
        }
        for method, own in runs.groupby("method", sort=False)
    ]
    show("All data sets", pd.DataFrame(totals))
    show_costs("Other data sets and models", with_costs(pd.concat(map(other_cases, OTHER_DATASETS))))


def other_cases(dataset: str) -> pd.DataFrame:
    rivals = [*methods(dataset, "")[:3], {"name": "moc", "label": "MOC"}]
    return run_protocol("other", dataset, models=OTHER_MODELS, methods=rivals, instances={"random": 5})


def show_costs(title: str, runs: pd.DataFrame) -> None:
    costs = runs.groupby(["dataset", "method"], sort=False).apply(
        lambda own: f"{own.cost.mean():.3f} ({own.solved.sum()}/{len(own)})".replace("nan", "–")
    )
    show(title, costs.unstack(sort=False).fillna("–").reset_index())


def default_seconds(runs: pd.DataFrame, own: pd.DataFrame) -> pd.Series:
    """What BayCon, with its filter, took on the same cases."""
    return own[CASE].join(runs[runs.method == "BayCon"].set_index(CASE).cpu_seconds, on=CASE).cpu_seconds


if __name__ == "__main__":
    main()
