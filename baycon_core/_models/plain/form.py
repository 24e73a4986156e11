"""A model restated over the user's features, and its one evaluator."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.special import expit, softmax

from baycon_core._common import Array
from baycon_core._models.plain.effects import Effects
from baycon_core._models.plain.encoding import Encoding
from baycon_core._models.plain.network import Network
from baycon_core._models.plain.splits import restated_trees
from baycon_core._models.plain.structure import Link, Structure

_SUM_NOISE = {"single": 2e-6, "double": 1e-11}
"""How far two orders of adding up may differ, as a share of the sum of the terms' sizes."""
_CURVE_NOISE = 1e-10
"""The same share, for a row's own value between two knots."""
_LINK_NOISE = {"single": 3e-7, "double": 1e-15}
"""How far two ways to work out a probability may differ. For `exp` it is a share of the result."""
_LINKS: dict[Link, Callable[[Array], Array]] = {
    "identity": np.asarray,
    "exp": np.exp,
    "sigmoid": expit,
    "huber": lambda raw: (np.clip(raw, -1, 1) + 1) / 2,
    "softmax": partial(softmax, axis=1),
}


class PlainForm:
    """output = after(link(raw)), and raw = base + one leaf of each tree + the effects.

    Attributes
    ----------
    trees, effects
        The effects are None unless the model is linear. A leaf's value is still to be divided by `divisor`.
    head
        If it is not None, raw is this function of the sum.
    spans
        For each number that was tabulated, its lowest and highest value.
    rough
        The numbers whose table has gaps. Nothing certain follows for a row in which one of them changes.
    noise, link_noise
        How far rounding may move the model's own raw output from this one, and then its output.
    """

    def __init__(self, structure: Structure, encoding: Encoding, rough: set[int], classifies: bool) -> None:
        self.link = structure.link
        self.base = structure.base.astype(float)
        self.divisor = structure.divisor
        self.head = structure.head
        self.is_exact = structure.is_exact
        self.rough = rough
        self.spans = encoding.spans
        self.after, self.folds = structure.after, structure.folds
        self.trees = restated_trees(structure, encoding)
        self.effects = None if structure.weights is None else Effects(encoding, structure.weights)
        self._gives_probability = classifies and (self.link != "identity" or bool(self.after or self.folds))

        size = np.abs(self.base).max() + sum(np.abs(tree.values).max() for tree in structure.trees)
        size += 0 if self.effects is None else self.effects.size(encoding.probes.values)
        size = self.head.size_after(size) if isinstance(self.head, Network) else size
        is_single = structure.in_float32 or (self.effects is not None and encoding.space.narrow)
        precision = "single" if is_single else "double"
        self.noise = float(size / self.divisor * _SUM_NOISE[precision])
        if self.effects is not None and self.effects.knots:
            self.noise += size * _CURVE_NOISE
        self.n_outputs = len(self.base) if self.head is None else self.head(self.base[None]).shape[1]
        self.link_noise = 0.0 if self.link == "identity" else _LINK_NOISE[precision]

    def raw(self, rows: Array) -> Array:
        """Rows × outputs."""
        total = np.tile(self.base, (len(rows), 1))
        if len(self.trees.roots):
            from baycon_core._models.plain.walking import add_leaves

            add_leaves(self.trees, np.array(rows, float, order="C"), total)
        if self.effects is not None:
            total += self.effects.total(rows)
        total /= self.divisor
        return total if self.head is None else self.head(total)

    def output(self, raw: Array, lean: float = 0) -> Array:
        """What the model gives: its number, its probabilities, or its decision values.

        With a `lean`, every rounding error is taken to be that many times its largest size.
        """
        with np.errstate(over="ignore"):
            linked = _LINKS[self.link](raw + lean * self.noise)
        error = lean * self.link_noise
        linked = linked * (1 + error) if self.link == "exp" else linked + error
        if self.folds:
            each = [_stepped(column, [step], lean) for column, step in zip(linked.T, self.folds, strict=True)]
            value = np.mean(each, axis=0) + lean * _LINK_NOISE["double"]
        elif linked.shape[1] > 1:
            return linked
        else:
            value = _stepped(linked[:, 0], self.after, lean)
        return np.column_stack([1 - value, value]) if self._gives_probability else value


def _stepped(value: Array, steps: Sequence[Callable[[Array], Array]], lean: float) -> Array:
    for step in steps:
        with np.errstate(over="ignore"):
            value = np.ravel(step(value))
        # In single precision, even the flat parts of an isotonic calibration wobble in the last digit.
        step_noise = _LINK_NOISE["single"] if value.dtype == np.float32 else 0.0
        value = value.astype(float) + lean * step_noise
    return value
