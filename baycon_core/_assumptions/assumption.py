"""What a model says about the columns, and what is guessed about them."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ModelFacts:
    """What a model says about the table's columns.

    Attributes
    ----------
    categorical, knows_level
        The columns that it takes as categories; and for some of them, whether it was trained on a level.
    special
        For some columns, the codes that it sets apart.
    offsets
        The columns that give its exposure or offset. They say what was observed, and are nobody's to change.
    """

    categorical: Sequence[Hashable] = ()
    knows_level: Mapping[Hashable, Callable[[Any], bool]] = field(default_factory=dict)
    special: Mapping[Hashable, Sequence[Any]] = field(default_factory=dict)
    offsets: Sequence[Hashable] = ()


@dataclass(frozen=True)
class Assumption:
    """A guess about some columns, and what it does to the advice. Both are clauses."""

    columns: Sequence[Hashable]
    claim: str
    effect: str
    freezes: bool = False
    """Whether it makes its columns immutable."""

    def __str__(self) -> str:
        return f"{self.claim}, so {self.effect}."


def in_words(items: Iterable[Any], form: str = "`{}`", last: str = "and") -> str:
    """Such as "`a`, `b` and `c`"."""
    *most, final = map(form.format, items)
    return f"{', '.join(most)} {last} {final}" if most else final
