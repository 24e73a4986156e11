"""Values that users type, matched to the values that a table or model has."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from baycon_core import Constraints, Cost, Target
from xaibench.config.constraints import ConstraintsSpec, CostSpec
from xaibench.errors import BadInput, unknown
from xaibench.io.unicode import composed


def match_label(typed: Any, labels: Iterable[Any], kind: str = "class") -> Any:
    """The label that is written like `typed`: "1" finds 1 and 1.0, and true finds "true"."""
    labels = list(labels)
    for spell in (str, _spelling):
        for label in labels:
            if spell(label) == spell(typed):
                return label
    raise unknown(kind, typed, labels)


def class_target(typed: Any, labels: Iterable[Any], probability: float | None) -> Target:
    label = match_label(typed, labels)
    return Target.label(label) if probability is None else Target.probability(label, probability)


def _spelling(value: Any) -> str:
    try:
        return repr(float(str(value)))
    except ValueError:
        return str(composed(str(value))).strip().lower()


def recourse_settings(spec: ConstraintsSpec, cost: CostSpec | None, X: pd.DataFrame) -> dict[str, Any]:
    """`constraints` for an explainer, and `ordered` and `cost` where they are set."""
    given = spec.model_dump(include=ConstraintsSpec.model_fields.keys() - {"ordered"})
    for name in ("allowed", "special"):
        given[name] = {column: _as_in_table(values, column, X) for column, values in given[name].items()}
    ordered = {
        column: _as_in_table(levels, column, X, may_lack=True) for column, levels in spec.ordered.items()
    }
    settings = {
        "constraints": Constraints(**given),
        "ordered": ordered,
        "cost": cost and Cost(**cost.model_dump()),
    }
    return {name: value for name, value in settings.items() if value}


def _as_in_table(values: list[Any], column: str, X: pd.DataFrame, may_lack: bool = False) -> list[Any]:
    """In a file or flag, a level that the table lacks is taken for a typing error, unless it `may_lack`."""
    if column not in X:
        return values
    if X[column].dtype.kind in "iuf":
        if pd.isna(numbers := pd.to_numeric(pd.Series(values), errors="coerce").tolist()).any():
            raise BadInput(f"Column {column!r} holds numbers, so it cannot be one of {values}.")
        return list(numbers)
    levels = X[column].dropna().unique().tolist()
    written = set(map(_spelling, levels))
    return [
        value
        if may_lack and _spelling(value) not in written
        else match_label(value, levels, f"level of {column!r}:")
        for value in values
    ]


def in_the_tables_levels(column: pd.Series, levels: pd.Series) -> pd.Series:
    """A column of another file, with each level written as in `levels`, where that has it."""
    known = {spell(level): level for spell in (_spelling, str) for level in levels.dropna().unique().tolist()}
    written = {
        level: known.get(str(level), known.get(_spelling(level), level))
        for level in column.dropna().unique().tolist()
    }
    return column.astype(object).map(written)
