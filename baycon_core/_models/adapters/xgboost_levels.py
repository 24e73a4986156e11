"""The levels that an XGBoost model was trained on, in its order.

Models record them from version 3.1 on. The first such versions count a level's characters and then keep that
many bytes, so a list with letters beyond ASCII is cut short. It is completed here from the table's levels.
"""

import itertools
import json
from collections.abc import Hashable
from typing import Any

import pandas as pd

from baycon_core._common import InputError
from baycon_core._models.adapters.alignment import Levels, holds_text, spelling


def trained_levels(booster: Any, table: pd.DataFrame) -> dict[Hashable, Levels]:
    """`table` has the model's columns, in its order."""
    positions = [position for position, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    if not positions:
        return {}
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    records = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc")
    levels = {}
    for position in positions:
        column = table.iloc[:, position]
        if records and records[position]["values"]:
            levels[column.name] = Levels(_recorded(records[position], column))
        elif isinstance(column.dtype, pd.CategoricalDtype):
            levels[column.name] = Levels(column.cat.categories)
        elif holds_text(column):
            raise InputError(
                f"The model does not record the levels of {column.name!r}. Train it with XGBoost 3.1 or "
                "later, or give the column the category dtype that it had in training."
            )
    return levels


def _recorded(record: dict[str, Any], column: pd.Series) -> list[Any]:
    """A record holds whole numbers, or else the bytes of all texts in a row with the offset of each."""
    if "offsets" not in record:
        return list(record["values"])
    content = bytes(value % 256 for value in record["values"])
    spans = list(itertools.pairwise(record["offsets"]))
    by_bytes = [content[start:end].decode(errors="replace") for start, end in spans]
    if content.isascii() or _fits_in_full(by_bytes, column):
        return by_bytes
    by_characters = _completed(content, spans, column)
    if by_characters is not None:
        return by_characters
    if _n_shared(by_bytes, column) > _n_shared(_cut_texts(content, spans), column):
        return by_bytes  # the record is sound, and the table has levels that the model has not seen
    raise InputError(
        f"The model's list of the levels of {column.name!r} is damaged, as XGBoost 3.1 and 3.2 cut text "
        "beyond ASCII short, and the table does not show what it was. Train it with a later XGBoost, or give "
        "the column the category dtype that it had in training."
    )


def _distinct(column: pd.Series) -> list[str]:
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return [str(level) for level in (column.cat.categories if is_category else column.dropna().unique())]


def _n_shared(levels: list[str], column: pd.Series) -> int:
    return len(set(map(spelling, levels)) & set(map(spelling, _distinct(column))))


def _fits_in_full(levels: list[str], column: pd.Series) -> bool:
    return _n_shared(levels, column) == len(_distinct(column)) and "\ufffd" not in "".join(levels)


def _cut_texts(content: bytes, spans: list[tuple[int, int]]) -> list[str]:
    """What is left of each level, if the offsets count characters."""
    text = content.decode(errors="ignore")
    return [text[start:end] for start, end in spans]


def _completed(content: bytes, spans: list[tuple[int, int]], column: pd.Series) -> list[str] | None:
    """The levels, if the offsets count characters and the table leaves only one way to complete them."""
    distinct = _distinct(column)
    lengths = [end - start for start, end in spans]

    def gives_the_record(levels: list[str]) -> bool:
        return list(map(len, levels)) == lengths and "".join(levels).encode().startswith(content)

    if isinstance(column.dtype, pd.CategoricalDtype) and gives_the_record(distinct):
        return distinct
    beginnings = _cut_texts(content, spans)
    levels = [text for text, length in zip(beginnings, lengths, strict=True) if len(text) == length]
    unplaced = [level for level in distinct if spelling(level) not in set(map(spelling, levels))]
    if len(unplaced) != len(lengths) - len(levels):
        return None
    levels = []
    for beginning, length in zip(beginnings, lengths, strict=True):
        if len(beginning) == length:
            levels.append(beginning)
            continue
        fitting = [level for level in unplaced if len(level) == length and level.startswith(beginning)]
        if len(fitting) != 1:
            return None
        unplaced.remove(fitting[0])
        levels.append(fitting[0])
    return levels if gives_the_record(levels) else None
