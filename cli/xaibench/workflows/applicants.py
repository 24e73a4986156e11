"""The rows to explain: those of the training table, or of a file of their own."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from xaibench.config.dataset import DatasetSpec
from xaibench.config.request import Request
from xaibench.data.dataset import Dataset
from xaibench.data.labels import in_the_tables_levels
from xaibench.data.rows import ChosenRows
from xaibench.errors import BadInput, unknown
from xaibench.io.tables.numbers import MISSING_NUMBER
from xaibench.io.tables.reader import read_table
from xaibench.workflows.explained_model import ExplainedModel
from xaibench.workflows.refused_rows import refused_rows


@dataclass(frozen=True)
class Applicants:
    """All parts are indexed by the row's number in its file."""

    X: pd.DataFrame
    ids: pd.Series | None
    groups: pd.DataFrame
    notes: list[str]
    unusable: pd.Series = field(default_factory=lambda: pd.Series(dtype=object))
    """For each row that gets no decision, the reason."""

    @property
    def usable(self) -> pd.DataFrame:
        return self.X.drop(self.unusable.index)

    def name(self, row: Hashable) -> str:
        return f"Row {row}" + ("" if self.ids is None else f" ({self.ids[row]})")

    def screened(self, explained: ExplainedModel) -> Applicants:
        """The applicants, with the rows marked that have no values, or that the model refuses."""
        is_empty = _have_no_values(self.X, explained.X)
        empty = pd.Series("It has no values.", self.X.index[is_empty], dtype=object)
        try:
            refused = refused_rows(explained.model, self.X[~is_empty], explained.categorical)
        except BadInput as error:
            raise BadInput(f"{self.name(self.X.index[~is_empty][0])} gets no decision. {error}") from None
        return replace(self, unusable=pd.concat([empty, refused]).sort_index())

    def taken(self, chosen: ChosenRows | None) -> Applicants:
        if chosen is None:
            return self
        rows = chosen.among(len(self.X), self.ids)
        return replace(
            self,
            X=self.X.iloc[rows],
            ids=None if self.ids is None else self.ids.iloc[rows],
            groups=self.groups.iloc[rows],
        )


def _have_no_values(X: pd.DataFrame, training: pd.DataFrame) -> pd.Series:
    """A dash or N/A among levels is no value either, unless the training table has that level."""
    is_empty = pd.Series(True, X.index)
    for name in X:
        column = X.loc[is_empty, name]
        is_gap = column.isna()
        if column.dtype.kind not in "iufb":
            is_gap |= column.astype(str).str.lower().isin(MISSING_NUMBER) & ~column.isin(
                training[name].unique()
            )
        is_empty[column.index] = is_gap
        if not is_empty.any():
            break
    return is_empty


def applicants_of(
    in_play: Dataset, dataset: Dataset, source: DatasetSpec, request: Request, by: Sequence[str]
) -> Applicants:
    """`in_play` has those of the data set's columns that the search gets."""
    id_column = request.id_column
    by = list(dict.fromkeys(by))
    if request.rows_from is not None:
        applicants = from_file(Path(request.rows_from), in_play, source, id_column, by)
    else:
        known = pd.concat([dataset.X, dataset.y], axis=1)
        if left_out := [name for name in by if name not in known]:
            if source.path is None:
                raise unknown("column of --by:", left_out[0], known)
            table = read_table(Path(source.path), source.read_options(), source.target, left_out)
            known = known.assign(**table.verbatim)
        applicants = Applicants(in_play.X, dataset.ids, known[by], [])
    if applicants.ids is None:
        return applicants
    n_repeated = int(applicants.ids.duplicated().sum())
    notes = []
    if n_repeated:
        notes.append(
            f"Note: {n_repeated:,} rows repeat an earlier {id_column!r}; their row numbers tell them apart."
        )
    return replace(applicants, ids=applicants.ids.rename(id_column), notes=applicants.notes + notes)


def from_file(
    path: Path, in_play: Dataset, source: DatasetSpec, id_column: str | None, by: list[str]
) -> Applicants:
    """Its columns get the training table's types, which a few rows could not show."""
    training = in_play.X
    types = {
        name: "number" if column.dtype.kind in "iuf" else "category" for name, column in training.items()
    }
    options = replace(source.read_options(), types={}, sheet=None, header_line=None, delimiter=None)
    others = [name for name in by if name not in training]
    table = read_table(path, options, None, [*others, *filter(None, [id_column])], types, others_ignored=True)
    if absent := [name for name in training if name not in table.kinds]:
        raise BadInput(f"{path} lacks a column of the model. {unknown('column', absent[0], table.kinds)}")
    X = pd.DataFrame(index=table.frame.index)
    for name, column in training.items():
        given = table.frame.get(name, pd.Series(np.nan, X.index))
        X[name] = given if types[name] == "number" else in_the_tables_levels(given, column)
    notes = [f"Read {len(X):,} rows to explain from {path}.", *(f"  {note}" for note in table.notes)]
    for name in in_play.categorical:
        if (new := X[name][~X[name].isin(training[name]) & X[name].notna()]).size:
            notes.append(
                f"Note: {len(new):,} rows have a level of {name!r} that DATA lacks, such as "
                f"{new.tolist()[0]!r}."
            )
    return Applicants(
        X,
        table.verbatim.get(id_column or ""),
        X.assign(**{name: table.verbatim[name] for name in others})[by],
        notes,
    )
