"""PyTorch modules. Their layers are not read: the module is run, and autograd gives its gradient."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._models.adapters.pytorch import as_tensor, evaluating
from baycon_core._models.adapters.stated import Output
from baycon_core._models.plain.read_sklearn import numbers
from baycon_core._models.plain.structure import Structure, Unreadable

_LEAST_PROBABILITY = 1e-30


@dataclass(frozen=True)
class ModuleHead:
    """A module's number, or one logit a class."""

    module: Any
    output: Output
    factor: float = 1
    offset: float = 0

    def __call__(self, inputs: Array) -> Array:
        import torch

        with torch.no_grad():
            return _as_array(self._run(as_tensor(inputs, self.module)))

    def differentiated(self, inputs: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The outputs, and the chain rule: it turns a gradient by the outputs into one by the inputs."""
        import torch

        with torch.enable_grad():
            given = as_tensor(inputs, self.module).requires_grad_()
            outputs = self._run(given)

        def backward(gradient: Array) -> Array:
            (by_inputs,) = torch.autograd.grad(outputs, given, as_tensor(gradient, self.module))
            return _as_array(by_inputs)

        return _as_array(outputs), backward

    def scaled(self, factor: float, offset: float) -> ModuleHead:
        return replace(self, factor=self.factor * factor, offset=self.offset * factor + offset)

    def _run(self, inputs: Any) -> Any:
        import torch

        with evaluating(self.module):
            outputs = self.module(inputs).reshape(len(inputs), -1)
        if self.output == "number":
            return outputs * self.factor + self.offset
        if outputs.shape[1] == 1:  # it speaks of the second of two classes
            first = torch.zeros_like(outputs) if self.output == "logits" else 1 - outputs
            outputs = torch.cat([first, outputs], dim=1)
        return outputs if self.output == "logits" else outputs.clamp(min=_LEAST_PROBABILITY).log()


def _as_array(tensor: Any) -> Array:
    return np.asarray(tensor.detach().cpu().numpy(), float)


def read_module(module: Any, output: Output, example: Any) -> Structure:
    """`example` is some rows as the module takes them."""
    if output == "labels":
        raise Unreadable("its module gives only labels")
    inputs = numbers(example)
    head = ModuleHead(module, output)
    try:
        head.differentiated(inputs[:2])[1](np.ones_like(head(inputs[:2])))
    except (RuntimeError, AttributeError) as error:
        raise Unreadable(f"its module cannot be differentiated: {error}") from error
    n_inputs = inputs.shape[1]
    link: Any = "identity" if output == "number" else "softmax"
    return Structure(numbers, np.zeros(n_inputs), link, weights=np.eye(n_inputs), head=head)


def read_holder(estimator: Any, example: Any) -> Structure:
    """An estimator that keeps its module in `module_`, as those of skorch do."""
    if not hasattr(estimator, "predict_proba") or not hasattr(estimator, "classes_"):
        return read_module(estimator.module_, "number", example)
    as_logits = read_module(estimator.module_, "logits", example)
    outputs = ModuleHead(estimator.module_, "number")(numbers(example))
    probabilities = np.asarray(estimator.predict_proba(example))[:, -outputs.shape[1] :]
    are_probabilities = outputs.shape == probabilities.shape and np.allclose(
        outputs, probabilities, atol=1e-4
    )
    return read_module(estimator.module_, "probabilities", example) if are_probabilities else as_logits
