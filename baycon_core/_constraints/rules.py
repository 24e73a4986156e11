"""Linear comparisons of columns, parsed from text and never evaluated as Python."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from baycon_core._common import Array, InputError

_COMPARISON = re.compile(r"`[^`]*`|(<=|>=|==|<|>|=)")
_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<name>[^\W\d][\w.]*)"
    r"|`(?P<quoted>[^`]+)`|(?P<operator>[-+*/]))\s*"
)
_SLACK = 1e-12


@dataclass(frozen=True)
class LinearRule:
    """`sum(weight * column) + constant`, compared with 0.

    >>> rule = LinearRule.parse("debt <= 0.4 * income")
    >>> rule(pd.DataFrame({"debt": [30, 50], "income": [100, 100]})).tolist()
    [True, False]
    """

    text: str
    weights: tuple[tuple[str, float], ...]
    constant: float
    comparison: str

    @classmethod
    def parse(cls, text: str) -> LinearRule:
        """Read a rule.

        Parameters
        ----------
        text
            A comparison of two sums. A column name with spaces or signs goes in backticks.

        Returns
        -------
        LinearRule
            A function from a DataFrame to one boolean a row.
        """
        found = [match for match in _COMPARISON.finditer(text) if match[1]]
        if len(found) != 1:
            raise InputError(f"Rule {text!r} needs exactly one of <=, <, >=, > and ==.")
        sign = -1 if ">" in found[0][1] else 1
        totals: dict[str | None, float] = {}
        try:
            for side, factor in ((text[: found[0].start()], sign), (text[found[0].end() :], -sign)):
                for column, weight in _terms(side):
                    totals[column] = totals.get(column, 0) + factor * weight
        except InputError as error:
            raise InputError(f"Rule {text!r} is no linear comparison of columns: {error}.") from None
        weights = tuple((column, weight) for column, weight in totals.items() if column is not None)
        if not weights:
            raise InputError(f"Rule {text!r} names no column.")
        comparison = {">": "<", ">=": "<=", "=": "=="}.get(found[0][1], found[0][1])
        return cls(text, weights, totals.get(None, 0.0), comparison)

    def __call__(self, rows: pd.DataFrame) -> Array:
        """Which rows meet the rule. A row that lacks one of its values does not break it."""
        terms = np.array([w * rows[column].to_numpy(float, na_value=np.nan) for column, w in self.weights])
        total = terms.sum(axis=0) + self.constant
        slack = _SLACK * (np.abs(terms).sum(axis=0) + abs(self.constant))
        broken = {"<=": total > slack, "<": total >= -slack, "==": np.abs(total) > slack}
        return np.asarray(~broken[self.comparison])


def _terms(side: str) -> Iterator[tuple[str | None, float]]:
    """The (column, weight) terms of a sum; a constant's column is None."""
    column: str | None = None
    weight, pending, position = 1.0, "*", 0
    side = side.strip()
    while position < len(side):
        token = _TOKEN.match(side, position)
        if token is None or (not pending and not token["operator"]):
            raise InputError(f"cannot read {side[position:]!r} (put odd column names in backticks)")
        position, operator = token.end(), token["operator"]
        if operator in ("+", "-"):
            if not pending:
                yield column, weight
                column, weight, pending = None, 1.0, "*"
            weight *= -1 if operator == "-" else 1
        elif operator:
            if pending:
                raise InputError(f"{operator!r} has no value before it")
            pending = operator
        elif token["number"]:
            number = float(token["number"])
            if not np.isfinite(number) or (pending == "/" and number == 0):
                raise InputError(f"cannot compute with {token['number']}")
            weight, pending = weight / number if pending == "/" else weight * number, ""
        elif column is not None or pending == "/":
            raise InputError("a column can only be multiplied or divided by a number")
        else:
            column, pending = token["name"] or token["quoted"], ""
    if pending:
        raise InputError("a value is missing")
    yield column, weight
