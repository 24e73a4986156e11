"""Some changed rows with their scores: as tables, as changes, and as plain records."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array, plain
from baycon_core._features.kinds import Amount, OneHot
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace
from baycon_core._objective import scores
from baycon_core._results.change import Change, changes_between


@dataclass(frozen=True)
class Answers:
    """`rows` are coded, with their derived features and amounts. Each of `scores` has one entry a row."""

    space: FeatureSpace
    x: Array
    rows: Array
    scores: dict[str, Array]

    @cached_property
    def cells_of_x(self) -> dict[Any, Any]:
        return cells_of(self.space, self.x)

    def changes(self, position: int) -> list[Change]:
        return changes_between(self.space, self.x, self.rows[position])

    def record(self, position: int) -> dict[str, Any]:
        row, changes = self.rows[position], self.changes(position)
        before, after = self.cells_of_x, cells_of(self.space, row)
        follows = np.flatnonzero(self.space.derived & changed(row, self.x))
        return {
            "changes": {name: new for name, new in after.items() if new != before[name]},
            **{name: as_json(values[position]) for name, values in self.scores.items()},
            "actions": {one.feature: one.new for one in changes if one.moves is not None},
            "text": " and ".join(map(str, changes)),
            "steps": [
                {
                    "feature": as_json(one.feature),
                    "old": as_json(one.old),
                    "new": as_json(one.new),
                    "numeric": bool(one.numeric),
                }
                for one in changes
            ],
            "follows": [as_json(self.space.names[i]) for i in follows],
        }


def score_columns(
    gower: Array, n_changed: Array, n_features: int, s_y: Array, predictions: Array, cost: Array
) -> dict[str, Array]:
    s_x = scores.s_x(gower)
    s_f = scores.s_f(n_changed, n_features)
    columns = {"s_x": s_x, "s_y": s_y, "s_f": s_f, "score": s_x * s_f * s_y, "n_changed": n_changed}
    return columns | {"prediction": predictions, "cost": cost}


def cells_of(space: FeatureSpace, row: Array) -> dict[Any, Any]:
    """A coded row's value in each column."""
    cells: dict[int, Any] = {}
    for part, code in zip(space.parts.features, space.part_codes(row[None])[0], strict=True):
        is_one_column = not isinstance(part, OneHot | Amount)
        values = (
            [part.show(code)] if is_one_column else [column[0] for column in part.decode(np.array([code]))]
        )
        cells.update(zip(part.columns, values, strict=True))
    return {as_json(name): as_json(cells[position]) for position, name in enumerate(space.column_names)}


def as_json(value: Any) -> Any:
    """A value that JSON can hold. It has no NaN or infinity, so those are None."""
    value = plain(value)
    if isinstance(value, float):
        return value if np.isfinite(value) else None
    return value if isinstance(value, str | int) else None if value is None or value is pd.NA else str(value)
