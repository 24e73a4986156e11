"""Columns that change together, as one feature."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from baycon_core._common import Array
from baycon_core._features.kinds import Part


@dataclass(frozen=True, eq=False)
class Combination:
    """Its code is a row of `levels`, which holds the members' codes. The first `n_seen` occur in training."""

    members: tuple[Part, ...]
    levels: Array
    n_seen: int

    @classmethod
    def from_table(cls, members: Sequence[Part], table: pd.DataFrame) -> Combination:
        codes = pd.DataFrame(np.column_stack([member.encode(table) for member in members])).drop_duplicates()
        return cls(tuple(members), codes.sort_values(list(codes)).to_numpy(), len(codes))

    @property
    def name(self) -> str:
        return " & ".join(str(member.name) for member in self.members)

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(position for member in self.members for position in member.columns)

    @cached_property
    def _codes(self) -> dict[tuple[float, ...], int]:
        return {key: code for code, key in enumerate(_keys(self.levels))}

    def admit(self, values: Sequence[Any]) -> Combination:
        members = tuple(member.admit(cells) for member, cells in self._shared_out(values))
        same = all(new is old for new, old in zip(members, self.members, strict=True))
        widened = self if same else replace(self, members=members)
        codes = widened._member_codes(values)
        return (
            widened
            if _keys(codes)[0] in self._codes
            else replace(widened, levels=np.vstack([self.levels, codes]))
        )

    def code(self, values: Sequence[Any]) -> float:
        return float(self._codes[_keys(self._member_codes(values))[0]])

    def encode(self, table: pd.DataFrame) -> Array:
        """Codes of a table's rows; -1 for a combination that the feature does not have."""
        keys = _keys(np.column_stack([member.encode(table) for member in self.members]))
        return np.array([self._codes.get(key, -1) for key in keys], float)

    def decode(self, codes: Array) -> list[Any]:
        parts = zip(self.members, self.levels[codes.astype(np.intp)].T, strict=True)
        return [column for member, member_codes in parts for column in member.decode(member_codes)]

    def show(self, code: float) -> tuple[Any, ...]:
        return tuple(
            member.show(part) for member, part in zip(self.members, self.levels[int(code)], strict=True)
        )

    def _shared_out(self, values: Sequence[Any]) -> list[tuple[Part, list[Any]]]:
        cells = iter(values)
        return [(member, [next(cells) for _ in member.columns]) for member in self.members]

    def _member_codes(self, values: Sequence[Any]) -> Array:
        return np.array([[member.code(cells) for member, cells in self._shared_out(values)]])


Feature: TypeAlias = Part | Combination


def _keys(codes: Array) -> list[tuple[float, ...]]:
    """NaN equals nothing, so infinity stands for a missing value."""
    return list(map(tuple, np.where(np.isnan(codes), np.inf, codes).tolist()))
