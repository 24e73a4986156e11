"""The values that each parameter of the estimators may have."""

import numbers
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from xrf_core._common import ForestInputError
from xrf_core._preferences import SIMILARITIES
from xrf_core._training import CLASS_METRICS


class _InvalidParameter(ForestInputError, TypeError):
    """Like scikit-learn's error for a parameter, it is both a `ValueError` and a `TypeError`."""


@dataclass(frozen=True)
class _Allowed:
    words: str
    holds: Callable[[Any], bool]


def _whole(least: int) -> _Allowed:
    return _Allowed(
        f"a whole number of at least {least}",
        lambda value: isinstance(value, numbers.Integral) and int(value) >= least,
    )


def _real(words: str, holds: Callable[[float], bool]) -> _Allowed:
    return _Allowed(words, lambda value: isinstance(value, numbers.Real) and holds(float(value)))


def _words(options: Iterable[str]) -> list[_Allowed]:
    def only(word: str) -> _Allowed:
        return _Allowed(repr(word), lambda value: isinstance(value, str) and value == word)

    return [only(word) for word in options]


def _instance(words: str, kind: type) -> _Allowed:
    return _Allowed(words, lambda value: isinstance(value, kind))


_NONE = _instance("None", type(None))
_FUNCTION = _Allowed("a function", callable)
_AMOUNT = _real("a finite number of at least 0", lambda value: 0 <= value < np.inf)
_CHANCE = _real("a number from 0 to 1", lambda value: 0 <= value <= 1)
_SHARE = _Allowed(
    "a share above 0 and up to 1.0",
    lambda value: isinstance(value, float | np.floating) and 0 < float(value) <= 1,
)
_ALLOWED: dict[str, list[_Allowed]] = {
    "n_estimators": [_whole(1)],
    "max_depth": [_whole(1), _NONE],
    "max_samples": [_whole(1), _real("a share above 0", lambda value: 0 < value < np.inf), _NONE],
    "max_features": [_whole(1), _SHARE, *_words(["sqrt", "log2"]), _NONE],
    "min_samples_split": [_whole(2), _SHARE],
    "min_samples_leaf": [_whole(1), _real("a share between 0 and 1", lambda value: 0 < value < 1)],
    "max_leaf_nodes": [_whole(2), _NONE],
    "n_jobs": [_instance("a whole number", numbers.Integral), _NONE],
    "random_state": [_whole(0), _instance("a RandomState", np.random.RandomState), _NONE],
    "alpha": [_AMOUNT, *_words(["auto"])],
    "max_loss": [_AMOUNT],
    "similarity": [*_words(SIMILARITIES), _FUNCTION],
    "solver": [*_words(["gradient", "genetic"]), _FUNCTION],
    "normalization": _words(["softmax", "absolute"]),
    "n_generations": [_whole(0)],
    "mating_probability": [_CHANCE],
    "mutation_probability": [_CHANCE],
    "population_size": [_whole(2)],
    "performance": [*_words(CLASS_METRICS), _NONE],
    "class_weight": [*_words(["balanced"]), _instance("a dict", dict), _NONE],
}
"""The preferences and the monotonic constraints are checked later, against the table's columns."""


def check_parameters(estimator: Any) -> None:
    for name, value in estimator.get_params(deep=False).items():
        options = _ALLOWED.get(name)
        if options and not any(option.holds(value) for option in options):
            wanted = " or ".join(option.words for option in options)
            raise _InvalidParameter(
                f"The {name!r} parameter of {type(estimator).__name__} must be {wanted}; got {value!r}."
            )
