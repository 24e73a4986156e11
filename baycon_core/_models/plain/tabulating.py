"""Runs a model's own steps, to find the `Encoding` of its inputs."""

from dataclasses import dataclass

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.checked import CheckedConstraints
from baycon_core._constraints.steps import Steps
from baycon_core._features.rows import changed
from baycon_core._features.space import FeatureSpace
from baycon_core._models.plain.encoding import Encoding, Probes, storage_limits
from baycon_core._models.plain.structure import Structure

_FEW_VALUES = 2000
"""Enough where the edges of the bins are known, or where trees split on a curve that only rises."""
_MOST_CELLS = 50_000_000
_ROWS_AT_ONCE = 50_000
_MOST_SPANS_BEYOND = 1000
"""A straight line is probed 1 beyond its range; less in a column of tiny numbers, which 1 would swamp."""


@dataclass(frozen=True)
class Coverage:
    """The rows that a form must serve.

    Attributes
    ----------
    sample, gaps, strays
        Training rows; the numbers that may be missing; and a row's values beyond all others, or NaN.
    most_values
        The longest table that one number may get.
    """

    space: FeatureSpace
    constraints: CheckedConstraints
    sample: Array
    gaps: Array
    strays: Array
    most_values: int

    def probes(self, numbers: dict[int, Array]) -> Probes:
        return Probes(self.space, self.sample[0], self.gaps, numbers)


def encoding_of(structure: Structure, coverage: Coverage, probes: Probes) -> tuple[Encoding, set[int]]:
    """The encoding, and the numbers whose table may miss something that the steps do between its values."""
    space, bends = coverage.space, structure.bends
    numbers = np.flatnonzero(~space.categorical).tolist()
    if not bends or not numbers:
        low, high = np.fmin(space.low, probes.base), np.fmax(space.high, probes.base)
        span = high - low
        further = span + np.where(span > 0, np.minimum(_MOST_SPANS_BEYOND * span, 1), 1)
        beyond = {i: np.array([low[i] - further[i], high[i] + further[i], *bends.levels]) for i in numbers}
        return Encoding(coverage.probes(beyond), structure.inputs, {}), set()

    at_base = structure.inputs(space.model_input(probes.base[None]))[0]
    needs_all = bends.is_wavy or (bends.is_smooth and structure.weights is not None)
    most = min(coverage.most_values, _MOST_CELLS // len(at_base)) if needs_all else _FEW_VALUES
    values, rough = {}, set()
    constraints = coverage.constraints
    reachable = constraints.reach(space, constraints.usual_box.including(coverage.strays))
    for i in numbers:
        possible, is_complete = constraints.possible_values(i, reachable, most)
        values[i] = _with_landmarks(coverage, i, possible, np.array([*bends.edges, *bends.levels]))
        if needs_all and not is_complete:
            rough.add(i)

    # The columns are treated apart, so all numbers can run through their values in the same rows.
    inputs = np.empty((max(map(len, values.values())), len(at_base)))
    for start in range(0, len(inputs), _ROWS_AT_ONCE):
        lines = np.arange(start, min(start + _ROWS_AT_ONCE, len(inputs)))
        rows = np.tile(probes.base, (len(lines), 1))
        for i in numbers:
            rows[:, i] = values[i].take(lines, mode="clip")
        inputs[lines] = structure.inputs(space.model_input(rows))
    # Which number an input follows shows at the first row in which that input moves.
    telling = np.unique(changed(inputs, at_base).argmax(axis=0))
    probes = coverage.probes({i: values[i].take(telling, mode="clip") for i in numbers})
    encoding = Encoding(probes, structure.inputs, {i: (values[i], inputs[: len(values[i])]) for i in numbers})
    # An unrounded derived number takes values between those of any table.
    between_steps = {
        i
        for i in numbers
        if needs_all
        and space.derived[i]
        and i in encoding.source
        and not getattr(space.features[i], "rounded", True)
    }
    # Only a curve that rises is known to be straight between values at which it looks so.
    return encoding, (rough if bends.is_wavy else rough & encoding.tables.keys()) | between_steps


def _with_landmarks(coverage: Coverage, i: int, values: Array, edges: Array) -> Array:
    """These values of feature i, with its training values, the row's own, and both sides of each edge."""
    space = coverage.space
    values = np.concatenate([values, coverage.sample[:, i], coverage.strays[[i]]])
    values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    steps = Steps.finest(space)
    # An edge need not lie on a step, and the bin that holds the edge itself differs from one step to another.
    below = np.nextafter(edges, -np.inf)
    above = np.nextafter(edges, np.inf)
    beside = [steps.at_most(below, i), steps.nearest(edges, i), steps.at_least(above, i)]
    if not space.whole[i]:
        beside += [steps.stored(below, i, downwards=True), edges, -steps.stored(-above, i, downwards=True)]
    landmarks = np.concatenate(beside)
    landmarks = landmarks[(landmarks >= values.min()) & (landmarks <= values.max())]
    values = np.clip(np.append(values, landmarks), *storage_limits(space.features[i]))
    return np.unique(steps.stored(values, i))
