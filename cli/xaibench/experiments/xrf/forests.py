"""One job: a forest at every α, or a baseline, measured on the held-out rows."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics

from xaibench.experiments.xrf.grid import FOREST_KEYS, GENETIC_KEYS, best_settings
from xaibench.experiments.xrf.split import Split, for_similarity
from xrf_core import explainability_score, forest_importances, reliance

VERSION = 1
"""Raised whenever forests are fitted or measured differently, so that stored results are not reused."""


@dataclass(frozen=True)
class Fit:
    solver: str
    """A solver of `xrf_core`, or the baseline `plain` or `dropped`."""
    variant: dict[str, Any]
    settings: dict[str, Any]
    """These override what the grid search chose."""
    preferences: str | dict[str, float]
    alphas: tuple[float, ...]
    seed: int


def run_fit(fit: Fit, split: Split, *searched: dict[str, Any]) -> dict[str, Any]:
    chosen = best_settings(searched, FOREST_KEYS + GENETIC_KEYS) if searched else {}
    settings = chosen | fit.settings
    # Preferences come from the searched forest, so that they stay the same at every size.
    signed = split.preferences(fit.preferences, {key: (chosen or settings)[key] for key in FOREST_KEYS})
    wanted = for_similarity(signed, fit.variant["similarity"])
    used = signed >= 0 if fit.solver == "dropped" else np.ones(len(signed), bool)
    X = split.X_train.loc[:, used]
    started, cpu_started = time.perf_counter(), time.process_time()
    if fit.alphas:
        steered = split.forest(
            **settings, **fit.variant, solver=fit.solver, preferences=wanted, random_state=fit.seed
        )
        forests = steered.alpha_path(X, split.y_train, fit.alphas).forests
    else:
        forests = [split.forest(**settings, random_state=fit.seed).fit(X, split.y_train)]
    shared = {
        "n_estimators": settings["n_estimators"],
        "seconds": (time.perf_counter() - started) / len(forests),
        "cpu_seconds": (time.process_time() - cpu_started) / len(forests),
    }
    measured = [
        shared | measure(forest, split, used, signed, fit.variant["similarity"]) for forest in forests
    ]
    return {"features": list(split.X_train), "preferences": signed.tolist(), "forests": measured}


def measure(forest: Any, split: Split, used: Any, signed: Any, similarity: str) -> dict[str, Any]:
    """Performance, XS and reliance of a forest that was fitted on the `used` columns."""
    X, y = split.X_test.loc[:, used], split.y_test
    predicted = forest.predict(X)
    if split.classifies:
        result = {
            "accuracy": metrics.accuracy_score(y, predicted),
            "f1": metrics.f1_score(y, predicted, average="macro"),
        }
    else:
        result = {"r2": metrics.r2_score(y, predicted)}
    vectors = np.zeros((3, len(signed)))
    vectors[:, used] = [*(forest_importances(forest, scaled=s) for s in (True, False)), reliance(forest, X)]
    wanted = for_similarity(signed, similarity)
    return {
        **{name: float(value) for name, value in result.items()},
        "xs": explainability_score(wanted, vectors[0], similarity),
        "xs_unscaled": explainability_score(wanted, vectors[1], similarity),
        "reliance": explainability_score(signed, vectors[2]),
        **dict(
            zip(
                ("importance", "importance_unscaled", "shuffle_effect"),
                vectors.round(8).tolist(),
                strict=True,
            )
        ),
    }
