"""The prediction that a user wants."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from baycon_core._common import InputError, plain

_EXACT_DIGITS = 17


@dataclass(frozen=True)
class Target:
    """A wanted prediction; build one with the class methods. Bounds are inclusive and may be infinite.

    >>> print(Target.between(10, 20))
    a prediction between 10 and 20
    """

    kind: Literal["label", "other_class", "probability", "range", "reach", "shift", "any_of"]
    wanted: Any = None
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def label(cls, label: Any, aim: float | None = None) -> Target:
        """The model's `predict` gives this class. Advice for a row that lacks it reaches `aim`."""
        return (
            cls("label", plain(label)) if aim is None else replace(cls.probability(label, aim), kind="label")
        )

    @classmethod
    def any_of(cls, labels: Iterable[Any]) -> Target:
        """The model's `predict` gives one of these classes."""
        if isinstance(labels, str) or not (wanted := tuple(dict.fromkeys(map(plain, labels)))):
            raise InputError(f"any_of needs a list of one or more classes; got {labels!r}.")
        return cls("any_of", wanted) if len(wanted) > 1 else cls.label(wanted[0])

    @classmethod
    def other_class(cls) -> Target:
        """The model's `predict` gives any class but the one that it gives the explained row."""
        return cls("other_class")

    @classmethod
    def probability(cls, label: Any, at_least: float) -> Target:
        """The model's `predict_proba` gives this class at least this probability."""
        if not 0 <= _number(at_least) <= 1:
            raise InputError(f"A probability must be between 0 and 1; got {at_least!r}.")
        return cls("probability", plain(label), float(at_least))

    @classmethod
    def between(cls, low: float, high: float) -> Target:
        """A regression model's output lies in this range. Either bound may be infinite."""
        low, high = _number(low), _number(high)
        if low > high or low == math.inf or high == -math.inf:
            raise InputError(f"The target range from {low:g} to {high:g} is empty.")
        return cls("range", None, low, high)

    @classmethod
    def at_least(cls, value: float) -> Target:
        """A regression model's output is this or more."""
        return cls.between(value, math.inf)

    @classmethod
    def at_most(cls, value: float) -> Target:
        """A regression model's output is this or less."""
        return cls.between(-math.inf, value)

    @classmethod
    def reach(cls, value: float) -> Target:
        """A regression model's output gets to this value or past it, from whichever side a row is on."""
        return cls("reach", _number(value))

    @classmethod
    def shift(cls, amount: float) -> Target:
        """A regression model's output lies this far above the row's own, or more. Below 0, it is below."""
        if not 0 < abs(_number(amount)) < math.inf:
            raise InputError(f"A shift must be a finite number other than 0; got {amount!r}.")
        return cls("shift", _number(amount))

    @property
    def aim(self) -> float | None:
        """The probability to which advice goes, where the model's cut-off decides who needs advice."""
        return self.low if self.kind == "label" and self.low > -math.inf else None

    @property
    def is_a_number(self) -> bool:
        """Whether it is a target for regression."""
        return self.kind in ("range", "reach", "shift")

    def resolve(self, prediction: Any) -> Target:
        """The target for a row with this prediction."""
        if self.kind == "reach":
            return Target.at_least(self.wanted) if prediction <= self.wanted else Target.at_most(self.wanted)
        if self.kind == "shift":
            return (Target.at_least if self.wanted > 0 else Target.at_most)(prediction + self.wanted)
        if self.aim is not None:
            return (
                Target.label(self.wanted) if prediction == self.wanted else replace(self, kind="probability")
            )
        return self

    def written(self, value: float, digits: int = 6) -> str:
        """A prediction or probability as text, with `digits` significant digits or more.

        It gets more where rounding would make a miss look like a hit, or a hit like a miss.
        """
        texts = (f"{value:z.{n}g}" for n in range(digits, _EXACT_DIGITS + 1))
        meets = self.low <= value <= self.high
        return next(text for text in texts if (self.low <= float(text) <= self.high) == meets)

    def __str__(self) -> str:
        if self.kind == "label":
            return f"class {self.wanted!r}"
        if self.kind == "other_class":
            return "another class"
        if self.kind == "any_of":
            return f"class {' or '.join(map(repr, self.wanted))}"
        if self.kind == "shift":
            return f"a prediction at least {abs(self.wanted):.10g} {'higher' if self.wanted > 0 else 'lower'}"
        if self.kind == "probability":
            return f"a probability of at least {self.low:.10g} for class {self.wanted!r}"
        if self.kind == "reach":
            return f"a prediction that reaches {self.wanted:.10g}"
        if self.high == math.inf:
            return f"a prediction of at least {self.low:.10g}"
        if self.low == -math.inf:
            return f"a prediction of at most {self.high:.10g}"
        return f"a prediction between {self.low:.10g} and {self.high:.10g}"


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if math.isnan(number):
        raise InputError(f"A target's bound must be a number; got {value!r}.")
    return number + 0.0  # no -0.0
