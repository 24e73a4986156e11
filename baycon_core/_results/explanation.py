"""What a search returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from baycon_core._common import Array, check_count
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace
from baycon_core._objective import scores
from baycon_core._objective.distance import Gower
from baycon_core._objective.target import Target
from baycon_core._results.change import Change, Panel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Status = Literal["found", "not_found", "already_met"]


@dataclass(frozen=True)
class Stats:
    """What a search cost."""

    seconds: float
    seconds_to_first: float | None
    """Until the earliest of the returned counterfactuals was evaluated."""
    model_rows: int
    model_calls: int
    timed_out: bool = False
    complete_changes: int | None = None
    """`Exhaustive` only: it tried every grid row with up to this many changes."""
    optimal: bool = False
    """`Exhaustive` only: no row of the grid is better than its best."""


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The counterfactuals of one row.

    Attributes
    ----------
    status, reason
        `"found"`, `"not_found"` or `"already_met"`, and a sentence that says why.
    prediction
        The model's prediction for the explained row.
    counterfactuals, scores
        Valid, distinct rows, best first; and row for row their `s_x`, `s_y`, `s_f`, `score`,
        `n_changed` and `prediction`.
    near_misses, near_miss_scores
        Rows that move the prediction towards the target without reaching it, nearest first.
    candidates
        Every evaluated row's `output`, `gower`, `n_changed`, `score` and `valid`, in the order asked.
    """

    status: Status
    reason: str
    target: Target
    prediction: Any
    counterfactuals: pd.DataFrame
    scores: pd.DataFrame
    near_misses: pd.DataFrame
    near_miss_scores: pd.DataFrame
    stats: Stats
    _space: FeatureSpace
    _x: Array
    _trace: dict[str, Array]

    @cached_property
    def row(self) -> pd.DataFrame:
        """The explained row."""
        return self._space.decode(self._x[None])

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """Every evaluated row's figures, in the order asked."""
        return pd.DataFrame(self._trace)

    @cached_property
    def shifts(self) -> pd.DataFrame:
        """Each counterfactual's signed change of each feature, over its range; 1 for another level."""
        rows = self._space.encode(self.counterfactuals)
        distances = Gower(self._space).terms(rows, self._x)
        distances[(distances == 0) & changed(rows, self._x)] = 1  # a constant column, widened
        signs = np.where((rows < self._x) & ~self._space.categorical, -1, 1)
        return pd.DataFrame(signs * distances, columns=self._space.names)

    def diverse(self, n: int = 3, *, minimal: bool = False) -> pd.DataFrame:
        """The best counterfactuals that change different sets of features.

        Parameters
        ----------
        n
            The most rows to return.
        minimal
            Leave out an answer that only adds changes to a better one.

        Returns
        -------
        DataFrame
            Rows of `counterfactuals`, with their index.
        """
        check_count("n", n)
        sets = (self.shifts != 0).drop_duplicates()
        chosen: dict[int, Array] = {}
        for position, features in zip(sets.index, sets.to_numpy(), strict=True):
            if len(chosen) < n and not (minimal and any(features[old].all() for old in chosen.values())):
                chosen[position] = features
        return self.counterfactuals.loc[list(chosen)]

    def changes(self, position: int = 0, *, near_miss: bool = False) -> list[Change]:
        """What one counterfactual, or near miss, changes.

        Parameters
        ----------
        position
            Which counterfactual; 0 is the best.
        near_miss
            Take it from `near_misses` instead.

        Returns
        -------
        list of Change
            One for each changed feature.
        """
        space, table = self._space, self.near_misses if near_miss else self.counterfactuals
        new = space.encode(table.iloc[[position]])[0]
        return [
            Change(feature.name, feature.show(self._x[i]), feature.show(new[i]), not space.categorical[i])
            for i, feature in enumerate(space.features)
            if changed(new[[i]], self._x[[i]])[0]
        ]

    def describe(self, position: int = 0, *, near_miss: bool = False) -> str:
        """One answer in words.

        Parameters
        ----------
        position
            Which counterfactual; 0 is the best.
        near_miss
            Take it from `near_misses` instead.

        Returns
        -------
        str
            Such as "lower `duration` from 48 to 30".
        """
        return " and ".join(map(str, self.changes(position, near_miss=near_miss)))

    def plot(self, n: int = 5) -> Figure:
        """Draw the changes of the best different answers.

        Parameters
        ----------
        n
            The most answers to draw.

        Returns
        -------
        Figure
            A matplotlib figure, which is not shown.
        """
        from baycon_core._results.drawing import draw_answers  # matplotlib is slow to import

        return draw_answers([self._panel(n, "")])

    def _panel(self, n: int, title: str) -> Panel:
        bars = [
            (number, change, self.shifts[change.feature].iloc[position])
            for number, position in enumerate(self.diverse(n, minimal=True).index, 1)
            for change in self.changes(position)
        ]
        return Panel(f"{title and title + ': '}to get {self.target}", bars, self.reason)

    def _answers(self) -> list[str]:
        return [self.describe(position) for position in self.diverse(3, minimal=True).index]

    def __repr__(self) -> str:
        answers = [f"  {number}. {text}" for number, text in enumerate(self._answers(), 1)]
        return "\n".join([f"Explanation ({self.status}): {self.reason}", *answers])

    def _repr_html_(self) -> str:
        answers = "".join(f"<li>{escape(text)}</li>" for text in self._answers())
        return f"<p><b>{self.status}</b>: {escape(self.reason)}</p><ol>{answers}</ol>"


def score_table(
    gower: Array, n_changed: Array, s_y: Array, predictions: Array, n_features: int
) -> pd.DataFrame:
    s_x, s_f = scores.s_x(gower), scores.s_f(n_changed, n_features)
    columns = {"s_x": s_x, "s_y": s_y, "s_f": s_f, "score": s_x * s_f * s_y, "n_changed": n_changed}
    return pd.DataFrame({**columns, "prediction": predictions}, copy=False)
