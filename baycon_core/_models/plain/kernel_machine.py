"""Kernel SVMs, by one matrix product a block of rows."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from baycon_core._common import Array

KERNELS = ("rbf", "poly", "sigmoid", "linear")
_BLOCK_CELLS = 200_000  # keeps a block of the kernel matrix in the processor's cache


class KernelMachine:
    """A two-class decision function, or a regression output."""

    def __init__(self, model: Any, gamma: float) -> None:
        self._kernel, self._degree = model.kernel, model.degree
        self._weights, self._intercept = model.dual_coef_[0], model.intercept_[0]
        vectors = model.support_vectors_
        ones = np.ones(len(vectors))
        # Two more columns fold each kernel's inner expression into the product.
        if model.kernel == "rbf":
            self._centre = vectors.mean(axis=0)
            vectors = vectors - self._centre
            folded = gamma * np.column_stack([2 * vectors, -(vectors**2).sum(axis=1), -ones])
        else:
            self._centre = np.zeros(vectors.shape[1])
            folded = np.column_stack([gamma * vectors, model.coef0 * ones, 0 * ones])
        self._folded = np.ascontiguousarray(folded.T)

    def __call__(self, rows: Array) -> Array:
        rows = rows - self._centre
        rows = np.column_stack([rows, np.ones(len(rows)), (rows**2).sum(axis=1)])
        size = max(_BLOCK_CELLS // len(self._weights), 16)
        blocks = [self._block(rows[start : start + size]) for start in range(0, len(rows), size)]
        return np.asarray(np.concatenate(blocks)[:, None] + self._intercept)

    def scaled(self, factor: float, offset: float) -> KernelMachine:
        scaled = copy.copy(self)
        scaled._weights = self._weights * factor
        scaled._intercept = self._intercept * factor + offset
        return scaled

    def _block(self, rows: Array) -> Array:
        kernel = rows @ self._folded
        if self._kernel == "rbf":
            np.exp(kernel, out=kernel)
        elif self._kernel == "sigmoid":
            np.tanh(kernel, out=kernel)
        else:
            base, kernel = kernel, np.ones_like(kernel)
            for _ in range(self._degree):  # many times faster than `**` with a general exponent
                kernel *= base
        return np.asarray(kernel @ self._weights)
