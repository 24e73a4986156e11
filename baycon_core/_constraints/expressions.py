"""Arithmetic on columns, read from text by a whitelist of Python's syntax. Nothing is run as Python."""

import ast
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError, matching_name

_TOKEN = re.compile(
    r"""(?P<text>'[^']*'|"[^"]*")|`(?P<quoted>[^`]+)`|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"""
    r"|(?P<name>[^\W\d][\w.\u0300-\u036f]*)|(?P<equals>(?<![<>=!])=(?!=))|(?P<space>\s+)"
)
_KEYWORDS = frozenset({"and", "or", "not", "in", "is", "True", "False"})
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


class NotLinear(InputError):
    """The arithmetic is no weighted sum."""


@dataclass(frozen=True)
class Level:
    """1 where a column has this level, and 0 where it has another. The level None is a missing value."""

    column: Any
    level: Any


Term: TypeAlias = str | Level
Sum: TypeAlias = dict[Term | None, float]
"""A weight for each term; the constant's key is None."""


def column_of(term: Term) -> str:
    return term.column if isinstance(term, Level) else term


def column_in(rows: pd.DataFrame, term: Term) -> pd.Series:
    return rows[matching_name(column_of(term), rows.columns)]


def term_values(term: Term, rows: pd.DataFrame) -> Array:
    """NaN where the value is missing."""
    column = column_in(rows, term)
    if isinstance(term, Level) and term.level is None:
        return np.asarray(column.isna().to_numpy(float))
    if isinstance(term, Level):
        return np.where(column.isna(), np.nan, column.isin([term.level]))
    return np.asarray(column.to_numpy(float, na_value=np.nan))


def parse(text: str) -> ast.expr:
    """A column's name may hold dots, or be a word of Python's. Any other odd name goes in backticks."""
    for keywords in (_KEYWORDS, frozenset[str]()):
        names: list[str] = []
        try:
            tree = ast.parse(_as_python(text.strip(), keywords, names), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                node.id = names[int(node.id[1:])]
        return tree
    raise InputError("it cannot be read (put odd column names in backticks, and levels in quotes)")


def _as_python(text: str, keywords: frozenset[str], names: list[str]) -> str:
    def rewritten(token: re.Match[str]) -> str:
        if token["text"]:
            return repr(token["text"][1:-1])
        if token["number"]:
            if not np.isfinite(number := float(token["number"])):
                raise InputError(f"cannot compute with {token['number']}")
            return f" {number!r} "
        if token["equals"] or token["space"] or token["name"] in keywords:
            return "==" if token["equals"] else token["name"] or " "
        names.append(token["name"] or token["quoted"])
        return f" n{len(names) - 1} "

    return _TOKEN.sub(rewritten, text).strip()


def level_in(first: ast.expr, second: ast.expr) -> Level | None:
    """The level that `first == second` is about, if it compares a column with text or a truth value."""
    for column, value in ((first, second), (second, first)):
        if (
            isinstance(column, ast.Name)
            and isinstance(value, ast.Constant)
            and isinstance(value.value, str | bool)
        ):
            return Level(column.id, value.value)
    return None


def _leaf(node: ast.expr) -> Term | float:
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Constant) and isinstance(node.value, float):
        return node.value
    is_equation = isinstance(node, ast.Compare) and [type(op) for op in node.ops] == [ast.Eq]
    if isinstance(node, ast.Compare) and is_equation and (level := level_in(node.left, node.comparators[0])):
        return level
    if isinstance(node, ast.Constant):
        raise InputError("a level can only be compared by ==, != or in")
    raise InputError("it may hold only columns, numbers, levels, arithmetic and parentheses")


def linear_sum(node: ast.expr) -> Sum:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.UAdd):
        return scaled(linear_sum(node.operand), -1 if isinstance(node.op, ast.USub) else 1)
    if not isinstance(node, ast.BinOp):
        return {None: leaf} if isinstance(leaf := _leaf(node), float) else {leaf: 1.0}
    left, right = linear_sum(node.left), linear_sum(node.right)
    if isinstance(node.op, ast.Add | ast.Sub):
        return added(left, scaled(right, -1 if isinstance(node.op, ast.Sub) else 1))
    if isinstance(node.op, ast.Mult) and left.keys() == {None}:
        return scaled(right, left[None])
    if not isinstance(node.op, ast.Mult | ast.Div) or right.keys() != {None}:
        raise NotLinear("a column can only be multiplied or divided by a number")
    if isinstance(node.op, ast.Mult):
        return scaled(left, right[None])
    if right[None] == 0:
        raise InputError("cannot divide by 0")
    return {term: weight / right[None] for term, weight in left.items()}


def scaled(terms: Sum, factor: float) -> Sum:
    return {term: factor * weight for term, weight in terms.items()}


def added(first: Sum, second: Sum) -> Sum:
    return {term: first.get(term, 0.0) + second.get(term, 0.0) for term in first | second}


def terms_in(node: ast.expr) -> list[Term]:
    """The columns that any arithmetic uses, whether it is linear or not."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.UAdd):
        return terms_in(node.operand)
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        return terms_in(node.left) + terms_in(node.right)
    return [] if isinstance(leaf := _leaf(node), float) else [leaf]


def evaluate(node: ast.expr, rows: pd.DataFrame) -> Any:
    """The value for each row of arithmetic that `terms_in` has accepted."""
    if isinstance(node, ast.UnaryOp):
        return evaluate(node.operand, rows) * (-1 if isinstance(node.op, ast.USub) else 1)
    if isinstance(node, ast.BinOp):
        with np.errstate(all="ignore"):
            return _ARITHMETIC[type(node.op)](evaluate(node.left, rows), evaluate(node.right, rows))
    return np.float64(leaf) if isinstance(leaf := _leaf(node), float) else term_values(leaf, rows)
