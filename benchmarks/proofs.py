"""`Exact` beside treecf's exact back end: proofs within 10 seconds, on the same models, rows and costs."""

import itertools
import warnings
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import treecf
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from baycon_core import Constraints, Cost, Exact, Target
from common import show, timed

SECONDS, ROWS, CAP, PER_CHANGE, LEAST = 10, 4, 3, 0.05, 0.7
FREE_FEATURES = (5, 15, 50)
SAME_COST = 0.002
"""treecf's values are continuous, and ours keep the columns' three decimals."""


def models() -> dict[str, Any]:
    boosted = {"verbose": -1, "n_jobs": 1, "random_state": 0}
    return {
        "LightGBM, 100 trees": lightgbm.LGBMClassifier(**boosted),
        "LightGBM, 1,000 trees": lightgbm.LGBMClassifier(n_estimators=1000, learning_rate=0.01, **boosted),
        "forest, 100 trees": RandomForestClassifier(max_depth=8, random_state=0),
    }


def theirs(model: Any, X: pd.DataFrame, free: list[str], rows: pd.DataFrame) -> list[dict[str, Any]]:
    limits = [
        treecf.Range(name, X[name].min(), X[name].max()) if name in free else treecf.Freeze(name)
        for name in X
    ]
    explainer = treecf.Explainer(model, constraints=limits, normalizers=(X.max() - X.min()).to_numpy())
    space = treecf.Target.raw if isinstance(model, RandomForestClassifier) else treecf.Target.probability
    settings = {
        "backend": "exact",
        "time_budget_s": SECONDS,
        "sparsity_weight": PER_CHANGE,
        "node_budget": 10**12,
        "seed": 0,
    }
    runs = []
    for x in rows.to_numpy():
        result, seconds = timed(explainer.explain, x, space(range=(LEAST, 1.0)), **settings)
        n_changed = int((result.x_cf != x).sum()) if hasattr(result, "x_cf") else 0
        cost = result.distance + PER_CHANGE * n_changed if n_changed else np.inf
        runs.append(
            {
                "proved": result.proof in ("optimal", "certified"),
                "cost": cost,
                "n": n_changed,
                "seconds": seconds,
            }
        )
    return runs


def ours(
    model: Any, X: pd.DataFrame, free: list[str], rows: pd.DataFrame, cap: int | None
) -> list[dict[str, Any]]:
    constraints = Constraints(only=free, max_changed=cap)
    explainer = Exact(
        model, X, constraints=constraints, cost=Cost(per_change=PER_CHANGE), openings=False, random_state=0
    )
    results = [
        explainer.explain(row, Target.probability(1, LEAST), max_seconds=SECONDS)
        for _, row in rows.iterrows()
    ]
    return [
        {
            "proved": one.proof.kind != "bound",
            "cost": one.scores.cost.min() if len(one.scores) else np.inf,
            "seconds": one.stats.seconds,
        }
        for one in results
    ]


def cell(proved: pd.Series, seconds: pd.Series) -> str:
    return f"{proved.sum()}/{len(proved)} ({seconds.median():.2g} s)"


def main() -> None:
    data, y = make_classification(4000, 50, n_informative=12, n_redundant=8, random_state=0)
    X = pd.DataFrame(data.round(3)).add_prefix("x")
    fitted, lines = {name: model.fit(X[:3000], y[:3000]) for name, model in models().items()}, []
    for (name, model), n_free in itertools.product(fitted.items(), FREE_FEATURES):
        free = X.columns[np.argsort(-model.feature_importances_)[:n_free]].tolist()
        rows = X[3000:][model.predict(X[3000:]) == 0][:ROWS]
        peer = pd.DataFrame(theirs(model, X, free, rows))
        uncapped, capped = (pd.DataFrame(ours(model, X, free, rows, cap)) for cap in (None, CAP))
        both = peer.proved & uncapped.proved
        lines.append(
            {
                "model": name,
                "free features": n_free,
                "Exact": cell(uncapped.proved, uncapped.seconds),
                "treecf": cell(peer.proved, peer.seconds),
                f"Exact, at most {CAP}": cell(capped.proved, capped.seconds),
                # It has no cap, so its proof counts wherever its optimum keeps to one.
                f"treecf, at most {CAP}": f"{(peer.proved & (peer.n <= CAP)).sum()}/{ROWS}",
                "disagreements": int(
                    (~np.isclose(peer.cost[both], uncapped.cost[both], rtol=0, atol=SAME_COST)).sum()
                ),
            }
        )
    show(f"Proofs within {SECONDS} s (median time)", pd.DataFrame(lines))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        main()
