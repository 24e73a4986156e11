"""The adult data set as a lender would have it, and two usual models."""

import time
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from baycon_core import BayCon, Constraints, Target
from xaibench.data.catalogue import catalogue
from xaibench.data.dataset import load_named

PERSONAL = ["age", "sex", "race", "native-country", "marital-status", "relationship"]
N_TRAINING = 30_000
MODELS = ("LightGBM", "logistic")


def table() -> tuple[pd.DataFrame, Any]:
    dataset = load_named(catalogue()["adult"])
    X = dataset.X.dropna().sample(frac=1, random_state=0)
    X = X.astype(dict.fromkeys(dataset.categorical, "category"))
    return X.reset_index(drop=True), (dataset.y[X.index] == ">50K").to_numpy(int)


def trained(name: str, X: pd.DataFrame, y: Any) -> Any:
    levels = OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")
    logistic = make_pipeline(
        make_column_transformer(levels, remainder=StandardScaler()), LogisticRegression(max_iter=500)
    )
    model = lightgbm.LGBMClassifier(verbose=-1, n_jobs=1) if name == "LightGBM" else logistic
    return model.fit(X[:N_TRAINING], y[:N_TRAINING])


def declined(model: Any, X: pd.DataFrame, n: int) -> pd.DataFrame:
    return X[N_TRAINING:][model.predict(X[N_TRAINING:]) == 0][:n]


class Wrapped:
    """A model that no method can read."""

    def __init__(self, model: Any) -> None:
        self.classes_, self.predict, self.predict_proba = model.classes_, model.predict, model.predict_proba


def time_baycon(name: str, n_rows: int, wrapped: bool = False, **options: Any) -> dict[str, Any]:
    X, y = table()
    model = trained(name, X, y)
    rows, limits = declined(model, X, n_rows), Constraints(immutable=PERSONAL)
    explainer = BayCon(
        Wrapped(model) if wrapped else model,
        X[:N_TRAINING],
        constraints=limits,
        max_results=3,
        random_state=0,
        **options,
    )
    explainer.explain_many(rows[:2], Target.label(1))  # imports, and compiled code from its cache
    started = time.process_time()
    results = explainer.explain_many(rows, Target.label(1))
    seconds, n_asked = time.process_time() - started, sum(result.stats.model_rows for result in results)
    candidates = X.sample(n_asked, replace=True, random_state=0)
    started = time.process_time()
    model.predict_proba(candidates)
    costs = [1 - result.scores.score[0] if result.status == "found" else np.nan for result in results]
    return {"seconds": seconds / n_rows, "bulk": (time.process_time() - started) / n_rows, "costs": costs}
