"""The rows that the constraints allow, seen from one explained row."""

from functools import cached_property

import numpy as np

from baycon_core._common import Array, InputError
from baycon_core._constraints.checked import CheckedConstraints
from baycon_core._constraints.derived import completed
from baycon_core._constraints.given import Rule
from baycon_core._constraints.values import AllowedValues
from baycon_core._features.combination import Combination
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace

GRID_BINS = 100


class Domain:
    """Where each feature of `x` may go.

    A feature in `choices` takes one of those codes; any other takes a value between `low` and `high`
    at its column's precision. Its value in `x` is always allowed too.

    A derived feature keeps the value of `x` in every row here, as it is no change. `completed` computes it.

    Attributes
    ----------
    low, high : array
        One bound a feature.
    choices : dict
        The codes of each categorical feature, and of each number that is limited to a list.
    free : array
        The positions of the features that have somewhere to go.
    has_no_path : array
        One boolean a feature: whether no values lie on the way from x to a new one, as with levels, gaps and
        special codes.
    max_changed : int
        The most features that one row may change.
    """

    def __init__(self, constraints: CheckedConstraints, space: FeatureSpace, x: Array) -> None:
        self.space = space
        self.x = x
        self.constraints = constraints
        self.stated_rules = constraints.rules_for(x)
        self.rules = (*self.stated_rules, *constraints.assumed_rules_for(space, x))
        self.formulas = [*constraints.actions.formulas(space, x), *constraints.formulas]
        self.values = values = _allowed_values(constraints, space, x)
        self.low, self.high = values.low, values.high
        self.choices = values.choices
        self.free = np.flatnonzero(~values.frozen)
        self.max_changed = min(constraints.max_changed, len(self.free))
        self.has_no_path = space.categorical | np.isnan(x)
        for i, special in space.special.items():
            self.has_no_path[i] |= x[i] in special

    def snap(self, rows: Array) -> Array:
        """The nearest rows whose every value is allowed. Rules and the cap on changes are not checked.

        A missing value stands for the value in x.
        """
        return self.values.snap(rows)

    def completed(self, rows: Array) -> Array:
        """The rows with their derived features. Infinity marks a value that its column cannot hold."""
        return completed(self.formulas, self.space, self.x, rows) if self.formulas and len(rows) else rows

    def nearest(self, rows: Array) -> Array:
        """Like `snap`, but a value that lies nearer to x's than to any other allowed one becomes x's."""
        snapped = self.snap(rows)
        another_level = self.space.categorical & (snapped != rows)
        return np.where(another_level | (np.abs(rows - self.x) < np.abs(rows - snapped)), self.x, snapped)

    def uniform(self, n: int, rng: np.random.Generator) -> Array:
        """Draw every free feature uniformly from its range or its choices."""
        rows = rng.uniform(self.low, self.high, (n, len(self.x)))
        for i, codes in self.choices.items():
            if len(codes):
                rows[:, i] = codes[rng.integers(len(codes), size=n)]
        return self.snap(rows)

    def to_grid(self, rows: Array) -> Array:
        """The paper's rounding: changed numbers move to the edges of 100 equal-width bins."""
        width = np.where(self.high > self.low, (self.high - self.low) / GRID_BINS, 1)
        binned = self.low + np.rint((rows - self.low) / width) * width
        keep = rows == self.x
        keep[..., list(self.choices)] = True
        return self.snap(np.where(keep, rows, binned))

    def axes(self, n_values: int = GRID_BINS + 1) -> dict[int, Array]:
        """For each free feature, its choices or `n_values` equally spaced codes, without its value in x."""
        spaced = self.snap(np.linspace(self.low, self.high, n_values))
        axes = {int(i): self.choices.get(int(i), np.unique(spaced[:, i])) for i in self.free}
        return {i: values[values != self.x[i]] for i, values in axes.items()}

    def moved(self, features: Array, values: Array) -> Array:
        """Copies of x, each with one of the `features` at one of the `values`."""
        rows = np.tile(self.x, (len(features), 1))
        rows[np.arange(len(features)), features] = values
        return rows

    def within_cap(self, rows: Array) -> Array:
        """Whether each row changes at most `max_changed` features."""
        return np.asarray(changed(rows, self.x).sum(axis=1) <= self.max_changed)

    @cached_property
    def action_ranges(self) -> tuple[Rule, ...]:
        """The rules that keep each column that an action moves within its range."""
        return self.constraints.range_rules(self.x, self.constraints.actions.effects)

    def obeys_rules(self, rows: Array, rules: tuple[Rule, ...] | None = None) -> Array:
        """Whether each row meets the rules, or just these; and its derived features can be computed."""
        rules = self.rules if rules is None else rules
        obeys = np.ones(len(rows), bool)
        if self.formulas:
            rows = self.completed(rows)
            obeys &= ~np.isinf(rows).any(axis=1)
            rows[~obeys] = self.x
        if not rules or not len(rows):
            return obeys
        table = self.space.decode(rows)
        for number, rule in enumerate(rules, 1):
            try:
                verdict = np.asarray(rule(table), bool)
            except Exception as error:
                raise InputError(f"Rule {number} raised {type(error).__name__}: {error}") from error
            if verdict.shape != obeys.shape:
                raise InputError(f"Rule {number} must give one boolean a row; got shape {verdict.shape}.")
            obeys &= verdict
        return obeys

    def permits(self, rows: Array) -> Array:
        """Whether each row meets every constraint, at whatever precision it was written."""
        permitted: Array = self.in_bounds(rows) & self.within_cap(rows)
        permitted[permitted] = self.obeys_rules(rows[permitted])
        return permitted

    def in_bounds(self, rows: Array) -> Array:
        """Whether each row meets all constraints but the rules and the cap on changes."""
        return np.asarray(self.values.contain(rows).all(axis=1))


def _allowed_values(constraints: CheckedConstraints, space: FeatureSpace, x: Array) -> AllowedValues:
    """The values that each feature of x may take. In a group's values, every member is allowed."""
    of_parts = constraints.limits.seen_from(space.parts, space.part_codes(x[None])[0])
    first_parts = [positions.start for positions in space.part_positions]
    low, high, frozen = (ends[first_parts] for ends in (of_parts.low, of_parts.high, of_parts.frozen))
    choices = {i: of_parts.choices[part] for i, part in enumerate(first_parts) if part in of_parts.choices}
    for i, feature in enumerate(space.features):
        if isinstance(feature, Combination):
            rows = np.tile(of_parts.x, (feature.n_seen, 1))
            rows[:, space.part_positions[i]] = feature.levels[: feature.n_seen]
            choices[i] = codes = np.flatnonzero(of_parts.contain(rows).all(axis=1)).astype(float)
            frozen[i] = not (codes != x[i]).any()
            low[i], high[i] = (codes[0], codes[-1]) if len(codes) else (x[i], x[i])
    low[frozen] = high[frozen] = np.nan_to_num(x[frozen])
    return AllowedValues(space, x, constraints.steps, low, high, frozen, choices)
