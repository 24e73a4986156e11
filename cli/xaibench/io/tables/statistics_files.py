"""Stata, SAS and SPSS files, read through pandas."""

from __future__ import annotations

import contextlib
import io
import re
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from xaibench.errors import BadInput
from xaibench.io.tables import limits
from xaibench.io.tables.cells import Cells
from xaibench.io.tables.options import ReadOptions
from xaibench.io.tables.typed_files import typed_column

_HEAD_BYTES = 64
_TRANSPORT_ZERO = 16.0**-65
"""pandas reads the 0 of a SAS transport file as this number."""
_SAS_DATE_FORMAT = re.compile(r"DATE|DDMMYY|MMDDYY|YYMMDD|MONYY|E8601DA|IS8601DA")
_SAS_TIME_FORMAT = re.compile(r"DATETIME|E8601DT|IS8601DT")
_SAS_EPOCH = "1960-01-01"

_Tables = tuple[pd.DataFrame, pd.DataFrame]
"""A file's table with its codes, and the same with their labels."""


@dataclass(frozen=True)
class StatisticsFormat:
    name: str
    start: bytes
    """A pattern for the file's first bytes."""
    read: Callable[[bytes, str | None], _Tables]
    """From the file's content and a stated encoding."""


def _read_stata(data: bytes, encoding: str | None) -> _Tables:
    coded = pd.read_stata(io.BytesIO(data), convert_categoricals=False)
    try:
        return coded, pd.read_stata(io.BytesIO(data))
    except ValueError:  # some column gives two codes one label, so each is tried by itself
        labelled = coded.copy()
    for name in coded:
        with contextlib.suppress(ValueError):
            labelled[name] = pd.read_stata(io.BytesIO(data), columns=[name])[name]
    return coded, labelled


def _read_sas(data: bytes, encoding: str | None) -> _Tables:
    table = pd.read_sas(io.BytesIO(data), format="sas7bdat", encoding=encoding or "infer")
    return table, table


def _read_sas_transport(data: bytes, encoding: str | None) -> _Tables:
    """The format states no encoding, and pandas leaves its dates as numbers."""
    with pd.read_sas(io.BytesIO(data), format="xport", encoding=encoding or "latin-1", iterator=True) as file:
        table = file.read().replace(_TRANSPORT_ZERO, 0.0)
        for name, field in zip(table.columns, file.fields, strict=True):
            shown_as = field["nform"].decode().upper()
            unit = (
                "s" if _SAS_TIME_FORMAT.match(shown_as) else "D" if _SAS_DATE_FORMAT.match(shown_as) else None
            )
            if unit is not None:
                table[name] = pd.to_datetime(table[name], unit=unit, origin=_SAS_EPOCH)
    return table, table


def _read_spss(data: bytes, encoding: str | None) -> _Tables:
    with tempfile.TemporaryDirectory() as folder:  # its reader takes only a path
        path = Path(folder, "table.sav")
        path.write_bytes(data)
        return pd.read_spss(path, convert_categoricals=False), pd.read_spss(path)


_FORMATS = (
    StatisticsFormat("Stata", rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01[\x00\x01]", _read_stata),
    StatisticsFormat("SAS", rb"\x00{12}\xc2\xea\x81\x60", _read_sas),
    StatisticsFormat("SAS transport (version 5)", rb"HEADER RECORD\*{7}LIB", _read_sas_transport),
    StatisticsFormat("SPSS", rb"\$FL[23]", _read_spss),
)


def statistics_format(data: bytes) -> StatisticsFormat | None:
    return next((kind for kind in _FORMATS if re.match(kind.start, data[:_HEAD_BYTES])), None)


def read_statistics_file(kind: StatisticsFormat, data: bytes, path: Path, options: ReadOptions) -> Cells:
    """A column whose every code has a label is read as those labels, unless its type is set to number."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.PerformanceWarning)
            coded, labelled = kind.read(data, options.encoding)
    except ImportError:
        raise BadInput(
            f"{path} is an {kind.name} file, which needs a package: pip install pyreadstat"
        ) from None
    except Exception as error:  # the readers raise many kinds, down to struct.error
        raise BadInput(f"{path} cannot be read as a {kind.name} file: {error or 'it has no rows'}") from None
    limits.check_shape(len(coded), len(coded.columns), path)
    columns, notes, with_labels = [], [], []
    for name, values in coded.items():
        labels = labelled[name]
        has_labels = isinstance(labels.dtype, pd.CategoricalDtype) and options.types.get(name) != "number"
        is_label = [isinstance(level, str) for level in labels.dropna().unique()] if has_labels else []
        uses_labels = bool(is_label) and all(is_label)
        if uses_labels:
            with_labels.append(repr(name))
            values = labels.astype(object)
        elif any(is_label):
            notes.append(f"read {name!r} as numbers, as only some have a label; those may be special codes")
        columns.append(typed_column(name, pa.array(values, from_pandas=True), uses_labels))
    if with_labels:
        notes.append(f"read the labels of {', '.join(with_labels)}; --type COLUMN=number gives the codes")
    return Cells(columns, np.arange(len(coded)) + 1, notes=notes)
