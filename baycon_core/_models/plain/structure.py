"""A model's trees or weights, over the columns that the model itself sees."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, Self

import numpy as np

from baycon_core._common import Array

Link = Literal["identity", "exp", "sigmoid", "huber", "softmax"]
LEAF = -1


class Unreadable(Exception):
    """The model has no plain form. The message says why, as a clause."""


class Head(Protocol):
    """What a model does after a linear first step: a kernel machine, further layers, or a PyTorch module."""

    def __call__(self, inputs: Array, /) -> Array: ...

    def scaled(self, factor: float, offset: float) -> Self: ...


@dataclass(frozen=True)
class Tree:
    """Arrays with one entry a node, the root first. A value of at most the threshold goes left."""

    left: Array
    right: Array
    column: Array
    threshold: Array
    missing_left: Array
    values: Array
    """Nodes × outputs."""
    first_output: int = 0
    """The output to which the first of those columns adds."""
    left_levels: Mapping[int, Array] = field(default_factory=dict)
    """For a node that splits by level, the levels that go left."""


@dataclass(frozen=True)
class MissingCode:
    """The model takes an input from `low` to `high` for a missing value."""

    low: float
    high: float
    also_among_levels: bool


@dataclass(frozen=True)
class Bends:
    """What the steps before a model may do to a number, beyond a straight line."""

    has_bins: bool = False
    edges: tuple[float, ...] = ()
    """Those of the bins, of whichever column."""
    levels: tuple[float, ...] = ()
    """Some numbers that an encoder knows as levels. A column that it takes shows itself at these."""
    is_smooth: bool = False
    """Whether a step rises along a curve, as a logarithm does."""
    is_wavy: bool = False
    """Whether a step may rise and fall anywhere, so that only a table of all values shows what it does."""

    def __bool__(self) -> bool:
        return self.has_bins or self.is_smooth or self.is_wavy


@dataclass(frozen=True)
class Structure:
    """output = after(link(head((base + the trees' leaves + inputs @ weights) / divisor)))."""

    inputs: Callable[[Any], Array]
    """From rows, as the model takes them, to the numbers that its trees or weights see."""
    base: Array
    link: Link
    trees: Sequence[Tree] = ()
    weights: Array | None = None
    in_float32: bool = False
    """Whether the model adds up in single precision."""
    missing_code: MissingCode | None = None
    divisor: float = 1
    head: Head | None = None
    after: Sequence[Callable[[Array], Array]] = ()
    """Steps that only rise, or only fall, with a single output."""
    folds: Sequence[Callable[[Array], Array]] = ()
    """If there are any, each output is one model's. These rising steps calibrate them for the mean."""
    bends: Bends = Bends()
    is_exact: bool = False
    """Whether the model does these very steps in this order, so that tied votes stay tied."""


def before_float32(thresholds: Any) -> Array:
    """For a model that rounds its input to float32: the greatest numbers that round to at most these."""
    limit = float(np.finfo(np.float32).max) / 2
    thresholds = np.asarray(thresholds, float)
    below = np.clip(thresholds, -limit, limit).astype(np.float32)
    below = np.where(below > thresholds, np.nextafter(below, np.float32(-np.inf)), below)
    middle = (below.astype(float) + np.nextafter(below, np.float32(np.inf))) / 2
    exact = np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))
    return np.asarray(np.where(np.abs(thresholds) > limit, np.copysign(np.inf, thresholds), exact))


def set_bits(words: Any) -> Array:
    """The positions of the ones in a list of 32-bit words."""
    return np.flatnonzero(np.unpackbits(np.asarray(words, "<u4").view(np.uint8), bitorder="little"))
