"""Tables and models that several test modules use."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from baycon_core import (
    MOC,
    BayCon,
    Exhaustive,
    GrowingSpheres,
    NearestExample,
    PaperBayCon,
    RandomSearch,
    Wachter,
)
from xaibench.methods.variants import ProgramBayCon

ROOT = Path(__file__).resolve().parents[1]
QUICK = {
    BayCon: {},
    PaperBayCon: {"max_iterations": 4, "n_initial": 300, "n_trees": 4},
    ProgramBayCon: {"max_iterations": 4, "n_trees": 4},
    RandomSearch: {"max_iterations": 4, "n_initial": 300},
    MOC: {"n_generations": 12},
    Exhaustive: {},
    NearestExample: {},
    GrowingSpheres: {},
    Wachter: {},
}
EXPLAINERS = list(QUICK)


def quick(kind, model, X, **options):
    return kind(model, X, **{"random_state": 0, **QUICK[kind], **options})


def loans(n=300, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "income": rng.integers(10, 100, n),
            "debt": rng.uniform(0, 50, n).round(1),
            "age": rng.integers(18, 70, n),
            "housing": rng.choice(["rent", "own", "free"], n),
        }
    )


def loan_margin(rows):
    return rows["income"] - rows["debt"] + 15 * (rows["housing"] == "own") + 0.1 * rows["age"] - 45


class LoanModel:
    """A model whose answers can be worked out by hand. It keeps what it was asked."""

    classes_ = np.array(["bad", "good"])

    def __init__(self):
        self.asked = []

    def predict_proba(self, rows):
        self.asked.append(rows.copy())
        good = 1 / (1 + np.exp(-loan_margin(rows).to_numpy(float) / 10))
        return np.column_stack([1 - good, good])

    def predict(self, rows):
        self.asked.append(rows.copy())
        return np.where(loan_margin(rows) > 0, "good", "bad")


REFUSED = {"income": 50, "debt": 20.5, "age": 40, "housing": "rent"}


@cache
def bundled(name):
    table = pd.read_csv(ROOT / "datasets" / f"{name}.csv")
    return table.iloc[:, :-1], table.iloc[:, -1]


def encoded(estimator):
    text = make_column_selector(dtype_exclude="number")
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(make_column_transformer((encoder, text), remainder="passthrough"), estimator)


@cache
def credit_forest():
    X, y = bundled("german_credit")
    return encoded(RandomForestClassifier(20, random_state=0)).fit(X[20:], y[20:])
