"""Anything with `predict`, as in scikit-learn, and plain functions of rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_outlier_detector, is_regressor

from baycon_core._features.tables import as_table, from_pandas, library_of
from baycon_core._models.adapters.alignment import Alignment
from baycon_core._models.adapters.base import ModelAdapter, several_outputs
from baycon_core._models.adapters.column_uses import ColumnUses
from baycon_core._models.adapters.decisions import predicts_its_best_score
from baycon_core._models.adapters.lightgbm import LightGbmAdapter
from baycon_core._models.adapters.wrappers import cut_off_of, deciding_model, is_scorecard
from baycon_core._models.adapters.xgboost import XgBoostAdapter

_WRAPPED = ("best_estimator_", "regressor_", "estimator_")


class EstimatorAdapter(ModelAdapter):
    @classmethod
    def accepts(cls, model: Any) -> bool:
        return hasattr(model, "predict") or callable(model)

    def __init__(self, model: Any, X_train: Any) -> None:
        super().__init__(model, X_train)
        self._describe(model)
        table = as_table(X_train)
        self._library = library_of(X_train)
        self._takes_arrays = self._library is None and not isinstance(X_train, pd.DataFrame)
        names = _column_names(model)
        if names is None and not self._takes_arrays and (boosted := _boosted_step(model, table)):
            names = boosted.alignment.columns
        columns = self._match_columns(table, names, getattr(model, "n_features_in_", None))
        self.by_position &= hasattr(model, "predict") or hasattr(model, "n_features_in_")  # no function
        self._names = columns if names is None or self._takes_arrays else names
        renamed = table[columns].set_axis(self._names, axis=1)
        # A boosted model inside a wrapper takes its levels only as the category dtype.
        boosted = None if self._takes_arrays else _boosted_step(model, renamed)
        self._categories = boosted.alignment.levels if boosted else {}
        said = ColumnUses(model, list(self._names))
        known = said.levels | self._categories
        own_name = dict(zip(self._names, columns, strict=True))
        self._categorical = [own_name[name] for name in said.categorical if name in own_name]
        self._special = {own_name[name]: codes for name, codes in said.special.items() if name in own_name}
        self._respelled = {
            name: levels
            for name, levels in known.items()
            if name in renamed and not levels.are_those_of(renamed[name])
        }
        self.alignment = Alignment(
            columns,
            {column: known[name] for column, name in zip(columns, self._names, strict=True) if name in known},
        )

    def _describe(self, model: Any) -> None:
        deciding = deciding_model(model)
        described = deciding if is_scorecard(model) else model  # a scorecard says nothing of itself
        follows_the_api = isinstance(model, BaseEstimator)
        self.is_regressor = follows_the_api and is_regressor(described)
        if follows_the_api and is_outlier_detector(model):
            self.classes = np.array([-1, 1])
        elif (classes := getattr(described, "classes_", None)) is not None and len(classes):
            if np.ndim(classes[0]):
                raise several_outputs(len(classes))
            self.classes = np.asarray(classes)
        if self.classes is not None and hasattr(model, "predict_proba"):
            self.score_kind = "probability"
        elif self.classes is not None and hasattr(model, "decision_function"):
            self.score_kind = "decision"
        if self.score_kind is not None and (cut_off := cut_off_of(deciding)) is not None:
            self._cut_off = cut_off
            if self.score_kind == "probability":
                self.threshold = cut_off.score if cut_off.position else 1 - cut_off.score
        self.scores_decide = self.score_kind is not None and bool(
            self._cut_off or predicts_its_best_score(deciding)
        )

    def prepared(self, rows: Any) -> Any:
        """Rows with the model's own columns and levels, in the library of the training table.

        They are a copy, since a step such as `StandardScaler(copy=False)` writes into what it is given.
        """
        if self._takes_arrays:
            return np.array(rows)
        table = self.alignment.table(rows).copy()
        if self._respelled or self._categories or self._names != self.alignment.columns:
            table = table.set_axis(self._names, axis=1)
            for name, levels in self._categories.items():
                ordered = getattr(table[name].dtype, "ordered", False)
                table[name] = pd.Categorical.from_codes(
                    levels.positions(table[name]).clip(-1), levels.known, ordered
                )
            for name in self._respelled.keys() - self._categories.keys():
                table[name] = self._respelled[name].respelled(table[name])
        return from_pandas(table, self._library)

    def predict(self, rows: Any) -> Any:
        return getattr(self.model, "predict", self.model)(self.prepared(rows))

    def scores(self, rows: Any) -> Any:
        if self.score_kind == "probability":
            return self.model.predict_proba(self.prepared(rows))
        return self.model.decision_function(self.prepared(rows))


def _column_names(model: Any) -> list[Any] | None:
    if is_scorecard(model):
        return list(model.binning_process_.variable_names)
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    rewrites_names = any(type(step).__module__.startswith("lightgbm") for step in _first_steps(model))
    return names if names and not rewrites_names else None


def _first_steps(model: Any) -> Iterator[Any]:
    """The model, and those inside it that get the table as it is."""
    yield model
    inner = [step for _, step in getattr(model, "steps", ())[:1]]
    for step in inner or [getattr(model, name) for name in _WRAPPED if hasattr(model, name)][:1]:
        yield from _first_steps(step)


def _boosted_step(model: Any, table: pd.DataFrame) -> ModelAdapter | None:
    for step in _first_steps(model):
        for kind in (LightGbmAdapter, XgBoostAdapter):
            if kind.accepts(step) and getattr(step, "n_features_in_", None):
                return kind(step, table)
    return None
