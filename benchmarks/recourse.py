"""Under a user's cost: how near `BayCon` comes to the proven optimum, and how many answers survive
retraining.
"""

from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import adult
from baycon_core import BayCon, Constraints, Cost, Exact, Target, retrained
from common import show
from xaibench.data.catalogue import catalogue
from xaibench.data.dataset import load_named
from xaibench.registry.survival import future_models, survival_shares

ROWS, MAX_TRAINING, WANTED = 30, 8000, Target.label(1)
SCENARIOS = {
    "german_credit": (
        "good",
        ["age", "personal_status", "foreign_worker", "purpose", "checking_status", "credit_history"],
        {"credit_amount": 3},
    ),
    "adult": (">50K", [*adult.PERSONAL, "fnlwgt", "education"], {"capital-gain": 10, "capital-loss": 10}),
    "diabetes": ("tested_negative", ["preg", "age", "pedi"], {"plas": 4}),
}
"""The wanted class, the immutable features and the weights."""


def scenario(name: str) -> dict[str, Any]:
    (wanted, immutable, weights), dataset = SCENARIOS[name], load_named(catalogue()[name])
    X = dataset.X.sample(frac=1, random_state=1).astype(dict.fromkeys(dataset.categorical, "category"))
    n = min(len(X) * 3 // 4, MAX_TRAINING)
    train, y = X[:n], (dataset.y[X.index[:n]] == wanted).astype(int)
    model = lightgbm.LGBMClassifier(verbose=-1, n_jobs=1).fit(train, y)
    rows = X[n:][model.predict(X[n:]) == 0][:ROWS]
    settings = {
        "constraints": Constraints(immutable=immutable, max_changed=3),
        "cost": Cost(weights, 0.05),
        "plausibility": None,
        "random_state": 0,
    }
    explainers = {
        "optimum": Exact(model, train, openings=False, **settings),
        "readable": BayCon(model, train, **settings),
        "wrapped": BayCon(adult.Wrapped(model), train, **settings),
        "held": BayCon(model, train, must_hold=retrained(model, train, y, random_state=0), **settings),
    }
    results = {key: explainer.explain_many(rows, WANTED) for key, explainer in explainers.items()}
    costs = pd.DataFrame(
        {key: [result.scores.cost.min() for result in some] for key, some in results.items()}
    ).dropna(subset="optimum")
    future, line = (
        future_models(model, train, y),
        {"data set": name, "proved": sum(one.proof.kind != "bound" for one in results["optimum"])},
    )
    for key in ("readable", "wrapped", "held"):
        line[f"{key}: cost (solved)"] = (
            f"{(costs[key] / costs.optimum).mean():.3f} ({costs[key].count()}/{len(costs)})"
        )
    for key in ("readable", "held"):
        best = pd.concat([result.counterfactuals[:1] for result in results[key]])
        line[f"{key}: survive"] = f"{np.mean(survival_shares(future, best, WANTED, None)):.0%}"
    return line


if __name__ == "__main__":
    with threadpool_limits(1):
        show("Cost over the proven optimum, and survival", pd.DataFrame(map(scenario, SCENARIOS)))
