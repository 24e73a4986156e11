"""The paper's two-step grid search, by cross-validation on the training rows."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold

from xaibench.config.xrf import Grid
from xaibench.data.split import Split
from xaibench.registry.forests import for_similarity, make_forest, signed_preferences

FOREST_KEYS = ("n_estimators", "max_depth", "max_samples")
GENETIC_KEYS = ("n_generations", "mating_probability", "mutation_probability")


def search_forests(grid: Grid, max_depth: int, split: Split) -> dict[str, Any]:
    """Step 1 at one depth. The largest forest contains the smaller ones, so it alone is grown."""
    cells = []
    for max_samples in grid.max_samples:
        size = {"max_depth": max_depth, "max_samples": max_samples}
        scores = [
            [forest.reweighted(np.arange(forest.n_estimators) < n).score(X, y) for n in grid.n_estimators]
            for forest, X, y in _folds(
                make_forest(split, n_estimators=max(grid.n_estimators), **size), grid, split
            )
        ]
        cells += _cells(size, "n_estimators", grid.n_estimators, scores)
    return {"cells": cells}


def search_genetic(
    grid: Grid,
    preferences: Any,
    variant: dict[str, Any],
    mating: float,
    split: Split,
    *forests: dict[str, Any],
) -> dict[str, Any]:
    """Step 2 at one mating probability, with α = 0. The longest run contains the shorter ones."""
    size = best_settings(forests, FOREST_KEYS)
    wanted = for_similarity(signed_preferences(split, preferences, size), variant["similarity"])
    cells = []
    for mutation in grid.mutation_probability:
        settings = {**size, "mating_probability": mating, "mutation_probability": mutation}
        genetic = {
            "solver": "genetic",
            "preferences": wanted,
            "alpha": 0,
            "n_generations": max(grid.n_generations),
        }
        scores = [
            [forest.reweighted(forest.weights_history_[n]).score(X, y) for n in grid.n_generations]
            for forest, X, y in _folds(make_forest(split, **settings, **variant, **genetic), grid, split)
        ]
        cells += _cells(settings, "n_generations", grid.n_generations, scores)
    return {"cells": cells}


def best_cell(cells: Iterable[dict[str, Any]], ties: str = "strongest") -> dict[str, Any]:
    """The highest score. Of equally good forests it takes the smallest; of genetic settings, as `ties` says.

    At α = 0 the genetic solver has little to gain, so many settings tie. The weakest would then leave it
    unable to move the forest at any other α.
    """
    cells = list(cells)
    best = max(cells, key=lambda cell: cell["score"])
    genetic = GENETIC_KEYS[0] in best
    noise = best["standard_error"] if genetic and ties == "within_noise" else 0
    choose = max if genetic and ties != "weakest" else min
    tied = [cell for cell in cells if cell["score"] >= best["score"] - noise]
    return choose(tied, key=lambda cell: [cell.get(key, 0) for key in FOREST_KEYS + GENETIC_KEYS])


def best_settings(
    results: Iterable[dict[str, Any]], keys: Iterable[str], ties: str = "strongest"
) -> dict[str, Any]:
    best = best_cell((cell for result in results for cell in result["cells"]), ties)
    return {key: best[key] for key in keys if key in best}


def _folds(forest: Any, grid: Grid, split: Split) -> Iterator[tuple[Any, Any, Any]]:
    X, y = split.X_train, split.y_train
    folds = (StratifiedKFold if split.classifies else KFold)(
        grid.folds, shuffle=True, random_state=split.seed
    )
    for train, test in folds.split(X, y):
        yield forest.fit(X.iloc[train], y.iloc[train]), X.iloc[test], y.iloc[test]


def _cells(
    settings: dict[str, Any], key: str, values: list[int], scores: list[list[float]]
) -> list[dict[str, Any]]:
    means = np.mean(scores, axis=0).round(10).tolist()
    errors = (np.std(scores, axis=0, ddof=1) / np.sqrt(len(scores))).round(10).tolist()
    return [
        {**settings, key: value, "score": score, "standard_error": error}
        for value, score, error in zip(values, means, errors, strict=True)
    ]
