"""XGBoost's `Booster`, and its scikit-learn wrappers."""

from __future__ import annotations

import json
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from baycon_core._common import Array, InputError
from baycon_core._features.tables import as_table
from baycon_core._models.adapters.alignment import Alignment, Levels, holds_text, match_columns
from baycon_core._models.adapters.base import ScoringAdapter, is_unchanged


class XgBoostAdapter(ScoringAdapter):
    @classmethod
    def accepts(cls, model: Any) -> bool:
        return is_unchanged(model, "xgboost") and (
            hasattr(model, "get_booster") or hasattr(model, "save_raw")
        )

    def __init__(self, model: Any, X_train: Any) -> None:
        super().__init__(model, X_train)
        table, wrapped = as_table(X_train), hasattr(model, "get_booster")
        self.booster, self.missing = (
            model.get_booster() if wrapped else model,
            getattr(model, "missing", np.nan),
        )
        # A wrapper stops at the best round, and so does the file that it wrote. A bare Booster does not.
        saved_as, best = self.booster.attr("scikit_learn") or "", self.booster.attr("best_iteration")
        if (wrapped or saved_as) and best is not None and getattr(model, "booster", None) != "gblinear":
            self.booster = self.booster[: int(best) + 1]
        names = self.booster.feature_names
        self.by_position = names is None
        columns = match_columns(table, names, self.booster.num_features())
        self.alignment = Alignment(columns, _levels(self.booster, table[columns]))
        self.alignment.require_numbers(table)

        learner = json.loads(self.booster.save_config())["learner"]
        self.objective = learner["objective"]["name"]
        if wrapped:
            self.classes = np.asarray(model.classes_) if hasattr(model, "classes_") else None
        elif self.objective.startswith(("binary:", "multi:")) and "regressor" not in saved_as:
            self.classes = np.arange(max(int(learner["learner_model_param"]["num_class"]), 2))
        self.is_regressor = self.classes is None
        if self.classes is not None:
            self.score_kind = (
                "decision" if self.objective in ("binary:hinge", "binary:logitraw") else "probability"
            )
            self.scores_decide = not (wrapped and self.objective == "binary:logitraw")

    def predict(self, rows: Any) -> Any:
        # For raw log-odds the wrapper draws its line at 0.5, and not at 0.
        return super().predict(rows) if self.scores_decide else (self.output(rows) > 0.5).astype(int)

    def output(self, rows: Any) -> Array:
        import xgboost

        types = self.booster.feature_types
        matrix = xgboost.DMatrix(
            self.alignment.matrix(rows), missing=self.missing, feature_types=types, enable_categorical=True
        )
        raw = self.objective == "multi:softmax" or self.score_kind == "decision"
        output = self.booster.predict(matrix, output_margin=raw, validate_features=False)
        return np.asarray(softmax(output, axis=1) if self.objective == "multi:softmax" else output)


def _levels(booster: Any, table: pd.DataFrame) -> dict[Hashable, Levels]:
    """Models from XGBoost 3.1 on keep their levels. An older one has only the positions of them."""
    categorical = [
        name for name, kind in zip(table, booster.feature_types or (), strict=False) if kind == "c"
    ]
    kept = (
        booster.get_categories(export_to_arrow=True)
        if categorical and hasattr(booster, "get_categories")
        else None
    )
    if kept is not None and not kept.empty():
        pairs = zip(table, kept.to_arrow(), strict=True)
        return {name: Levels(levels.to_pylist()) for name, (_, levels) in pairs if levels is not None}
    typed = [name for name in categorical if isinstance(table[name].dtype, pd.CategoricalDtype)]
    for name in categorical:
        if name not in typed and holds_text(table[name]):
            raise InputError(
                f"The model does not record the levels of {name!r}. Train it with XGBoost 3.1 or later, "
                "or give the column the category dtype that it had in training."
            )
    return {name: Levels(table[name].cat.categories) for name in typed}
