"""OCEAN."""

import copy
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline

from baycon_core import Constraints, Cost, FeatureSpace, NotApplicable, Target
from xaibench.methods.peers.common import cost_units, fixed_columns, value_ranges, wanted_position
from xaibench.methods.peers.tree_inputs import TreeInputs

_SHARE_OF_THE_TIME = 0.95
"""Its solver looks at the clock only now and then, and an answer after the limit would count as a timeout."""


class Ocean:
    """OCEAN (Parmentier and Vidal, ICML 2021) with its CP-SAT solver, which needs no licence.

    It takes a random forest for classes, bare or behind a one-hot encoder. It minimises the L1 distance to
    the trees' thresholds. So it gets a copy of the forest in the units of the cost, with each threshold
    halfway between two steps of its column. The other half step, and the cost's price of a change, are added
    to its objective. Every other level costs it 1.
    """

    version, requires = 5, "ocean"
    install = "pip install oceanpy (it needs Python 3.12 or later)"
    reads_the_model = True

    def __init__(
        self,
        model: Any,
        X_train: pd.DataFrame,
        *,
        categorical: list[str],
        constraints: Constraints,
        cost: Cost | None = None,
    ) -> None:
        from ocean import ConstraintProgrammingExplainer
        from ocean.abc import Mapper
        from ocean.feature import Feature

        forest = model[-1] if isinstance(model, Pipeline) else model
        if not isinstance(forest, RandomForestClassifier):
            raise NotApplicable("OCEAN needs a random forest for classes.")
        if X_train.select_dtypes("number").isna().any(axis=None):
            raise NotApplicable("OCEAN takes no missing numbers.")
        self._model = model
        self._X = X_train
        self._constraints = constraints
        self._space = FeatureSpace.from_table(X_train, categorical, {}, special=constraints.special)
        self._reading = TreeInputs(model, X_train, self._space)
        self._inputs = self._reading.inputs
        is_number = np.array([not code for _, code in self._inputs])
        features = [self._space.index(name) for name, _ in self._inputs]
        encoded = self._reading.encoded(X_train)
        lowest = encoded.min(axis=0)
        highest = encoded.max(axis=0)
        self._units = np.where(is_number, cost_units(self._space, X_train, cost)[features], 1)
        self._steps_per_unit = self._space.steps_per_unit[features]
        half_steps = np.where(is_number, 0.5 / self._steps_per_unit / self._units, 0)
        self._prices_of_a_change = half_steps + (cost.per_change if cost else 0)

        scaled = copy.deepcopy(forest)
        for nodes in (tree.tree_ for tree in scaled.estimators_):
            inputs = np.maximum(nodes.feature, 0)
            nodes.threshold[:] = (
                _between_steps(nodes.threshold, self._steps_per_unit[inputs]) / self._units[inputs]
            )
        described = {}
        for position, (name, code) in enumerate(self._inputs):
            if code:
                codes = [other for owner, other in self._inputs if owner == name]
                described[name] = Feature(Feature.Type.ONE_HOT_ENCODED, codes=codes)
            else:
                ends = np.array([lowest[position], highest[position]]) / self._units[position]
                described[name] = Feature(Feature.Type.CONTINUOUS, levels=(ends[0] - 10, ends[1] + 10))
        mapper = Mapper(described, columns=pd.MultiIndex.from_tuples(self._inputs))
        self._explainer = ConstraintProgrammingExplainer(scaled, mapper=mapper)

    def explain(
        self, row: pd.DataFrame, target: Target, max_seconds: float, random_state: int
    ) -> pd.DataFrame:
        if target.kind == "probability":
            raise NotApplicable("OCEAN takes a class as its target, and no probability.")
        x = self._reading.encoded(row)[0] / self._units
        self._constrain(row, x)
        self._explainer.add_objective = self._minimise_with_changes
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            found = self._explainer.explain(
                x,
                y=wanted_position(self._model, row, target),
                norm=1,
                max_time=_SHARE_OF_THE_TIME * max_seconds,
                num_workers=1,
                random_seed=random_state,
            )
        return row[:0] if found is None else self._as_row(row, x, found.x)

    def _constrain(self, row: pd.DataFrame, x: Any) -> None:
        """Add the row's constraints, which OCEAN drops again after the search.

        A number's variable is the position of an interval between thresholds.
        """
        explainer, fixed = self._explainer, fixed_columns(self._constraints)
        numbers = [name for name, code in self._inputs if not code]
        ranges = value_ranges(self._X[numbers], row, self._constraints)
        for position, (name, code) in enumerate(self._inputs):
            variable = explainer.mapper[name]
            if not code:
                ends = [x[position]] * 2 if name in fixed else np.array(ranges[name]) / self._units[position]
                first, last = np.searchsorted(variable.levels, ends) - 1
                explainer.add_garbage(explainer.AddLinearConstraint(variable.xget(), int(first), int(last)))
            elif name in fixed:
                explainer.add_garbage(explainer.Add(variable.xget(code) == int(x[position])))

    def _minimise_with_changes(self, x: Any, norm: int) -> None:
        """OCEAN minimises either the distance or the number of changes. This is their weighted sum."""
        explainer = self._explainer
        objective = explainer._add_objective(x=x, norm=norm)
        for position, (name, code) in enumerate(self._inputs):
            variable = explainer.mapper[name]
            price = round(self._prices_of_a_change[position] * explainer._obj_scale)
            if not code:
                moves = explainer.NewBoolVar(f"{name} moves")
                interval = int(np.searchsorted(variable.levels, x[position])) - 1
                explainer.add_garbage(explainer.Add(variable.xget() == interval).OnlyEnforceIf(~moves))
                objective += price * moves
            elif x[position]:
                objective += price * (1 - variable.xget(code))
        explainer.Minimize(objective)

    def _as_row(self, row: pd.DataFrame, x: Any, found: Any) -> pd.DataFrame:
        """A changed number lies at a threshold, and goes on to the step beyond it."""
        answer = row.copy()
        for position in np.flatnonzero(found != x).tolist():
            name, code = self._inputs[position]
            if code and found[position]:
                answer[name] = self._reading.level_of(self._inputs[position])
            elif not code:
                steps = found[position] * self._units[position] * self._steps_per_unit[position]
                onwards = np.ceil if found[position] > x[position] else np.floor
                answer[name] = onwards(steps) / self._steps_per_unit[position]
        return answer


def _between_steps(thresholds: Any, steps_per_unit: Any) -> Any:
    """Thresholds that divide the steps as these do. scikit-learn compares a value as a float32."""
    nearest = np.rint(thresholds * steps_per_unit)
    goes_left = (nearest / steps_per_unit).astype(np.float32) <= thresholds
    return (nearest + np.where(goes_left, 0.5, -0.5)) / steps_per_unit
