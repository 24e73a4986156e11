"""From forest and grid records to tables. docs/reference/results.md describes every column."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, get_args

import pandas as pd

from xaibench.config.xrf import Ties
from xaibench.experiments.summaries import count_statuses, mean_and_sd
from xaibench.experiments.xrf.grid import FOREST_KEYS, GENETIC_KEYS, best_cell
from xaibench.running.jobs import Record

_KEYS = ["dataset", "solver", "similarity", "normalization", "n_estimators", "alpha", "alternative"]
_MEASURES = ["accuracy", "f1", "r2", "xs", "xs_unscaled", "reliance", "seconds", "cpu_seconds", "roc_auc"]
_VECTORS = ["importance", "importance_unscaled", "shuffle_effect"]


def xrf_tables(records: Sequence[Record], ties: str) -> dict[str, pd.DataFrame]:
    tables = {}
    if searches := [record for record in records if record.kind == "grid"]:
        tables["grid_search.csv"] = _grid_search(searches, ties)
    if forests := [row for record in records if record.kind == "forest" for row in _rows(record)]:
        every = pd.DataFrame(forests).reindex(
            columns=[*_KEYS, "repeat", "status", *_MEASURES, "error", *GENETIC_KEYS, "chosen_alpha", "seed"]
        )
        runs = every.astype({"alpha": float, "n_estimators": "Int64"} | dict.fromkeys(_MEASURES, float))
        # A job without a result does not know the size that the search chose, but its twins do.
        runs["n_estimators"] = runs.n_estimators.fillna(runs.groupby("dataset").n_estimators.transform("max"))
        groups = runs.groupby(_KEYS, sort=False, dropna=False)
        summary = count_statuses(groups, ("done", "timeout", "failed", "missing"))
        means = mean_and_sd(groups, _MEASURES)
        summary[list(means)] = means.to_numpy()  # by position, as keys with gaps do not join
        tables |= {
            "xrf_runs.csv": runs,
            "xs_accuracy.csv": summary.reset_index(),
            "importances.csv": _importances(forests),
        }
    return tables


def _rows(record: Record) -> list[dict[str, Any]]:
    alphas = record.labels["alphas"] or [None]
    common = {
        "alternative": None,
        **record.labels,
        **record.result,
        "status": record.status,
        "error": record.error,
    }
    forests = record.result.get("forests") or [{}] * len(alphas)
    return [{**common, "alpha": alpha, **forest} for alpha, forest in zip(alphas, forests, strict=True)]


def _importances(forests: list[dict[str, Any]]) -> pd.DataFrame:
    """The inverted scheme may prefer other features under another seed, so the preference is a mean too."""
    keys = [*_KEYS, "feature"]
    rows = [
        [*(forest[key] for key in _KEYS), *values]
        for forest in forests
        if "features" in forest
        for values in zip(*(forest[name] for name in ("features", "preferences", *_VECTORS)), strict=True)
    ]
    groups = pd.DataFrame(rows, columns=[*keys, "preference", *_VECTORS]).groupby(
        keys, sort=False, dropna=False
    )
    return groups.mean().assign(importance_sd=groups.importance.std(), n_runs=groups.size()).reset_index()


def _grid_search(records: list[Record], ties: str) -> pd.DataFrame:
    searches: defaultdict[tuple[Any, ...], list[dict[str, Any]]] = defaultdict(list)
    for record in records:
        key = tuple(record.labels.get(name) for name in ("dataset", "step", "similarity", "normalization"))
        searches[key] += [
            {**record.labels, "status": record.status, **cell} for cell in record.result.get("cells", [{}])
        ]
    for cells in searches.values():
        whole = all("score" in cell for cell in cells)
        best = {rule: best_cell(cells, rule) for rule in get_args(Ties)} if whole else {}
        for cell in cells:
            cell["chosen"] = cell is best.get(ties)
            cell["chosen_by"] = " ".join(rule for rule, choice in best.items() if choice is cell) or None
    columns = [
        "dataset",
        "step",
        "similarity",
        "normalization",
        *FOREST_KEYS,
        *GENETIC_KEYS,
        "status",
        "score",
        "chosen",
        "standard_error",
        "chosen_by",
    ]
    return pd.DataFrame([cell for cells in searches.values() for cell in cells], columns=columns)
