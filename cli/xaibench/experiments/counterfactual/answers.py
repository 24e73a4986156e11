"""All that one search returned, as it is stored: one Parquet file, which pandas opens."""

import io
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd


@dataclass(frozen=True)
class Answers:
    rows: pd.DataFrame
    """In the method's order."""
    n_claimed: int
    """The first so many rows are given as counterfactuals. The others are scored, but are no claim."""
    spent: dict[str, Any]
    """The time and the model rows that it took, and what it says of its own result."""
    counts_near_misses: bool
    """Whether the BayCon paper's count takes in some rows that miss the target."""
    is_cheapest_first: bool
    """Whether the method has no order of its own, and would put the cheapest first under any cost."""

    def to_bytes(self, row: pd.DataFrame) -> bytes:
        """A column of the explained `row`'s numbers may have come back as objects."""
        numbers = row.select_dtypes("number").columns
        table = self.rows.assign(**{name: pd.to_numeric(self.rows[name]) for name in numbers})
        table.attrs = {name: value for name, value in vars(self).items() if name != "rows"}
        return bytes(table.to_parquet(index=False, compression="zstd", write_statistics=False))

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        table = pd.read_parquet(io.BytesIO(stored), use_threads=False)
        facts = table.attrs
        table.attrs = {}  # pandas would copy them at every step
        return cls(table, **facts)
