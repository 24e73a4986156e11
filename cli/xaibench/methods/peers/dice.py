"""DiCE."""

import contextlib
import io
import threading
import warnings
from typing import Any

import numpy as np
import pandas as pd

from baycon_core import Constraints, FeatureSpace, Target
from xaibench.methods.peers.common import fixed_columns, probabilities_of, value_ranges, wanted_position

_PAST_A_TIE = 1e-9
_GAP = "(missing)"
"""DiCE takes no missing value, so among levels this one stands for it."""
_WIDE = 1e12  # stands for an open end, where DiCE needs a finite one


class Dice:
    """DiCE (Mothilal et al., 2020), with its `random` or `genetic` search.

    Parameters
    ----------
    search, n_answers
        Its method, and how many counterfactuals it is asked for.
    posthoc_sparsity
        Whether it then moves each answer back towards the row. That is its default, and takes most of its
        time.
    sample_size
        How many rows the `random` search changes at once.
    """

    version, requires = 5, "dice_ml"

    def __init__(
        self,
        model: Any,
        X_train: pd.DataFrame,
        *,
        categorical: list[str],
        constraints: Constraints,
        search: str = "random",
        n_answers: int = 10,
        posthoc_sparsity: bool = True,
        sample_size: int = 1000,
    ) -> None:
        import dice_ml
        from tqdm import tqdm

        tqdm.set_lock(threading.RLock())  # its own lock is a semaphore that an ended worker would leak
        self._search = search
        self._n_answers = n_answers
        self._posthoc_sparsity = posthoc_sparsity
        self._sample_size = sample_size
        self._model, self._constraints = _Typed(model, X_train.dtypes), constraints
        # DiCE wants levels as text, and every number as int64 or float64.
        self._levels = {
            name: list(map(str, constraints.allowed.get(name, X_train[name].dropna().unique())))
            for name in categorical
        }
        table = self._with_text_levels(X_train)
        predictions = model.predict(X_train)
        classifies = hasattr(model, "classes_")
        outcome = np.searchsorted(model.classes_, predictions) if classifies else predictions
        table = pd.concat([table, pd.Series(outcome, table.index, name="__outcome")], axis=1)
        numbers = [name for name in X_train if name not in categorical]
        self._numbers = X_train[numbers]
        data = dice_ml.Data(
            dataframe=table,
            continuous_features=numbers,
            continuous_features_precision=_decimals(self._numbers),
            outcome_name="__outcome",
        )
        wrapped = dice_ml.Model(
            self._model, backend="sklearn", model_type="classifier" if classifies else "regressor"
        )
        self._dice = dice_ml.Dice(data, wrapped, method=search)

    def _with_text_levels(self, rows: pd.DataFrame) -> pd.DataFrame:
        texts = {name: rows[name].astype(str).mask(rows[name].isna(), _GAP) for name in self._levels}
        return rows.assign(**texts).astype(dict.fromkeys(texts, object))

    def explain(self, row: pd.DataFrame, target: Target, random_state: int = 0) -> pd.DataFrame:
        from raiutils.exceptions import UserConfigValidationException

        options: dict[str, Any] = {}
        if self._search == "random":
            options = {"random_seed": random_state, "sample_size": self._sample_size}
        if target.kind == "range":
            options["desired_range"] = [max(target.low, -_WIDE), min(target.high, _WIDE)]
        else:
            options["desired_class"] = wanted = wanted_position(self._model.model, row, target)
            # Its threshold is on the second class's probability, and the first class wins a tie.
            least = max(target.low if target.kind == "probability" else 0, 0.5 + _PAST_A_TIE * (wanted > 0))
            options["stopping_threshold"] = least if wanted else 1 - least
        if not self._posthoc_sparsity:
            options["posthoc_sparsity_param"] = 0
        options["features_to_vary"] = [name for name in row if name not in fixed_columns(self._constraints)]
        ranges = value_ranges(self._numbers, row, self._constraints)
        query = self._with_text_levels(row)
        levels = {
            name: list(dict.fromkeys([*allowed, *query[name]])) for name, allowed in self._levels.items()
        }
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
        return self._model.restore(found)


def _decimals(numbers: pd.DataFrame) -> dict[str, int]:
    """Each column's precision. DiCE would go by its most common value, and so step by 0.1 if that is 0.5."""
    steps_per_unit = FeatureSpace.from_table(numbers, [], {}).steps_per_unit
    decimals = np.log10(steps_per_unit).round().astype(int)
    return dict(zip(numbers.columns, decimals.tolist(), strict=True))


class _Typed:
    """Hands DiCE's rows to the model in the training dtypes, and gives classes as positions."""

    def __init__(self, model: Any, dtypes: pd.Series) -> None:
        self.model, self._dtypes = model, dtypes

    def restore(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows[self._dtypes.index].copy()
        for name, dtype in self._dtypes.items():
            if rows[name].dtype.kind not in "iuf":
                rows[name] = rows[name].astype(object).mask(rows[name] == _GAP)
            if dtype.kind == "b":
                rows[name] = rows[name].astype(str) == "True"
            elif dtype.kind in "iuf" and rows[name].dtype.kind not in "iuf":
                rows[name] = pd.to_numeric(rows[name].astype(object))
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
