"""The exposure and offset of a statsmodels result, which its `predict` leaves out unless it is given them.

The result keeps their training values, and not where they came from. So the column is found by its values.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError


@dataclass(frozen=True)
class Offset:
    """What to pass to `predict` as `keyword`: a column, its logarithm, or else a constant."""

    keyword: str
    column: Hashable | None = None
    is_logarithm: bool = False
    constant: float = 0

    def values(self, rows: pd.DataFrame) -> Array:
        if self.column is None:
            return np.full(len(rows), self.constant)
        values = np.asarray(rows[self.column].to_numpy(float, na_value=np.nan))
        with np.errstate(all="ignore"):
            return np.log(values) if self.is_logarithm else values


def offsets_of(specification: Any, training: pd.DataFrame, table: pd.DataFrame) -> list[Offset]:
    offsets = []
    for keyword in ("exposure", "offset"):
        if (kept := vars(specification).get(keyword)) is not None:
            values = np.exp(kept) if keyword == "exposure" else kept  # an exposure is kept as its logarithm
            offsets.append(_source(keyword, np.ravel(values), _rows_used(specification, training), table))
    return offsets


def _rows_used(specification: Any, training: pd.DataFrame) -> pd.DataFrame:
    """Without the rows that were dropped for their gaps."""
    labels = specification.data.row_labels
    if labels is not None and training.index.is_unique and labels.isin(training.index).all():
        return training.loc[labels]
    return training


def _source(keyword: str, values: Array, training: pd.DataFrame, table: pd.DataFrame) -> Offset:
    if not np.ptp(values):
        return Offset(keyword, constant=float(values[0]))
    numbers = [name for name in training.select_dtypes("number") if name in table]
    for name in numbers if len(training) == len(values) else ():
        for offset in (Offset(keyword, name), Offset(keyword, name, is_logarithm=True)):
            if np.allclose(offset.values(training), values, rtol=1e-6, atol=1e-12):
                return offset
    raise InputError(
        f"The model was fitted with an {keyword}, and no column of the table has its values. Add that "
        f"column, or give a function of rows that passes the {keyword} to predict."
    )
