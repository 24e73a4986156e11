"""Rows as users name them: by number, or by ID."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from xaibench.errors import BadInput, unknown


@dataclass(frozen=True)
class ChosenRows:
    numbers: Sequence[int] = ()
    ids: Sequence[str] = ()

    def among(self, n_rows: int, known_ids: pd.Series | None = None) -> list[int]:
        """The rows' numbers in a table, each once. An ID that repeats stands for all its rows."""
        rows = list(self.numbers)
        for row in rows:
            if not 0 <= row < n_rows:
                raise BadInput(f"Row {row} is out of range: the table has rows 0 to {n_rows - 1}.")
        for wanted in self.ids:
            if known_ids is None:
                raise BadInput("--row-id needs the column that holds the IDs. Name it with --id.")
            matching = known_ids.index[known_ids == wanted.strip()]
            if matching.empty:
                raise unknown("ID", wanted, known_ids)
            rows += matching.tolist()
        return list(dict.fromkeys(rows))
