"""The one table reader: CSV, TSV, gzip, Parquet, Excel and ARFF."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from xaibench.errors import BadInput, unknown
from xaibench.io.tables.cells import read_cells
from xaibench.io.tables.columns import Column
from xaibench.io.tables.options import ReadOptions


@dataclass(frozen=True)
class TypedTable:
    frame: pd.DataFrame
    """The usable columns. Rows count from 0, without the header and blank lines."""
    kinds: dict[str, str]
    """Each column of the file: integer, number or category; or, if left out, date, id, empty or ignored."""
    notes: list[str]


def read_table(path: Path, options: ReadOptions, target: str | None = None) -> TypedTable:
    cells = read_cells(path, options)
    for name in [*options.types, *([] if target is None else [target])]:
        if name not in cells.frame:
            raise unknown(f"column of {path.name}:", name, cells.frame.columns)
    columns = [Column(column, str(path)) for _, column in cells.frame.items()]
    decimal = options.decimal or _decimal_mark(columns, cells.delimiter)
    typed = {}
    for position, column in enumerate(columns):
        if options.decimal:
            column.marks = {options.decimal}
        typed[column.name] = column.typed(
            options.types.get(column.name), decimal, position == 0, column.name == target
        )
    if target is not None and typed[target].values is None:
        raise BadInput(f"The target column {target!r} is {typed[target].kind}.")
    frame = pd.DataFrame({name: column.values for name, column in typed.items() if column.values is not None})
    notes = cells.notes + [column.note for column in typed.values() if column.note]
    return TypedTable(frame, {name: column.kind for name, column in typed.items()}, notes)


def _decimal_mark(columns: list[Column], delimiter: str | None) -> str | None:
    """The mark that the unambiguous columns agree on. Files with semicolons come with either."""
    shown = {mark for column in columns if len(column.marks) == 1 for mark in column.marks}
    if shown:
        return shown.pop() if len(shown) == 1 else None
    return None if delimiter == ";" or (delimiter != "," and any(c.has_commas for c in columns)) else "."
