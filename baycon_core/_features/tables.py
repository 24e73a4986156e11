"""Users' tables, of whatever library, as pandas DataFrames and back."""

from collections.abc import Iterator, Mapping
from typing import Any

import narwhals.stable.v1 as nw
import numpy as np
import pandas as pd

from baycon_core._common import InputError

_ROWS_AT_ONCE = 128


def library_of(data: Any) -> Any:
    """The library of a table that is not pandas', such as polars or pyarrow; else None."""
    if isinstance(data, pd.DataFrame | np.ndarray | dict):
        return None
    table = nw.from_native(data, eager_only=True, pass_through=True)
    return table.implementation if isinstance(table, nw.DataFrame) else None


def to_pandas(data: Any) -> Any:
    """A table as a dense DataFrame. Anything else stays as it is."""
    if library_of(data) is not None:
        return nw.from_native(data, eager_only=True).to_pandas()
    if isinstance(data, pd.DataFrame) and any(isinstance(dtype, pd.SparseDtype) for dtype in data.dtypes):
        return data.apply(lambda column: column.sparse.to_dense() if hasattr(column, "sparse") else column)
    return data


def from_pandas(table: pd.DataFrame, library: Any) -> Any:
    if library is None:
        return table
    return nw.from_arrow(nw.from_native(table.reset_index(drop=True)), backend=library).to_native()


def as_table(data: Any, name: str = "The training data") -> pd.DataFrame:
    """The data as a DataFrame, without a copy where it is one or an array. Errors call it by its `name`."""
    data = to_pandas(data)
    if not isinstance(data, pd.DataFrame):
        if hasattr(data, "toarray"):
            raise InputError(f"{name} is a sparse matrix; pass a DataFrame or a dense array.")
        array = np.asarray(data)
        if array.ndim != 2:
            raise InputError(f"{name} must have rows and columns; got shape {array.shape}.")
        data = pd.DataFrame(array, copy=False)
        data = data.infer_objects() if array.dtype == object else data
    if data.empty:
        raise InputError(f"{name} is empty; got shape {data.shape}.")
    if data.columns.has_duplicates:
        raise InputError(f"{name} repeats column {data.columns[data.columns.duplicated()][0]!r}.")
    return data


def labelled_rows(rows: Any) -> Iterator[tuple[Any, Any]]:
    """Each row with its index label, or else its position. A table's come as mappings, which are quick."""
    rows = to_pandas(rows)
    if not isinstance(rows, pd.DataFrame):
        yield from enumerate(map(_copied, rows))
    else:
        names = list(rows.columns)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            block = rows.iloc[start : start + _ROWS_AT_ONCE]
            for label, values in zip(block.index, block.to_numpy(object), strict=True):
                yield label, dict(zip(names, values, strict=True))


def _copied(row: Any) -> Any:
    """A row is copied as it is read, since an iterable may reuse one buffer."""
    row = to_pandas(row)
    if isinstance(row, pd.DataFrame | pd.Series | np.ndarray):
        return row.copy()
    return dict(row) if isinstance(row, Mapping) else np.array(row, dtype=object)
