"""The private parts of scikit-learn that this library reads. After an upgrade, check these first."""

from typing import Any


def fitted_gamma(svm: Any) -> float:
    """The kernel's coefficient as a number, also where it was given as "scale" or "auto"."""
    return float(svm._gamma)
