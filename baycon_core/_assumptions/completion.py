"""The constraints in force: the stated ones, the model's facts, and the guesses that neither overrules."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from baycon_core._assumptions.assumption import Assumption, ModelFacts, in_words
from baycon_core._assumptions.codes import codes_of_numbers, words_for_missing
from baycon_core._assumptions.dependence import exact_sums, twins
from baycon_core._assumptions.dummies import dummy_groups
from baycon_core._assumptions.gaps import gap_links
from baycon_core._assumptions.roles import column_role
from baycon_core._assumptions.stated import Stated
from baycon_core._common import Array, InputError, plain
from baycon_core._constraints.expressions import column_of
from baycon_core._constraints.gap_rules import GapRule
from baycon_core._constraints.given import GivenConstraints, Rule

Given = TypeVar("Given", bound=GivenConstraints)
_MOST_COMBINATIONS = 20
"""Numbers with more values keep their sizes: one follows the other, in place of a list of combinations."""


@dataclass(frozen=True)
class Completed(Generic[Given]):
    constraints: Given
    categorical: list[Any]
    assumed_rules: list[Rule]
    """They are kept apart from the stated rules, as they do not hold for a row that breaks them already."""
    assumptions: list[Assumption]


def complete(
    given: Given, table: pd.DataFrame, categorical: Sequence[Any], ordered: Any, cost: Any, facts: ModelFacts
) -> Completed[Given]:
    if not isinstance(ordered or {}, Mapping):
        raise InputError(f"ordered must map columns to their levels, from low to high; got {ordered!r}.")
    found = _Findings(table, Stated(given, table, categorical, ordered or {}, cost))
    found.take_facts(facts)
    if given.infer:
        found.guess_roles()
        found.guess_codes()
        found.guess_dummies()
        found.guess_sums()
        found.guess_twins()
        found.guess_gaps()
    constraints = replace(
        given,
        infer=False,
        immutable=[*given.immutable, *found.immutable],
        together=[*given.together, *found.together],
        special={**found.special, **given.special},
        allowed={**found.allowed, **given.allowed},
        one_hot={**given.one_hot, **found.one_hot},
        derived={**found.derived, **given.derived},
    )
    return Completed(constraints, [*categorical, *found.categorical], found.rules, found.assumptions)


class _Findings:
    """The constraints to add. Each step leaves alone what the user, or an earlier step, has settled."""

    def __init__(self, table: pd.DataFrame, stated: Stated) -> None:
        self._table, self._stated = table, stated
        self._tied = stated.grouped | stated.following
        """The columns that are bound to others already."""
        self.categorical: list[Hashable] = []
        self.immutable: list[Hashable] = []
        self.together: list[list[Hashable]] = []
        self.rules: list[Rule] = []
        self.special: dict[Hashable, list[Any]] = {}
        self.allowed: dict[Hashable, list[Any]] = {}
        self.one_hot: dict[str, list[Hashable]] = {}
        self.derived: dict[Hashable, Rule] = {}
        self.assumptions: list[Assumption] = []

    def _quantities(self) -> list[Hashable]:
        """The columns that hold numbers, and that nobody has called a category."""
        with_levels = {*self._stated.with_levels, *self.categorical}
        return [
            name
            for name, dtype in self._table.dtypes.items()
            if dtype.kind in "iuf" and name not in with_levels
        ]

    def _untied(self, names: Sequence[Hashable]) -> pd.DataFrame:
        return self._table[[name for name in names if name not in self._tied]]

    def take_facts(self, facts: ModelFacts) -> None:
        table, stated = self._table, self._stated
        self.categorical += [name for name in table if name in facts.categorical and name not in stated.moved]
        self.immutable += [name for name in facts.offsets if name in table and name not in stated.mentioned]
        for name, knows in facts.knows_level.items():
            if name in self.categorical and name not in self._tied and name not in stated.allowed:
                levels = table[name].dropna().unique().tolist()
                known = list(filter(knows, levels))
                if 0 < len(known) < len(levels):
                    self.allowed[name] = known
        for name, codes in facts.special.items():
            if name in table and name not in stated.special and name not in stated.following - stated.moved:
                is_text = table[name].dtype.kind not in "iuf"
                self.special[name] = [plain(code) for code in codes if is_text or not isinstance(code, str)]

    def guess_roles(self) -> None:
        stated, quantities = self._stated, self._quantities()
        for name, column in self._table.items():
            role = column_role(column)
            if role == "key" and name not in stated.mentioned:
                self.immutable.append(name)
                self._tied.add(name)
                self.assumptions.append(
                    Assumption([name], f"`{name}` is a key", "advice leaves it alone", True)
                )
            elif (
                role == "postal code" and name in quantities and name not in {*stated.special, *stated.moved}
            ):
                self.categorical.append(name)
                self.assumptions.append(Assumption([name], f"`{name}` is a postal code", "it is a category"))

    def guess_codes(self) -> None:
        stated, quantities = self._stated, self._quantities()
        settled = {*stated.special, *self.special, *(stated.following - stated.moved)}
        numbers: dict[Hashable, list[Any]] = {}
        words: dict[Hashable, list[Any]] = {}
        for name, column in self._table.items():
            if name in settled:
                continue
            found = codes_of_numbers(column) if name in quantities else []
            found += words_for_missing(column) if column.dtype.kind == "O" else []
            if codes := [code for code in found if not stated.admits(name, code, found)]:
                self.special[name] = codes
                (numbers if name in quantities else words)[name] = codes
        for names, codes in _sharing_codes(numbers):
            are = "are codes and no quantities" if len(codes) > 1 else "is a code and no quantity"
            claim = f"{in_words(codes, '{:.15g}')} in {in_words(names)} {are}"
            self.assumptions.append(Assumption(names, claim, "advice keeps to the range of the other values"))
        for names, codes in _sharing_codes(words):
            claim = f"{in_words(codes, '{!r}', 'or')} in {in_words(names)} stands for a missing value"
            self.assumptions.append(Assumption(names, claim, "advice never moves to it"))

    def guess_dummies(self) -> None:
        table, stated = self._table, self._stated
        for prefix, names in dummy_groups(self._untied(table.columns)):
            self._tied.update(names)
            # A one-hot group reads best, but its columns can have no constraints of their own.
            can_be_one_hot = (
                prefix is not None
                and prefix not in (*table.columns, *self.one_hot, *stated.own_names)
                and table[names].isin([0, 1]).all(axis=None)
                and not stated.mentioned.intersection(names)
                and not self.allowed.keys() & set(names)
            )
            if prefix is not None and can_be_one_hot:
                self.one_hot[prefix] = names
            else:
                self.together.append(names)
            are = "are never on together" if prefix is None else "are the dummies of one feature"
            self.assumptions.append(
                Assumption(names, f"{in_words(names)} {are}", "advice turns on one at most")
            )

    def guess_sums(self) -> None:
        plain_numbers = [name for name in self._quantities() if name not in self.special]
        for rule in exact_sums(self._untied(plain_numbers)):
            names: list[Hashable] = [column_of(term) for term, _ in rule.weights]
            self._tied.update(names)
            if not (self._stated.sets_apart(names) or self._stated.in_rules.issuperset(names)):
                self.rules.append(rule)
                claim = rule.text.replace("==", "is always")
                self.assumptions.append(Assumption(names, claim, "advice keeps to that"))

    def guess_twins(self) -> None:
        for names in twins(self._untied(self._table.columns)):
            if self._stated.sets_apart(names):
                continue
            self._tied.update(names)
            if not self._let_follow(names):
                self.together.append(names)
            self.assumptions.append(
                Assumption(names, f"{in_words(names)} determine each other", "they change together")
            )

    def _let_follow(self, names: list[Hashable]) -> bool:
        """Derive numbers from one of them, as a logarithm follows its amount; False if that cannot be."""
        leader, *followers = sorted(names, key=lambda name: name not in self._stated.mentioned)
        are_plain = set(names) <= set(self._quantities()) - {*self.special, *self._stated.special}
        if not are_plain or self._stated.mentioned.intersection(followers):
            return False
        curve = self._table[names].dropna().drop_duplicates().sort_values(leader).astype(float)
        rise_or_fall = all(
            curve[name].is_monotonic_increasing or curve[name].is_monotonic_decreasing for name in names
        )
        if len(curve) <= _MOST_COMBINATIONS or not rise_or_fall:
            return False
        for name in followers:
            self.derived[name] = partial(
                _along_the_curve, leader, curve[leader].to_numpy(), curve[name].to_numpy()
            )
        return True

    def guess_gaps(self) -> None:
        table, stated = self._table, self._stated
        quantities = self._quantities()
        deciders = [name for name in table if name not in quantities or _is_a_flag(table[name])]
        codes = {name: list(listed) for name, listed in (self.special | stated.special).items()}
        for link in gap_links(table, deciders, codes):
            names = [link.column, link.decider]
            if link.column in {*stated.following, *self.derived} or stated.in_rules.issuperset(names):
                continue
            levels = in_words(link.without, "{!r}", "or")
            claim = f"`{link.column}` has no value where `{link.decider}` is {levels}"
            if link.always:
                claim += f", and always one where it is {in_words(link.always, '{!r}', 'or')}"
            self.rules.append(GapRule.of(claim, link))
            self.assumptions.append(Assumption(names, claim, "advice keeps to that"))


def _sharing_codes(codes: Mapping[Hashable, Sequence[Any]]) -> list[tuple[list[Hashable], list[Any]]]:
    """Columns with a code in common, with all their codes, so that one sentence can name them."""
    groups: list[tuple[list[Hashable], set[Any]]] = []
    for name, own in codes.items():
        group = next((group for group in groups if group[1].intersection(own)), None)
        if group is None:
            groups.append(([name], set(own)))
        else:
            group[0].append(name)
            group[1].update(own)
    return [(names, sorted(shared)) for names, shared in groups]


def _along_the_curve(leader: Hashable, knots: Array, values: Array, rows: pd.DataFrame) -> Array:
    return np.asarray(np.interp(rows[leader].to_numpy(float, na_value=np.nan), knots, values))


def _is_a_flag(column: pd.Series) -> bool:
    return bool(column.isin([0, 1]).all())
