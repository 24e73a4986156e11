"""Columns that are computed from others."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError, InputWarning
from baycon_core._constraints import expressions
from baycon_core._constraints.expressions import Sum, Term
from baycon_core._features.kinds import Categorical, Numeric
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace

_CHECKED_ROWS, _TOLERATED_SHARE = 2000, 0.01


class Formula:
    """How one column follows from the others.

    Attributes
    ----------
    terms
        What a formula in text reads; None for a function.
    linear
        The formula as a sum, where it is one.
    """

    def __init__(self, column: Any, given: str | Callable[[pd.DataFrame], Any]) -> None:
        self.column = column
        self._given = given
        self.is_of_actions = False
        self.terms: list[Term] | None = None
        self.linear: Sum | None = None
        if isinstance(given, str):
            try:
                self._tree = expressions.parse(given)
                self.terms = expressions.terms_in(self._tree)
            except (InputError, RecursionError) as error:
                raise InputError(
                    f"The formula of {column!r}, {given!r}, is no arithmetic: {error}."
                ) from None
            with contextlib.suppress(InputError):
                self.linear = expressions.linear_sum(self._tree)
        elif not callable(given):
            raise InputError(f"The formula of {column!r} must be text or a function; got {given!r}.")

    @classmethod
    def of_actions(cls, column: Any, start: float, effects: dict[str, float]) -> Formula:
        """Its table has the actions' amounts as further columns."""
        formula = cls(column, partial(_after_actions, start, effects))
        formula.terms = list(effects)
        formula.linear = {None: start} | dict(effects.items())
        formula.is_of_actions = True
        return formula

    def codes(self, space: FeatureSpace, table: pd.DataFrame) -> Array:
        """The column's codes for a table's rows. Infinity marks a value that the column cannot hold."""
        feature = space.features[space.index(self.column)]
        try:
            given = (
                expressions.evaluate(self._tree, table)
                if isinstance(self._given, str)
                else self._given(table)
            )
            values = np.broadcast_to(
                np.asarray(given, float if isinstance(feature, Numeric) else object), len(table)
            )
        except Exception as error:
            raise InputError(
                f"The formula of {self.column!r} raised {type(error).__name__}: {error}"
            ) from error
        if isinstance(feature, Categorical):
            positions = pd.Index(feature.levels, dtype=object).get_indexer(values)
            return np.where(positions < 0, np.inf, positions)
        if not isinstance(feature, Numeric):
            raise InputError(f"The one-hot group {feature.name!r} cannot be derived.")
        values = values.round(feature.decimals) if feature.rounded else values
        if feature.storage.kind in "iu":
            limits = np.iinfo(feature.storage)
            return np.where((values >= limits.min) & (values <= limits.max), values, np.inf)
        return np.where(np.isinf(values), np.inf, feature.stored(values))

    def check(self, space: FeatureSpace, table: pd.DataFrame) -> None:
        feature, table = space.features[space.index(self.column)], table[:_CHECKED_ROWS].copy()
        stored = feature.encode(table)
        computed = self.codes(space, table)
        step = 1.001 * 10.0**-feature.decimals if isinstance(feature, Numeric) else 0
        share = (
            np.isfinite(stored) & np.isfinite(computed) & ~np.isclose(stored, computed, 1e-5, step)
        ).mean()
        if share > _TOLERATED_SHARE:
            message = (
                f"The formula of {self.column!r} differs from the column in {share:.0%} of the training rows."
            )
            warnings.warn(message, InputWarning, stacklevel=2)


def _after_actions(start: float, effects: dict[str, float], table: pd.DataFrame) -> Any:
    return start + sum(effect * table[action].to_numpy() for action, effect in effects.items())


def completed(formulas: Sequence[Formula], space: FeatureSpace, x: Array, rows: Array) -> Array:
    """Rows with their derived features computed, in the given order. If its inputs stay, a value stays."""
    rows = np.vstack([x, rows])
    broken = np.zeros(rows.shape, bool)
    for formula in formulas:
        i = space.index(formula.column)
        amounts = {space.names[j]: rows[:, j] for j in np.flatnonzero(space.actions)}
        table = pd.DataFrame(amounts) if formula.is_of_actions else space.decode(rows)
        codes = formula.codes(space, table)
        if formula.is_of_actions:  # a special code is no destination
            codes = np.where(np.isin(codes, space.special.get(i, ())), np.inf, codes)
        read = (
            [codes]
            if formula.terms is None
            else [expressions.term_values(term, table) for term in formula.terms]
        )
        inputs = np.column_stack([np.zeros(len(rows)), *read])
        moves = changed(inputs, inputs[0]).any(axis=1)
        broken[:, i] = moves & (np.isinf(codes) | (np.isnan(codes) & ~np.isnan(x[i])))
        rows[:, i] = np.where(moves & ~broken[:, i], codes + 0.0, x[i])  # no -0.0
    return np.where(broken, np.inf, rows)[1:]
