"""Time and memory of a fit on large tables, beside scikit-learn's forest. Each fit has its own process."""

import resource
import sys

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from common import run_script, show, timed
from xrf_core import XRFClassifier

SHALLOW, FULL = {"n_estimators": 60, "max_depth": 7, "max_samples": 0.4}, {"n_estimators": 60}
# rows, classes, and the forest's size
CASES = [(20_000, 2, SHALLOW), (20_000, 2, FULL), (20_000, 30, FULL), (200_000, 2, SHALLOW)]


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def fit(kind: str, case: int) -> None:
    n_rows, n_classes, size = CASES[case]
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 30))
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
    clone(forests[kind]).fit(X[:500], y[:500])  # imports, and compiled code from its cache
    before = peak_megabytes()
    print(timed(forests[kind].fit, X, y)[1], peak_megabytes(), peak_megabytes() - before)


def main() -> None:
    rows = []
    for case, (n_rows, n_classes, size) in enumerate(CASES):
        plain, ours = (np.array(run_script(__file__, kind, case).split(), float) for kind in ("plain", "XRF"))
        rows.append(
            {
                "rows": f"{n_rows:,}",
                "classes": n_classes,
                "depth": size.get("max_depth", "any"),
                "plain seconds": plain[0],
                "XRF over plain": ours[0] / plain[0],
                "plain MB": f"{plain[1]:.0f} ({plain[2]:.0f})",
                "XRF MB": f"{ours[1]:.0f} ({ours[2]:.0f})",
            }
        )
    show("30 features and 60 trees; the process's peak memory (and what the fit adds)", pd.DataFrame(rows))


if __name__ == "__main__":
    with threadpool_limits(1):
        fit(sys.argv[1], int(sys.argv[2])) if len(sys.argv) > 1 else main()
