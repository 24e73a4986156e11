"""BayCon against many rows, many features, two cores and a target that cannot be met."""

import tracemalloc
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits

from baycon_core import BayCon, Target
from common import show, timed

CASES = 20


def problem(n_rows: int, n_features: int) -> tuple[pd.DataFrame, Any, list[Target]]:
    """The forest learns from the first 2,000 rows, so it is the same at every size."""
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, n_features)).round(3)).add_prefix("x")
    first = X[:2000]
    y = first.x0 + first.x1 * first.x2 + np.sin(2 * first.x3) + first.x4
    model = RandomForestRegressor(100, max_features=0.3, random_state=0).fit(first, y)
    above = model.predict(first) > 0
    return X, model, [Target.at_most(-0.5) if high else Target.at_least(0.5) for high in above]


def searches(explainer: BayCon, X: pd.DataFrame, targets: list[Target]) -> dict[str, Any]:
    results = [timed(explainer.explain, X.iloc[i], targets[i]) for i in range(CASES)]
    return {
        "median seconds a search": np.median([seconds for _, seconds in results]),
        "median model rows": int(np.median([result.stats.model_rows for result, _ in results])),
        "solved": f"{sum(result.status == 'found' for result, _ in results)}/{CASES}",
        "with near misses": sum(len(result.near_misses) > 0 for result, _ in results),
    }


def size(n_rows: int, n_features: int) -> dict[str, Any]:
    X, model, targets = problem(n_rows, n_features)
    explainer, seconds = timed(BayCon, model, X, random_state=0)
    tracemalloc.start()
    BayCon(model, X)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    set_up = {
        "rows": f"{n_rows:,}",
        "features": n_features,
        "set-up seconds": seconds,
        "set-up MB": megabytes,
    }
    return set_up | searches(explainer, X, targets)


def main() -> None:
    sizes = [(10_000, 20), (1_000_000, 20), *((2000, n) for n in (10, 30, 100, 300, 1000))]
    show("Size", pd.DataFrame(size(*given) for given in sizes).drop(columns="with near misses"))

    X, model, targets = problem(2000, 20)
    explainer = BayCon(model, X, random_state=0)
    kinds = {"ordinary": targets, "impossible": [Target.at_least(100)] * CASES}
    show(
        "Targets",
        pd.DataFrame({"target": name} | searches(explainer, X, given) for name, given in kinds.items()),
    )

    seconds = [timed(explainer.explain_many, X[:1500], targets[:1500], n_jobs=n)[1] for n in (1, 2)]
    show(
        "explain_many, 1,500 rows",
        pd.DataFrame({"n_jobs": ["1", "2"], "seconds": seconds, "speed-up": seconds[0] / np.array(seconds)}),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
