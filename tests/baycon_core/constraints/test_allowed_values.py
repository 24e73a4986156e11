"""The values that a proof goes through, against plain lists of them."""

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints, Exact, Target
from baycon_core._search.case import Case

HUNDREDTHS = np.arange(-130, 171)


def allowed_values(dtype, x, **constraints):
    table = pd.DataFrame({"a": (HUNDREDTHS / 100).astype(dtype)})
    setup = Exact(lambda rows: rows.a, table, constraints=Constraints(**constraints))._setup
    return Case.of(setup, pd.DataFrame({"a": [x / 100]}).astype(dtype), Target.at_least(9)).domain.values


CASES = [
    ({}, lambda k, x: k == k),
    ({"steps": {"a": 0.07}}, lambda k, x: k % 7 == 0),
    ({"ranges": {"a": (-0.57, 1.13)}}, lambda k, x: (k >= -57) & (k <= 113)),
    ({"ranges": {"a": (-0.575, 1.135)}}, lambda k, x: (k >= -57) & (k <= 113)),
    ({"increase_only": ["a"]}, lambda k, x: k > x),
    ({"special": {"a": [0.28, 0.3, 0.31]}}, lambda k, x: ~np.isin(k, [28, 30, 31])),
]


@pytest.mark.parametrize("x", [-130, 29, 58, 170])
@pytest.mark.parametrize(("constraints", "holds"), CASES)
def test_the_runs_hold_every_allowed_value_once_and_end_at_each_cut(constraints, holds, x):
    expected = HUNDREDTHS[holds(HUNDREDTHS, x) & (x != HUNDREDTHS)] / 100
    if not len(expected):
        return
    values = allowed_values("float64", x, **constraints)
    assert values.every(0).tolist() == expected.tolist()
    assert values.count(0) >= len(expected)
    on_steps = np.array([-1.1, -0.07, 0.0, 0.57, 1.12])
    cuts = np.concatenate([on_steps, np.nextafter(on_steps, -2), [0.855, -5, 5]])
    runs = [
        expected[(expected >= first) & (expected <= last)]
        for first, last in np.transpose(values.runs(0, cuts))
    ]
    assert np.concatenate(runs).tolist() == expected.tolist()
    assert not any(((run[0] <= cuts) & (cuts < run[-1])).any() for run in runs)
    nearest = [run[np.abs(run - x / 100).argmin()] for run in runs]
    assert values.run_starts(0, cuts).tolist() == nearest


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_steps_beside_a_limit(dtype):
    steps = allowed_values(dtype, 0).steps
    stored = (HUNDREDTHS / 100).astype(dtype).astype(float)
    assert (steps.at_most(stored, 0) == stored).all() and (steps.at_least(stored, 0) == stored).all()
    assert (steps.at_most(np.nextafter(stored[1:], -9), 0) == stored[:-1]).all()
    assert (steps.at_least(np.nextafter(stored[:-1], 9), 0) == stored[1:]).all()
