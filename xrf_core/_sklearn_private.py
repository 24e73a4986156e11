"""The private parts of scikit-learn that this library uses. After an upgrade, check these first."""

from collections.abc import Iterable
from typing import Any

from sklearn.ensemble import RandomForestRegressor
from sklearn.utils._param_validation import Interval, InvalidParameterError, StrOptions
from sklearn.utils.validation import _check_sample_weight as check_sample_weight

from xrf_core._common import ForestInputError

__all__ = ["Interval", "StrOptions", "check_sample_weight", "forest_constraints", "validate_parameters"]


class _InvalidForestParameter(ForestInputError, InvalidParameterError):  # type: ignore[misc]
    """Bad input to this library, and the error that scikit-learn's tools expect of an estimator."""


def forest_constraints(names: Iterable[str]) -> dict[str, Any]:
    """What scikit-learn's own forest accepts for these parameters."""
    return {name: RandomForestRegressor._parameter_constraints[name] for name in names}


def validate_parameters(estimator: Any) -> None:
    """Check an estimator's parameters against its `_parameter_constraints`."""
    try:
        estimator._validate_params()
    except InvalidParameterError as error:
        raise _InvalidForestParameter(str(error)) from None
