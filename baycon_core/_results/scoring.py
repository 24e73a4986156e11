"""The scores that go with some rows."""

from __future__ import annotations

from typing import Any

import pandas as pd

from baycon_core._common import Array
from baycon_core._objective import scores


def score_table(
    gower: Array,
    n_changed: Array,
    n_features: int,
    s_y: Array,
    predictions: Array,
    cost: Array,
    probability: Any,
) -> pd.DataFrame:
    s_x = scores.s_x(gower)
    s_f = scores.s_f(n_changed, n_features)
    columns = {"s_x": s_x, "s_y": s_y, "s_f": s_f, "score": s_x * s_f * s_y, "n_changed": n_changed}
    return pd.DataFrame(
        {**columns, "prediction": predictions, "cost": cost, "probability": probability}, copy=False
    )
