"""The least that the margins can be anywhere in a box of rows, read from the models."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from baycon_core._common import Array
from baycon_core._models.plain.network import Network
from baycon_core._models.plain.structure import Unreadable
from baycon_core._objective.margins import TargetMargins


class BoxBounds:
    """All boxes equal `row` but in the `moving` features. It raises `Unreadable` if no bound is certain."""

    def __init__(self, margins: TargetMargins, row: Array, moving: Sequence[int]) -> None:
        form = margins.form
        if any(one.rough.intersection(moving) for one in form.forms):
            raise Unreadable("a step bends a number that has too many values")
        self._margins, self._row = margins, row
        self._moving = [i for i in moving if i in form.linear]
        self._spans = [(i, one.spans[i]) for one in form.forms for i in moving if i in one.spans]

    @cached_property
    def _base(self) -> Array:
        """With the effects of the features that stay."""
        staying = self._margins.form.linear.difference(self._moving)
        return np.asarray(self._margins.base + sum(self._effect(i, self._row[[i]])[0] for i in staying))

    def at(self, rows: Array) -> Array:
        """Margins × rows."""
        return self._where_known(self._margins.of(rows).T, rows, rows)

    def _where_known(self, margins: Array, low: Array, high: Array) -> Array:
        for i, (lowest, highest) in self._spans:  # nothing is known of a step beyond its table
            margins[(low[:, i] < lowest) | (high[:, i] > highest)] = np.nan
        return margins.T

    def least(self, low: Array, high: Array) -> tuple[Array, Array]:
        """Margins × boxes; and whether they are the same all over each box."""
        form = self._margins.form
        least, forks = np.tile(self._base, (len(low), 1)), np.zeros(len(low), np.int64)
        if len(form.trees.roots):
            from baycon_core._models.plain.walking import add_worst_leaves

            add_worst_leaves(form.trees, self._margins.tree_weights, low, high, least, forks)
        for i in self._moving:
            least += self._extremes(i, partial(self._effect, i), low, high)[0]
            forks += low[:, i] < high[:, i]
        for network, first in form.networks:
            assert isinstance(network.head, Network) and network.effects is not None
            units = np.tile(network.base + network.effects.total(self._row[None]), (2, len(low), 1))
            for i in set(self._moving).intersection(network.effects.features):
                effect = partial(network.effects.of, i)
                units += self._extremes(i, effect, low, high) - effect(self._row[[i]])
            outputs = np.array(network.head.between(*units / network.divisor))
            weights = self._margins.weights[first : first + network.n_outputs]
            least += (outputs[..., None] * weights).min(axis=0).sum(axis=1)
        return self._where_known(least, low, high), forks == 0

    def _effect(self, i: int, values: Array) -> Array:
        return np.asarray(self._margins.form.effect_of(i, values) @ self._margins.weights)

    def _extremes(self, i: int, effect: Callable[[Array], Array], low: Array, high: Array) -> Array:
        """The least and the greatest effect in each box. They lie at an end, a knot or a jump."""
        ends = np.array([effect(low[:, i]), effect(high[:, i])])
        extremes = np.array([ends.min(axis=0), ends.max(axis=0)])
        bends = self._margins.form.bends_of(i)
        bends = bends[(bends > low[:, i].min()) & (bends < high[:, i].max())]
        if len(bends):
            starts, stops = np.searchsorted(bends, low[:, i]), np.searchsorted(bends, high[:, i], "right")
            inner = np.flatnonzero(starts < stops)
            at_bends = effect(np.append(bends, bends[-1]))  # `reduceat` needs a place for the last stop
            stretches = np.column_stack([starts, stops])[inner].ravel()
            for side, extreme in enumerate((np.minimum, np.maximum) if len(inner) else ()):
                extremes[side, inner] = extreme(
                    extremes[side, inner], extreme.reduceat(at_bends, stretches)[::2]
                )
        return extremes
