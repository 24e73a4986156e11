"""A rule with products or ratios as the linear one that it comes to for one row, where it does."""

import ast
from dataclasses import replace
from typing import Any

import numpy as np

from baycon_core._constraints.domain import Domain
from baycon_core._constraints.expressions import (
    NotLinear,
    Sum,
    added,
    column_of,
    linear_sum,
    scaled,
    term_values,
)
from baycon_core._constraints.reach import Box
from baycon_core._constraints.rules import JoinedRule, LinearRule, RatioRule, TextRule

_Fraction = tuple[Sum, Sum]
_ONE: Sum = {None: 1.0}


def as_linear(rule: Any, domain: Domain, reach: Box) -> TextRule | None:
    """None if there is none. Of rules that must all hold, those are kept that have one."""
    if isinstance(rule, LinearRule):
        return rule
    if isinstance(rule, JoinedRule):
        inner = [linear for one in rule.rules if (linear := as_linear(one, domain, reach))]
        if inner == list(rule.rules):
            return rule
        is_kept = inner and (rule.needs_all or len(inner) == len(rule.rules))
        return replace(rule, rules=tuple(inner)) if is_kept else None
    try:
        return _Row(domain, reach).multiplied_out(rule) if isinstance(rule, RatioRule) else None
    except NotLinear:
        return None


class _Row:
    """A column that cannot change is a number here, and a divisor must keep one sign."""

    def __init__(self, domain: Domain, reach: Box) -> None:
        self._domain, self._reach = domain, reach
        self._table = domain.space.decode(domain.x[None])

    def multiplied_out(self, rule: RatioRule) -> LinearRule:
        if np.isnan([term_values(term, self._table) for term in rule.terms]).any():
            raise NotLinear
        excess, _ = self._fraction(ast.BinOp(rule.left, ast.Sub(), rule.right))
        weights = tuple((term, weight) for term, weight in excess.items() if term is not None)
        return LinearRule(
            rule.text, weights or ((rule.terms[0], 0.0),), excess.get(None, 0.0), rule.comparison
        )

    def _fraction(self, node: ast.expr) -> _Fraction:
        """A numerator, and a denominator that is above 0 in every allowed row."""
        if isinstance(node, ast.UnaryOp):
            top, bottom = self._fraction(node.operand)
            return scaled(top, -1 if isinstance(node.op, ast.USub) else 1), bottom
        if not isinstance(node, ast.BinOp):
            return self._known(linear_sum(node)), _ONE
        (a, b), (c, d) = self._fraction(node.left), self._fraction(node.right)
        if isinstance(node.op, ast.Add | ast.Sub):
            c = scaled(c, -1 if isinstance(node.op, ast.Sub) else 1)
            return (added(a, c), b) if b == d else (added(_product(a, d), _product(c, b)), _product(b, d))
        if isinstance(node.op, ast.Mult):
            return _product(a, c), _product(b, d)
        if isinstance(node.op, ast.Div):
            sign = self._sign(c)
            return scaled(_product(a, d), sign), scaled(_product(b, c), sign)
        raise NotLinear

    def _known(self, leaf: Sum) -> Sum:
        (term,) = leaf
        if term is None:
            return leaf
        domain, i = self._domain, self._domain.space.index(column_of(term))
        can_move = domain.space.derived[i] or i in domain.free
        return leaf if can_move else {None: float(term_values(term, self._table)[0])}

    def _sign(self, divisor: Sum) -> float:
        space, ends = self._domain.space, np.full(2, divisor.get(None, 0.0))
        for term, weight in divisor.items():
            if term is not None:
                i = space.index(column_of(term))
                is_a_sum = all(one.linear is not None for one in self._domain.formulas)
                if space.categorical[i] or (space.derived[i] and not is_a_sum):
                    raise NotLinear
                ends += np.sort(weight * np.array([self._reach.low[i], self._reach.high[i]]))
        if not ends[0] * ends[1] > 0:
            raise NotLinear
        return float(np.sign(ends[0]))


def _product(first: Sum, second: Sum) -> Sum:
    for number, other in ((first, second), (second, first)):
        if number.keys() == {None}:
            return scaled(other, number[None])
    raise NotLinear
