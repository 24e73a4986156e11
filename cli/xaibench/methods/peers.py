"""Other projects' explainers behind the runner's interface. They need the `peers` extra.

Each gets the constraints that it can express. The runner checks all of them on what comes back.
"""

from __future__ import annotations

import contextlib
import io
import threading
import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from baycon_core import Constraints, Target

_WIDE = 1e12  # stands for an open end, where a peer needs a finite one


class Dice:
    """DiCE (Mothilal et al., 2020), with its `random` or `genetic` search."""

    version, requires = 1, "dice_ml"

    def __init__(
        self,
        model: Any,
        X_train: pd.DataFrame,
        *,
        categorical: list[str],
        constraints: Constraints,
        random_state: int,
        search: str = "random",
        n_answers: int = 10,
    ) -> None:
        import dice_ml
        from tqdm import tqdm

        tqdm.set_lock(threading.RLock())  # its own lock is a semaphore that an ended worker would leak
        self.random_state, self._search, self._n_answers = random_state, search, n_answers
        self._model, self._constraints = _Typed(model, X_train.dtypes), constraints
        # DiCE wants levels as text, and every number as int64 or float64.
        self._as_dice = dict.fromkeys(categorical, str)
        table = X_train.astype(self._as_dice).astype(dict.fromkeys(categorical, object))
        predictions = model.predict(X_train)
        classifies = hasattr(model, "classes_")
        outcome = np.searchsorted(model.classes_, predictions) if classifies else predictions
        table = pd.concat([table, pd.Series(outcome, table.index, name="__outcome")], axis=1)
        numbers = [name for name in X_train if name not in categorical]
        data = dice_ml.Data(dataframe=table, continuous_features=numbers, outcome_name="__outcome")
        wrapped = dice_ml.Model(
            self._model, backend="sklearn", model_type="classifier" if classifies else "regressor"
        )
        self._dice = dice_ml.Dice(data, wrapped, method=search)

    def explain(self, row: pd.DataFrame, target: Target) -> pd.DataFrame:
        from raiutils.exceptions import UserConfigValidationException

        options: dict[str, Any] = {"random_seed": self.random_state} if self._search == "random" else {}
        if target.kind == "range":
            options["desired_range"] = [max(target.low, -_WIDE), min(target.high, _WIDE)]
        else:
            options["desired_class"] = _wanted_position(self._model, row, target)
        options["features_to_vary"] = [name for name in row if name not in self._constraints.immutable]
        ranges = {name: list(ends) for name, ends in self._constraints.ranges.items() if None not in ends}
        levels = {
            n: list(map(str, own)) for n, own in self._constraints.allowed.items() if n in self._as_dice
        }
        query = row.astype(self._as_dice).astype(dict.fromkeys(self._as_dice, object))
        np.random.seed(self.random_state)  # noqa: NPY002 (DiCE draws from the global generator)
        with (
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            try:
                result = self._dice.generate_counterfactuals(
                    query, self._n_answers, permitted_range=ranges | levels or None, **options
                ).cf_examples_list[0]
            except UserConfigValidationException as error:
                if "No counterfactuals found" not in str(error):
                    raise
                return row.iloc[:0]
        found = result.final_cfs_df if result.final_cfs_df_sparse is None else result.final_cfs_df_sparse
        return self._model.restore(found, row)


class _Typed:
    """Hands DiCE's rows to the model in the training dtypes, and gives classes as positions."""

    def __init__(self, model: Any, dtypes: pd.Series) -> None:
        self.model, self._dtypes = model, dtypes

    def restore(self, rows: pd.DataFrame, original: pd.DataFrame | None = None) -> pd.DataFrame:
        rows = rows[self._dtypes.index].copy()
        for name, dtype in self._dtypes.items():
            if dtype.kind == "b":
                rows[name] = rows[name].astype(str) == "True"
            elif dtype.kind in "iuf" and rows[name].dtype.kind not in "iuf":
                rows[name] = pd.to_numeric(rows[name].astype(object))
            if original is not None and dtype.kind == "f":
                # DiCE passes values through float32; that noise is no change of its making.
                own = original[name].iloc[0]
                rows[name] = np.where(np.isclose(rows[name], own, rtol=1e-6, atol=0), own, rows[name])
        return rows

    def predict_proba(self, rows: pd.DataFrame) -> Any:
        return probabilities_of(self.model, self.restore(rows))

    def predict(self, rows: pd.DataFrame) -> Any:
        predictions = self.model.predict(self.restore(rows))
        return (
            np.searchsorted(self.model.classes_, predictions)
            if hasattr(self.model, "classes_")
            else predictions
        )


class TreeCF:
    """treecf's default search, for a bare tree ensemble on number columns, with two classes or a number."""

    version, requires = 1, "treecf"

    def __init__(
        self,
        model: Any,
        X_train: pd.DataFrame,
        *,
        categorical: list[str],
        constraints: Constraints,
        random_state: int,
        sparsity_weight: float = 1.0,
    ) -> None:
        import treecf

        if any(X_train[name].nunique() > 2 for name in categorical) or hasattr(model, "steps"):
            raise ValueError("treecf needs a bare tree ensemble on number or two-level columns.")
        self.random_state, self._sparsity_weight, self._model = random_state, sparsity_weight, model
        self._low, self._high = X_train.min().to_numpy(float), X_train.max().to_numpy(float)
        self._whole, spans = ~(X_train % 1).any().to_numpy(), self._high - self._low
        limits: list[Any] = [treecf.Freeze(name) for name in constraints.immutable]
        limits += [treecf.Monotone(name, "increase") for name in constraints.increase_only]
        limits += [treecf.Monotone(name, "decrease") for name in constraints.decrease_only]
        self._explainer = treecf.Explainer(
            model,
            normalizers=np.where(spans > 0, spans, 1),  # so it minimises Gower
            constraints=limits,
            value_policy=dict.fromkeys(X_train.columns[self._whole], "integer"),
        )

    def explain(self, row: pd.DataFrame, target: Target) -> pd.DataFrame:
        import treecf

        if target.kind == "range":
            goal = treecf.Target.raw(range=(target.low, target.high))
        else:
            least = target.low if target.kind == "probability" else 0.5 + 1e-9
            second = _wanted_position(_Typed(self._model, row.dtypes), row, target) == 1
            # A forest's raw score is its probability; a boosted model's is the log-odds.
            space = treecf.Target.raw if hasattr(self._model, "max_samples") else treecf.Target.probability
            goal = space(range=(least, 1.0) if second else (0.0, 1 - least))
        x = row.to_numpy(float)[0]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = self._explainer.explain(
                x, goal, sparsity_weight=self._sparsity_weight, seed=self.random_state
            )
        if not hasattr(result, "x_cf"):
            return row.iloc[:0]
        # Two repairs in its favour: it may leave the training range, where no tree splits, and it
        # leaves a fraction where the cell of its answer holds no whole number.
        values = np.clip(result.x_cf, self._low, self._high)
        values = np.where(self._whole, np.where(values > x, np.ceil(values), np.floor(values)), values)
        return pd.DataFrame([np.where(result.x_cf == x, x, values)], columns=row.columns)


def probabilities_of(model: Any, rows: pd.DataFrame) -> Any:
    """Peers need probabilities; a decision function is squashed into some."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    decision = model.decision_function(rows)
    return softmax(np.column_stack([-decision / 2, decision / 2]) if decision.ndim == 1 else decision, axis=1)


def _wanted_position(typed: _Typed, row: pd.DataFrame, target: Target) -> int:
    if target.kind != "other_class":
        return int(np.flatnonzero(typed.model.classes_ == target.wanted)[0])
    chances = typed.predict_proba(row)[0].copy()
    chances[typed.predict(row)[0]] = -1
    return int(chances.argmax())
