"""Libraries that may not install on the newest Python. A test that uses a missing one is skipped."""

import importlib
import importlib.util

import pytest


class _Missing:
    def __init__(self, name):
        self._name = name

    def __getattr__(self, attribute):
        if attribute.startswith("_"):  # pytest looks for such marks on everything in a test module
            raise AttributeError(attribute)
        pytest.skip(f"{self._name} is not installed")


def optional(name):
    return importlib.import_module(name) if importlib.util.find_spec(name) else _Missing(name)
