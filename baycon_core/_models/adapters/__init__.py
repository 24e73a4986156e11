"""One adapter for each kind of model. To add a kind, write a `ModelAdapter` and list it here."""

from typing import Any

from baycon_core._common import InputError
from baycon_core._models.adapters.base import ModelAdapter
from baycon_core._models.adapters.estimator import EstimatorAdapter

ADAPTERS: tuple[type[ModelAdapter], ...] = (EstimatorAdapter,)
"""The first that accepts a model gets it, so the most general comes last."""


def adapt(model: Any) -> ModelAdapter:
    for kind in ADAPTERS:
        if kind.accepts(model):
            return kind(model)
    raise InputError(f"The model needs a predict method or must be callable; got {model!r}.")
