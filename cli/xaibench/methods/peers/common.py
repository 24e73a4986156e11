"""What the peers need of a model."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from baycon_core import Target


def probabilities_of(model: Any, rows: pd.DataFrame) -> Any:
    """Peers need probabilities; a decision function is squashed into some."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    decision = model.decision_function(rows)
    return softmax(np.column_stack([-decision / 2, decision / 2]) if decision.ndim == 1 else decision, axis=1)


def wanted_position(model: Any, row: pd.DataFrame, target: Target) -> int:
    """Peers take one class, by its position. For any other class, that is the likeliest other."""
    if target.kind != "other_class":
        return int(np.flatnonzero(model.classes_ == target.wanted)[0])
    others = model.classes_ != model.predict(row)[0]
    if others.sum() == 1:
        return int(others.argmax())
    return int(np.where(others, probabilities_of(model, row)[0], -1).argmax())
