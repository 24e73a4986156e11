"""Time and memory of a fit on large tables, beside scikit-learn's forest. Each fit has its own process."""

from __future__ import annotations

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from common import HERE, measure, show
from xrf_core import XRFClassifier

SIZE = {"n_estimators": 60, "max_depth": 7, "max_samples": 0.4, "n_jobs": 2, "random_state": 0}


def fit(kind: str, n_rows: int) -> None:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 50))
    y = X[:, :10].sum(axis=1) + X[:, 0] + rng.normal(size=n_rows) > 0
    forests = {
        "plain": RandomForestClassifier(**SIZE),
        "XRF": XRFClassifier(**SIZE, preferences={0: -1, 9: 1}),
    }
    if kind in forests:
        forests[kind].fit(X, y)


def main() -> None:
    rows = []
    for n_rows in (50_000, 150_000, 500_000):
        idle, plain, ours = (
            measure([sys.executable, __file__, k, n_rows], HERE) for k in ("none", "plain", "XRF")
        )
        seconds = {"plain seconds": plain.seconds - idle.seconds, "XRF seconds": ours.seconds - idle.seconds}
        ratio = seconds["XRF seconds"] / seconds["plain seconds"]
        rows.append(
            {
                "rows": f"{n_rows:,}",
                **seconds,
                "ratio": ratio,
                "plain MB": plain.largest_megabytes,
                "XRF MB": ours.largest_megabytes,
            }
        )
    show("50 features; peak memory includes the data", pd.DataFrame(rows))


if __name__ == "__main__":
    fit(sys.argv[1], int(sys.argv[2])) if len(sys.argv) > 1 else main()
