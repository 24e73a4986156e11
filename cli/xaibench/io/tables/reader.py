"""The one table reader: text, gzip, Parquet, workbooks, ARFF, and the files of Stata, SAS and SPSS."""

import codecs
import gzip
import re
import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from xaibench.errors import BadInput, unknown
from xaibench.io.decoding import decode
from xaibench.io.tables import limits
from xaibench.io.tables.cells import Cells, RawColumn
from xaibench.io.tables.columns import Column, passed_through
from xaibench.io.tables.delimited import read_delimited
from xaibench.io.tables.keys import without_keys
from xaibench.io.tables.layout import laid_out
from xaibench.io.tables.options import ReadOptions
from xaibench.io.tables.statistics_files import read_statistics_file, statistics_format
from xaibench.io.tables.typed_files import read_arff, read_parquet
from xaibench.io.tables.workbooks import read_workbook
from xaibench.io.unicode import composed

_GZIP, _PARQUET, _WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FEWEST_ROWS_TO_SUM = 5
_WIDE_TEXT_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CONTROL_BYTE = re.compile(rb"[\x02-\x08\x0e-\x19]")
"""It leaves out the bytes that some programs use to divide cells, or to end a file."""
_JUDGED_BYTES, _MOST_CONTROL_BYTES = 65_536, 0.01


@dataclass(frozen=True)
class TypedTable:
    frame: pd.DataFrame
    """The usable columns. Rows count from 0, without the header and blank lines."""
    kinds: dict[str, str]
    """Each column of the file: integer, number or category; or else why it is left out."""
    notes: list[str]
    verbatim: dict[str, pd.Series] = field(default_factory=dict)
    """The columns that were asked for as they are written."""


def read_table(
    path: Path,
    options: ReadOptions,
    target: str | None = None,
    verbatim: Collection[str] = (),
    usual_types: dict[str, str] | None = None,
    others_ignored: bool = False,
) -> TypedTable:
    """`usual_types` are like `options.types`, but of columns that the file need not have."""
    cells = _read_cells(path, options)
    columns = [replace(column, name=composed(column.name)) for column in cells.columns]
    cells = _without_repeated_columns(replace(cells, columns=columns), path)
    if not len(cells):
        raise BadInput(f"{path} has a header but no rows.")
    raw = {column.name: column for column in cells.columns}
    for name in [*options.types, *([] if target is None else [target]), *verbatim]:
        if name not in raw:
            raise BadInput("\n  ".join([str(unknown(f"column of {path.name}:", name, raw)), *cells.notes]))
    types = {**dict.fromkeys(raw if others_ignored else (), "ignore"), **(usual_types or {}), **options.types}
    table = _typed(cells, path, replace(options, types=types), target)
    if _ends_in_sums(table.frame):
        cells = cells.without(
            [-1], f"skipped line {cells.lines[-1]}, whose numbers are the sums of their columns"
        )
        table = _typed(cells, path, replace(options, types=types), target)
    if target is not None and target not in table.frame:
        raise BadInput(f"The target column {target!r} is {table.kinds[target]}.")
    return replace(table, verbatim={name: raw[name].texts[: len(cells)].to_pandas() for name in verbatim})


def _read_cells(path: Path, options: ReadOptions) -> Cells:
    if not path.is_file():
        raise BadInput(f"There is no file {str(path)!r}.")
    limits.check_bytes(path.stat().st_size, path)
    data = path.read_bytes()
    try:
        if data.startswith(_GZIP):
            with gzip.open(path) as file:
                data = file.read(limits.MAX_BYTES + 1)
            limits.check_bytes(len(data), path)
        if data.startswith(_WORKBOOKS):
            return laid_out(read_workbook(data, path, options), path, options)
    except (gzip.BadGzipFile, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise BadInput(f"{path} is damaged: {error}") from None
    if data.startswith(_PARQUET):
        return read_parquet(data, path)
    if (kind := statistics_format(data)) is not None:
        return read_statistics_file(kind, data, path, options)
    if _is_binary(data, options.encoding):
        raise BadInput(
            f"{path} is a binary file of a format that is not read. Save it as CSV or Parquet. Workbooks, "
            "ARFF, Stata, SAS and SPSS files are read too, and so is any of these in gzip."
        )
    text, encoding = decode(data, options.encoding, str(path))
    del data
    is_arff = ".arff" in path.name.lower()
    cells = read_arff(text, path) if is_arff else laid_out(read_delimited(text, path, options), path, options)
    if options.encoding is None and encoding != "utf_8":
        return cells.noting(f"read the text as {encoding}; if letters look wrong, give --encoding")
    return cells


def _is_binary(data: bytes, encoding: str | None) -> bool:
    """Whether no encoding would make a table of it. Only UTF-16 and UTF-32 text holds many control bytes."""
    if data.startswith(_WIDE_TEXT_MARKS) or re.search("16|32", encoding or ""):
        return False
    head = data[:_JUDGED_BYTES]
    return b"\0\0\0\0" in head or len(_CONTROL_BYTE.findall(head)) > _MOST_CONTROL_BYTES * len(head)


def _without_repeated_columns(cells: Cells, path: Path) -> Cells:
    kept: dict[str, RawColumn] = {}
    for column in cells.columns:
        if (first := kept.setdefault(column.name, column)) is column:
            continue
        if not first.texts.equals(column.texts):
            problem = f"{path} has more than one column named {column.name!r}, with different values."
            raise BadInput("\n  ".join([problem, *cells.notes]))
        cells = cells.noting(f"left out a second column {column.name!r}: it equals the first")
    return replace(cells, columns=list(kept.values()))


def _typed(cells: Cells, path: Path, options: ReadOptions, target: str | None) -> TypedTable:
    numbers = {
        raw.name: one
        for raw in cells.columns
        if options.types.get(raw.name, "number") == "number" and (one := passed_through(raw))
    }
    columns = {
        raw.name: Column(raw, cells.lines, str(path)) for raw in cells.columns if raw.name not in numbers
    }
    shown = {mark for column in columns.values() if len(column.marks) == 1 for mark in column.marks}
    decimal = options.decimal or _decimal_mark(shown, list(columns.values()), cells.delimiter)
    for column in columns.values() if options.decimal else ():
        column.marks = {str(decimal)}
    typed = {}
    for position, name in enumerate(raw.name for raw in cells.columns):
        wanted, is_target = options.types.get(name), name == target
        typed[name] = numbers.get(name) or columns[name].typed(wanted, decimal, bool(shown), is_target)
        if wanted is None and not is_target:
            is_the_only_feature = len(cells.columns) - (target is not None) == 1
            typed[name] = without_keys(name, typed[name], position == 0, is_the_only_feature)
    values = {name: column.values for name, column in typed.items() if column.values is not None}
    for raw in cells.columns:
        if raw.order and typed[raw.name].kind == "category":
            values[raw.name] = _in_order(values[raw.name], raw.order)
    notes = cells.notes + [note for column in typed.values() for note in column.notes]
    return TypedTable(
        pd.DataFrame(values, pd.RangeIndex(len(cells)), copy=False),
        {name: one.kind for name, one in typed.items()},
        notes,
    )


def _decimal_mark(shown: set[str], columns: list[Column], delimiter: str | None) -> str | None:
    """The mark that the unambiguous columns agree on. Files with semicolons come with either."""
    if shown:
        return next(iter(shown)) if len(shown) == 1 else None
    return None if delimiter == ";" or (delimiter != "," and any(c.has_commas for c in columns)) else "."


def _ends_in_sums(frame: pd.DataFrame) -> bool:
    """A total line without a label: every number that it has is the sum of many values above it."""
    filled = (column.to_numpy(float) for _, column in frame.items() if column.dtype.kind in "if")
    n_sums = 0
    for values in filled:
        above = np.nan_to_num(values[:-1])
        if not np.isnan(values[-1]) and not np.isclose(above.sum(), values[-1], rtol=1e-6):
            return False
        n_sums += bool(
            np.abs(values[-1]) > np.abs(above).max(initial=0)
            and np.count_nonzero(above) >= _FEWEST_ROWS_TO_SUM
        )
    return n_sums > 0


def _in_order(levels: pd.Series, labels: Sequence[str]) -> pd.Series:
    """Labels such as 2010 or True have been read as numbers or truth values."""
    by_text = {str(level): level for level in levels.dropna().unique().tolist()}
    if not all(isinstance(level, str) for level in by_text.values()):
        by_text = {text.lower().removesuffix(".0"): level for text, level in by_text.items()}
        labels = [label.lower() for label in labels]
    order = [by_text[label] for label in dict.fromkeys(labels) if label in by_text]
    unmatched = [level for level in by_text.values() if level not in order]  # left out, they would be gaps
    return levels.astype(pd.CategoricalDtype([*order, *unmatched], ordered=True))
