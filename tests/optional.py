"""Libraries that may not work with the newest Python or scikit-learn. A test that uses
such a one is skipped.
"""

import importlib

import pytest


class _Missing:
    def __init__(self, name):
        self._name = name

    def __getattr__(self, attribute):
        if attribute.startswith("_"):  # pytest looks for such marks on everything in a test module
            raise AttributeError(attribute)
        pytest.skip(f"{self._name} cannot be imported")


def optional(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return _Missing(name)
