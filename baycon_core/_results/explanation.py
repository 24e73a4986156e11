"""What a search returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from baycon_core._common import Array, check_count, plain
from baycon_core._features.distributions import Distributions
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace
from baycon_core._objective.distance import Gower
from baycon_core._objective.target import Target
from baycon_core._results.answers import Answers, as_json
from baycon_core._results.change import Change
from baycon_core._results.panel import DrawnAnswer, Panel
from baycon_core._results.proof import Proof

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Status = Literal["found", "not_found", "infeasible", "already_met", "failed"]
"""How a row has fared. `Explanation.status` has "not_found" for infeasible, and no "failed"."""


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
    stats: Stats
    proof: Proof | None
    _found: Answers
    _misses: Answers
    _trace: dict[str, Array]
    _distributions: Distributions
    _probability: float
    """Of the wanted class, for the explained row."""
    _own_constraints: Any = None

    # The tables are made when they are first asked for, as a caller with many rows seldom looks at them all.
    @cached_property
    def counterfactuals(self) -> pd.DataFrame:
        return self._space.decode(self._found.rows)

    @cached_property
    def scores(self) -> pd.DataFrame:
        return pd.DataFrame(self._found.scores)

    @cached_property
    def near_misses(self) -> pd.DataFrame:
        return self._space.decode(self._misses.rows)

    @cached_property
    def near_miss_scores(self) -> pd.DataFrame:
        return pd.DataFrame(self._misses.scores)

    @property
    def _space(self) -> FeatureSpace:
        return self._found.space

    @property
    def _x(self) -> Array:
        return self._found.x

    @property
    def _outcome(self) -> Status:
        return "infeasible" if self.proof is not None and self.proof.kind == "infeasible" else self.status

    @cached_property
    def row(self) -> pd.DataFrame:
        """The explained row."""
        return self._space.decode(self._x[None])

    @cached_property
    def candidates(self) -> pd.DataFrame:
        return pd.DataFrame(self._trace)

    @cached_property
    def amounts(self) -> pd.DataFrame:
        """Each counterfactual's amount of each action. It has no columns if there are no actions."""
        actions = np.flatnonzero(self._space.actions)
        names = [self._space.names[i] for i in actions]
        return pd.DataFrame(self._found.rows[:, actions].astype(int), columns=names)

    @cached_property
    def shifts(self) -> pd.DataFrame:
        """Each counterfactual's signed change of each feature, over its range; 1 for another level."""
        rows = self._coded()
        distances = Gower(self._space).terms(rows, self._x)
        distances[(distances == 0) & changed(rows, self._x)] = 1  # a constant column, widened
        signs = np.where((rows < self._x) & ~self._space.categorical, -1, 1)
        return pd.DataFrame(signs * distances, columns=self._space.names)

    def _coded(self) -> Array:
        """As a search has them: a derived feature is no change."""
        return np.where(self._space.derived, self._x, self._found.rows)

    def different(self, n: int, *, minimal: bool = True) -> list[int]:
        """The positions of the best `n` counterfactuals that change different sets of features."""
        return different_ways(changed(self._coded(), self._x), minimal, check_count("n", n))

    def to_record(self, n: int | None = None) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`: with all counterfactuals, or the best `n` different ones.

        Its `status` is "infeasible" where that is proved. docs/reference/results.md lists the keys.
        """
        positions = range(len(self._found.rows)) if n is None else self.different(n)
        record = {
            "status": self._outcome,
            "reason": self.reason,
            "target": str(self.target),
            "prediction": as_json(self.prediction),
            "values": dict(self._found.cells_of_x),
            "stats": {name: as_json(value) for name, value in vars(self.stats).items()},
            "counterfactuals": [self._found.record(position) for position in positions],
        }
        return record if self.proof is None else record | {"proof": self.proof.to_record()}

    def diverse(self, n: int = 3, *, minimal: bool = False) -> pd.DataFrame:
        """The best `n` counterfactuals that change different sets of features, with their index.

        `minimal` leaves out an answer that only adds changes to a better one.
        """
        return self.counterfactuals.iloc[self.different(n, minimal=minimal)]

    def changes(self, position: int = 0, *, near_miss: bool = False) -> list[Change]:
        """What the counterfactual, or near miss, at this position changes. 0 is the best.

        Each member of a group is a change of its own, and derived columns are left out.
        """
        self._check_position(position, near_miss)
        return (self._misses if near_miss else self._found).changes(position)

    def _check_position(self, position: int, near_miss: bool = False) -> None:
        answers = self._misses if near_miss else self._found
        if not -len(answers.rows) <= position < len(answers.rows):
            kind = "near misses" if near_miss else "counterfactuals"
            raise IndexError(
                f"There is no position {position} among {len(answers.rows)} {kind}. {self.reason}"
            )

    def describe(self, position: int = 0, *, near_miss: bool = False) -> str:
        """The `changes` in words, such as "lower `duration` from 48 to 30"."""
        return " and ".join(map(str, self.changes(position, near_miss=near_miss)))

    def plot(self, n: int = 5) -> Figure:
        """A matplotlib figure of the best `n` different answers. It is not shown."""
        from baycon_core._results.drawing import draw_answers  # matplotlib is slow to import

        return draw_answers([self._panel(n, "")])

    def _panel(self, n: int, title: str, regions: Mapping[int, Any] | None = None) -> Panel:
        scores = self._found.scores
        outcomes = map(self._in_words, scores["prediction"], scores["probability"])
        drawn = list(zip(scores["cost"], outcomes, strict=True))
        answers = [
            DrawnAnswer(self.changes(i), *drawn[i], (regions or {}).get(i) or {}) for i in self.different(n)
        ]
        before = self._in_words(self.prediction, self._probability)
        title = f"{title and title + ': '}predicted {before}."
        if answers:
            title += f" To get {self.target}:"
        reason = self.reason if self.proof is None else f"{self.reason} {self.proof.scope}"
        return Panel(title[0].upper() + title[1:], answers, reason, self._distributions)

    def _in_words(self, prediction: Any, output: float) -> str:
        if self.target.kind == "range":
            return self.target.written(prediction, 4)
        return f"{plain(prediction)!r}" + (
            "" if np.isnan(output) else f" (probability of the target: {self.target.written(output, 2)})"
        )

    def _answers(self) -> list[str]:
        positions = self.different(3)
        return [
            f"{self.describe(position)} (cost {self.scores.cost[position]:.3g})" for position in positions
        ]

    def __repr__(self) -> str:
        answers = [f"  {number}. {text}" for number, text in enumerate(self._answers(), 1)]
        return "\n".join([f"Explanation ({self.status}): {self.reason}", *answers])

    def _repr_html_(self) -> str:
        answers = "".join(f"<li>{escape(text)}</li>" for text in self._answers())
        return f"<p><b>{self.status}</b>: {escape(self.reason)}</p><ol>{answers}</ol>"


def different_ways(changes: Array, minimal: bool, limit: int | None = None) -> list[int]:
    """The first of each set of changed features. If `minimal`, not those that only add to an earlier set.

    That compares every pair of sets, so many rows need a `limit` on the number of ways.
    """
    packed = np.packbits(changes, axis=1)
    chosen: dict[int, int] = {}
    for position, features in enumerate(int.from_bytes(row.tobytes()) for row in packed):
        if len(chosen) == limit:
            break
        if features not in chosen and not (
            minimal and any(features & earlier == earlier for earlier in chosen)
        ):
            chosen[features] = position
    return list(chosen.values())
