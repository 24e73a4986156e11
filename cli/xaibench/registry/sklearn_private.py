"""The private parts of scikit-learn that `bench` uses. After an upgrade, check these first."""

from typing import Any

from sklearn.utils._param_validation import InvalidParameterError

from xaibench.errors import BadInput


def check_parameters(estimator: Any) -> None:
    """Refuse a wrong value now. scikit-learn itself waits until `fit`."""
    try:
        estimator._validate_params()
    except InvalidParameterError as error:
        raise BadInput(str(error)) from None
