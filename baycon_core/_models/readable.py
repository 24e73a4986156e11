"""A model's plain form, read once and checked against the model."""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._features.space import FeatureSpace
from baycon_core._models.adapters.base import ModelAdapter
from baycon_core._models.plain.form import PlainForm
from baycon_core._models.plain.lookup import Lookup
from baycon_core._models.plain.structure import Unreadable


class Reader:
    """`sample` is coded rows of `space`, and `expected` the model's own scores or predictions for them."""

    def __init__(self, adapter: ModelAdapter, space: FeatureSpace, sample: Array, expected: Array) -> None:
        self._adapter, self._space, self._sample, self._expected = (
            adapter,
            space,
            space.part_codes(sample),
            expected,
        )
        self._classifies = adapter.classes is not None
        self._read: PlainForm | Unreadable | None = None
        self._checked = False

    def unchecked(self) -> PlainForm | None:
        """The form for the training data's levels, whose cuts may guide a search. It saves reading the
        leaves.
        """
        if self._read is None:
            try:
                self._read = PlainForm(self._adapter, self._space.parts, self._sample[0])
            except Unreadable as reason:
                self._read = reason
        return form if isinstance(form := self._read, PlainForm) else None

    def form(self, space: FeatureSpace) -> PlainForm:
        """For a row's space, which may hold more than the training data's. Raises `Unreadable`."""
        if (form := self.unchecked()) is not None and not self._checked:
            self._checked = True
            if not self._agrees(form, form.raw(self._sample)):
                self._read = Unreadable("what was read of it does not give its predictions")
        if form is None or isinstance(self._read, Unreadable):
            raise Unreadable(str(self._read))
        return form if space is self._space else PlainForm(self._adapter, space.parts, self._sample[0])

    def _agrees(self, form: PlainForm, raw: Array) -> bool:
        output = form.output(raw, self._classifies)
        noise = 4 * form.noise * (np.abs(self._expected) if form.link == "exp" else 1)
        noise += 1e-6 * (form.link != "identity" and form.noise > 1e-9)  # a link in float32
        return output.shape == self._expected.shape and bool(
            (np.abs(output - self._expected) <= noise + 1e-12).all()
        )

    def quick(self) -> QuickModel | None:
        """A fast path, where there is one. A forest gets none: its tied votes hang on the order of adding."""
        form = self.unchecked()
        if (
            form is None
            or (self._classifies and form.link == "identity" and len(form.tree))
            or not Lookup.is_worthwhile(form)
        ):
            return None
        lookup = Lookup(form)
        self._checked = self._agrees(form, lookup.raw(self._sample))
        return QuickModel(form, lookup, self._space, self._classifies) if self._checked else None


class QuickModel:
    def __init__(self, form: PlainForm, lookup: Lookup, space: FeatureSpace, classifies: bool) -> None:
        self._form, self._lookup, self.space, self._classifies = form, lookup, space, classifies

    def __call__(self, rows: Array) -> Array | None:
        """None for rows that only the model itself can accept or refuse."""
        raw = self._lookup.raw(self.space.part_codes(rows))
        return self._form.output(raw, self._classifies) if np.isfinite(raw).all() else None
