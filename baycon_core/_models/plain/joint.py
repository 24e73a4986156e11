"""The forms of all models that must hold, as one model with all their outputs side by side."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from baycon_core._common import Array
from baycon_core._models.plain.conditions import Conditions, conditions_of, leaf_nodes
from baycon_core._models.plain.form import PlainForm
from baycon_core._models.plain.structure import LEAF
from baycon_core._models.plain.trees import NO_TURN, Trees


class JointForm:
    """raw = (base + one leaf of each tree + the effects) / divisor + the outputs of the networks

    Attributes
    ----------
    base, divisor
        One number an output.
    networks
        Each form whose head is a network, with the position of its first output.
    split, linear
        The features on which some tree splits, and those that have an effect or feed a network.
    continuous_features, curved
        Those of the linear ones that matter beyond their cell; and for some of those, the knots of a curve.
    """

    def __init__(self, forms: Sequence[PlainForm], categorical: Array) -> None:
        self.forms = forms
        self._categorical = categorical
        self.base = np.concatenate([_base(form) for form in forms])
        self.divisor = np.concatenate([np.full(form.n_outputs, form.divisor) for form in forms])
        first_outputs = np.cumsum([0, *(form.n_outputs for form in forms)]).tolist()
        self.networks = [
            (form, first) for form, first in zip(forms, first_outputs, strict=False) if form.head
        ]
        self.trees = forms[0].trees if len(forms) == 1 else _joined(forms)
        self.split: set[int] = set(np.unique(self.trees.nodes["feature"]).tolist()) - {LEAF}
        self._effects = [form.effects for form in forms if form.effects]
        self.linear = {i for effects in self._effects for i in effects.features}
        self.continuous_features = {
            i for effects in self._effects for i in effects.features if i not in effects.jumps
        }
        self.curved = {i: knots for effects in self._effects for i, knots in effects.knots.items()}

    def cuts_of(self, i: int) -> Array:
        """The values of number i after which a tree or an effect jumps."""
        return np.concatenate([self.trees.cuts_of(i), self.jumps_of(i)])

    def jumps_of(self, i: int) -> Array:
        return np.concatenate([np.empty(0), *(effects.jumps.get(i, ()) for effects in self._effects)])

    def bends_of(self, i: int) -> Array:
        """The values of feature i between which each of its effects is straight, in rising order."""
        if self._categorical[i]:
            return np.arange(max(effects.n_levels(i) for effects in self._effects), dtype=float)
        knots = [effects.knots[i] for effects in self._effects if i in effects.knots]
        return np.unique(np.concatenate([self.jumps_of(i), np.nextafter(self.jumps_of(i), np.inf), *knots]))

    @cached_property
    def leaves(self) -> Array:
        """The node of each leaf. `conditions` numbers the leaves in this order."""
        return leaf_nodes(self.trees)

    @cached_property
    def conditions(self) -> dict[int, Conditions]:
        return conditions_of(self.trees, self.leaves, self._categorical)

    def effect_of(self, i: int, values: Array) -> Array:
        """Values of feature i × outputs."""
        return np.hstack(
            [
                form.effects.of(i, values)
                if form.effects and not form.head
                else np.zeros((len(values), form.n_outputs))
                for form in self.forms
            ]
        )


def _base(form: PlainForm) -> Array:
    if form.head is not None:
        return np.zeros(form.n_outputs)
    return np.asarray(form.base + (form.effects.constant if form.effects else 0))


def _joined(forms: Sequence[PlainForm]) -> Trees:
    """Each feature gets the cuts of all forms, so the turns are numbered anew."""
    features = range(len(forms[0].trees.cut_starts) - 1)
    cuts = [np.unique(np.concatenate([form.trees.cuts_of(i) for form in forms])) for i in features]
    cut_starts = np.cumsum([0, *map(len, cuts)])
    width = max(form.trees.values.shape[1] for form in forms)
    parts = []
    n_nodes = n_turns = n_outputs = 0
    for form in forms:
        own = form.trees
        new_places = np.concatenate(
            [cut_starts[i] + np.searchsorted(cuts[i], own.cuts_of(i)) for i in features]
        )
        turns = np.append(new_places[own.turns[:-1]], NO_TURN).astype(np.int32)
        nodes = own.nodes.copy()
        has_turns = (nodes["feature"] != LEAF) & (nodes["start"] < nodes["stop"])
        nodes["first_turn"][has_turns] = turns[nodes["start"][has_turns]]
        for field, shift in (
            ("below", n_nodes),
            ("above", n_nodes),
            ("missing", n_nodes),
            ("start", n_turns),
            ("stop", n_turns),
        ):
            nodes[field] += shift
        values = np.pad(own.values, [(0, 0), (0, width - own.values.shape[1])])
        parts.append((nodes, values, own.roots + n_nodes, own.first_output + n_outputs, turns))
        n_nodes += len(nodes)
        n_turns += len(turns)
        n_outputs += form.n_outputs
    nodes, values, roots, first_output, turns = map(np.concatenate, zip(*parts, strict=True))
    return Trees(nodes, values, roots, first_output, np.concatenate(cuts), cut_starts, turns)
