"""What every format is read into: columns of text or numbers, with the line that each row came from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Declared = Literal["category", "text", "nested"]


@dataclass(frozen=True)
class RawColumn:
    name: str
    values: Any
    """An Arrow array: of the numbers of a typed file; or of strings without padding, "" for an empty cell."""
    stored: Any = None
    """Where the file held a number rather than text, so that "." is its decimal mark. One boolean a row."""
    declared: Declared | None = None
    """What the file itself says about the column."""
    order: tuple[str, ...] = ()
    """Its value labels, by their codes."""

    @classmethod
    def of(cls, name: str, values: Any, stored: Any = None, declared: Declared | None = None) -> Self:
        return cls(name, _as_texts(values), stored, declared)

    @cached_property
    def texts(self) -> Any:
        return self.values if pa.types.is_string(self.values.type) else _as_texts(self.values)


def _as_texts(values: Any) -> Any:
    texts = pc.utf8_trim_whitespace(pc.fill_null(pc.cast(values, pa.string()), ""))
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


@dataclass(frozen=True)
class Cells:
    columns: list[RawColumn]
    lines: Any
    """For each row, its line in the file."""
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, position: int) -> list[str]:
        return [column.texts[position].as_py() for column in self.columns]

    def without(self, rows: Any, note: str | None = None) -> Self:
        """`rows` are positions, a slice or one boolean a row."""
        kept = np.ones(len(self), bool)
        kept[rows] = False
        if kept.all():
            return self
        mask = pa.array(kept)
        columns = [
            replace(
                one, values=one.values.filter(mask), stored=None if one.stored is None else one.stored[kept]
            )
            for one in self.columns
        ]
        fewer = replace(self, columns=columns, lines=self.lines[kept])
        return fewer.noting(note) if note else fewer

    def noting(self, note: str) -> Self:
        return replace(self, notes=[*self.notes, note])


def flags(booleans: Any) -> Any:
    """An Arrow array of booleans as a NumPy one."""
    return pc.fill_null(booleans, False).to_numpy(zero_copy_only=False)


def matches(texts: Any, pattern: str) -> Any:
    return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def line_list(lines: Any) -> str:
    shown = ", ".join(map(str, lines[:5])) + (f" and {len(lines) - 5} more" if len(lines) > 5 else "")
    return f"line{'s' * (len(lines) > 1)} {shown}"
