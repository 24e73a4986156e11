"""BayCon beside DiCE, NICE and treecf on the BayCon paper's cases. The runner scores them all."""

from typing import Any

import pandas as pd

from common import BAYCON_DATASETS, CASE, run_protocol, show, with_costs

TIME_LIMIT, LARGE_FOREST_LIMIT = 5, 120
LARGE_FOREST = ("house_sales", "random_forest")
"""For each search, treecf may take half a minute to read it. Its exact back end then runs for minutes."""
OTHER_DATASETS = ["german_credit", "breast_cancer", "yeast", "nursery"]
OTHER_MODELS = ["gradient_boosting", "mlp", "linear"]
OURS, OURS_ONE, WRAPPED = (
    "BayCon, no filter",
    "BayCon, no filter, one answer",
    "BayCon, no filter, wrapped model",
)


def methods(dataset: str, model: str) -> list[dict[str, Any]]:
    """Each peer has a BayCon beside it that is asked for as many answers."""
    free = {"plausibility": None}
    many = {"n_answers": 120, "posthoc_sparsity": False}
    chosen = [
        (OURS, "baycon", free),
        ("DiCE random", "dice", many),
        ("DiCE genetic", "dice", many | {"search": "genetic"}),
        (WRAPPED, "methods:WrappedBayCon", free),
        ("BayCon", "baycon", {}),
        (OURS_ONE, "baycon", free | {"max_results": 1}),
    ]
    if dataset in ("diabetes", "kc2", "biodeg"):  # NICE does no regression
        chosen.append(("NICE", "nice", {}))
    if model == "random_forest":
        chosen.append(("treecf", "treecf", {}))
        if (dataset, model) != LARGE_FOREST:
            chosen.append(("treecf exact", "treecf", {"backend": "exact"}))
            chosen.append(("treecf plausible", "treecf", {"plausibility": True}))
    return [{"name": name, "label": label, "params": params} for label, name, params in chosen]


def main() -> None:
    runs = with_costs(
        pd.concat(
            run_protocol(
                f"peers_{model}",
                dataset,
                models=[{"name": model, "tuning_rows": 3000}],
                methods=methods(dataset, model),
                repeats=1,
                time_limit=LARGE_FOREST_LIMIT if (dataset, model) == LARGE_FOREST else TIME_LIMIT,
            )
            for dataset in BAYCON_DATASETS
            for model in ("random_forest", "svm")
        )
    )
    show_costs("Mean cost (cases solved)", runs)
    totals = []
    for method, searches in runs.groupby("method", sort=False):
        rival = OURS_ONE if method.startswith(("NICE", "treecf")) else OURS
        ours = beside(runs, rival, searches)
        totals.append(
            {
                "method": method,
                "solved": f"{searches.solved.sum()}/{len(searches)}",
                "at the time limit": (searches.status == "timeout").sum(),
                "failed": (searches.status == "failed").sum(),
                "cheaper / dearer than BayCon": f"{(searches.cost < 0.999 * ours.cost).sum()} / "
                f"{(searches.cost.fillna(float('inf')) > 1.001 * ours.cost).sum()}",
                "outliers: our rule / the paper's": f"{searches.outlier_share.mean():.0%} / "
                f"{searches.outlier_share_raw.mean():.0%}",
                "median answers": f"{searches.n_counterfactuals.median():.0f}",
                "median CPU seconds": searches.cpu_seconds.median(),
                "time over BayCon's": f"{(searches.cpu_seconds / ours.cpu_seconds).median():.1f}×",
            }
        )
    show("All data sets", pd.DataFrame(totals))
    dice = runs[runs.method == "DiCE random"]
    ratios = (dice.cpu_seconds / beside(runs, WRAPPED, dice).cpu_seconds).groupby(dice.model).median()
    show("DiCE random's time over BayCon's, both with the wrapped model", ratios.reset_index())
    show_costs("Other data sets and models", with_costs(pd.concat(map(other_cases, OTHER_DATASETS))))


def other_cases(dataset: str) -> pd.DataFrame:
    rivals = [*methods(dataset, "")[:2], {"name": "moc", "label": "MOC"}]
    return run_protocol(
        "other", dataset, models=OTHER_MODELS, methods=rivals, instances={"random": 5}, time_limit=TIME_LIMIT
    )


def show_costs(title: str, runs: pd.DataFrame) -> None:
    costs = runs.groupby(["method", "dataset"], sort=False).apply(
        lambda searches: f"{searches.cost.mean():.3f} ({searches.solved.sum()}/{len(searches)})".replace(
            "nan", "–"
        )
    )
    show(title, costs.unstack(sort=False).fillna("–").reset_index())


def beside(runs: pd.DataFrame, method: str, searches: pd.DataFrame) -> pd.DataFrame:
    """That method's runs on the same cases as the searches, row for row."""
    return searches[CASE].join(runs[runs.method == method].set_index(CASE), on=CASE)


if __name__ == "__main__":
    main()
