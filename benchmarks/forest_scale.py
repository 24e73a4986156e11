"""Time and memory of a fit on large tables, beside scikit-learn's forest. Each fit has its own process."""

from __future__ import annotations

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from common import HERE, measure, show
from xrf_core import XRFClassifier

SHALLOW, FULL = {"n_estimators": 60, "max_depth": 7, "max_samples": 0.4}, {"n_estimators": 20}
# rows, classes, and the forest's size
CASES = [
    (50_000, 2, SHALLOW),
    (200_000, 2, SHALLOW),
    (50_000, 2, FULL),
    (20_000, 100, SHALLOW),
    (20_000, 100, FULL),
]


def fit(kind: str, case: int) -> None:
    n_rows, n_classes, size = CASES[case]
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 50))
    if n_classes == 2:
        y = X[:, :10].sum(axis=1) + X[:, 0] + rng.normal(size=n_rows) > 0
    else:
        y = rng.integers(n_classes, size=n_rows)
        X[:, :10] += 1.5 * rng.normal(size=(n_classes, 10))[y]
    size = size | {"random_state": 0}
    forests = {
        "plain": RandomForestClassifier(**size),
        "XRF": XRFClassifier(**size, preferences={0: -1, 9: 1}, alpha=0.1),
    }
    if kind in forests:
        forests[kind].fit(X, y)


def main() -> None:
    rows = []
    for case, (n_rows, n_classes, size) in enumerate(CASES):
        idle, plain, ours = (
            measure([sys.executable, __file__, k, case], HERE) for k in ("none", "plain", "XRF")
        )
        seconds = {"plain seconds": plain.seconds - idle.seconds, "XRF seconds": ours.seconds - idle.seconds}
        rows.append(
            {
                "rows": f"{n_rows:,}",
                "classes": n_classes,
                "trees": size["n_estimators"],
                "depth": size.get("max_depth", "any"),
                **seconds,
                "ratio": seconds["XRF seconds"] / seconds["plain seconds"],
                "plain MB": plain.largest_megabytes,
                "XRF MB": ours.largest_megabytes,
            }
        )
    show("50 features; peak memory includes the data", pd.DataFrame(rows))


if __name__ == "__main__":
    fit(sys.argv[1], int(sys.argv[2])) if len(sys.argv) > 1 else main()
