"""What all explainers share: set-up, budgets, seeding and the result."""

from __future__ import annotations

import contextlib
import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import joblib
import numpy as np
import pandas as pd

from baycon_core._common import Array, check_count, unknown
from baycon_core._conclusion import conclude
from baycon_core._constraints import Constraints
from baycon_core._explanation import Explanation
from baycon_core._meter import BudgetSpent
from baycon_core._problem import Problem
from baycon_core._scores import changed
from baycon_core._search import Search, fingerprints
from baycon_core._target import Target


class Explainer(ABC):
    """Finds counterfactuals of a model's predictions. A method is a subclass with one `search`.

    Parameters
    ----------
    model
        Anything with `predict`, or a function of rows. It gets rows in the form of `X_train`.
    X_train
        A DataFrame or array. It gives the features' ranges, levels, precision and density.
    categorical
        Names or positions of categorical columns, beyond those that the dtypes show.
    constraints
        What a counterfactual may change.
    plausibility
        The outlier filter: `"lof"` (unit-free), `"lof_raw"` (the paper's) or None. Each method has a default.
    random_state
        A seed. With one, a row's result does not depend on what else is explained, or where.
    **options
        The fields of the method's `Options`.
    """

    version: ClassVar[int] = 1
    """Raised whenever results change, so that stored results of the method are not reused."""
    default_plausibility: ClassVar[str | None] = None
    default_model_rows: ClassVar[int | None] = None

    @dataclasses.dataclass(frozen=True)
    class Options:
        max_results: int | None = None
        """The most counterfactuals to return; None returns all that were found."""
        max_near_misses: int | None = 10

    def __init__(
        self,
        model: Any,
        X_train: Any,
        *,
        categorical: Sequence[Any] | None = None,
        constraints: Constraints | None = None,
        plausibility: str | None = "default",
        random_state: int | np.random.Generator | None = None,
        **options: Any,
    ) -> None:
        self.options: Any = self.read_options(options)
        self.plausibility = self.default_plausibility if plausibility == "default" else plausibility
        if isinstance(random_state, np.random.Generator):
            random_state = int(random_state.integers(2**63))
        self.random_state = None if random_state is None else check_count("random_state", random_state, 0)
        self._problem = Problem(model, X_train, categorical, constraints, self.plausibility)

    @classmethod
    def read_options(cls, options: dict[str, Any]) -> Options:
        """The method's `Options`, or a ValueError that names the one at fault."""
        defaults = {field.name: field.default for field in dataclasses.fields(cls.Options)}
        for name, value in options.items():
            if name not in defaults:
                common = ["categorical", "constraints", "plausibility", "random_state"]
                raise unknown(f"option of {cls.__name__}:", name, [*defaults, *common])
            limit = name in ("max_results", "max_near_misses")
            if (limit and value is not None) or (not limit and type(defaults[name]) is int):
                check_count(name, value)
            elif type(defaults[name]) is float and not (isinstance(value, int | float) and value >= 0):
                raise ValueError(f"{name} must be a number of at least 0; got {value!r}.")
        return cls.Options(**options)

    @abstractmethod
    def search(self, search: Search, rng: np.random.Generator) -> None:
        """Pass candidates to `search.ask` until done. The budget may end this at any of those calls."""

    def select(self, search: Search) -> Array:
        """The valid candidates to return, most wanted first. Outliers are removed afterwards."""
        return search.best_first(search.valid)

    def explain(
        self, row: Any, target: Target, *, max_seconds: float | None = None, max_model_rows: int | None = None
    ) -> Explanation:
        """Search for the least changes to `row` that make the model's prediction meet `target`."""
        budget = self.default_model_rows if max_model_rows is None else max_model_rows
        search = Search(self._problem, row, target, max_seconds, budget)
        offered = np.empty(0, np.intp)
        if not search.valid[0] and len(search.domain.free):
            own = int(fingerprints(search.x[None])[0])
            rng = np.random.default_rng(None if self.random_state is None else [self.random_state, own])
            with contextlib.suppress(BudgetSpent):
                self.search(search, rng)
            offered = self.select(search)
        return conclude(search, offered, self.options.max_results, self.options.max_near_misses)

    def explain_many(
        self,
        rows: Any,
        target: Target | Sequence[Target],
        *,
        n_jobs: int | None = None,
        max_seconds: float | None = None,
        max_model_rows: int | None = None,
    ) -> list[Explanation]:
        """Explain each row, in order, in `n_jobs` processes. Budgets are per row."""
        each = [rows.iloc[[i]] for i in range(len(rows))] if isinstance(rows, pd.DataFrame) else list(rows)
        targets = list(target) if isinstance(target, list | tuple) else [target] * len(each)
        if len(targets) != len(each):
            raise ValueError(f"Got {len(targets)} targets for {len(each)} rows.")
        cases = list(zip(each, targets, strict=True))
        budget = {"max_seconds": max_seconds, "max_model_rows": max_model_rows}
        # One share a worker, so that the model travels once; dealt in turn, so that the shares are even.
        n_shares = max(min(joblib.effective_n_jobs(n_jobs), len(cases)), 1)
        shares = joblib.Parallel(n_shares)(
            joblib.delayed(self._explain_all)(cases[start::n_shares], budget) for start in range(n_shares)
        )
        return [shares[i % n_shares][i // n_shares] for i in range(len(cases))]

    def _explain_all(self, cases: list[tuple[Any, Any]], budget: dict[str, Any]) -> list[Explanation]:
        return [self.explain(row, target, **budget) for row, target in cases]

    def working_values(self, explanation: Explanation, position: int = 0) -> list[Any]:
        """For a counterfactual that changes one feature, the other values of it that meet the target.

        A categorical feature gives its working levels. A number gives `[low, high]`, the unbroken stretch
        around the answer, checked at up to 1000 values. The outlier filter is not applied.
        """
        search = Search(self._problem, explanation.row, explanation.target, None, None)
        answer = search.space.encode(explanation.counterfactuals.iloc[[position]])[0]
        features = np.flatnonzero(changed(answer, search.x))
        if len(features) != 1:
            raise ValueError(f"Counterfactual {position} changes {len(features)} features, not one.")
        i = int(features[0])
        values = np.union1d(search.domain.axes(1000)[i], answer[i])
        at = search.ask(search.domain.moved(np.full(len(values), i), values))
        works, show = (at >= 0) & search.valid[at], search.space.features[i].show
        if search.space.categorical[i]:
            return [show(value) for value in values[works]]
        stretch = np.cumsum(~works) + (values > search.x[i])
        inside = values[works & (stretch == stretch[values == answer[i]])]
        return [show(inside[0]), show(inside[-1])]

    def __repr__(self) -> str:
        n_features = len(self._problem.space)
        return f"{type(self).__name__}({n_features} features, plausibility={self.plausibility!r})"
