"""LightGBM's `Booster`, and its scikit-learn wrappers."""

import itertools
import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError
from baycon_core._features.tables import as_table
from baycon_core._models.adapters.alignment import Alignment, Levels, holds_text
from baycon_core._models.adapters.base import ScoringAdapter, is_unchanged


class LightGbmAdapter(ScoringAdapter):
    @classmethod
    def accepts(cls, model: Any) -> bool:
        return is_unchanged(model, "lightgbm") and (hasattr(model, "booster_") or hasattr(model, "num_trees"))

    def __init__(self, model: Any, X_train: Any) -> None:
        super().__init__(model, X_train)
        table = as_table(X_train)
        self.booster = getattr(model, "booster_", model)
        text = self.booster.model_to_string(num_iteration=1)
        self.objective = (re.findall("^objective=(.*)", text, re.M) or ["custom"])[0]
        names = self.booster.feature_name()
        named = names[0] != "Column_0"
        columns = self._match_columns(table, names if named else None, len(names), _as_lightgbm_writes)
        self.alignment = Alignment(columns, _levels(self.booster, table[columns]))
        self._categorical = list(itertools.compress(columns, splits_by_level(self.booster)))
        self.alignment.require_numbers(table)

        settings = model.get_params() if model is not self.booster else {}
        self.shortcuts = {
            name: value for name, value in settings.items() if name.startswith("pred_early_stop")
        }
        """A wrapper's settings that make it skip trees once a row's class seems clear."""

        kind, n_outputs = self.objective.split()[0], self.booster.num_model_per_iteration()
        has_probabilities = kind in ("binary", "multiclass", "multiclassova")
        if hasattr(model, "classes_"):
            self.classes, has_probabilities = np.asarray(model.classes_), kind != "custom"
        elif model is self.booster and (has_probabilities or n_outputs > 1):
            self.classes = np.arange(max(n_outputs, 2))
        self.is_regressor = self.classes is None
        self.score_kind = None if self.is_regressor else "probability" if has_probabilities else "decision"

    def output(self, rows: Any) -> Array:
        return np.asarray(self.booster.predict(self.alignment.matrix(rows), **self.shortcuts))


def _as_lightgbm_writes(name: str) -> str:
    return name.replace(" ", "_")


def splits_by_level(booster: Any) -> list[bool]:
    """For each column, whether it is a category. The model's text gives a number's range in brackets."""
    described = re.findall("^feature_infos=(.*)", booster.model_to_string(num_iteration=1), re.M)[0].split()
    return [info != "none" and not info.startswith("[") for info in described]


def _levels(booster: Any, table: pd.DataFrame) -> dict[Hashable, Levels]:
    """LightGBM keeps the levels of the training table's category columns, but not which columns they were."""
    lists = [Levels(levels) for levels in booster.pandas_categorical or ()]
    if not lists:
        return {}
    texts = [holds_text(column) for _, column in table.items()]
    typed = [isinstance(dtype, pd.CategoricalDtype) for dtype in table.dtypes]
    # An ordered category is split like a number, so only its values can show it.
    fitting = [
        any((levels.positions(column.dropna().drop_duplicates()) >= 0).all() for levels in lists)
        for _, column in table.items()
    ]
    chosen = np.zeros(table.shape[1], bool)
    for evidence in (texts, typed, splits_by_level(booster), fitting):
        chosen |= evidence
        if chosen.sum() == len(lists):
            return dict(zip(table.columns[chosen], lists, strict=True))
    raise InputError(
        f"The model was trained on {len(lists)} category columns, and the table does not show which they "
        "are. Give exactly those columns the type category."
    )
