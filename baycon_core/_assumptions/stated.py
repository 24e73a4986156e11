"""What the user has said of each column, which decides whether a guess about it stands."""

import contextlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from baycon_core._common import InputError
from baycon_core._constraints.expressions import column_of
from baycon_core._constraints.given import GivenConstraints
from baycon_core._constraints.rules import terms_of
from baycon_core._features.space import locate


class Stated:
    """Sets of columns, by their names in the table. An unknown name is left out here, and refused later.

    Attributes
    ----------
    with_levels
        Those whose type is stated.
    moved, following, grouped
        Those that an action moves; those and the derived ones; and those in a one-hot or `together` group.
    in_rules, mentioned
        Those that a rule reads; and those that any other constraint or a cost names.
    """

    def __init__(
        self,
        given: GivenConstraints,
        table: pd.DataFrame,
        categorical: Sequence[Any],
        ordered: Any,
        cost: Any,
    ) -> None:
        self._table = table
        self._names = list(table.columns)
        self._only = None if given.only is None else self.columns(given.only)
        self.with_levels = self.columns([*categorical, *ordered])
        self.moved = self.columns(key for action in given.actions.values() for key in action["effects"])
        self.following = self.moved | self.columns(given.derived)
        self.grouped = self.columns(
            key for group in (*given.one_hot.values(), *given.together) for key in group
        )
        self.own_names = {*given.one_hot, *given.actions}
        self.special = self.by_column(given.special)
        self.ranges = self.by_column(given.ranges)
        self.allowed = self.by_column(given.allowed)
        terms = (term for rule in given.parsed_rules() for term in terms_of(rule))
        self.in_rules = self.columns(map(column_of, terms))
        directed = [*given.immutable, *given.protected, *given.increase_only, *given.decrease_only]
        limited = [*(given.only or ()), *given.steps, *given.max_change, *given.ranges, *given.allowed]
        others = [*given.special, *given.labels, *getattr(cost, "weights", ())]
        self.mentioned = self.columns([*directed, *limited, *others]) | self.following | self.grouped

    def by_column(self, given: Mapping[Any, Any]) -> dict[Hashable, Any]:
        found = {}
        for key, value in given.items():
            with contextlib.suppress(InputError):
                found[self._names[locate("column", key, self._names)]] = value
        return found

    def columns(self, keys: Iterable[Any]) -> set[Hashable]:
        return set(self.by_column(dict.fromkeys(keys)))

    def admits(self, name: Hashable, value: Any, codes: Sequence[Any]) -> bool:
        """Whether a stated range or list lets the column go to `value`, which is one of its `codes`."""
        if value in self.allowed.get(name, ()):
            return True
        low, high = self.ranges.get(name, (None, None))
        if isinstance(value, str) or (low is None and high is None):
            return False
        # An open end is that of the quantities, so only a stated end can take a code in.
        column = self._table[name]
        is_low_code = value < column[~column.isin(codes)].min()
        end = low if is_low_code else high
        return end is not None and bool(end <= value if is_low_code else end >= value)

    def sets_apart(self, names: Sequence[Hashable]) -> bool:
        """Whether the user lets one of these columns go where a tie between them would not."""
        if self._only is not None and len(self._only.intersection(names)) == 1:
            return True
        return any(self._goes_beyond_the_table(name) for name in names)

    def _goes_beyond_the_table(self, name: Hashable) -> bool:
        column = self._table[name]
        if not pd.Series(self.allowed.get(name, ()), dtype=object).isin(column).all():
            return True
        if name not in self.ranges or column.dtype.kind not in "iuf":
            return False
        low, high = self.ranges[name]
        return bool((low is not None and low < column.min()) or (high is not None and high > column.max()))
