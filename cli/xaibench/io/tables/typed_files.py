"""Parquet and ARFF, which name their columns and declare their types."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from xaibench.errors import BadInput
from xaibench.io.tables import limits
from xaibench.io.tables.cells import Cells, Declared, RawColumn

_ARFF_ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)[ \t]+)"""
_ARFF_ROW = re.compile(r"(?m)^[ \t]*[^\s%@]")
_ARFF_DATE = re.compile(rf"{_ARFF_ATTRIBUTE}date\b.*")
_ARFF_NUMBER = re.compile(rf"{_ARFF_ATTRIBUTE}(?:integer|real|numeric)\b.*")


def read_parquet(data: bytes, path: Path) -> Cells:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns, path)
        groups = list(map(file.metadata.row_group, range(file.metadata.num_row_groups)))
        limits.check_bytes(sum(group.total_byte_size for group in groups), path)
        # A list holds many values in one cell.
        n_values = sum(group.column(i).num_values for group in groups for i in range(group.num_columns))
        limits.check_shape(n_values, 1, path)
        # A text that repeats is stored once. It is read so too, until its full size is known.
        texts = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
        table = pyarrow.parquet.ParquetFile(io.BytesIO(data), read_dictionary=texts).read()
        limits.check_bytes(
            sum(_full_size(chunk) for column in table.columns for chunk in column.chunks), path
        )
        table = table.cast(file.schema_arrow)
    except (pa.ArrowException, OSError) as error:
        raise BadInput(f"{path} is damaged, or is no Parquet file: {error}") from None
    written_by_pandas = table.schema.pandas_metadata or {}
    categories = {
        c["name"] for c in written_by_pandas.get("columns", ()) if c["pandas_type"] == "categorical"
    }
    columns = [
        typed_column(name, values, name in categories)
        for name, values in zip(table.column_names, table.columns, strict=True)
        if not name.startswith("__index_level_")
    ]
    return Cells(columns, np.arange(len(table)) + 1)


def _full_size(values: Any) -> int:
    if hasattr(values, "values") and not pa.types.is_dictionary(values.type):
        return _full_size(values.values)
    if not pa.types.is_dictionary(values.type):
        return int(values.nbytes)
    return int(
        pc.sum(pc.binary_length(values.dictionary.cast(pa.large_binary())).take(values.indices)).as_py() or 0
    )


def read_arff(text: str, path: Path) -> Cells:
    import arff

    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Lines are counted, and not commas: a sparse row lists only the cells that are not 0.
    n_rows = sum(1 for _ in _ARFF_ROW.finditer(text))
    limits.check_shape(n_rows, len(re.findall(_ARFF_ATTRIBUTE, text)), path)
    # The parser knows no dates. As text, they are recognised later.
    text = _ARFF_DATE.sub(r"\1string", text)
    # In ARFF `integer` is another word for `numeric`, but the parser would cut 0.7 to 0.
    text = _ARFF_NUMBER.sub(r"\1numeric", text)
    try:
        parsed = arff.load(io.StringIO(text))
    except (arff.ArffException, ValueError) as error:
        raise BadInput(f"{path} is not valid ARFF: {error}") from None
    columns = [
        typed_column(name, pa.array([row[position] for row in parsed["data"]]), isinstance(kind, list))
        for position, (name, kind) in enumerate(parsed["attributes"])
    ]
    return Cells(columns, np.arange(len(parsed["data"])) + 1)


def typed_column(name: str, values: Any, is_category: bool) -> RawColumn:
    kind, types = values.type, pa.types
    if types.is_dictionary(kind):
        return typed_column(name, pc.cast(values, kind.value_type), True)
    if types.is_floating(kind):
        values = pc.if_else(pc.is_nan(values), None, values)
    if not is_category and (types.is_integer(kind) or types.is_float64(kind)):
        return RawColumn(name, values, np.ones(len(values), bool))
    is_number = types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)
    declared: Declared | None = "category" if is_category else None if is_number else "text"
    try:
        return RawColumn.of(name, values, np.full(len(values), is_number), declared)
    except pa.ArrowException:  # lists, structs and raw bytes have no text
        return RawColumn.of(name, pa.nulls(len(values)), None, "nested")
