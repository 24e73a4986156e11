"""Stata, SAS and SPSS files, read by pyreadstat."""

import io
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from xaibench.errors import BadInput
from xaibench.io.tables import limits
from xaibench.io.tables.cells import Cells
from xaibench.io.tables.options import ReadOptions
from xaibench.io.tables.typed_files import typed_column

_HEAD_BYTES = 64


@dataclass(frozen=True)
class StatisticsFormat:
    name: str
    start: bytes
    """A pattern for the file's first bytes."""
    reader: str
    """The function of pyreadstat."""


_FORMATS = (
    StatisticsFormat("Stata", rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01", "read_dta"),
    StatisticsFormat("SAS", rb"\x00{12}\xc2\xea\x81\x60", "read_sas7bdat"),
    StatisticsFormat("SAS transport", rb"HEADER RECORD\*{7}LIB", "read_xport"),
    StatisticsFormat("SPSS", rb"\$FL[23]", "read_sav"),
)


def statistics_format(data: bytes) -> StatisticsFormat | None:
    return next((kind for kind in _FORMATS if re.match(kind.start, data[:_HEAD_BYTES])), None)


def read_statistics_file(kind: StatisticsFormat, data: bytes, path: Path, options: ReadOptions) -> Cells:
    """A column whose every code has a label is read as those labels, unless its type is set to number."""
    table, labels_by_column = _read(kind, data, path, options.encoding)
    columns, notes, with_labels = [], [], []
    for name, values in table.items():
        labels = {} if options.types.get(name) == "number" else labels_by_column.get(name, {})
        is_labelled = values.dropna().isin(list(labels))
        if len(is_labelled) and is_labelled.all():
            with_labels.append(repr(name))
            texts = {code: str(labels[code]).strip() for code in sorted(values.dropna().unique())}
            column = typed_column(name, pa.array(values.map(texts), from_pandas=True), True)
            columns.append(replace(column, order=tuple(dict.fromkeys(texts.values()))))
            continue
        if is_labelled.any():
            notes.append(f"read {name!r} as numbers, as only some of them have a label")
        columns.append(typed_column(name, pa.array(values, from_pandas=True), False))
    if with_labels:
        notes.append(f"read the labels of {', '.join(with_labels)}; --type COLUMN=number gives the codes")
    return Cells(columns, np.arange(len(table)) + 1, notes=notes)


def _read(kind: StatisticsFormat, data: bytes, path: Path, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    """The table, and each column's labels by their codes."""
    import pyreadstat

    def read(**settings: Any) -> Any:
        try:
            return getattr(pyreadstat, kind.reader)(io.BytesIO(data), encoding=encoding, **settings)
        except Exception as error:  # it raises many kinds
            hint = " Name its encoding." if re.search("encod|decod|convert string", str(error)) else ""
            raise BadInput(f"{path} cannot be read as a {kind.name} file: {error}.{hint}") from None

    about = read(metadataonly=True)[1]
    limits.check_shape(about.number_rows or 0, about.number_columns, path)
    # A transport file does not say how many rows it has, so no more are read than show it to be too long.
    most_rows = 0 if about.number_rows else limits.MAX_CELLS // max(about.number_columns, 1) + 1
    table, about = read(row_limit=most_rows)
    limits.check_shape(len(table), table.shape[1], path)
    return table, about.variable_value_labels
