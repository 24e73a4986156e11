"""Reads a model's plain form, and accepts it only if it gives the model's output on rows made to test it.

Training rows alone would miss a rare level, or a threshold that is off by one step. So the rows also hold
every level, missing values, and corners of the leaves, which lie right beside the cuts.
"""

from collections.abc import Callable

import numpy as np

from baycon_core._common import Array
from baycon_core._constraints.steps import Steps
from baycon_core._features.space import FeatureSpace
from baycon_core._models.adapters.base import ModelAdapter
from baycon_core._models.plain.conditions import CellSets, Conditions, conditions_of, leaf_nodes
from baycon_core._models.plain.encoding import Encoding, storage_limits
from baycon_core._models.plain.form import PlainForm
from baycon_core._models.plain.kernel_machine import KernelMachine
from baycon_core._models.plain.read import read_structure
from baycon_core._models.plain.read_pytorch import ModuleHead
from baycon_core._models.plain.structure import Unreadable
from baycon_core._models.plain.tabulating import Coverage, encoding_of

MISMATCH = "what was read of it does not give its predictions"
_TRAINING_ROWS = 100
_TESTED_LEAVES = 300
_ROWS_A_TABLE = 30
_ROWS_A_LEVEL = 3
_LEAN = 4
"""The form may differ from the model by this many times its noise."""
_KERNEL_NOISE = 1e-5
"""A kernel machine has no known noise. It may differ by this share of the largest output."""
_MODULE_NOISE = 1e-3
"""The same for a PyTorch module, whose sums in single precision depend on the size of the batch."""


def matched_form(adapter: ModelAdapter, coverage: Coverage, ask: Callable[[Array], Array]) -> PlainForm:
    """`ask` is the model itself. Raises `Unreadable`."""
    probes = coverage.probes({})
    try:
        structure = read_structure(adapter, probes.rows)
        # No proof rests on a module's form, and the oracle asks `predict` beside it.
        scores_must_decide = adapter.score_kind is not None and not isinstance(structure.head, ModuleHead)
        if scores_must_decide and not adapter.scores_decide:
            raise Unreadable("its predict may draw the line between the classes elsewhere than its scores do")
        encoding, rough = encoding_of(structure, coverage, probes)
        form = PlainForm(structure, encoding, rough, adapter.classes is not None)
        rows = _test_rows(form, encoding, coverage)
        expected = ask(rows)
    except (ValueError, TypeError) as error:
        raise Unreadable(f"it refuses some values of the table: {error}") from error
    if not agrees(form, rows, expected):
        raise Unreadable(MISMATCH)
    return form


def agrees(form: PlainForm, rows: Array, expected: Array) -> bool:
    raw = form.raw(rows)
    output = form.output(raw)
    if output.shape != expected.shape:
        return False
    if isinstance(form.head, KernelMachine):
        tolerance = _KERNEL_NOISE * np.abs(expected).max()
    elif isinstance(form.head, ModuleHead):
        tolerance = _MODULE_NOISE * np.abs(expected).max()
    elif form.link == "softmax":  # it does not move if all raw outputs lean the same way
        tolerance = _LEAN * (form.noise + form.link_noise)
    else:
        tolerance = np.abs(form.output(raw, _LEAN) - form.output(raw, -_LEAN))
    return bool((np.abs(output - expected) <= tolerance).all())


def _test_rows(form: PlainForm, encoding: Encoding, coverage: Coverage) -> Array:
    """Each is a training row with some values replaced. The seed is fixed, so that the verdict is too."""
    rng = np.random.default_rng(0)
    space, sample, gaps, probes = coverage.space, coverage.sample, coverage.gaps, encoding.probes
    blocks = [rng.choice(sample, _TRAINING_ROWS)]
    for i, table in encoding.tables.items():
        jumps = form.effects.jumps.get(i, np.empty(0)) if form.effects else np.empty(0)
        after_jumps = np.searchsorted(table.values, jumps, "right")
        places = np.concatenate(
            [after_jumps - 1, after_jumps, rng.integers(len(table.values), size=_ROWS_A_TABLE)]
        )
        blocks.append(rng.choice(sample, len(places)))
        blocks[-1][:, i] = table.values[places]
    for i in np.flatnonzero(space.categorical | gaps).tolist():
        values = np.repeat(probes.values[i] if space.categorical[i] else np.nan, _ROWS_A_LEVEL)
        blocks.append(rng.choice(sample, len(values)))
        blocks[-1][:, i] = values
    leaves = rng.permutation(leaf_nodes(form.trees))[:_TESTED_LEAVES]
    corners = rng.choice(sample, (3, len(leaves)))
    for i, conditions in conditions_of(form.trees, leaves, space.categorical).items():
        corners[:, conditions.leaves, i] = _corners(space, i, conditions, gaps[i], rng)
    for i, table in encoding.tables.items():  # it speaks only for its own values
        nearest = table.values.take(np.searchsorted(table.values, corners[..., i]), mode="clip")
        corners[..., i] = np.where(np.isnan(corners[..., i]), np.nan, nearest)
    return np.vstack([*blocks, *corners])


def _corners(
    space: FeatureSpace, i: int, conditions: Conditions, has_gaps: bool, rng: np.random.Generator
) -> Array:
    """Three values of feature i for each leaf: its lowest, its highest, and another, which may be missing."""
    cuts = conditions.cuts
    if isinstance(conditions, CellSets):
        masks = conditions.masks[:, :-1]
        lowest = masks.argmax(axis=1)
        highest = len(cuts) - masks[:, ::-1].argmax(axis=1)
        other = (masks * rng.random(masks.shape)).argmax(axis=1)
    else:
        lowest = np.minimum(conditions.first, len(cuts))
        highest = conditions.last
        other = (lowest + highest) // 2
    if space.categorical[i]:
        return np.array([lowest, highest, other], float)
    steps = Steps.finest(space)
    low, high = np.nan_to_num([space.low[i], space.high[i]])
    cuts = np.clip(cuts, *storage_limits(space.features[i]))
    firsts = steps.at_least(np.nextafter(cuts, np.inf), i)
    lasts = steps.at_most(cuts, i)
    # The outermost cells have no cut at their far side, so the training range ends them.
    bottom = lasts.min(initial=low)
    top = firsts.max(initial=high)
    firsts = np.append(bottom, firsts)
    lasts = np.append(lasts, top)
    values = np.clip([firsts[lowest], lasts[highest], lasts[other]], *storage_limits(space.features[i]))
    values[2, has_gaps & conditions.hold(np.array([len(cuts) + 1]))[0]] = np.nan
    return np.asarray(values)
