"""CatBoost's classifiers and regressors, and a model that was loaded from a .cbm file."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array
from baycon_core._features.tables import as_table
from baycon_core._models.adapters.alignment import Alignment, Levels, spelling
from baycon_core._models.adapters.base import ScoringAdapter, is_unchanged, several_outputs

CUT_OFF_KEY = "binclass_probability_threshold"
"""Where a model's metadata keeps the cut-off of `set_probability_threshold`."""
_NO_LEVEL = "a level that no table has"
_PROBED_LEVELS, _PROBED_ROWS = 200, 8
_PADDINGS = ("{}", " {}", "{} ", " {} ")


class CatBoostAdapter(ScoringAdapter):
    @classmethod
    def accepts(cls, model: Any) -> bool:
        return is_unchanged(model, "catboost") and hasattr(model, "calc_leaf_indexes")

    def __init__(self, model: Any, X_train: Any) -> None:
        super().__init__(model, X_train)
        table, names = as_table(X_train), model.feature_names_
        named = names != [str(position) for position in range(len(names))]
        columns = self._match_columns(table, names if named else None, len(names))
        self.categorical = [columns[position] for position in model.get_cat_feature_indices()]
        self._categorical = self.categorical
        self._forms = dict.fromkeys(self.categorical, "{}")
        self.alignment = Alignment(columns)
        replace(self.alignment, levels={name: Levels([]) for name in self.categorical}).require_numbers(table)
        self._unknown = [name for name in self.categorical if not self._find_form(name, table)]

        self.loss = model.get_all_params()["loss_function"].partition(":")[0]
        if self.loss in ("MultiLogloss", "MultiCrossEntropy"):
            raise several_outputs("several")
        n_named = 0 if model.classes_ is None else len(model.classes_)
        n_classes = 2 if self.loss == "CrossEntropy" else n_named
        self.is_regressor = n_classes == 0
        if n_classes:
            self.classes = np.asarray(model.classes_ if n_named == n_classes else [0, 1])
            self.score_kind = "probability"
        if (stated := model.get_metadata().get(CUT_OFF_KEY)) is not None:
            self.threshold = float(np.nextafter(float(stated), 1))

    def output(self, rows: Any) -> Array:
        if self.is_regressor:
            return np.asarray(self.model.predict(self.pool(rows)))
        return np.asarray(self.model.predict(self.pool(rows), prediction_type="Probability"))

    def pool(self, rows: Any) -> Any:
        """CatBoost takes levels as text, and knows them by their hashes alone."""
        import catboost

        columns = []
        for name, column in self.alignment.table(rows).items():
            if name in self._forms:
                codes, distinct = pd.factorize(column, use_na_sentinel=False)
                texts = [_written(level, self._forms[name]) for level in distinct.tolist()]
                columns.append(pd.Series(np.array(texts, object)[codes], dtype=object))
            else:
                columns.append(pd.Series(column.to_numpy(float, na_value=np.nan)))
        table = pd.concat(columns, axis=1, keys=self.model.feature_names_)
        return catboost.Pool(table, cat_features=self.model.get_cat_feature_indices())

    def _find_form(self, name: Hashable, table: pd.DataFrame) -> bool:
        """Choose the padding with which the trees tell some level from an unknown one."""
        levels = table[name].dropna().unique().tolist()[:_PROBED_LEVELS]
        rows = table[:_PROBED_ROWS]
        probes = rows.iloc[np.tile(np.arange(len(rows)), len(levels) + 1)].copy()
        probes[name] = np.repeat(np.array([_NO_LEVEL, *levels], object), len(rows))
        for form in (*_PADDINGS, ""):
            self._forms[name] = form
            leaves = self.model.calc_leaf_indexes(self.pool(probes)).reshape(len(levels) + 1, -1)
            if (leaves != leaves[0]).any():
                return True
        self._forms[name] = "{}"
        importances = self.model.get_feature_importance(type="PredictionValuesChange")
        return not importances[self.alignment.columns.index(name)]

    def remarks(self, table: pd.DataFrame) -> list[str]:
        return [f"The model has not seen any of the levels of {name!r}." for name in self._unknown]


def _written(level: Any, form: str) -> str:
    """The empty form strips a level."""
    return (form or "{}").format(level if form and isinstance(level, str) else spelling(level))
