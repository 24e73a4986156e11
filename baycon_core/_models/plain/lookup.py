"""The quick evaluation of a plain form, after QuickScorer (Lucchese et al., 2015).

A tree's leaves are the bits of a word. For each cell of a feature, a table holds the leaves whose condition
it meets. The AND of a row's cells leaves one bit a tree.
"""

from __future__ import annotations

import numpy as np

from baycon_core._common import Array
from baycon_core._models.plain.conditions import cells_of
from baycon_core._models.plain.form import PlainForm

_MAX_TABLE_BYTES = 48_000_000
_MAX_WORDS = 2500
_BLOCK_CELLS = 60_000


class Lookup:
    """Use `is_worthwhile` first: with deep trees and many cuts, the model itself is quicker."""

    @staticmethod
    def is_worthwhile(form: PlainForm) -> bool:
        n_words = int(np.ceil(np.bincount(form.tree) / 64).sum())
        return n_words <= _MAX_WORDS and 8 * n_words * sum(map(len, form.cuts.values())) <= _MAX_TABLE_BYTES

    def __init__(self, form: PlainForm) -> None:
        self._form, counts = form, np.bincount(form.tree)
        width = 32 if counts.max(initial=0) <= 32 else 64
        words = -(-counts // width)
        place = np.arange(len(form.tree)) - np.repeat(np.cumsum(counts) - counts, counts)
        slots = np.repeat((np.cumsum(words) - words) * width, counts) + place
        n_words, dtype = int(words.sum()), f"<u{width // 8}"

        def packed(bits: Array) -> Array:
            return np.packbits(bits, axis=-1, bitorder="little").view(dtype)

        used = np.zeros(n_words * width, bool)
        used[slots] = True
        self._all, self._tables = packed(used), []
        for i, conditions in form.conditions.items():
            n_cells = conditions.masks.shape[1] if hasattr(conditions, "masks") else len(conditions.cuts) + 2
            bits = np.tile(used, (n_cells, 1))
            bits[:, slots[conditions.leaves]] = conditions.hold(np.arange(n_cells))
            self._tables.append((i, conditions.cuts, packed(bits)))
        # A word without a bit reads the slot after its last, which holds 0.
        self._values = np.zeros((form.values.shape[1], n_words * (width + 1)))
        self._values[:, slots + slots // width] = form.values.T
        self._starts = np.arange(n_words) * (width + 1)
        outputs = np.repeat(form.first_output, words)
        self._groups = [(int(k), np.flatnonzero(outputs == k)) for k in np.unique(outputs)]

    def raw(self, rows: Array) -> Array:
        raw = self._form.linear_part(rows)
        size = max(_BLOCK_CELLS // max(len(self._all), 1), 1)
        for start in range(0, len(rows) if self._groups else 0, size):
            self._add_trees(rows[start : start + size], raw[start : start + size])
        return raw

    def _add_trees(self, rows: Array, raw: Array) -> None:
        # Candidates differ in few features, and the others need one row of their table.
        varies, common = (rows != rows[0]).any(axis=0).tolist(), self._all.copy()
        for i, cuts, table in self._tables:
            if not varies[i]:
                common &= table[int(rows[0, i]) if cuts is None else cuts.searchsorted(rows[0, i])]
        bits = np.tile(common, (len(rows), 1))
        for i, cuts, table in self._tables:
            if varies[i]:
                bits &= table[cells_of(cuts, rows[:, i])]
        bits -= 1
        slots = np.bitwise_count(bits) + self._starts
        for offset, values in enumerate(self._values):
            added = values.take(slots)
            for output, words in self._groups:
                raw[:, output + offset] += (added if len(self._groups) == 1 else added[:, words]).sum(axis=1)
