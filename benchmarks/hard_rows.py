"""Rows that need many changes: `BayCon` with the trees read and with the model hidden.

It also times the very first search, which compiles the kernels.
"""

import json
import os
import sys
import tempfile
import time
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from adult import Wrapped
from baycon_core import BayCon, Cost, Target
from common import run_script, show
from xaibench.data.catalogue import catalogue
from xaibench.data.dataset import load_named

ROWS, HIDDEN_ROWS, PER_CHANGE = 12, 20_000, 0.01
WANTED = Target.probability(1, at_least=0.8)
MODELS = {
    "LightGBM": lambda: lightgbm.LGBMClassifier(n_estimators=300, learning_rate=0.03, n_jobs=1, verbose=-1),
    "forest": lambda: RandomForestClassifier(100, max_depth=8, random_state=0),
}


def search(name: str, view: str, n_rows: int) -> dict[str, Any]:
    dataset = load_named(catalogue()["biodeg"])
    X, y = dataset.X, (dataset.y == dataset.y.value_counts().idxmin()).astype(int)
    held = X.index % 5 == 0
    model = MODELS[name]().fit(X[~held], y[~held])
    rows = X[held][model.predict_proba(X[held])[:, 1] < 0.2][:n_rows]
    budget = {"max_model_rows": HIDDEN_ROWS} if view == "hidden" else {}
    started = time.process_time()
    settings = {
        "cost": Cost(per_change=PER_CHANGE),
        "plausibility": None,
        "max_results": 1,
        "random_state": 0,
    }
    explainer = BayCon(Wrapped(model) if view == "hidden" else model, X[~held], **settings)
    explainer.explain(rows[:1], WANTED, **budget)
    first, started = time.process_time() - started, time.process_time()
    results = explainer.explain_many(rows, WANTED, **budget)
    seconds = (time.process_time() - started) / len(rows)
    costs = [result.scores.cost.min() for result in results]
    return {
        "first": first,
        "seconds": seconds,
        "costs": costs,
        "changes": [one.scores.n_changed.mean() for one in results],
    }


def main() -> None:
    lines = []
    for name in MODELS:
        runs = {view: json.loads(run_script(__file__, name, view, ROWS)) for view in ("read", "hidden")}
        least = np.nanmin([run["costs"] for run in runs.values()], axis=0)
        lines += [
            {
                "model": name,
                "trees": view,
                "solved": f"{np.isfinite(run['costs']).sum()}/{ROWS}",
                "median changes": np.nanmedian(run["changes"]),
                "cost over the least": f"{np.nanmean(run['costs'] / least):.3f}",
                "CPU ms a row": 1000 * run["seconds"],
            }
            for view, run in runs.items()
        ]
    show("biodeg", pd.DataFrame(lines))
    with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
        first, later = (json.loads(run_script(__file__, "LightGBM", "read", 1))["first"] for _ in range(2))
    print(f"\nSet-up and one search take {first:.1f} s at first, and {later:.1f} s in later processes.")


if __name__ == "__main__":
    with threadpool_limits(1):
        print(json.dumps(search(*sys.argv[1:3], int(sys.argv[3])))) if len(sys.argv) > 1 else main()
