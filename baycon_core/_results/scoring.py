"""The table of scores that goes with some rows."""

from __future__ import annotations

import pandas as pd

from baycon_core._common import Array
from baycon_core._features.rows import changed
from baycon_core._objective import scores
from baycon_core._search.case import Case


def score_table(case: Case, rows: Array, s_y: Array, predictions: Array) -> pd.DataFrame:
    n_changed = changed(rows, case.x).sum(axis=1)
    distance = case.distance
    s_x, s_f = scores.s_x(distance.between(rows, case.x)), scores.s_f(n_changed, distance.n_features)
    columns = {"s_x": s_x, "s_y": s_y, "s_f": s_f, "score": s_x * s_f * s_y, "n_changed": n_changed}
    return pd.DataFrame({**columns, "prediction": predictions, "cost": case.prices.of(rows)}, copy=False)
