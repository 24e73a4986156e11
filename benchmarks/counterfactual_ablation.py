"""What BayCon's surrogate, probes and refinement each add, at equal model rows, without its tree search."""

import pandas as pd
from scipy.stats import gmean

from common import BAYCON_DATASETS, HERE, run_protocol, show, with_costs
from xaibench.report.style import grid, legend, look

BUDGETS = [100, 200, 400, 800, 1600, 3200]
VARIANTS = {"whole": {}} | {f"no {part}": {part: False} for part in ("surrogate", "probes", "refinement")}


def main() -> None:
    methods = [
        {
            "name": "baycon",
            "label": f"{name}/{n}",
            "max_model_rows": n,
            "params": {"plausibility": None, "tree_search": False, **off},
        }
        for name, off in VARIANTS.items()
        for n in BUDGETS
    ]
    models = ["random_forest", {"name": "svm", "tuning_rows": 3000}]
    parts = [
        run_protocol("ablation", dataset, models=models, methods=methods, repeats=1)
        for dataset in BAYCON_DATASETS
    ]
    runs = with_costs(pd.concat(parts))
    runs[["variant", "budget"]] = runs.method.str.split("/", expand=True).astype({1: int})
    # Geometric, as one costly answer to a hard case would outweigh all the others.
    groups = runs.groupby(["variant", "budget"], sort=False)
    means = groups.agg({"cost": lambda costs: gmean(costs.dropna()), "solved": "mean"})
    cells = means.apply(lambda mean: f"{mean.cost:.3f} ({mean.solved:.0%})", axis=1).unstack(sort=False)
    show("Geometric mean cost (share solved) by budget of model rows", cells.reset_index())

    figure, panels = grid(2, 2, 3.2)
    for axes, (name, title) in zip(
        panels, {"cost": "cost, 1 = the best found", "solved": "share solved"}.items(), strict=True
    ):
        for position, variant in enumerate(VARIANTS):
            axes.plot(means.loc[variant, name], label=variant, **look(position))
        axes.set(xscale="log", xlabel="budget of model rows", ylabel=title)
        axes.set_xticks(BUDGETS, map(str, BUDGETS))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    legend(figure, panels)
    figure.savefig(HERE.parent / "docs" / "reference" / "ablation.png", dpi=110)


if __name__ == "__main__":
    main()
