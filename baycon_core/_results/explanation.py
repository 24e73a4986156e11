"""What a search returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from html import escape
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from baycon_core._common import Array, check_count, plain
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace
from baycon_core._objective.distance import Gower
from baycon_core._objective.target import Target
from baycon_core._results.change import Change, changes_between
from baycon_core._results.panel import Distributions, DrawnAnswer, Panel
from baycon_core._results.proof import Proof

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Status = Literal["found", "not_found", "already_met"]
_TABLES = ("counterfactuals", "scores", "near_misses", "near_miss_scores")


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
    """`Exhaustive` only: no row of its grid, of 100 steps a number, is better than its best. That is no
    proof.
    """
    gradient_calls: int = 0
    """The points at which the model's gradient was taken."""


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
        `n_changed`, `prediction`, `cost` and `probability`. That is the wanted class's, or NaN if the model
        gives none.
    near_misses, near_miss_scores
        Rows that move the prediction towards the target without reaching it, nearest first.
    candidates
        Every evaluated row's `output`, `gower`, `n_changed`, `score`, `valid` and `cost`, in the order asked.
    proof
        What `Exact` has shown; None from any other explainer.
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
    _distributions: Distributions | None = None
    _outputs: Array | None = None
    """The wanted class's probability for the row, and then for each counterfactual."""
    proof: Proof | None = None
    _amounts: tuple[Array, Array] | None = None
    """Of the actions, in the counterfactuals and in the near misses."""

    def __post_init__(self) -> None:
        # A search hands over functions for its tables, as a caller with many rows seldom looks at all four.
        given = vars(self)
        given["_unbuilt"] = {name: given.pop(name) for name in _TABLES if isinstance(given[name], partial)}

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> pd.DataFrame:
            if name not in vars(self).get("_unbuilt", ()):
                raise AttributeError(f"'Explanation' object has no attribute {name!r}", name=name, obj=self)
            return vars(self).setdefault(name, self._unbuilt[name]())

    @cached_property
    def row(self) -> pd.DataFrame:
        """The explained row."""
        return self._space.decode(self._x[None])

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """Every evaluated row's figures, in the order asked."""
        return pd.DataFrame(self._trace)

    @cached_property
    def amounts(self) -> pd.DataFrame:
        """Each counterfactual's amount of each action. It has no columns if there are no actions."""
        actions = np.flatnonzero(self._space.actions)
        names = [self._space.names[i] for i in actions]
        return pd.DataFrame(self._completed()[:, actions].astype(int), columns=names)

    @cached_property
    def shifts(self) -> pd.DataFrame:
        """Each counterfactual's signed change of each feature, over its range; 1 for another level."""
        rows = self._coded()
        distances = Gower(self._space).terms(rows, self._x)
        distances[(distances == 0) & changed(rows, self._x)] = 1  # a constant column, widened
        signs = np.where((rows < self._x) & ~self._space.categorical, -1, 1)
        return pd.DataFrame(signs * distances, columns=self._space.names)

    def _completed(self, near_misses: bool = False) -> Array:
        """The coded answers, with their derived features."""
        codes = self._space.encode(self.near_misses if near_misses else self.counterfactuals)
        if self._amounts is not None:
            codes[:, self._space.actions] = self._amounts[near_misses]
        return codes

    def _coded(self) -> Array:
        """As a search has them: a derived feature is no change."""
        return np.where(self._space.derived, self._x, self._completed())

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
        return self.counterfactuals.iloc[different_ways(self.shifts.to_numpy() != 0, minimal)[:n]]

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
            One for each changed feature, or for each changed member of a group. Derived ones are left out.
        """
        rows = self._completed(near_miss)
        if not -len(rows) <= position < len(rows):
            kind = "near misses" if near_miss else "counterfactuals"
            raise IndexError(f"There is no position {position} among {len(rows)} {kind}. {self.reason}")
        return changes_between(self._space, self._x, rows[position])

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
        outputs = self._outputs if self._outputs is not None else np.full(len(self.scores) + 1, np.nan)
        answers = [
            DrawnAnswer(
                self.changes(i), self.scores.cost[i], self._outcome(self.scores.prediction[i], outputs[i + 1])
            )
            for i in self.diverse(n, minimal=True).index
        ]
        before = self._outcome(self.prediction, outputs[0])
        title = f"{title and title + ': '}predicted {before}."
        if answers:
            title += f" To get {self.target}:"
        reason = self.reason if self.proof is None else f"{self.reason} {self.proof.scope}"
        return Panel(title[0].upper() + title[1:], answers, reason, self._distributions or {})

    def _outcome(self, prediction: Any, output: float) -> str:
        if self.target.kind == "range":
            return self.target.written(prediction, 4)
        return f"{plain(prediction)!r}" + (
            "" if np.isnan(output) else f" (probability of the target: {self.target.written(output, 2)})"
        )

    def _answers(self) -> list[str]:
        positions = self.diverse(3, minimal=True).index
        return [
            f"{self.describe(position)} (cost {self.scores.cost[position]:.3g})" for position in positions
        ]

    def __repr__(self) -> str:
        answers = [f"  {number}. {text}" for number, text in enumerate(self._answers(), 1)]
        return "\n".join([f"Explanation ({self.status}): {self.reason}", *answers])

    def _repr_html_(self) -> str:
        answers = "".join(f"<li>{escape(text)}</li>" for text in self._answers())
        return f"<p><b>{self.status}</b>: {escape(self.reason)}</p><ol>{answers}</ol>"


def different_ways(changes: Array, minimal: bool) -> list[int]:
    """The first of each set of changed features. If `minimal`, not those that only add to an earlier set."""
    packed = np.packbits(changes, axis=1)
    chosen: dict[int, int] = {}
    for position, features in enumerate(int.from_bytes(row.tobytes()) for row in packed):
        if features not in chosen and not (
            minimal and any(features & earlier == earlier for earlier in chosen)
        ):
            chosen[features] = position
    return list(chosen.values())
