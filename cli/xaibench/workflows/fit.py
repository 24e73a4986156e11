"""An XRF on the user's table, beside a plain forest on held-out rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaibench.data.dataset import Dataset
from xaibench.data.split import Split, make_split
from xaibench.errors import BadInput
from xaibench.io.formatting import number
from xaibench.registry.forests import make_forest, measure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TEST_SHARE = 0.2
_MAX_FEATURES = 15
_NEGLECT = 0.05
_TITLES = {"accuracy": "accuracy", "f1": "macro F1", "r2": "R²", "xs_unscaled": "XS", "reliance": "reliance"}


@dataclass(frozen=True)
class ForestComparison:
    split: Split
    plain: Any
    forest: Any

    @cached_property
    def _measured(self) -> dict[str, dict[str, Any]]:
        signed = self.forest.preferences_
        forests = {"plain forest": self.plain, "XRF": self.forest}
        return {
            name: measure(fitted, self.split, np.ones(len(signed), bool), signed, "cosine")
            for name, fitted in forests.items()
        }

    def performance(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "forest": name,
                **{title: number(measured[key]) for key, title in _TITLES.items() if key in measured},
            }
            for name, measured in self._measured.items()
        )

    def cautions(self) -> list[str]:
        """What the held-out rows show that the user would not want."""
        forest, (before, after) = self.forest, self._measured.values()
        if not forest.preferences_.any():
            return []
        metric, cautions = getattr(forest, "performance", "r2"), []
        if forest.alpha == "auto" and forest.alpha_ == 0:
            return ["No steering fits the allowance, so this is an ordinary forest. Raise --max-loss."]
        if forest.alpha == "auto" and (lost := before[metric] - after[metric]) > forest.max_loss:
            cautions.append(f"The held-out loss is {lost:.3f}, above the allowance; both are estimates.")
        if metric == "accuracy" and before["f1"] - after["f1"] > before[metric] - after[metric] + _NEGLECT:
            cautions.append(
                "F1 fell far more than accuracy: a rare class is neglected. Try --performance f1."
            )
        return cautions

    def importances(self) -> pd.DataFrame:
        """The marked features, and the most important of the rest."""
        signed, (before, after) = self.forest.preferences_, self._measured.values()
        wishes = [{1: "prefer", -1: "avoid", 0: ""}[int(np.sign(weight))] for weight in signed]
        table = pd.DataFrame({"feature": self.split.X_train.columns, "wish": wishes})
        for title, key in (("importance", "importance_unscaled"), ("effect of shuffling", "shuffle_effect")):
            table[f"{title}: plain, XRF"] = [
                f"{number(a)}  {number(b)}" for a, b in zip(before[key], after[key], strict=True)
            ]
        weight = np.maximum(before["importance_unscaled"], after["importance_unscaled"]) + (signed != 0)
        return table.iloc[np.argsort(-weight, kind="stable")[: max(_MAX_FEATURES, np.count_nonzero(signed))]]

    def trade_off(self) -> Figure:
        from xrf_core.plots import plot_trade_off

        split = self.split
        path = self.forest.alpha_path(split.X_train, split.y_train).evaluate(split.X_test, split.y_test)
        metric, xs = (
            "accuracy" if split.classifies else "r2",
            "xs" if self.forest.solver == "genetic" else "xs_unscaled",
        )
        plain, chosen = (
            {"performance": measured[metric], "xs": measured[xs], "reliance": measured["reliance"]}
            for measured in self._measured.values()
        )
        return plot_trade_off(path, plain, chosen, f"held-out {_TITLES[metric]}")


def compare(
    dataset: Dataset, prefer: tuple[str, ...], avoid: tuple[str, ...], seed: int, **params: Any
) -> ForestComparison:
    for column in (*prefer, *avoid):
        dataset.check_feature(column, "feature")
        if column in prefer and column in avoid:
            raise BadInput(f"{column!r} cannot be both preferred and avoided.")
    split = make_split(_TEST_SHARE, seed, dataset)
    preferences = dict.fromkeys(prefer, 1) | dict.fromkeys(avoid, -1)
    plain, forest = (
        make_forest(split, **params, preferences=wishes).fit(split.X_train, split.y_train)
        for wishes in (None, preferences)
    )
    return ForestComparison(split, plain, forest)
