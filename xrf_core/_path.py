"""Forests along a range of α, and their trade-off."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from xrf_core._importances import reliance
from xrf_core._preferences import explainability_score

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class AlphaPath:
    """What `alpha_path` returns: for each α, the forest that `fit` would give."""

    alphas: tuple[float, ...]
    forests: tuple[Any, ...]

    def evaluate(self, X: Any, y: Any) -> pd.DataFrame:
        """Measure every forest.

        Parameters
        ----------
        X, y
            Held-out rows, and their targets.

        Returns
        -------
        DataFrame
            One row a forest, with `alpha`, `performance` (accuracy or R²), `xs`, and the `reliance` cosine.
        """
        return pd.DataFrame(
            {
                "alpha": forest.alpha_,
                "performance": forest.score(X, y),
                "xs": forest.explainability_score_,
                "reliance": explainability_score(forest.preferences_, reliance(forest, X)),
            }
            for forest in self.forests
        )

    def plot(self, X: Any, y: Any) -> Figure:
        """Draw performance against XS and against reliance.

        Parameters
        ----------
        X, y
            Held-out rows, and their targets.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        from xrf_core.plots import plot_trade_off

        return plot_trade_off(self.evaluate(X, y))

    def __repr__(self) -> str:
        return f"AlphaPath(alphas={self.alphas})"
