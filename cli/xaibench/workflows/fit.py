"""An XRF on the user's table, beside a plain forest on held-out rows."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaibench.data.dataset import Dataset
from xaibench.data.split import Split, make_split
from xaibench.errors import BadInput
from xaibench.io.formatting import number
from xaibench.registry.forests import make_forest, measure, roc_auc
from xaibench.workflows.directions import check_directions, read_directions
from xaibench.workflows.stand_ins import stand_ins
from xrf_core import AllowanceWarning, CollapseWarning

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TEST_SHARE = 0.2
_MAX_FEATURES = 15
_NEGLECT = 0.05
_CALIBRATION_BINS = 10
_TITLES = {
    "accuracy": "accuracy",
    "f1": "macro F1",
    "roc_auc": "ROC AUC",
    "calibration": "calibration error",
    "r2": "R²",
    "xs_unscaled": "XS",
    "reliance": "reliance",
}


@dataclass(frozen=True)
class ForestComparison:
    split: Split
    plain: Any
    forest: Any
    warned: tuple[str, ...] = ()
    without: Any = None
    """An ordinary forest without the barred and the avoided columns, if there are any."""
    baseline: Any = None
    """An ordinary forest without the barred columns, if there are any. The allowance counts from it."""

    @cached_property
    def _measured(self) -> dict[str, dict[str, Any]]:
        return {"plain forest": self._measure(self.plain), "XRF": self._measure(self.forest)}

    def _measure(self, fitted: Any) -> dict[str, Any]:
        signed = self.forest.preferences_
        variant = {"similarity": "cosine", "performance": None}
        measured = measure(fitted, self.split, np.ones(len(signed), bool), signed, variant)
        return measured | _of_probabilities(fitted, self.split) if self.split.classifies else measured

    @property
    def _metric(self) -> str:
        return getattr(self.forest, "performance", "r2") or "accuracy"

    def performance(self) -> pd.DataFrame:
        lines = list(self._measured.items())
        if self.without is not None:
            lines.insert(1, (f"plain, without {', '.join(self.without.never)}", self._measure(self.without)))
        shown = {
            key: title
            for key, title in _TITLES.items()
            if self.forest.preferences_.any() or key not in ("xs_unscaled", "reliance")
        }
        return pd.DataFrame(
            {
                "forest": name,
                **{title: number(measured[key]) for key, title in shown.items() if key in measured},
            }
            for name, measured in lines
        )

    def cautions(self) -> list[str]:
        """What the held-out rows show that the user would not want."""
        forest, (before, after) = self.forest, self._measured.values()
        if not forest.preferences_.any():
            return []
        before = before if self.baseline is None else self._measure(self.baseline)
        metric, cautions = self._metric, list(self.warned)
        if forest.alpha == "auto" and forest.alpha_ == 0:
            return ["No steering fits the allowance, so this is an ordinary forest. Raise --max-loss."]
        if (lost := before[metric] - after[metric]) > forest.max_loss:
            remark = ", above the allowance; both are estimates."
            if forest.alpha != "auto":
                remark = ". Only --alpha auto keeps to --max-loss."
            cautions.append(f"The held-out loss is {lost:.3f}{remark}")
        if metric == "r2":
            return cautions
        for label, share in self.split.y_test.value_counts(normalize=True).items():
            found, kept = before["recall"][label], after["recall"][label]
            if share < 1 / len(forest.classes_) and found - kept > max(lost, forest.max_loss) + _NEGLECT:
                advice = " Try --performance f1." * (forest.performance == "accuracy")
                cautions.append(
                    f"A rare class pays for the allowance: of the rows of class {label!r}, the forest finds "
                    f"{kept:.0%}, and a plain one {found:.0%}.{advice}"
                )
        return cautions

    def importances(self) -> pd.DataFrame:
        """The marked features, and the most important of the rest."""
        signed, (before, after) = self.forest.preferences_, self._measured.values()
        barred = self.split.X_train.columns.isin(self.forest.never or ())
        wishes = np.select([barred, signed > 0, signed < 0], ["never", "prefer", "avoid"], "")
        table = pd.DataFrame({"feature": self.split.X_train.columns, "wish": wishes})
        for title, key in (("importance", "importance_unscaled"), ("effect of shuffling", "shuffle_effect")):
            table[f"{title}: plain, XRF"] = [
                f"{number(a)}  {number(b)}" for a, b in zip(before[key], after[key], strict=True)
            ]
        weight = np.maximum(before["importance_unscaled"], after["importance_unscaled"]) + (wishes != "")
        return table.iloc[np.argsort(-weight, kind="stable")[: max(_MAX_FEATURES, np.count_nonzero(wishes))]]

    def stand_ins(self) -> list[str]:
        X = self.split.X_train
        before, after = (
            pd.Series(each["importance_unscaled"], X.columns) for each in self._measured.values()
        )
        return list(
            stand_ins(
                X,
                list(X.columns[(self.forest.preferences_ < 0) | X.columns.isin(self.forest.never or ())]),
                before,
                after,
            )
        )

    def trade_off(self) -> Figure:
        from xrf_core.plots import plot_trade_off

        split, forest, metric = self.split, self.forest, self._metric
        path = forest.alpha_path(split.X_train, split.y_train)
        table = path.evaluate(split.X_test, split.y_test, metric=metric, intervals=True)
        xs = "xs" if forest.solver == "genetic" else "xs_unscaled"
        plain, chosen = (
            {"performance": measured[metric], "xs": measured[xs], "reliance": measured["reliance"]}
            for measured in self._measured.values()
        )
        return plot_trade_off(table, plain, chosen, f"held-out {_TITLES[metric]}", forest.max_loss)


def _of_probabilities(forest: Any, split: Split) -> dict[str, Any]:
    """The calibration error is the mean gap between how sure a forest is and how often it is right."""
    probabilities = forest.predict_proba(split.X_test)
    y = split.y_test
    is_right = pd.Series(forest.classes_[probabilities.argmax(axis=1)] == y.to_numpy(), y.index)
    sureness = probabilities.max(axis=1)
    gaps = (is_right - sureness).groupby(np.ceil(sureness * _CALIBRATION_BINS)).sum()
    return {
        "calibration": gaps.abs().sum() / len(y),
        "recall": is_right.groupby(y, observed=True).mean(),
    } | roc_auc(forest, split.X_test, y)


def compare(
    dataset: Dataset,
    prefer: tuple[str, ...],
    avoid: tuple[str, ...],
    rising: tuple[str, ...],
    falling: tuple[str, ...],
    never: tuple[str, ...],
    seed: int,
    **params: Any,
) -> ForestComparison:
    for column in (*prefer, *avoid, *never):
        dataset.check_feature(column, "feature")
        if column in prefer and column in (*avoid, *never):
            raise BadInput(f"{column!r} cannot be both preferred and avoided or barred.")
    directions = read_directions(dataset, rising, falling)
    params["monotonic_cst"] = directions or None
    split = make_split(_TEST_SHARE, seed, dataset)
    if split.classifies and params["performance"] == "roc_auc" and split.y_test.nunique() < 2:
        raise BadInput("ROC AUC cannot be measured: a class is so rare that the held-out rows have only one.")
    preferences = dict.fromkeys(prefer, 1) | dict.fromkeys(avoid, -1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CollapseWarning)
        warnings.simplefilter("ignore", AllowanceWarning)  # its sentence is printed anyway

        def fitted(wishes: dict[str, int] | None, barred: list[str]) -> Any:
            return make_forest(split, **params, preferences=wishes, never=barred or None).fit(
                split.X_train, split.y_train
            )

        plain = fitted(None, [])
        if directions:
            free = make_forest(split, **params | {"monotonic_cst": None}).fit(split.X_train, split.y_train)
            check_directions(free, plain, split, directions)
        forest = fitted(preferences, list(never))
        unwanted = list(dict.fromkeys([*never, *avoid]))
        without = fitted(None, unwanted) if 0 < len(unwanted) < split.X_train.shape[1] else None
        baseline = None
        if never:
            baseline = fitted(None, list(never)) if avoid else without
    warned = tuple(
        str(warning.message).replace('alpha="auto"', "--alpha auto").replace("max_loss", "--max-loss")
        for warning in caught
    )
    return ForestComparison(split, plain, forest, warned, without, baseline)
