"""A fitted result of statsmodels, whose own `predict` takes columns by position unless it has a formula."""

import pickle
import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError
from baycon_core._features.tables import as_table
from baycon_core._models.adapters.alignment import Alignment, Levels, has_names, holds_text
from baycon_core._models.adapters.base import ScoringAdapter, is_unchanged
from baycon_core._models.adapters.offsets import offsets_of

_NAME_IN_A_FORMULA = re.compile(
    r"""Q\(\s*(?:'([^']*)'|"([^"]*)")\s*\)|`([^`]*)`|(?<![\w.'"])([^\W\d]\w*)(?![\w('"])"""
)
"""A quoted column, or a bare word that is no function, attribute or text."""
_LEVEL_OF_AN_OUTCOME = re.compile(r"^[^\[]*\[(.*)\]$")


class StatsmodelsAdapter(ScoringAdapter):
    @classmethod
    def accepts(cls, model: Any) -> bool:
        inner = getattr(model, "model", None) if is_unchanged(model, "statsmodels") else None
        return hasattr(inner, "exog_names") and hasattr(model, "params") and hasattr(model, "predict")

    def __init__(self, model: Any, X_train: Any) -> None:
        super().__init__(model, X_train)
        table = as_table(X_train)
        self._formula = getattr(model.model, "formula", None)
        self._constant_position: int | None = None
        """Where a column of ones is put in, if the table lacks the model's constant."""
        training = getattr(model.model.data, "frame", None)
        training = table if training is None else pd.DataFrame(training)
        self._added = offsets_of(model.model, training, table)
        self._offsets = [one.column for one in self._added if one.column is not None]
        if self._formula is None:
            self._align_to_columns(table)
        else:
            self._align_to_formula(table, training)
        self._terms = self.alignment
        """The columns without those that only give an offset."""
        columns = list(dict.fromkeys([*self._terms.columns, *self._offsets]))
        self.alignment = Alignment(columns, self._terms.levels)
        self.classes = _classes(model.model)
        self.is_regressor = self.classes is None
        self.score_kind = None if self.is_regressor else "probability"
        self.predicts_probability = not self.is_regressor

    def _align_to_columns(self, table: pd.DataFrame) -> None:
        specification = self.model.model
        names = [str(name) for name in _design_columns(self.model)]
        named = not all(re.fullmatch(r"const|x\d+", name) for name in names)
        has_kept_names = specification.exog_names is not None
        named = named or (has_kept_names and set(names) - {"const"} <= set(table.columns))
        constant = specification.data.const_idx
        if constant is not None:
            if named and has_names(table):
                in_table = names[constant] in set(map(str, table.columns))
            else:
                in_table = table.shape[1] == len(names)
            if not in_table and _is_all_ones(specification, constant):
                self._constant_position = int(constant)
                del names[constant]
        self.alignment = Alignment(self._match_columns(table, names if named else None, len(names)))
        self.alignment.require_numbers(table)

    def _align_to_formula(self, table: pd.DataFrame, training: pd.DataFrame) -> None:
        outcome, _, terms = str(self._formula).rpartition("~")
        self._names = _columns_in(terms, training)
        if re.search(r"(^|[\s+(])\.($|[\s+)-])", terms):  # a dot stands for all other columns
            self._names = [name for name in training if name not in _columns_in(outcome, training)]
        columns = self._match_columns(table, self._names, len(self._names))
        marked = {
            name
            for inside in re.findall(r"\bC\(([^,)]*\)?)", terms)
            for name in _columns_in(inside, training)
        }
        levels: dict[Hashable, Levels] = {}
        for name, column in zip(self._names, columns, strict=True):
            values = training[name]
            if name in marked or holds_text(values) or isinstance(values.dtype, pd.CategoricalDtype):
                levels[column] = Levels(values.dropna().unique())
        self.alignment = Alignment(columns, levels)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"model": pickle.dumps(self.model)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A formula is evaluated again on loading, with the caller's names. This module has `np` and `pd`."""
        vars(self).update(state, model=pickle.loads(state["model"]))

    def output(self, rows: Any) -> Array:
        given = self._design(rows) if self._formula is None else self._variables(rows)
        added = {one.keyword: one.values(self.alignment.table(rows)) for one in self._added}
        return np.asarray(self.model.predict(given, **added), float)

    def _design(self, rows: Any) -> Array:
        matrix = self._terms.matrix(rows)
        return (
            matrix
            if self._constant_position is None
            else np.insert(matrix, self._constant_position, 1, axis=1)
        )

    def _variables(self, rows: Any) -> pd.DataFrame:
        table = self._terms.table(rows).reset_index(drop=True)
        for name, levels in self.alignment.levels.items():
            if (levels.positions(table[name]) < 0).any():  # one of its formula engines would answer anyway
                raise InputError(f"The model has no term for a missing or unseen level of {name!r}.")
            table[name] = levels.respelled(table[name]).infer_objects()
        return table.set_axis(self._names, axis=1)


def _columns_in(formula: str, training: pd.DataFrame) -> list[Any]:
    mentioned = {"".join(spellings) for spellings in _NAME_IN_A_FORMULA.findall(formula)}
    return [name for name in training if name in mentioned]


def _design_columns(result: Any) -> list[Any]:
    """`exog_names` also lists parameters that have no column, such as the thresholds of an ordered model."""
    specification = result.model
    given = specification.data.orig_exog
    if isinstance(given, pd.DataFrame):
        return list(given.columns)
    # A result that was saved without its data may have lost its names too.
    names = specification.exog_names or [f"x{position}" for position in range(len(result.params))]
    if specification.exog is not None:
        return list(names[: specification.exog.shape[1]])
    return list(names[: len(names) - getattr(specification, "k_extra", 0)])


def _is_all_ones(specification: Any, column: int) -> bool:
    """A result that was saved without its data is taken to have the usual constant."""
    return specification.exog is None or bool((specification.exog[:, column] == 1).all())


def _classes(specification: Any) -> Array | None:
    kinds = {kind.__name__ for kind in type(specification).__mro__}
    if "OrderedModel" in kinds:
        return np.asarray(specification.labels)
    if "MultinomialModel" in kinds:
        return _multinomial_classes(specification)
    is_binomial = type(getattr(specification, "family", None)).__name__ == "Binomial"
    if not (is_binomial or "BinaryModel" in kinds):
        return None
    # A formula makes two columns of an outcome with levels, and the first of them counts as the success.
    names = np.ravel(specification.data.ynames if getattr(specification, "formula", None) else [])
    levels = [match[1] for name in names if (match := _LEVEL_OF_AN_OUTCOME.fullmatch(str(name)))]
    return _as_written(levels[::-1]) if len(levels) == 2 else np.arange(2)


def _multinomial_classes(specification: Any) -> Array:
    """statsmodels keeps them only as text, under a private name. A formula writes `y[level]`."""
    written = getattr(specification, "_ynames_map", None)
    if written is None:
        raise InputError("This version of statsmodels does not show the classes. Give a function of rows.")
    names = [str(written[position]) for position in sorted(written)]
    if getattr(specification, "formula", None) is not None:
        names = [_LEVEL_OF_AN_OUTCOME.sub(r"\1", name) for name in names]
    return _as_written(names)


def _as_written(names: list[str]) -> Array:
    """Classes from their text: truth values, whole numbers, or else the text itself."""
    if set(names) == {"False", "True"}:
        return np.array([name == "True" for name in names])
    numbers = pd.to_numeric(pd.Series(names), errors="coerce")
    return np.asarray(numbers.astype(int)) if (numbers % 1 == 0).all() else np.array(names, object)
