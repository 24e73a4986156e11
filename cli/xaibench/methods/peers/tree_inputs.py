"""For the peers that read trees: how a table's columns become the inputs of those trees."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from baycon_core import FeatureSpace, NotApplicable


class Input(NamedTuple):
    column: str
    level: str
    """The code of the level that it stands for, as text. It is empty if the input is the column itself."""


class TreeInputs:
    """The inputs of a tree ensemble that is bare, or stands behind a one-hot encoder."""

    def __init__(self, model: Any, X_train: pd.DataFrame, space: FeatureSpace) -> None:
        self._model = model
        self._space = space
        if isinstance(model, Pipeline):
            self.trees = model[-1]
            self.inputs = self._probed_inputs(X_train)
        else:
            self.trees = model
            self.inputs = [Input(name, "") for name in X_train]

    def encoded(self, rows: pd.DataFrame) -> Any:
        """The rows as the trees get them."""
        inputs = self._model[:-1].transform(rows) if isinstance(self._model, Pipeline) else rows
        return np.asarray(inputs, float)

    def level_of(self, one: Input) -> Any:
        feature = self._space.features[self._space.index(one.column)]
        return feature.decode(np.array([float(one.level)]))[0]

    def _probed_inputs(self, X_train: pd.DataFrame) -> list[Input]:
        """Run each column over its training values, and see which inputs follow it."""
        space = self._space
        first = space.encode(X_train[:1])
        found: dict[int, Input] = {}
        for i, name in enumerate(map(str, space.names)):
            is_text = X_train[name].dtype.kind not in "iufb"
            values = np.unique(space.features[i].encode(X_train))
            probes = np.repeat(first, len(values), axis=0)
            probes[:, i] = values
            table = space.decode(probes)
            inputs = self.encoded(table)
            for position in np.flatnonzero(np.ptp(inputs, axis=0) > 0).tolist():
                column = inputs[:, position]
                if is_text and np.isin(column, [0, 1]).all() and column.sum() == 1:
                    found[position] = Input(name, str(int(values[column.argmax()])))
                elif not is_text and np.array_equal(column, table[name].to_numpy(float)):
                    found[position] = Input(name, "")
        if len(found) < inputs.shape[1]:
            raise NotApplicable("Every input of the trees must be a varying column, or one level of one.")
        return [found[position] for position in sorted(found)]
