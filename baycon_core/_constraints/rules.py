"""Rules that are given as text: comparisons of arithmetic on columns, joined by and, or and not."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError
from baycon_core._constraints.expressions import (
    Level,
    NotLinear,
    Sum,
    Term,
    added,
    column_in,
    evaluate,
    level_in,
    linear_sum,
    parse,
    scaled,
    term_values,
    terms_in,
)

_SLACK = 1e-12
_OPPOSITES: dict[type, type] = {
    ast.Lt: ast.GtE,
    ast.Gt: ast.LtE,
    ast.Eq: ast.NotEq,
    ast.In: ast.NotIn,
    ast.Is: ast.IsNot,
}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


@dataclass(frozen=True)
class LinearRule:
    """`sum(weight * column) + constant`, compared with 0.

    >>> rule = LinearRule.parse("debt <= 0.4 * (income + bonus)")
    >>> rule(pd.DataFrame({"debt": [30, 50], "income": [90, 90], "bonus": [10, 10]})).tolist()
    [True, False]
    """

    text: str
    weights: tuple[tuple[Term, float], ...]
    constant: float
    comparison: str

    @classmethod
    def parse(cls, text: str) -> LinearRule:
        """Read a comparison of two sums. A column name with spaces or signs goes in backticks."""
        if not isinstance(rule := parse_rule(text), LinearRule):
            raise InputError(f"Rule {text!r} needs two sums, and exactly one of <=, <, >=, > and ==.")
        return rule

    def __call__(self, rows: pd.DataFrame) -> Array:
        """Which rows meet the rule. A row that lacks one of its values does not break it."""
        total, slack = self._total(rows)
        broken = {"<=": total > slack, "<": total >= -slack, "==": np.abs(total) > slack}
        return np.asarray(~broken[self.comparison])

    def sides(self, rows: pd.DataFrame) -> Array:
        """0 where the rule is met. Else 1, or -1 where the sum of an equality is too low."""
        return np.where(
            self(rows), 0, np.where((self._total(rows)[0] < 0) & (self.comparison == "=="), -1, 1)
        )

    def _total(self, rows: pd.DataFrame) -> tuple[Array, Array]:
        """The sum, and how far rounding may have moved it."""
        terms = np.array([weight * term_values(term, rows) for term, weight in self.weights])
        return terms.sum(axis=0) + self.constant, self._slack(rows, np.abs(terms))

    def _slack(self, rows: pd.DataFrame, sizes: Array) -> Array:
        """How far rounding may move a sum whose terms have these sizes. The float32 0.1 is at most 0.1."""
        noise = [_noise(column_in(rows, term).dtype) for term, _ in self.weights]
        return np.asarray(noise @ sizes + _SLACK * abs(self.constant))


@dataclass(frozen=True)
class RatioRule:
    """`left` compared with `right`, of which one has a product, ratio or power of columns."""

    text: str
    left: ast.expr
    right: ast.expr
    comparison: str

    @property
    def terms(self) -> list[Term]:
        return terms_in(self.left) + terms_in(self.right)

    def __call__(self, rows: pd.DataFrame) -> Array:
        """A row that lacks one of its values does not break it, but one that gives 0 / 0 does."""
        left, right = (np.broadcast_to(evaluate(side, rows), len(rows)) for side in (self.left, self.right))
        noise = sum(_noise(column_in(rows, term).dtype) for term in self.terms)
        with np.errstate(invalid="ignore"):
            slack = noise * np.nan_to_num(np.abs(left) + np.abs(right), posinf=0)
            excess = left - right
            holds = {"<=": excess <= slack, "<": excess < -slack, "==": np.abs(excess) <= slack}
        is_lacking = np.isnan([term_values(term, rows) for term in self.terms]).any(axis=0)
        return np.asarray(holds[self.comparison] | is_lacking)


@dataclass(frozen=True)
class JoinedRule:
    """Rules of which all, or at least one, must hold."""

    text: str
    rules: tuple[TextRule, ...]
    needs_all: bool

    def __call__(self, rows: pd.DataFrame) -> Array:
        return np.asarray((np.all if self.needs_all else np.any)([rule(rows) for rule in self.rules], axis=0))


TextRule: TypeAlias = LinearRule | RatioRule | JoinedRule


def parse_rule(text: str) -> TextRule:
    try:
        return _rule(parse(text), text, negated=False)
    except RecursionError:
        raise InputError(f"Rule {text[:60]!r} is too long, or nested too deeply.") from None
    except InputError as error:
        raise InputError(f"Rule {text!r} is no comparison of columns: {error}.") from None


def comparisons(rule: Any, required_only: bool = False) -> Iterator[LinearRule]:
    """The linear comparisons in a rule; or only those that every row must meet, whatever the others say."""
    if isinstance(rule, LinearRule):
        yield rule
    elif isinstance(rule, JoinedRule) and (rule.needs_all or not required_only):
        for inner in rule.rules:
            yield from comparisons(inner, required_only)


def terms_of(rule: Any) -> list[Term]:
    """What a rule in text reads."""
    if isinstance(rule, JoinedRule):
        return [term for inner in rule.rules for term in terms_of(inner)]
    if isinstance(rule, LinearRule):
        return [term for term, _ in rule.weights]
    return rule.terms if isinstance(rule, RatioRule) else []


def _rule(node: ast.expr, text: str, negated: bool) -> TextRule:
    """`not` is pushed down into the comparisons."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return _rule(node.operand, text, not negated)
    if isinstance(node, ast.BoolOp):
        rules = [_rule(value, text, negated) for value in node.values]
        return _joined(text, rules, isinstance(node.op, ast.And) != negated)
    if not isinstance(node, ast.Compare):
        raise InputError(
            "it needs exactly one of <=, <, >=, >, ==, != and in, or several joined by and and or"
        )
    signs = [_OPPOSITES.get(type(sign), type(sign)) if negated else type(sign) for sign in node.ops]
    sides = itertools.pairwise([node.left, *node.comparators])
    return _joined(
        text, [_comparison(*pair, sign, text) for pair, sign in zip(sides, signs, strict=True)], not negated
    )


def _comparison(left: ast.expr, right: ast.expr, sign: Any, text: str) -> TextRule:
    if sign in (ast.In, ast.NotIn):
        if not isinstance(right, ast.List | ast.Tuple) or not right.elts:
            raise InputError("in needs a list, such as ['own', 'free']")
        each = [
            _comparison(left, value, ast.Eq if sign is ast.In else ast.NotEq, text) for value in right.elts
        ]
        return _joined(text, each, sign is ast.NotIn)
    if sign in (ast.Is, ast.IsNot):
        if not (isinstance(left, ast.Name) and isinstance(right, ast.Name) and right.id == "missing"):
            raise InputError("is can only ask whether a column is missing")
        return has_level(text, Level(left.id, None), sign is ast.Is)
    if sign in (ast.Eq, ast.NotEq) and (level := level_in(left, right)):
        return has_level(text, level, sign is ast.Eq)
    if sign is ast.NotEq:
        return _joined(text, [_comparison(left, right, way, text) for way in (ast.Lt, ast.Gt)], False)
    comparison = {ast.Lt: "<", ast.Gt: "<", ast.Eq: "=="}.get(sign, "<=")
    try:
        difference = added(linear_sum(left), scaled(linear_sum(right), -1))
    except NotLinear:
        rule = RatioRule(text, *((right, left) if sign in (ast.Gt, ast.GtE) else (left, right)), comparison)
        if not rule.terms:
            raise InputError("it names no column") from None
        return rule
    return _linear(text, scaled(difference, -1 if sign in (ast.Gt, ast.GtE) else 1), comparison)


def has_level(text: str, level: Level, holds: bool) -> LinearRule:
    """The rule that a column has this level; or, unless it `holds`, that it has not."""
    return _linear(text, {level: -1.0, None: 1.0} if holds else {level: 1.0}, "<=")


def _linear(text: str, terms: Sum, comparison: str) -> LinearRule:
    weights = tuple((term, weight) for term, weight in terms.items() if term is not None)
    if not weights:
        raise InputError("it names no column")
    return LinearRule(text, weights, terms.get(None, 0.0), comparison)


def _joined(text: str, rules: list[TextRule], needs_all: bool) -> TextRule:
    return rules[0] if len(rules) == 1 else JoinedRule(text, tuple(rules), needs_all)


def _noise(dtype: Any) -> float:
    storage = getattr(dtype, "numpy_dtype", dtype)
    return max(float(np.finfo(storage).eps) / 2, _SLACK) if storage.kind == "f" else _SLACK
