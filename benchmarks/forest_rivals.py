"""How far each way of steering a forest moves its reliance, on rows that played no part in any choice.

`alpha="auto"` chooses α by itself. Every other method takes the setting that gains most on validation rows
for at most 2 points of accuracy there, and is then fitted again on all training rows.
"""

import itertools
import warnings
from typing import Any

import joblib
import lightgbm
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from common import show, timed
from xaibench.data.catalogue import entry_named
from xaibench.data.dataset import load_named
from xrf_core import XRFClassifier, explainability_score, inverted_preferences, reliance

# The last three are not in the XRF paper.
DATASETS = [
    "yeast",
    "adult",
    "german_credit",
    "nursery",
    "iris",
    "breast_cancer",
    "diabetes",
    "kc2",
    "biodeg",
]
SEEDS = range(10, 20)
SIZE = {"n_estimators": 60, "max_depth": 6, "max_samples": 0.6}
ALLOWANCE = 0.02
AUTO = "gradient, auto"
SETTINGS = {
    "gradient": [0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1, 2],
    "genetic": [0.25, 0.5, 1, 2, 4],
    "LightGBM": [0.9, 0.7, 0.5, 0.3, 0.2, 0.1, 0.03, 0.01, 0.001, 0],
    "dropped": [0],
}
"""Values of α, or for LightGBM the contribution of an avoided feature."""


def fitted(method: str, settings: list[float], X: Any, y: Any, preferences: Any, seed: int) -> list[Any]:
    """One model for each setting."""
    size = SIZE | {"random_state": seed}
    if method == "dropped":
        return [RandomForestClassifier(**size).fit(X * (preferences >= 0), y)]
    if method == AUTO:
        return [XRFClassifier(**size, preferences=preferences, alpha="auto", max_loss=ALLOWANCE).fit(X, y)]
    if method == "LightGBM":
        return [boosted(share, X.shape[1], preferences, seed).fit(X, y) for share in settings]
    return XRFClassifier(**size, preferences=preferences, solver=method).alpha_path(X, y, settings).forests


def boosted(share: float, n_features: int, preferences: Any, seed: int) -> Any:
    return lightgbm.LGBMClassifier(
        boosting_type="rf",
        num_leaves=2 ** SIZE["max_depth"],
        max_depth=SIZE["max_depth"],
        n_estimators=SIZE["n_estimators"],
        subsample=SIZE["max_samples"],
        subsample_freq=1,
        feature_fraction_bynode=max(n_features**-0.5, 0.5),
        min_child_samples=5,
        feature_contri=share ** ((1 - preferences) / 2),  # preferred 1, avoided `share`, neutral between
        random_state=seed,
        n_jobs=1,
        verbose=-1,
    )


def figures(model: Any, X: Any, y: Any, preferences: Any) -> pd.Series:
    predicted = model.predict(X)
    return pd.Series(
        {
            "reliance": explainability_score(preferences, reliance(model, X)),
            "accuracy": np.mean(predicted == y),
            "F1": f1_score(y, predicted, average="macro"),
        }
    )


def chosen_settings(X: Any, y: Any, preferences: Any, seed: int) -> dict[str, float | None]:
    """For each method, its best setting on a quarter of the training rows; None if none is good enough."""
    X, X_held, y, y_held = train_test_split(X, y, test_size=0.25, stratify=y, random_state=seed)
    plain = figures(RandomForestClassifier(**SIZE, random_state=seed).fit(X, y), X_held, y_held, preferences)
    chosen = {}
    for method, settings in SETTINGS.items():
        models = fitted(method, settings, X, y, preferences, seed)
        changes = pd.DataFrame(
            [figures(model, X_held, y_held, preferences) - plain for model in models], settings
        )
        gains = changes.reliance[(changes.accuracy >= -ALLOWANCE) & (changes.reliance > 0)]
        chosen[method] = gains.idxmax() if len(gains) else None
    return chosen


def measure(name: str, seed: int) -> list[dict[str, Any]]:
    """On the test rows, against the plain forest. A method without a setting stays the plain forest."""
    dataset = load_named(entry_named(name))
    table = dataset.X.assign(
        **{column: pd.factorize(dataset.X[column], sort=True)[0] for column in dataset.categorical}
    )
    labels = pd.factorize(dataset.y, sort=True)[0]
    X, X_test, y, y_test = train_test_split(
        table.to_numpy(float), labels, test_size=0.2, stratify=labels, random_state=seed
    )
    runs = []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=UserWarning):
        plain, plain_seconds = timed(RandomForestClassifier(**SIZE, random_state=seed).fit, X, y)
        preferences = inverted_preferences(plain.feature_importances_)
        before = figures(plain, X_test, y_test, preferences)
        for method, setting in ({AUTO: 0} | chosen_settings(X, y, preferences, seed)).items():
            model, seconds = plain, np.nan
            if setting is not None:
                (model,), seconds = timed(fitted, method, [setting], X, y, preferences, seed)
            after = figures(model, X_test, y_test, preferences)
            run = {"data set": name, "seed": seed, "method": method, "fits": seconds / plain_seconds}
            run["gain"] = after.reliance - before.reliance
            run["accuracy lost"] = 100 * (before.accuracy - after.accuracy)
            run["F1 lost"] = 100 * (before.F1 - after.F1)
            run["overstatement"] = model.explainability_score_ - after.reliance if method == AUTO else np.nan
            runs.append(run)
    return runs


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    columns = ["gain", "accuracy lost", "F1 lost"]
    groups = [
        *runs.groupby("data set", sort=False),
        ("mean of the first six", runs[runs["data set"].isin(DATASETS[:6])]),
        ("mean of the last three", runs[runs["data set"].isin(DATASETS[6:])]),
    ]
    rows = []
    for name, group in groups:
        means = group.groupby("method", sort=False)[columns].mean()
        cells = {method: "{:z.2f} ({:z.1f}, {:z.1f})".format(*row) for method, row in means.iterrows()}
        rows.append({"data set": name, **cells})
    return pd.DataFrame(rows)


def main() -> None:
    cases = itertools.product(DATASETS, SEEDS)
    measured = joblib.Parallel(-1)(joblib.delayed(measure)(*case) for case in cases)
    runs = pd.DataFrame(itertools.chain.from_iterable(measured))
    show("Gain in the reliance cosine (points of accuracy lost, points of macro F1 lost)", summary(runs))
    gains = runs.pivot(index=["data set", "seed"], columns="method", values="gain")
    lead = (gains[AUTO] - gains.LightGBM).groupby("data set").agg(["mean", "sem"])
    show("The lead of auto over LightGBM, paired by split", lead.reset_index())
    costs = runs.groupby(["method", "data set"], sort=False).fits.median().groupby("method", sort=False)
    show(
        "Fit time in plain forests, over data sets",
        costs.agg(["median", "max"]).map("{:.1f}".format).reset_index(),
    )
    print(f"\nMost that XS overstates reliance: {runs.groupby('data set').overstatement.mean().max():.3f}")


if __name__ == "__main__":
    main()
