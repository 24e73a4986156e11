"""Scores for rows from any source, so that no method grades itself."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from baycon_core import _scores
from baycon_core._constraints import Constraints
from baycon_core._explanation import score_table
from baycon_core._problem import Problem
from baycon_core._search import Search, fingerprints
from baycon_core._target import Target


class Judge:
    """Re-predicts proposed counterfactuals with the model itself, and scores them by the paper's formulas."""

    def __init__(
        self, model: Any, X_train: Any, *, categorical: Any = None, constraints: Constraints | None = None
    ) -> None:
        self._problem = Problem(model, X_train, categorical, constraints, "lof")

    def score(self, row: Any, target: Target, proposals: Any) -> pd.DataFrame:
        """The columns of `Explanation.scores`, and more, for each distinct proposal, best first.

        `valid` says that it meets the target and every constraint, and `features` lists the positions of
        the features that it changes. The index is the proposal's position. A proposal that breaks a
        constraint, or that the table's dtypes cannot hold, has `s_y` 0 and no prediction.
        """
        search = Search(self._problem, row, target, None, None)
        space, rows = search.space, self._encode(search, proposals)
        positions = np.sort(np.unique(fingerprints(rows), return_index=True)[1])
        rows = rows[positions]
        differs = _scores.changed(rows, search.x)
        fractional = differs & (space.steps_per_unit == 1) & (rows != np.rint(rows))
        permitted = ~fractional.any(axis=1)
        permitted[permitted] = search.domain.permits(rows[permitted])
        s_y, predictions = np.zeros(len(rows)), np.full(len(rows), None)
        if permitted.any():
            reply = search.meter.confirm(rows[permitted], search.goal)
            s_y[permitted] = search.goal.s_y(search.goal.output(reply), search.goal.met(reply))
            predictions[permitted] = reply.predictions
        gower = _scores.gower(rows, search.x, space)
        table = score_table(gower, differs.sum(axis=1), s_y, predictions, len(space)).set_axis(positions)
        table["valid"] = s_y == 1
        table["features"] = [tuple(np.flatnonzero(own).tolist()) for own in differs]
        return table.sort_values(["valid", "score"], ascending=False, kind="stable")

    def meets(self, row: Any, target: Target) -> bool:
        """Whether the row meets the target as it is."""
        return bool(Search(self._problem, row, target, None, None).valid[0])

    def outliers(self, row: Any, proposals: Any) -> pd.Series:
        """Which proposals are outliers by the unit-free `"lof"` rule."""
        space, x = self._problem.space.read_row(row)
        rows, lof = space.encode(self._table(proposals)), self._problem.outlier_filter
        if lof is None or not len(rows):
            return pd.Series(np.zeros(len(rows), bool))
        factors = lof.factors(space, np.vstack([x, rows]))
        return pd.Series(factors[1:] > lof.limit(factors[0]))

    def _encode(self, search: Search, proposals: Any) -> Any:
        try:
            return search.space.encode(self._table(proposals))
        except (TypeError, ValueError) as error:
            raise ValueError(f"The proposed rows do not fit the training columns: {error}") from error

    def _table(self, proposals: Any) -> pd.DataFrame:
        columns = self._problem.space.columns
        if isinstance(proposals, pd.DataFrame) and self._problem.space.array_dtype is None:
            if missing := [name for name in columns if name not in proposals]:
                raise ValueError(f"column {missing[0]!r} is missing")
            return proposals[columns]
        return pd.DataFrame(np.asarray(proposals).reshape(-1, len(columns)), columns=columns)
