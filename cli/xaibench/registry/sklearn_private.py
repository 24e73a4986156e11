"""The private parts of scikit-learn that `bench` uses. After an upgrade, check these first."""

from typing import Any

from xaibench.errors import BadInput


def check_parameters(estimator: Any) -> None:
    """Refuse a wrong value now. If scikit-learn no longer has this hook, `fit` refuses the value later."""
    if hasattr(estimator, "_validate_params"):
        try:
            estimator._validate_params()
        except ValueError as error:
            raise BadInput(str(error)) from None
