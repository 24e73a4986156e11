"""How far each way of steering a forest moves its reliance, for at most 2 points of test accuracy."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Iterator
from typing import Any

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
from xrf_core import CollapseWarning, XRFClassifier, explainability_score, inverted_preferences, reliance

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
ALPHAS = {"genetic": [0.25, 0.5, 1, 2, 4], "gradient": [0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1, 2]}
CONTRIBUTIONS = [0.9, 0.7, 0.5, 0.3, 0.2, 0.1, 0.03, 0.01, 0.001, 0]


def rivals(X: Any, y: Any, preferences: Any, seed: int) -> Iterator[tuple[str, float, Any, float]]:
    """(method, setting, fitted model, seconds of one fit)"""
    size = SIZE | {"random_state": seed}
    yield "dropped", 0, *timed(RandomForestClassifier(**size).fit, X * (preferences >= 0), y)
    for solver, alphas in ALPHAS.items():
        forest = XRFClassifier(**size, preferences=preferences, solver=solver)
        seconds = timed(forest.fit, X, y)[1]
        for alpha, fitted in zip(alphas, forest.alpha_path(X, y, alphas).forests, strict=True):
            yield solver, alpha, fitted, seconds
    yield "gradient, auto", 0, *timed(forest.set_params(alpha="auto", max_loss=ALLOWANCE).fit, X, y)
    for share in CONTRIBUTIONS:
        boosted = lightgbm.LGBMClassifier(
            boosting_type="rf",
            num_leaves=2 ** SIZE["max_depth"],
            max_depth=SIZE["max_depth"],
            n_estimators=SIZE["n_estimators"],
            subsample=SIZE["max_samples"],
            subsample_freq=1,
            feature_fraction_bynode=max(X.shape[1] ** -0.5, 0.5),
            min_child_samples=5,
            feature_contri=share ** ((1 - preferences) / 2),  # preferred 1, avoided `share`, neutral between
            random_state=seed,
            n_jobs=1,
            verbose=-1,
        )
        yield "LightGBM", share, *timed(boosted.fit, X, y)


def measure(name: str, seed: int) -> Iterator[dict[str, Any]]:
    dataset = load_named(entry_named(name))
    table = dataset.X.assign(
        **{column: pd.factorize(dataset.X[column], sort=True)[0] for column in dataset.categorical}
    )
    labels = pd.factorize(dataset.y, sort=True)[0]
    X, X_test, y, y_test = train_test_split(
        table.to_numpy(float), labels, test_size=0.2, stratify=labels, random_state=seed
    )
    plain, plain_seconds = timed(RandomForestClassifier(**SIZE, random_state=seed).fit, X, y)
    preferences = inverted_preferences(plain.feature_importances_)
    accuracy, relied = plain.score(X_test, y_test), explainability_score(preferences, reliance(plain, X_test))
    f1 = f1_score(y_test, plain.predict(X_test), average="macro")
    for method, setting, model, seconds in rivals(X, y, preferences, seed):
        steered = explainability_score(preferences, reliance(model, X_test))
        yield {
            "data set": name,
            "seed": seed,
            "method": method,
            "setting": setting,
            "loss": accuracy - model.score(X_test, y_test),
            "F1 loss": f1 - f1_score(y_test, model.predict(X_test), average="macro"),
            "gain": steered - relied,
            "overstatement": model.explainability_score_ - steered if method == "gradient" else np.nan,
            "fits": seconds / plain_seconds,
        }


def leads(runs: pd.DataFrame, means: pd.DataFrame) -> pd.DataFrame:
    """Paired by split."""
    allowed = means[means.loss <= ALLOWANCE].groupby(["data set", "method"], sort=False).gain.idxmax()
    best = runs.set_index(["data set", "method", "setting"]).sort_index().loc[allowed.tolist()]
    best = best.reset_index().pivot(index=["data set", "seed"], columns="method", values=["gain", "F1 loss"])
    lead = (
        (best.gain.gradient.fillna(0) - best.gain.LightGBM.fillna(0)).groupby("data set").agg(["mean", "sem"])
    )
    f1_lost = 100 * best["F1 loss"][["gradient", "LightGBM"]].groupby("data set").mean()
    return lead.join(f1_lost.add_prefix("F1 points lost: ")).reset_index()


def main() -> None:
    runs = pd.DataFrame(run for case in itertools.product(DATASETS, SEEDS) for run in measure(*case))
    means = runs.groupby(["data set", "method", "setting"], sort=False).mean()
    gains = means.gain.where(means.loss <= ALLOWANCE, 0).groupby(["data set", "method"], sort=False).max()
    gains = gains.unstack(sort=False).drop(columns="gradient, auto")
    auto = means.xs("gradient, auto", level="method").droplevel("setting")
    gains = gains.assign(
        **{
            "auto: gain": auto.gain,
            "auto: points lost": 100 * auto.loss,
            "auto: F1 points lost": 100 * auto["F1 loss"],
        }
    )
    totals = {"mean of the first six": gains[:6].mean(), "mean of the last three": gains[6:].mean()}
    table = pd.concat([gains, pd.DataFrame(totals).T]).map("{:z.2f}".format)
    show("Gain in the reliance cosine", table.reset_index(names="data set"))
    show("The gradient solver's lead over LightGBM, each at its best setting", leads(runs, means))
    costs = runs.groupby(["method", "data set"], sort=False).fits.median().groupby("method", sort=False)
    show(
        "Fit time in plain forests, over data sets",
        costs.agg(["median", "max"]).map("{:.1f}".format).reset_index(),
    )
    print(f"\nMost that XS overstates reliance: {runs.groupby('data set').overstatement.mean().max():.3f}")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=CollapseWarning):
        main()
