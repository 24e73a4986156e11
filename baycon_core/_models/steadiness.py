"""Whether a model's output for a row follows from that row alone. Every answer and proof rests on that."""

from collections.abc import Callable

import numpy as np

from baycon_core._common import Array, InputError

DRAWS_LOTS = "the model gives the same rows different outputs when it is asked twice"
_REPEATS = 5
_ROUNDING = 1e-4
"""In single precision, a sum may differ by this share of the largest output with the size of the batch."""


def draws_lots(ask: Callable[[Array], Array], rows: Array) -> bool:
    """Whether the model answers at random. One that looks at the other rows of a batch is an `InputError`."""
    outputs = ask(rows)
    # The rows with low outputs are unlike those with high ones, so each half shifts a mean or a rank far.
    first_output = outputs.reshape(len(rows), -1)[:, 0]
    order = np.argsort(first_output if outputs.dtype.kind == "f" else first_output.astype(str))
    apart = np.empty_like(outputs)
    for half in filter(len, np.array_split(order, 2)):
        apart[half] = ask(rows[half])
    if not (differs := _differ(apart, outputs)).any():
        return False
    if any(_differ(ask(rows), outputs).any() for _ in range(_REPEATS)):
        return True
    # One row may lie on the very edge between two classes, where rounding decides.
    if len(np.unique(np.nan_to_num(rows[differs]), axis=0)) <= 1:
        return False
    raise InputError(
        "The model's output for a row depends on the other rows that it is asked about, so no advice can be "
        "relied on. Fix any mean, rank or scale that it computes from them, at its value in training."
    )


def _differ(first: Array, second: Array) -> Array:
    """One boolean a row."""
    if first.dtype.kind == "f":
        differs = np.abs(first - second) > _ROUNDING * np.abs(second).max()
    else:
        differs = first != second
    return np.asarray(differs.reshape(len(first), -1).any(axis=1))
