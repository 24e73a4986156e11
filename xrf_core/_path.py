"""Forests along a range of α, and their trade-off."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xrf_core._common import ForestInputError
from xrf_core._importances import reliance
from xrf_core._preferences import explainability_score
from xrf_core._training import CLASS_METRICS, performance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RESAMPLES = 200


@dataclass(frozen=True, repr=False)
class AlphaPath:
    """What `alpha_path` returns: for each α, the forest that `fit` would give."""

    alphas: tuple[float, ...]
    forests: tuple[Any, ...]

    def evaluate(self, X: Any, y: Any, *, metric: str | None = None, intervals: bool = False) -> pd.DataFrame:
        """Measure every forest.

        Parameters
        ----------
        X, y
            Held-out rows, and their targets.
        metric
            For classes: `"accuracy"` (the default), `"f1"` or `"roc_auc"`. Regression has R².
        intervals
            Add `low` and `high`: a 95% bootstrap interval of the performance, over the rows.

        Returns
        -------
        DataFrame
            One row a forest, with `alpha`, `performance`, `xs`, and the `reliance` cosine.
        """
        return pd.DataFrame(
            {
                "alpha": forest.alpha_,
                **_performance(forest, X, y, metric, intervals),
                "xs": forest.explainability_score_,
                "reliance": explainability_score(forest.preferences_, reliance(forest, X)),
            }
            for forest in self.forests
        )

    def plot(self, X: Any, y: Any) -> Figure:
        """Draw performance against XS and against reliance, on held-out rows."""
        from xrf_core.plots import plot_trade_off

        return plot_trade_off(self.evaluate(X, y, intervals=True))

    def __repr__(self) -> str:
        return f"AlphaPath(alphas={self.alphas})"


def _performance(forest: Any, X: Any, y: Any, metric: str | None, intervals: bool) -> dict[str, float]:
    classifies = hasattr(forest, "classes_")
    y = np.ravel(y)
    known = CLASS_METRICS if classifies else ("r2",)
    if (metric := metric or known[0]) not in known:
        raise ForestInputError(f"metric must be one of {known}; got {metric!r}.")
    outputs = forest.predict_proba(X).T if classifies else forest.predict(X)[None]
    targets = pd.Index(forest.classes_).get_indexer(y) if classifies else y.astype(float)
    even = np.full(len(y), 1 / len(y))
    resampled = np.random.default_rng(0).multinomial(len(y), even, _RESAMPLES * intervals) / len(y)
    value, *others = (
        float(performance(outputs[None], targets, rows, metric)[0]) for rows in (even, *resampled)
    )
    bounds = dict(zip(("low", "high"), np.percentile(others, [2.5, 97.5]), strict=True)) if intervals else {}
    return {"performance": value if metric != known[0] else forest.score(X, y), **bounds}
