"""Chooses `PaperBayCon`'s open settings by their match to the authors' output.

It sees no verdict, and no score of a rival. It also holds MOC against the R package. Both references are on
diabetes, rows 0 to 5, with a 100-tree forest.
"""

from __future__ import annotations

import itertools
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from baycon_core import MOC, PaperBayCon, Target
from common import show
from xaibench.data.catalogue import entry_named
from xaibench.data.dataset import load_named

ROWS, SEEDS = range(6), range(2)
AUTHORS = {"count": 350, "S_f": 0.807, "S_x": 0.968}
"""The authors' program, scored by this project's formulas on as many of its best rows as MOC returns.

It returns 279 to 386 rows; the paper prints 398.
"""
TOLERANCE = {"count": 50, "S_f": 0.01, "S_x": 0.003}
R_PACKAGE = {"count": 80.3, "S_f": 0.759, "S_x": 0.956}
GRID = {
    "width": [0.05, 0.1, 0.3],
    "inward_share": [0.75, 1],
    "inward_width": [0.2, 1],
    "n_best": [3, 20],
    "n_neighbours": [40, 160],
}


def scores(kind: Any, unrounded: bool = False, **options: Any) -> list[pd.DataFrame]:
    """One table for each row and seed."""
    dataset = load_named(entry_named("diabetes"))
    X, y = dataset.labelled(ROWS)
    model, table = RandomForestClassifier(random_state=0).fit(X, y), dataset.X
    if unrounded:  # with this noise, no column has a precision to keep
        table = table + np.random.default_rng(0).normal(scale=1e-7, size=table.shape)
    explainer = kind(model, table.loc[X.index], **options)
    return [
        explainer.with_seed(seed).explain(table.iloc[[row]], Target.other_class()).scores
        for row, seed in itertools.product(ROWS, SEEDS)
    ]


def pooled(top_n: list[int], **options: Any) -> dict[str, Any]:
    """By the rule of the paper's Table 3."""
    tables = scores(PaperBayCon, **options)
    best = pd.concat(table[:n] for table, n in zip(tables, top_n, strict=True))
    count = np.mean([len(table) for table in tables])
    return {**options, "count": count, "S_f": best.s_f.mean(), "S_x": best.s_x.mean()}


def front(name: str, tables: list[pd.DataFrame]) -> dict[str, Any]:
    """Means over runs, as the R package's figures are."""
    runs = pd.DataFrame({"count": len(run), "S_f": run.s_f.mean(), "S_x": run.s_x.mean()} for run in tables)
    return {"MOC": name, **runs.mean(), "standard error of S_f": runs.S_f.sem()}


def main() -> None:
    fronts = {
        "r_package": scores(MOC),
        "r_package, unrounded": scores(MOC, unrounded=True),
        "benchmark_2020": scores(MOC, operators="benchmark_2020"),
    }
    published = {"MOC": "the R package itself", **R_PACKAGE}
    show("MOC's front", pd.DataFrame([*itertools.starmap(front, fronts.items()), published]))
    top_n = [len(table) for table in fronts["r_package"]]
    settings = [dict(zip(GRID, values, strict=True)) for values in itertools.product(*GRID.values())]
    table = pd.DataFrame(joblib.Parallel(-1)(joblib.delayed(pooled)(top_n, **one) for one in settings))
    table["mismatch"] = np.sqrt(
        sum(((table[name] - AUTHORS[name]) / TOLERANCE[name]) ** 2 for name in AUTHORS)
    )
    table = table.sort_values("mismatch")
    show("The best settings", table[:10])
    show("The best settings for each width", table.drop_duplicates("width"))
    best = {name: table[name].iloc[0].item() for name in GRID}
    show("With the authors' 100 trees", pd.DataFrame([pooled(top_n, **best, n_trees=100)]))


if __name__ == "__main__":
    main()
