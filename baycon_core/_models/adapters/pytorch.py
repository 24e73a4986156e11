"""A PyTorch module that takes the table's columns as one tensor. PyTorch is imported only if there is one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from baycon_core._common import InputError
from baycon_core._features.tables import as_table
from baycon_core._models.adapters.base import ModelAdapter, library_class


def is_module(model: Any) -> bool:
    return hasattr(library_class(model, "torch"), "forward")


@contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Switches off dropout and the like, and then leaves each part in the mode that it had."""
    in_training = [part for part in module.modules() if part.training]
    module.eval()
    try:
        yield
    finally:
        for part in in_training:
            part.training = True


def as_tensor(values: Any, module: Any) -> Any:
    """The values as a tensor with the precision of the module's weights, and on their device."""
    import torch

    weights = next(module.parameters(), torch.zeros(0))
    return torch.tensor(np.array(values, float), dtype=weights.dtype, device=weights.device)


class TorchAdapter(ModelAdapter):
    """It gives the module's output as it is. `StatedModel` says whether that is logits, or something else."""

    @classmethod
    def accepts(cls, model: Any) -> bool:
        return is_module(model) and not hasattr(model, "predict")

    def __init__(self, model: Any, X_train: Any) -> None:
        super().__init__(model, X_train)
        for name, column in as_table(X_train).items():
            if column.dtype.kind not in "fiub":
                raise InputError(
                    f"A PyTorch module takes numbers, but column {name!r} has dtype {column.dtype}. Give the "
                    "encoded table, and name its dummies in Constraints(one_hot=...)."
                )

    def predict(self, rows: Any) -> Any:
        import torch

        with evaluating(self.model), torch.no_grad():
            return torch.as_tensor(self.model(as_tensor(rows, self.model))).cpu().numpy()
