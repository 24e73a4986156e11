"""XGBoost's `Booster`, and its scikit-learn wrappers."""

import json
from typing import Any

import numpy as np
from scipy.special import softmax

from baycon_core._common import Array
from baycon_core._features.tables import as_table
from baycon_core._models.adapters.alignment import Alignment
from baycon_core._models.adapters.base import ScoringAdapter, is_unchanged, several_outputs
from baycon_core._models.adapters.xgboost_levels import trained_levels


class XgBoostAdapter(ScoringAdapter):
    @classmethod
    def accepts(cls, model: Any) -> bool:
        return is_unchanged(model, "xgboost") and (
            hasattr(model, "get_booster") or hasattr(model, "save_raw")
        )

    def __init__(self, model: Any, X_train: Any) -> None:
        super().__init__(model, X_train)
        table = as_table(X_train)
        wrapped = hasattr(model, "get_booster")
        self.booster = model.get_booster() if wrapped else model
        self.missing = getattr(model, "missing", np.nan)
        columns = self._match_columns(table, self.booster.feature_names, self.booster.num_features())
        self.alignment = Alignment(columns, trained_levels(self.booster, table[columns]))
        self.alignment.require_numbers(table)
        kinds = self.booster.feature_types or ()
        self._categorical = [name for name, kind in zip(columns, kinds, strict=False) if kind == "c"]

        learner = json.loads(self.booster.save_config())["learner"]
        if (n_targets := int(learner["learner_model_param"]["num_target"])) > 1:
            raise several_outputs(n_targets)
        # A wrapper stops at the best round, and so does the file that it wrote. A bare Booster does not.
        # Cutting a booster can lose its levels, which is why they were read first.
        saved_as = self.booster.attr("scikit_learn") or ""
        best = self.booster.attr("best_iteration")
        if (wrapped or saved_as) and best is not None and learner["gradient_booster"]["name"] != "gblinear":
            self.booster = self.booster[: int(best) + 1]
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
            self.scores_decide = not ((wrapped or bool(saved_as)) and self.objective == "binary:logitraw")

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
