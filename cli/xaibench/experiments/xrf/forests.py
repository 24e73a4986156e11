"""One job: a forest at every α, or a baseline, measured on the held-out rows."""

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from xaibench.config.xrf import AUTO_SOLVER
from xaibench.data.split import Split
from xaibench.experiments.xrf.grid import FOREST_KEYS, GENETIC_KEYS, best_settings
from xaibench.io.files import digest
from xaibench.registry.forests import (
    for_similarity,
    make_forest,
    make_imported,
    measure,
    signed_preferences,
    with_numbered_levels,
)
from xrf_core import AllowanceWarning

VERSION = 1
"""Raised whenever forests are fitted or measured differently, so that stored results are not reused."""
GRADIENT_VERSION = 5
"""The same, for the gradient solver alone."""

ImportedSolver = tuple[Callable[..., Any], dict[str, Any]]
"""A user's estimator class, and its `params`."""


@dataclass(frozen=True)
class Fit:
    solver: str
    """A solver of `xrf_core`, the baseline `plain` or `dropped`, or an import path."""
    variant: dict[str, Any]
    settings: dict[str, Any]
    """These override what the grid search chose."""
    preferences: str | dict[str, float]
    alphas: tuple[float, ...]
    seed: int


@dataclass(frozen=True)
class Choices:
    """How a fit uses the grid search and the split."""

    ties: str = "strongest"
    split_per_repeat: bool = False


def run_alternative(
    fit: Fit, choices: Choices, split: Split, main: dict[str, Any], *searched: dict[str, Any]
) -> dict[str, Any]:
    """A fit of the sensitivity study. Where its choice changes nothing, the main fit's result is its own."""
    if main.get("recipe") == _recipe(fit, choices, _chosen(choices, searched)):
        return main
    return run_fit(fit, choices, None, split, *searched)


def _chosen(choices: Choices, searched: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return best_settings(searched, FOREST_KEYS + GENETIC_KEYS, choices.ties) if searched else {}


def _recipe(fit: Fit, choices: Choices, chosen: dict[str, Any]) -> str:
    """Two fits on one split with the same recipe give the same forests."""
    return digest(asdict(fit), choices.split_per_repeat, chosen)


def run_fit(
    fit: Fit, choices: Choices, imported: ImportedSolver | None, split: Split, *searched: dict[str, Any]
) -> dict[str, Any]:
    chosen = _chosen(choices, searched)
    settings = chosen | fit.settings
    # Preferences come from the searched forest, so that they stay the same at every size.
    signed = signed_preferences(
        split, fit.preferences, {key: (chosen or settings)[key] for key in FOREST_KEYS}
    )
    wanted = for_similarity(signed, fit.variant["similarity"])
    used = signed >= 0 if fit.solver == "dropped" else np.ones(len(signed), bool)
    split = split.redrawn(fit.seed) if choices.split_per_repeat else split
    split = with_numbered_levels(split) if imported else split
    X = split.X_train.loc[:, used]
    started = time.perf_counter()
    cpu_started = time.process_time()
    if imported:
        offered = {**settings, **fit.variant, "preferences": wanted, "random_state": fit.seed}
        forests = [make_imported(*imported, **offered, alpha=alpha) for alpha in fit.alphas or [None]]
        for forest in forests:
            forest.fit(X, split.y_train)
    elif fit.solver == AUTO_SOLVER:
        steered = make_forest(
            split, **settings, **fit.variant, alpha="auto", preferences=wanted, random_state=fit.seed
        )
        with warnings.catch_warnings(action="ignore", category=AllowanceWarning):  # the tables show it
            forests = [steered.fit(X, split.y_train)]
    elif fit.alphas:
        steered = make_forest(
            split, **settings, **fit.variant, solver=fit.solver, preferences=wanted, random_state=fit.seed
        )
        forests = steered.alpha_path(X, split.y_train, fit.alphas).forests
    else:
        plain = make_forest(split, **settings, performance=fit.variant["performance"], random_state=fit.seed)
        forests = [plain.fit(X, split.y_train)]
    shared = {
        "n_estimators": settings["n_estimators"],
        "chosen_alpha": forests[0].alpha_ if fit.solver == AUTO_SOLVER else None,
        **{key: settings.get(key) for key in GENETIC_KEYS},
        "seconds": (time.perf_counter() - started) / len(forests),
        "cpu_seconds": (time.process_time() - cpu_started) / len(forests),
    }
    measured = [shared | measure(forest, split, used, signed, fit.variant) for forest in forests]
    return {
        "features": list(split.X_train),
        "preferences": signed.tolist(),
        "forests": measured,
        "recipe": _recipe(fit, choices, chosen),
    }
