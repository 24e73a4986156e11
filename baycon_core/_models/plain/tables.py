"""Steps that bend a number, as tables: the real steps are run over the values that its column can take."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.steps import SAME_STEP
from baycon_core._features.rows import changed

_MOST_JUMPS = 600
_ROWS_A_ROUND = 4000
_MOST_ROUNDS = 60


@dataclass(frozen=True)
class Table:
    """The model's input `columns` that follow from one number, at each of its rising `values`.

    `inputs_at` runs the steps on further values.
    """

    values: Array
    columns: Array
    inputs: Array
    inputs_at: Callable[[Array], Array]
    steps_per_unit: float
    is_whole: bool

    @property
    def is_stepped(self) -> bool:
        """Whether the inputs stay the same between a few jumps. On a curve they differ halfway too."""
        before = np.flatnonzero(changed(self.inputs[1:], self.inputs[:-1]).any(axis=1))
        if len(before) > _MOST_JUMPS or not len(before):
            return not len(before)
        halfway = (self.values[before] + self.values[before + 1]) / 2
        halfway = np.floor(halfway) if self.is_whole else halfway
        inputs = self.inputs_at(halfway)
        unlike_left = changed(inputs, self.inputs[before]).any(axis=1)
        unlike_right = changed(inputs, self.inputs[before + 1]).any(axis=1)
        return not (unlike_left & unlike_right).any()

    def jumps(self, seen: Callable[[Array], Array]) -> Array:
        """The value just before each change in what a model makes of the inputs.

        A gap across which something changes is filled with further values, until it is next to nothing. So
        a row that lies between two values of the table falls on the right side too.
        """
        values, results = self.values, seen(self.inputs)
        least_gap = 1 if self.is_whole else SAME_STEP / self.steps_per_unit
        for _ in range(_MOST_ROUNDS):
            before = np.flatnonzero(changed(results[1:], results[:-1]).any(axis=1))
            low, high = values[before], values[before + 1]
            is_wide = (high - low > least_gap) & (np.nextafter(low, np.inf) < high)
            n_tries = int(np.clip(_ROWS_A_ROUND // max(is_wide.sum(), 1), 1, 255))
            tries = np.linspace(low[is_wide], high[is_wide], n_tries + 2)[1:-1].ravel()
            tries = np.floor(tries) if self.is_whole else tries
            # However narrow a gap is, a step of the column may lie in it.
            steps = np.rint(low * self.steps_per_unit) / self.steps_per_unit
            if not len(tries := np.append(tries, steps[(low < steps) & (steps < high)])):
                break
            kept = np.union1d(before, before + 1)
            values, order = np.unique(np.append(values[kept], tries), return_index=True)
            results = np.vstack([results[kept], seen(self.inputs_at(tries))])[order]
        return np.asarray(low)
