"""Scores for rows from any source, so that no method grades itself."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._assumptions.constraints import Constraints
from baycon_core._common import Array, InputError
from baycon_core._constraints.domain import Domain
from baycon_core._features.rows import changed, fingerprints
from baycon_core._features.tables import to_pandas
from baycon_core._objective.cost import Cost
from baycon_core._objective.plausibility import OutlierFilter
from baycon_core._objective.target import Target
from baycon_core._results.amounts import cheapest_amounts
from baycon_core._results.answers import score_columns
from baycon_core._results.conclusion import conclude
from baycon_core._results.explanation import Explanation
from baycon_core._search.case import Case
from baycon_core._search.leeway import Leeway
from baycon_core._search.oracle import Oracle
from baycon_core._search.outliers import OutlierCheck
from baycon_core._search.search import Search
from baycon_core._search.setup import Setup


class Judge:
    """Re-predicts proposed counterfactuals with the model itself, and scores them by the paper's formulas.

    Parameters
    ----------
    model, X_train, categorical, constraints, ordered, cost, must_hold, leeway
        As for `Explainer`.
    """

    def __init__(
        self,
        model: Any,
        X_train: Any,
        *,
        categorical: Any = None,
        constraints: Constraints | None = None,
        ordered: Any = None,
        cost: Cost | None = None,
        must_hold: Any = None,
        leeway: float = 0,
    ) -> None:
        self._setup = Setup(
            model,
            X_train,
            categorical,
            constraints,
            None,
            ordered,
            cost,
            must_hold,
            most_values=0,
            leeway=leeway,
        )
        self._filters: dict[str, OutlierFilter | None] = {}

    def score(self, row: Any, target: Target, proposals: Any) -> pd.DataFrame:
        """Score each distinct proposal.

        A proposal that breaks a constraint or a derived column's formula, or that the table's dtypes cannot
        hold, has `s_y` 0 and no prediction.

        Parameters
        ----------
        row, target
            The explained row, and the prediction that is wanted for it.
        proposals
            A DataFrame with the training columns, or a list of rows. A column with an action's name gives its
            amount, as in `counterfactuals.join(amounts)`. Rows without get the cheapest amounts that lead to
            them.

        Returns
        -------
        DataFrame
            The valid ones first, by rising cost; indexed by the proposal's position. It has the columns of
            `Explanation.scores` but the probability; `valid`, for meeting the target and every constraint;
            `fault`, which says why a row is not valid; and `features`, the positions of the changed features.
        """
        case = Case.of(self._setup, row, target)
        oracle = Oracle(case)
        positions, rows, permitted = self._permitted(case, proposals)
        differs = changed(rows, case.x)
        s_y = np.zeros(len(rows))
        predictions = np.full(len(rows), None)
        if permitted.any():
            confirmed = oracle.confirm(rows[permitted])
            if self._setup.leeway:
                leeway, met = Leeway(case.domain, oracle), confirmed.met
                met[met] = [leeway.failure(one) is None for one in rows[permitted][met]]
            s_y[permitted] = oracle.goal.s_y(confirmed.output, confirmed.met)
            predictions[permitted] = confirmed.predictions
        gower, n_features = case.distance.between(rows, case.x), case.distance.n_features
        columns = score_columns(
            gower, differs.sum(axis=1), n_features, s_y, predictions, case.prices.of(rows)
        )
        table = pd.DataFrame(columns, positions)
        table["valid"] = s_y == 1
        table["fault"] = np.where(table.valid, "", _faults(case, rows, permitted))
        table["features"] = [tuple(np.flatnonzero(mask).tolist()) for mask in differs]
        return table.iloc[np.lexsort((np.where(table.valid, table.cost, -table.score), ~table.valid))]

    def explain(self, row: Any, target: Target, proposals: Any) -> Explanation:
        """The valid proposals as an `Explanation`, so that any method's rows can be put in words."""
        search = Search(Case.of(self._setup, row, target))
        _, rows, permitted = self._permitted(search.case, proposals)
        explanation = conclude(search, search.ask(rows[permitted]), None, 0)
        if explanation.status != "not_found":
            return explanation
        fault = "misses the target" if permitted.any() else "breaks a constraint"
        return replace(explanation, reason=f"Each proposed row {fault}.")

    def costs(self, row: Any, target: Target, proposals: Any) -> Array:
        """Each proposal's cost, as `score` has it, valid or not. The model is not asked."""
        case = Case.of(self._setup, row, target)
        given = self._encode(case, proposals)
        return case.prices.of(np.where(case.space.derived, case.x, given))

    def meets(self, row: Any, target: Target) -> bool:
        """Whether the row meets the target as it is."""
        return bool(Oracle(Case.of(self._setup, row, target)).start.met[0])

    def outliers(self, row: Any, proposals: Any, rule: str = "lof") -> pd.Series:
        """For each proposal, whether it is an outlier by `"lof"` (unit-free) or `"lof_raw"` (the paper's)."""
        space, x = self._setup.space.read_row(row)
        if rule not in self._filters:
            self._filters[rule] = self._setup.build_filter(rule)
        check = OutlierCheck(self._filters[rule], Domain(self._setup.constraints, space, x))
        return pd.Series(check.ratios(space.encode(self._table(proposals)[space.columns])) > 1)

    def _permitted(self, case: Case, proposals: Any) -> tuple[Array, Array, Array]:
        """The distinct proposals' positions, their codes as a search has them, and which are allowed."""
        given = self._encode(case, proposals)
        positions = np.sort(np.unique(fingerprints(given), return_index=True)[1])
        given = given[positions]
        rows = np.where(case.space.derived, case.x, given)
        permitted = ~_has_a_fraction(case, rows)
        permitted[permitted] = case.domain.permits(rows[permitted])
        computed = case.domain.completed(rows[permitted])
        permitted[permitted] = np.isclose(computed, given[permitted], 1e-9, 0, equal_nan=True).all(axis=1)
        return positions, rows, permitted

    def _encode(self, case: Case, proposals: Any) -> Array:
        space = case.space
        actions = [space.names[i] for i in np.flatnonzero(space.actions)]
        try:
            table = self._table(proposals)
            rows = space.encode(table[space.columns])
            amounts = table.reindex(columns=actions).to_numpy(float, na_value=np.nan)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"The proposed rows do not fit the training columns: {error}") from error
        for row, stated in zip(rows, amounts, strict=True) if actions else ():
            row[space.actions] = (
                cheapest_amounts(case, row) if np.isnan(stated).all() else np.nan_to_num(stated)
            )
        return rows

    def _table(self, proposals: Any) -> pd.DataFrame:
        """The proposals with the training columns, and any amounts."""
        space, proposals = self._setup.space, to_pandas(proposals)
        if isinstance(proposals, Mapping | pd.Series):
            proposals = [proposals]
        if isinstance(proposals, list | tuple) and any(
            isinstance(one, Mapping | pd.Series) for one in proposals
        ):
            proposals = pd.DataFrame(map(dict, proposals))
        if isinstance(proposals, pd.DataFrame):
            missing = [name for name in space.columns if name not in proposals]
            if not missing:
                return proposals
            if space.array_dtype is None:
                raise InputError(f"The proposed rows lack column {missing[0]!r}.")
        return pd.DataFrame(np.asarray(proposals).reshape(-1, len(space.columns)), columns=space.columns)


def _has_a_fraction(case: Case, rows: Array) -> Array:
    is_fraction = changed(rows, case.x) & (case.space.steps_per_unit == 1) & (rows != np.rint(rows))
    return np.asarray(is_fraction.any(axis=1))


def _faults(case: Case, rows: Array, permitted: Array) -> Array:
    """Why each row is not valid, if it is not."""
    is_barred = ~case.domain.values.contain(rows)
    barred = np.array([f"`{name}` leaves its allowed values" for name in case.space.names])
    checks = [
        (permitted, "the target is missed"),
        (_has_a_fraction(case, rows), "a column of whole numbers has a fraction"),
        (is_barred.any(axis=1), barred[is_barred.argmax(axis=1)]),
        (~case.domain.within_cap(rows), "too many features change"),
    ]
    conditions, faults = zip(*checks, strict=True)
    return np.asarray(np.select(conditions, faults, "a rule or a derived column's formula is broken"))
