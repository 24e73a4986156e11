"""An onnxruntime `InferenceSession`."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import InputError
from baycon_core._features.tables import as_table
from baycon_core._models.adapters.alignment import Alignment, Levels, holds_text, spelling
from baycon_core._models.adapters.base import ModelAdapter, is_unchanged
from baycon_core._models.adapters.onnx_graph import (
    encoded_inputs,
    is_regression,
    label_list,
    level_lists,
    read_graph,
)

_DTYPES = {"tensor(float)": "float32", "tensor(double)": "float64", "tensor(string)": "object"}
_SUM_TOLERANCE = 1e-4


class OnnxAdapter(ModelAdapter):
    """The graph takes one matrix, or one input for each column. A classifier gives labels, then scores."""

    @classmethod
    def accepts(cls, model: Any) -> bool:
        return is_unchanged(model, "onnxruntime") and hasattr(model, "get_inputs")

    def __init__(self, model: Any, X_train: Any) -> None:
        # A session cannot be pickled for a worker, and has no public way to its graph. It keeps its source.
        source = model._model_bytes or Path(model._model_path).read_bytes()
        super().__init__(source, X_train)
        self._session = model
        table = as_table(X_train)
        graph = read_graph(source)
        self._inputs = {given.name: (given.type, len(given.shape)) for given in model.get_inputs()}
        width = model.get_inputs()[0].shape[-1]
        self._takes_a_matrix = len(self._inputs) == 1 and (width != 1 or table.shape[1] == 1)
        if self._takes_a_matrix:
            columns = self._match_columns(table, None, width if isinstance(width, int) else table.shape[1])
        else:
            columns = self._match_columns(
                table, [*self._inputs], len(self._inputs), lambda name: re.sub(r"\W", "_", name)
            )
        # The graph does not say in a plain way which list of levels belongs to which input.
        known_levels = level_lists(graph)
        levels = {
            name: Levels(max(known_levels, key=lambda known: _overlap(known, table[name])))
            for name in columns
            if known_levels and holds_text(table[name])
        }
        self.alignment = Alignment(columns, levels)
        if not self._takes_a_matrix:
            encoded = encoded_inputs(graph)
            self._categorical = [
                column for column, name in zip(columns, self._inputs, strict=True) if name in encoded
            ]
        self.is_regressor = is_regression(graph)
        if len(model.get_outputs()) > 1 and not self.is_regressor:
            self._find_classes(table[:1], label_list(graph))

    def _find_classes(self, row: pd.DataFrame, listed: list[Any] | None) -> None:
        scores = self._run(row, 1)[0]
        if isinstance(scores, dict):
            listed = list(scores)
        elif listed is None or len(listed) != np.size(scores):
            return
        self.classes = np.asarray(listed)
        values = self.scores(row)
        are_shares = values.min() >= 0 and abs(values.sum() - 1) < _SUM_TOLERANCE
        self.score_kind = "probability" if are_shares else "decision"

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        return onnxruntime.InferenceSession(self.model, providers=["CPUExecutionProvider"])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def predict(self, rows: Any) -> Any:
        return self._run(rows, 0)

    def scores(self, rows: Any) -> Any:
        scores = self._run(rows, 1)
        return np.array([list(row.values()) for row in scores]) if isinstance(scores[0], dict) else scores

    def _run(self, rows: Any, output: int) -> Any:
        table = self.alignment.table(rows).copy(deep=False)
        for name, levels in self.alignment.levels.items():
            table[name] = levels.respelled(table[name])
        blocks = [table] if self._takes_a_matrix else [table[[name]] for name in table]
        feed = {}
        for (name, (kind, n_axes)), block in zip(self._inputs.items(), blocks, strict=True):
            dtype = _DTYPES.get(kind, kind.removeprefix("tensor(").removesuffix(")"))
            if dtype != "object" and not dtype.startswith("float") and block.isna().any(axis=None):
                raise InputError(f"The input {name!r} takes whole numbers, and so no missing value.")
            values = (
                block.fillna("").map(str).to_numpy(object) if dtype == "object" else block.to_numpy(dtype)
            )
            feed[name] = values.ravel() if n_axes == 1 else values
        return self._session.run([self._session.get_outputs()[output].name], feed)[0]


def _overlap(known: list[Any], column: pd.Series) -> int:
    return len(set(map(spelling, known)) & set(map(spelling, column.dropna().unique())))
